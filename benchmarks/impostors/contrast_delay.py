"""How often the claim `contrast-delay` is supported, for simulated people with and without it.

python -m benchmarks.impostors.contrast_delay [--studies N] [--kind TEXT] [--without-fits]

A study draws eight people from a pool. Each makes 1,008 presses or 2,100 speed comparisons.
Observers are fitted only where the verdict depends on them, which is most of the work.
--without-fits stops before that. Fits can only undo support, so its counts of "supported" are upper
bounds.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtr

from belieflab.analysis.timing import analyze_timing
from belieflab.analysis.timing.claims import (
    ContrastEvidence,
    evidence_of,
    judge,
    verdict_without_fits,
)
from belieflab.analysis.timing.people import read_people
from belieflab.analysis.timing.rivals import Effect
from belieflab.configs.analysis import load_analysis_settings
from benchmarks.impostors.tally import PeopleKind, tally
from tests.support import speed_observer

Random = np.random.Generator
_PEOPLE, _POOL = 8, 160
_CONTRASTS = (0.1, 0.3, 0.8)
_FAINTNESS = dict(zip(_CONTRASTS, (1.0, 0.47, 0.0), strict=True))
_SETTINGS = load_analysis_settings()


def _observer(random: Random, has_effect: bool) -> dict[str, float]:
    """With an effect, they press about 15% later: between the two real people's 10% and 36%."""
    spreads = {"prior_exponent": 0.15, "prior_flat_deg_s": 0.4, "sigma": 0.15}
    spreads["contrast_exponent"] = 0.25
    usual = speed_observer.TRUTH
    person = usual | {name: usual[name] * random.lognormal(0, sd) for name, sd in spreads.items()}
    return person if has_effect else person | {"contrast_exponent": 0, "contrast_curvature": 0}


def _presses(kind: str, random: Random) -> pd.DataFrame:
    design = np.array(list(product(np.linspace(3, 10, 7), _CONTRASTS)) * 48)
    speed, contrast = random.permutation(design).T
    if kind == "fatigue":
        contrast = np.sort(contrast)[::-1]
    faintness, count = np.vectorize(_FAINTNESS.get)(contrast), len(speed)
    size = random.lognormal(0, 0.25)
    typical_s = 2 * (5.2 / speed) ** random.normal(0.85, 0.05)
    press_s = typical_s * random.lognormal(0, 0.2, count)
    if kind in ("effect", "no effect"):
        person = _observer(random, kind == "effect")
        for level in _CONTRASTS:
            shown = contrast == level
            press_s[shown] = speed_observer.presses(person, speed[shown], level, random)
    elif kind == "reaction":
        press_s += 0.25 * size * faintness
    elif kind == "noise":
        press_s = typical_s * random.lognormal(0, 0.2 + 0.2 * size * faintness)
    elif kind == "fatigue":
        press_s *= np.exp(np.linspace(0, 0.25 * size, count))
    lapse = 0.01 + (0.15 * size * faintness if kind == "lapses" else 0)
    press_s = np.where(random.random(count) < lapse, random.uniform(0.05, 7, count), press_s)
    table = {"speed_deg_s": speed, "contrast": contrast, "response_s": press_s}
    return pd.DataFrame(table).assign(
        experiment="interception-timing", distance_deg=10.4, feedback=contrast == 0.3
    )


def _comparisons(kind: str, random: Random) -> pd.DataFrame:
    """The test is never the stronger grating, so a bias for one answer looks like slowing."""
    design = np.array(list(product([1, 2, 4, 8, 12], np.geomspace(0.4, 2.5, 7), _CONTRASTS)) * 20)
    ref, ratio, contrast = design.T
    faintness, size = np.vectorize(_FAINTNESS.get)(contrast), random.lognormal(0, 0.25)
    sd = 0.3 + (0.3 * size * faintness if kind == "noise" else 0)
    share = ndtr((np.log(ratio) - (0.15 * size if kind == "answer" else 0)) / sd)
    if kind in ("effect", "no effect"):
        person = _observer(random, kind == "effect")
        for level in _CONTRASTS:
            shown = contrast == level
            share[shown] = speed_observer.seems_faster(
                person, ref[shown], 0.8, (ref * ratio)[shown], level, random
            )
    lapse = 0.02 + (0.2 * size * faintness if kind in ("noise", "guesses") else 0)
    guess = np.where(faintness > 0, 0.1, 0.5) if kind == "guesses" else 0.5
    faster = random.random(len(ref)) < lapse * guess + (1 - lapse) * share
    table = {"ref_speed_deg_s": ref, "test_speed_deg_s": ref * ratio, "test_contrast": contrast}
    return pd.DataFrame(table).assign(experiment="speed-2afc", ref_contrast=0.8, test_faster=faster)


def _study(
    person: Callable[[str, Random], pd.DataFrame], kind: str, random: Random, size: int = _PEOPLE
) -> pd.DataFrame:
    people = (person(kind, random).assign(participant=f"sim{n}") for n in range(size))
    trials = pd.concat(own.assign(trial=own.index + 1) for own in people)
    return trials.assign(valid=True, training=False, source="simulated").reset_index(drop=True)


def _effects(trials: pd.DataFrame) -> dict[str, dict[str, Effect]]:
    people = read_people(trials, _SETTINGS)[0]
    return {one.name: own for one in people for own in one.effects.values()}


def verdict_before_fitting(trials: pd.DataFrame) -> str:
    return verdict_without_fits(list(_effects(trials).values()))


def _from_a_pool(kind: PeopleKind) -> PeopleKind:
    """Draw each study from one pool. A person's observer is fitted when it is first asked for."""

    def fitted(trials: pd.DataFrame) -> ContrastEvidence:
        [person] = analyze_timing(trials, _SETTINGS).people
        return evidence_of(person, *person.effects)

    @cache
    def pool() -> pd.DataFrame:
        trials = kind.simulate_study(np.random.default_rng(KINDS.index(kind)), _POOL)
        effects = _effects(trials)
        return pd.DataFrame(
            {"effects": effects[name], "fit": cache(partial(fitted, own))}
            for name, own in trials.groupby("participant")
        )

    return replace(kind, simulate_study=lambda random: pool().sample(_PEOPLE, random_state=random))


def _verdict(people: pd.DataFrame, with_fits: bool) -> str:
    verdict = verdict_without_fits(list(people["effects"]))
    if with_fits and verdict == "supported":  # The fits can only take support away.
        return judge([fit() for fit in people["fit"]])
    return verdict


KINDS = [
    PeopleKind(name, kind == "effect", partial(_study, person, kind))
    for person, kind, name in (
        (_presses, "no effect", "presses: impostor, the observer with no effect of contrast"),
        (_presses, "reaction", "presses: impostor, reacts 0.25 s later to faint gratings"),
        (_presses, "noise", "presses: impostor, twice the noise when faint"),
        (_presses, "lapses", "presses: impostor, 15% more lapses when faint"),
        (_presses, "fatigue", "presses: impostor, slows by 25% while faint blocks come last"),
        (_comparisons, "no effect", "comparisons: impostor, the observer with no effect"),
        (_comparisons, "noise", "comparisons: impostor, more noise and lapses when faint"),
        (_comparisons, "answer", "comparisons: impostor, favours the reference"),
        (_comparisons, "guesses", "comparisons: impostor, guesses the stronger grating"),
        (_presses, "effect", "presses: true observer"),
        (_comparisons, "effect", "comparisons: true observer"),
    )
]

if __name__ == "__main__":
    if without_fits := "--without-fits" in sys.argv:
        sys.argv.remove("--without-fits")
    kinds = [_from_a_pool(kind) for kind in KINDS]
    tally("contrast-delay", kinds, partial(_verdict, with_fits=not without_fits))
