"""The experiments by name."""

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.texts import Texts
from belieflab.experiments.puck_haptic.task import PuckHaptic
from belieflab.experiments.puck_keyboard.task import PuckKeyboard
from belieflab.experiments.size.d2afc import D2afc
from belieflab.experiments.size.hand_span import HandSpan
from belieflab.experiments.size.moa import Moa
from belieflab.experiments.size.s2afc import S2afc
from belieflab.experiments.timing.task import InterceptionTiming
from belieflab.records.schema import Header
from belieflab.session.runner import AnyExperiment

_ALL: tuple[type[AnyExperiment], ...] = (
    PuckKeyboard,
    PuckHaptic,
    S2afc,
    Moa,
    D2afc,
    HandSpan,
    InterceptionTiming,
)
EXPERIMENTS: dict[str, type[AnyExperiment]] = {task.name: task for task in _ALL}


def experiment_type(name: str) -> type[AnyExperiment]:
    if name not in EXPERIMENTS:
        raise UserError(f"There is no experiment '{name}'. {suggest(name, EXPERIMENTS)}")
    return EXPERIMENTS[name]


def experiment_of(header: Header, texts: Texts | None = None) -> AnyExperiment:
    """Return a session's experiment, with the protocol that the session began with."""
    return experiment_type(header.experiment)(header, texts)
