"""How many trials do a staircase, QUEST+ and constant stimuli need, and do the intervals cover?

python -m benchmarks.adaptive [PEOPLE]

Each simulated person has their own threshold and slope, and guesses on 4% of trials. Half of them
have a Weibull function, which neither QUEST+ nor the analysis assumes.
"""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle
from math import exp, log, sqrt

import numpy as np
import pandas as pd
from scipy.special import ndtr

from belieflab.analysis.psychometric.estimates import FittedCurve, estimate
from belieflab.analysis.psychometric.reading import TaskReading
from belieflab.configs.analysis import load_analysis_settings
from belieflab.session.adaptive.quest_plus import AS_GOOD_NATS, QuestPlusTrack
from belieflab.session.adaptive.rule import AdaptiveTrack
from belieflab.session.task import QuestPlus, Staircase

RANGE = {"lowest": 0.003, "highest": 1.0}
THRESHOLDS, SDS, LAPSE = (0.02, 0.2), (0.3, 0.7), 0.04
FLOORS = {"forced-choice": 0.5, "yes-no": 0.08, "comparison": 0.0}
PRECISION = 0.1
SETTINGS = load_analysis_settings().psychometric


@dataclass(frozen=True)
class SimulatedPerson:
    threshold: float
    sd: float
    is_weibull: bool

    def chance_of_success(self, level: float, floor: float) -> float:
        z = log(level / self.threshold) / self.sd
        # The Weibull function has the same threshold, and the same steepness there.
        seen = 1 - 0.5 ** exp(min(1.151 * z, 50)) if self.is_weibull else ndtr(z)
        return LAPSE / 2 + (1 - LAPSE) * (floor + (1 - floor) * seen)


class ConstantStimuli:
    def __init__(self, levels: np.ndarray) -> None:
        self._levels = cycle(levels)
        self.record(True)

    def record(self, success: bool) -> None:
        self.level = next(self._levels)


class WatchedQuest(QuestPlusTrack):
    """Notes how long a choice takes, and how near it came to being another one."""

    margins_nats: list[float] = []  # noqa: RUF012
    times_s: list[float] = []  # noqa: RUF012

    def record(self, success: bool) -> None:
        start_s = time.thread_time()
        super().record(success)
        self.times_s.append(time.thread_time() - start_s)
        information = self.information_nats()
        self.margins_nats.append(abs(information - information.max() + AS_GOOD_NATS).min())


def staircases(*rules: dict[str, int]) -> Callable[..., list[AdaptiveTrack]]:
    factor = (2, 1.5, 1.25)
    return lambda *_: [Staircase(start=0.5, factor=factor, **RANGE, **one).begin() for one in rules]


def after_a_pilot(person: SimulatedPerson, random: np.random.Generator) -> list[AdaptiveTrack]:
    """Centre the levels on a guess of this person's threshold that is off by about 30%."""
    centre = person.threshold * random.lognormal(0, 0.3)
    return [ConstantStimuli(centre * np.exp(np.linspace(-1.2, 1.2, 7)))]


DESIGNS = {
    ("forced-choice", "3-down staircase"): (staircases({"down": 3}), (40, 80, 160, 320)),
    ("forced-choice", "QUEST+"): (
        lambda *_: [WatchedQuest(QuestPlus(chance=0.5, scale="log", **RANGE))],
        (40, 80, 160),
    ),
    ("forced-choice", "constant, 9 levels over the range"): (
        lambda *_: [ConstantStimuli(np.geomspace(0.008, 0.5, 9))],
        (80, 160, 320, 640),
    ),
    ("forced-choice", "constant, 7 levels after a pilot"): (after_a_pilot, (80, 160, 320)),
    ("yes-no", "1-down staircase"): (staircases({"down": 1}), (80,)),
    ("comparison", "2-down and 2-up staircases"): (
        staircases({"down": 2}, {"down": 1, "up": 2}),
        (60,),
    ),
}


def outcomes(people: int) -> Iterator[dict[str, object]]:
    for number in range(people):
        random = np.random.default_rng(number)
        traits = (exp(random.uniform(*np.log(ends))) for ends in (THRESHOLDS, SDS))
        person = SimulatedPerson(*traits, is_weibull=number % 2 == 1)
        for (kind, design), (begin, sizes) in DESIGNS.items():
            trials = []
            for _, track in zip(range(sizes[-1]), cycle(begin(person, random))):
                success = random.random() < person.chance_of_success(track.level, FLOORS[kind])
                trials.append((track.level, success))
                track.record(success)
            reading = TaskReading("", "", "", kind, 2, True, False, (), True, (), False)
            for size in sizes:
                curve = FittedCurve(reading, {}, *np.array(trials[:size], float).T)
                estimate(curve, SETTINGS, random, (1000,))
                yield {"kind": kind, "design": design, "trials": size} | judged(curve, person)


def judged(curve: FittedCurve, person: SimulatedPerson) -> dict[str, float]:
    """A bound covers if it is true. Without an estimate, the error counts as infinite."""
    row = {"error": np.inf, "estimated": 0.0, "slope estimated": 0.0}
    for name, truth in (("threshold", person.threshold), ("slope", 1 / person.sd)):
        if found := curve.estimates.get(name):
            row[f"{name} covered"] = float(not (truth < found["lower"] or truth > found["upper"]))
            if np.isfinite(found["mean"]) and name == "threshold":
                row |= {"error": abs(log(found["mean"] / truth)), "estimated": 1.0}
            elif np.isfinite(found["mean"]):
                row["slope estimated"] = 1.0
    return row


def main(people: int) -> None:
    groups = pd.DataFrame(outcomes(people)).groupby(["kind", "design", "trials"], sort=False)
    table = groups.mean().assign(error=groups["error"].quantile(0.68, interpolation="nearest"))
    print(table.round(3).to_string())
    print(
        f"\nTrials until 68% of thresholds are within {PRECISION} in logs, by the square root law:"
    )
    for design, own in table.loc["forced-choice"].query("trials >= 80").groupby("design"):
        constants = [error * sqrt(trials) for (_, trials), error in own["error"].items()]
        print(f"  {design}: {exp(np.log(constants).mean()) ** 2 / PRECISION**2:.0f}")
    margins, times_s = WatchedQuest.margins_nats, WatchedQuest.times_s
    print(f"QUEST+ took {1000 * np.median(times_s):.1f} ms a trial. Of {len(margins)} choices,")
    print(f"the one nearest to being another was {min(margins):.1e} nats from it.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
