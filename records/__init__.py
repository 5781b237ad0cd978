"""The trial schema, the session log, and import."""

from belieflab.records.loading import (
    load_collisions,
    load_participants,
    load_paths,
    load_samples,
    load_trials,
)

__all__ = ["load_collisions", "load_participants", "load_paths", "load_samples", "load_trials"]
