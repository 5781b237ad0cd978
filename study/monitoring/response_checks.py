"""Odd responding that shows in the responses alone, and so gives no outcome away."""

from collections.abc import Iterator, Sequence
from math import log
from statistics import pstdev

from belieflab.records.haptic import PuckHapticTrial
from belieflab.records.puck import PuckKeyboardTrial
from belieflab.records.schema import Trial
from belieflab.records.size import Choice, MoaTrial
from belieflab.records.timing import TimingTrial

WINDOW = 20
_MANY_VOID = 6
_HASTY_S = 0.2
_SAME_LOG_SD = 0.05


def habits(attempts: Sequence[Trial]) -> Iterator[str]:
    """Name what is odd about the last twenty attempts. Those cut short by a pause do not count."""
    recent = [trial for trial in attempts[-5 * WINDOW :] if trial.rt_s is not None]
    if sum(not trial.valid for trial in recent[-WINDOW:]) >= _MANY_VOID:
        yield "many attempts are void"
    valid = [trial for trial in recent if trial.valid][-WINDOW:]
    if len(valid) < WINDOW:
        return
    if choices := [trial for trial in valid if isinstance(trial, Choice)]:
        if len({trial.choice for trial in choices}) == 1:
            yield "the same side is chosen every time"
        if sum((trial.rt_s or 0.0) < _HASTY_S for trial in choices) >= WINDOW / 2:
            yield "answers come too fast for a look at the balls"
    unmoved = (isinstance(t, MoaTrial) and t.final_distance_m == t.start_distance_m for t in valid)
    if sum(unmoved) >= WINDOW / 2:
        yield "the ball is mostly left where it starts"
    amounts = [log(amount) for trial in valid if (amount := _amount(trial) or 0.0) > 0]
    if len(amounts) == WINDOW and pstdev(amounts) < _SAME_LOG_SD:
        yield "the responses are all nearly the same"


def _amount(trial: Trial) -> float | None:
    if isinstance(trial, PuckKeyboardTrial):
        return trial.press_s
    if isinstance(trial, PuckHapticTrial):
        return trial.release_speed_m_s
    return trial.response_s if isinstance(trial, TimingTrial) else None
