"""Whether the population is biased about each object's size (Neupärtl 2022, section 3.4.1)."""

from collections.abc import Iterator, Mapping, Sequence
from math import expm1, log

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.claims import Claim, Verdict, despite_withheld
from belieflab.analysis.population.means import FEWEST_PEOPLE, population_mean
from belieflab.analysis.population.measurements import PopulationParameter
from belieflab.analysis.results import Row, statistic
from belieflab.analysis.size.person import TASK_NAMES, SizeParticipant
from belieflab.analysis.size.settings import SizePriors

NEGLIGIBLE = 0.05
"""A bias that is clearly under this, in log units, contradicts the claim."""
_FIGURES = {"choices": "beliefs", "moa": "biases", "d2afc": "biases"}
Bias = tuple[float, float, int]
"""One person's log of believed over true, its error, and the side of a bound or 0."""


def size_parameters(
    priors: SizePriors, objects: Sequence[str], true_m: Mapping[str, float]
) -> list[PopulationParameter]:
    """The prior of a size is around the true one, or else around the person's own answers."""
    sizes = [
        PopulationParameter(
            "size_m",
            model,
            "log",
            stats.lognorm(priors.log_bias_sd, scale=true_m[name]) if name in true_m else None,
            item=name,
            effects=model != "samples",
        )
        for model in ("choices", "samples", "span")
        for name in objects
    ]
    return [
        *sizes,
        PopulationParameter("log_ratio_bias", "moa", "identity", stats.norm(0, priors.log_bias_sd)),
        PopulationParameter("log_ratio_bias", "d2afc", "identity"),
        PopulationParameter("sigma_angle_rad", "d2afc", "log"),
    ]


def biases_of(
    measurements: pd.DataFrame, true_m: Mapping[str, float]
) -> dict[tuple[str, str, str], list[Bias]]:
    """Return people's biases by task, model, and object or pair."""
    found = {}
    rows = measurements.loc[measurements["model"] != "samples"].dropna(subset="value")
    for key, own in rows.groupby(["experiment", "model", "item", "parameter"], sort=False):
        if key[3] == "log_ratio_bias" or (key[3] == "size_m" and key[2] in true_m):
            value = own["value"] - log(true_m[key[2]] if key[3] == "size_m" else 1)
            found[key[:3]] = list(zip(value, own["error"], own["bound"], strict=True))
    return found


def bias_statistics(biases: Mapping[tuple[str, str, str], list[Bias]]) -> Iterator[Row]:
    for (experiment, model, item), people in biases.items():
        values, errors, _ = np.transpose(people)
        about = {"experiment": experiment, "model": model, "item": item, "n": len(people)}
        if found := population_mean(values, errors):
            p = 2 * min(found.p_positive, 1 - found.p_positive)
            about |= {"lower": found.lower, "upper": found.upper, "p": p}
        yield statistic("mean_log_bias", found.mean if found else values.mean(), **about)


def bias_claims(
    biases: Mapping[tuple[str, str, str], list[Bias]], everyone: Sequence[SizeParticipant]
) -> Iterator[Claim]:
    for (experiment, model, item), people in biases.items():
        withheld = sum((experiment, item) in one.items_shown for one in everyone) - len(people)
        largest, error, _ = max(people, key=lambda one: abs(one[0]))
        extremes = [(largest, error, 0), (-largest, error, 0)]
        verdict = despite_withheld(bias_verdict, people, withheld, extremes)
        over = sum(one[0] > 0 for one in people)
        what = "this object's size" if model in ("choices", "span") else "one size beside the other"
        yield Claim(
            "size-bias",
            f"The population misjudges {what}.",
            verdict,
            len(people),
            _text(people, verdict, TASK_NAMES[model]),
            rivals=("biases of each person that cancel over people", "the errors of the estimates"),
            check=f"{over} of {len(people)} people err upward.",
            withheld=withheld,
            experiment=experiment,
            item=item,
            figure=_FIGURES.get(model),
        )


def bias_verdict(people: list[Bias]) -> Verdict:
    """Someone with only a bound counts at it, which is safe only if the truth lies further out."""
    values, errors, bounds = np.transpose(people)
    if (found := population_mean(values, errors)) is None:
        return "open"
    if (found.lower > 0 and bounds.min() >= 0) or (found.upper < 0 and bounds.max() <= 0):
        return "supported"
    is_small = max(-found.lower, found.upper) < NEGLIGIBLE and not bounds.any()
    return "contradicted" if is_small else "open"


def _text(people: list[Bias], verdict: Verdict, task: str) -> str:
    values, errors, bounds = np.transpose(people)
    if (found := population_mean(values, errors)) is None:
        return f"That needs {FEWEST_PEOPLE} people with an estimate from {task}."
    mean, lower, upper = map(expm1, (found.mean, found.lower, found.upper))
    text = (
        f"The typical bias is {mean:+z.0%} [{lower:+z.0%}, {upper:+z.0%}], and people differ by "
        f"{found.spread['mean']:.0%}."
    )
    if bounds.any():
        text += f" People with only a bound, who count at it: {np.count_nonzero(bounds)}."
    if verdict != "open":
        return text
    if bias_verdict(people) != "open":
        return f"{text} The people without an estimate could overturn that."
    return f"{text} More people would decide."
