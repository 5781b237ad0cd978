"""Which record belongs to which kind of session, and to which line of a log."""

from belieflab.records.haptic import PuckHapticTrial
from belieflab.records.production import ProductionTrial
from belieflab.records.puck import Collision, PuckKeyboardTrial
from belieflab.records.schema import CheckAnswer, End, Event, Pause, Sitting, Stop, Trial
from belieflab.records.size import D2afcTrial, HandSpanTrial, MoaTrial, S2afcTrial
from belieflab.records.timing import SpeedComparison, TimingTrial

TRIAL_TYPES: dict[str, type[Trial]] = {
    "puck-keyboard": PuckKeyboardTrial,
    "puck-haptic": PuckHapticTrial,
    "s2afc": S2afcTrial,
    "moa": MoaTrial,
    "d2afc": D2afcTrial,
    "hand-span": HandSpanTrial,
    "interception-timing": TimingTrial,
    "production": ProductionTrial,
    "speed-2afc": SpeedComparison,
}


def event_types(kind: str) -> dict[str, type[Event]]:
    """Return the record for each event name in a session of this kind."""
    types: list[type[Event]] = [
        Sitting,
        CheckAnswer,
        Pause,
        Stop,
        End,
        Collision,
        TRIAL_TYPES[kind],
    ]
    return {event_type.event: event_type for event_type in types}
