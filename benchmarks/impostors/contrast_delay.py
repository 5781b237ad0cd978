"""How often the claim `contrast-delay` is supported, for simulated people with and without it.

python -m benchmarks.impostors.contrast_delay [--studies N] [--kind TEXT] [--without-fits]

A study has eight people. Each makes 1,008 presses or 2,100 speed comparisons. Observers are fitted
only where the verdict depends on them, and such a study takes about a CPU-minute. --without-fits
stops before that. Fits can only undo support, so its counts of "supported" are upper bounds.
"""

import sys
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtr

from belieflab.analysis.timing import analyze_timing
from belieflab.analysis.timing.claims import verdict_without_fits
from belieflab.analysis.timing.people import read_people
from belieflab.configs.analysis import load_analysis_settings
from benchmarks.impostors.tally import PeopleKind, tally
from tests.support import speed_observer

Random = np.random.Generator
_PEOPLE = 8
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
    person: Callable[[str, Random], pd.DataFrame], kind: str, random: Random
) -> pd.DataFrame:
    people = (person(kind, random).assign(participant=f"sim{n}") for n in range(_PEOPLE))
    trials = pd.concat(own.assign(trial=own.index + 1) for own in people)
    return trials.assign(valid=True, training=False, source="simulated").reset_index(drop=True)


def verdict_before_fitting(trials: pd.DataFrame) -> str:
    people = read_people(trials, _SETTINGS)[0]
    return verdict_without_fits([own for one in people for own in one.effects.values()])


def verdict_of(trials: pd.DataFrame) -> str:
    if (verdict := verdict_before_fitting(trials)) != "supported":
        return verdict  # The fits can only take support away.
    return analyze_timing(trials, _SETTINGS).claims[0].verdict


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
    if "--without-fits" in sys.argv:
        sys.argv.remove("--without-fits")
        tally("contrast-delay", KINDS, verdict_before_fitting)
    else:
        tally("contrast-delay", KINDS, verdict_of)
