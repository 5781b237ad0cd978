"""Learning a puck's mass by watching it collide (Neupärtl 2022, section 4.3.3)."""

from belieflab.analysis.collisions.result import CollisionResult, analyze_collisions

__all__ = ["CollisionResult", "analyze_collisions"]
