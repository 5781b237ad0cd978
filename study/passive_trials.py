"""What participants watched without answering."""

from collections.abc import Sequence

from belieflab.experiments.puck_keyboard.shown import collisions_of
from belieflab.records.schema import PassiveTrial
from belieflab.records.session import Session


def passive_trials_of(session: Session) -> Sequence[PassiveTrial]:
    """Return those of the log, or for an imported table those that its protocol implies."""
    return collisions_of(session)
