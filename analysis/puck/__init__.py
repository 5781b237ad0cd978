"""Newtonian or linear? Mass beliefs and noise from shots (Neupärtl 2022, section 4.3.2)."""

from belieflab.analysis.puck.analysis import PuckResult, analyze_pucks

__all__ = ["PuckResult", "analyze_pucks"]
