"""The people of one experiment together, and their conditions against each other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from belieflab.analysis.costs.describing import mean_with_interval, relative_errors
from belieflab.analysis.costs.fit import AVERAGED, MODELS, SeriesFit
from belieflab.analysis.costs.series import PUCKS
from belieflab.analysis.results import Row, statistic
from belieflab.analysis.sampling import interval

COMPARED = ("alpha", "beta_scaled", "sigma_a")
_ALL_PAIRS_UP_TO = 4
Pair = tuple[SeriesFit, SeriesFit]


def by_level(fits: Sequence[SeriesFit]) -> dict[str, list[SeriesFit]]:
    levels = defaultdict(list)
    for fit in fits:
        levels[fit.series.level].append(fit)
    return dict(sorted(levels.items()))


def group_rows(level: Sequence[SeriesFit]) -> Iterator[Row]:
    """Yield the mean over these people. Its interval is about them, not about people at large."""
    series = level[0].series
    place = (
        "condition" if series.experiment != PUCKS and series.level == series.condition else "item"
    )
    about = {"experiment": series.experiment, place: series.level}
    for model in (*MODELS, *AVERAGED.values()):
        people = [fit.draws[model] for fit in level if model in fit.draws]
        for parameter in people[0] if len(people) > 1 else ():
            draws = np.mean([own[parameter] for own in people], axis=0)
            yield about | {"model": model, "parameter": parameter} | interval(draws)


def actor_gain(fits: Sequence[SeriesFit]) -> tuple[float, float]:
    """Sum the series' gains and their variances."""
    known = [fit.actor_gain for fit in fits if np.isfinite(fit.actor_gain[0])]
    gains, errors = np.reshape(known or (np.nan, np.nan), (-1, 2)).T
    return float(gains.sum()), float(np.linalg.norm(errors))


def better_model(fits: Sequence[SeriesFit]) -> str:
    """The thesis's model is the simpler, so it stands unless the actor is clearly better."""
    gain, error = actor_gain(fits)
    alone = not any(fit.averaged("thesis") for fit in fits)
    clear = gain > 2 * error and any(fit.averaged("actor") for fit in fits)
    return "actor" if clear or alone else "thesis"


def group_comparisons(fits: Sequence[SeriesFit]) -> Iterator[Row]:
    about, (gain, error) = {"experiment": fits[0].series.experiment}, actor_gain(fits)
    if np.isfinite(gain):
        yield about | {"model_a": "actor", "model_b": "thesis", "elpd_diff": gain, "elpd_se": error}
    if efforts := [fit.log_bf_effort for fit in fits if np.isfinite(fit.log_bf_effort)]:
        yield about | {"model_a": "effort", "model_b": "no_effort", "log_bf": sum(efforts)}


def pairs(fits: Sequence[SeriesFit]) -> dict[tuple[str, str], list[Pair]]:
    """Match each person's series across two levels. Of many levels, each meets only the first."""
    levels = {
        name: {fit.series.participant: fit for fit in own} for name, own in by_level(fits).items()
    }
    names, matched = list(levels), {}
    for one, other in combinations(names, 2):
        both = [
            (fit, levels[other][who]) for who, fit in levels[one].items() if who in levels[other]
        ]
        if both and (len(names) <= _ALL_PAIRS_UP_TO or one == names[0]):
            matched[one, other] = both
    return matched


def paired_rows(fits: Sequence[SeriesFit]) -> Iterator[Row]:
    """Yield each person's differences, and a paired t-test over people of their means."""
    for (one, other), people in pairs(fits).items():
        about = {"experiment": fits[0].series.experiment, "item": f"{one} - {other}"}
        errors = [[relative_errors(fit.series).mean() for fit in pair] for pair in people]
        yield about | mean_with_interval("difference_relative_error", -np.diff(errors)[:, 0])
        for model in (*MODELS, *AVERAGED.values()):
            fitted = [(a, b) for a, b in people if model in a.draws and model in b.draws]
            for parameter in COMPARED if fitted else ():
                name, own, means = f"difference_{parameter}", about | {"model": model}, []
                for a, b in fitted:
                    ends = interval(a.draws[model][parameter] - b.draws[model][parameter])
                    means.append(ends.pop("mean"))
                    yield own | statistic(name, means[-1], participant=a.series.participant, **ends)
                yield own | mean_with_interval(name, np.array(means))
