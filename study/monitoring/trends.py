"""Whether responses rise with what they should: someone who has misunderstood shows no trend."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import atanh, sqrt
from typing import Literal, NamedTuple

import numpy as np

from belieflab.physics.optics import Matrix
from belieflab.records.haptic import PuckHapticTrial
from belieflab.records.puck import PuckKeyboardTrial
from belieflab.records.schema import PRACTICE, Trial
from belieflab.records.size import D2afcTrial, HandSpanTrial, MoaTrial
from belieflab.records.timing import TimingTrial


class Expectation(NamedTuple):
    stimulus: str
    response: str
    claim: str


EXPECTED = {
    "puck-keyboard": Expectation(
        "distance (m)", "press (s)", "presses should lengthen with distance"
    ),
    "puck-haptic": Expectation(
        "distance (m)", "release speed (m/s)", "pushes should get faster with distance"
    ),
    "interception-timing": Expectation(
        "true travel time (s)",
        "time to the press (s)",
        "presses should come later for slower stripes",
    ),
    "moa": Expectation(
        "fixed ball's distance (m)",
        "moved ball's distance (m)",
        "settings should follow the fixed ball's distance",
    ),
    "d2afc": Expectation(
        "left ball nearer by (m)",
        "share of choices for the left",
        "choices between like balls should follow their distances",
    ),
    "hand-span": Expectation("true diameter (m)", "span (m)", "spans should grow with the ball"),
}
_MIN_TRIALS = 9
_CLEAR_RHO = 0.4
_ONE_SIDED_95 = 1.645


@dataclass(frozen=True, eq=False)
class Trend:
    stimuli: Matrix
    responses: Matrix

    @property
    def rho(self) -> float | None:
        """Spearman's correlation, which a few wild responses hardly move."""
        if len(self.stimuli) < _MIN_TRIALS or np.ptp(self.stimuli) == 0:
            return None
        if np.ptp(self.responses) == 0:
            return 0.0
        return float(np.corrcoef(_ranks(self.stimuli), _ranks(self.responses))[0, 1])

    @property
    def verdict(self) -> Literal["rising", "flat", "unclear"]:
        """Flat is surely under a clear correlation, and rising is otherwise surely above none.

        The error is that of Fisher's z, widened for ranks.
        """
        if (rho := self.rho) is None:
            return "unclear"
        z, margin = atanh(0.999999 * rho), _ONE_SIDED_95 * sqrt(1.06 / (len(self.stimuli) - 3))
        if z + margin < atanh(_CLEAR_RHO):
            return "flat"
        return "rising" if z - margin > 0 else "unclear"


def trend_of(trials: Iterable[Trial]) -> Trend:
    """Return the trend of the valid trials, without practice."""
    pairs = (_pair(trial) for trial in trials if trial.valid and trial.phase != PRACTICE)
    known = [pair for pair in pairs if pair is not None and None not in pair]
    return Trend(*np.array(known, dtype=float).reshape(-1, 2).T)


def _pair(trial: Trial) -> tuple[float | None, float | None] | None:
    if isinstance(trial, PuckKeyboardTrial):
        return trial.distance_m, trial.press_s
    if isinstance(trial, PuckHapticTrial):
        return trial.distance_m, trial.release_speed_m_s
    if isinstance(trial, TimingTrial):
        return trial.distance_deg / trial.speed_deg_s, trial.response_s
    if isinstance(trial, MoaTrial):
        return trial.fixed_distance_m, trial.final_distance_m
    if isinstance(trial, HandSpanTrial):
        return trial.true_size_m, trial.span_m
    # Between unlike balls a wrong belief about size may decide, and that is no fault.
    if isinstance(trial, D2afcTrial) and trial.left_object == trial.right_object:
        return trial.right_distance_m - trial.left_distance_m, float(trial.choice == "left")
    return None


def _ranks(values: Matrix) -> Matrix:
    """Ties share their mean rank. SciPy's import would cost a second at the start of a session."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[which]
