"""The hand span, and whether it agrees with S-2AFC (Neupärtl 2022, section 3.4.4).

A pose is one measurement, however many frames it has: they differ only as much as hands tremble.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.grid import Array
from belieflab.analysis.results import Row, statistic
from belieflab.analysis.sampling import interval
from belieflab.analysis.size.choices import expected_size_m
from belieflab.analysis.size.consistency import MIN_PEOPLE
from belieflab.analysis.size.lognormal import ObservedSizes
from belieflab.analysis.size.order import drift_of, order_is_known
from belieflab.analysis.size.person import HandPoses, Key, SizeEstimate, SizeParticipant

MIN_POSES = 3


@dataclass(frozen=True)
class SpanPair:
    """One person's two measures of one object."""

    person: str
    object: str
    span_m: float
    belief_m: float
    belief_sigma: float
    frames_sigma: float


def spans_by_object(trials: pd.DataFrame) -> dict[str, ObservedSizes]:
    return {
        str(name): ObservedSizes(
            spans_m := own["span_m"].to_numpy(float), expected_size_m(own, spans_m)
        )
        for name, own in trials.groupby("object")
    }


def estimate_spans(person: SizeParticipant, trials: pd.DataFrame) -> None:
    """``trials`` are in order."""
    priors = person.settings.priors
    for name, spans in spans_by_object(trials).items():
        own = trials.loc[trials["object"] == name]
        frames = own["frames_m"].dropna() if "frames_m" in own else ()
        person.poses[name] = HandPoses(spans.sizes_m, [np.array(one) for one in frames])
        summary, draws = {"mean": float(np.exp(np.log(spans.sizes_m).mean()))}, None
        if len(spans.sizes_m) >= MIN_POSES:  # With fewer, an interval would repeat the prior.
            random, shape = person.random("span", name), person.draws_shape
            draws = spans.fit(priors.log_bias_sd, priors.log_span_sigma, shape, random)[0]
            summary = interval(draws) | summary
        person.estimates[Key("span", "size_m", name)] = SizeEstimate(summary, draws)
    if order_is_known(trials):
        logs = np.log(trials["span_m"])
        by_object = logs.groupby(trials["object"])
        residuals = (logs - by_object.transform("mean")).loc[by_object.transform("size") > 1]
        person.put_drift("span", "", drift_of(residuals.to_numpy()))


def span_pairs(people: Sequence[SizeParticipant]) -> list[SpanPair]:
    pairs = []
    for person in people:
        for name, poses in person.poses.items():
            size, width = (
                person.summary(Key("choices", p, name)) for p in ("size_m", "size_sigma")
            )
            if size and width:
                span_m = person.estimates[Key("span", "size_m", name)].summary["mean"]
                tremor = np.mean([np.log(own).std() for own in poses.frames_m] or [np.nan])
                pairs.append(
                    SpanPair(person.name, name, span_m, size["mean"], width["mean"], float(tremor))
                )
    return pairs


def span_statistics(pairs: Sequence[SpanPair], seed: int) -> Iterator[Row]:
    """Compare the two measures. A person's objects are not independent, so they count once."""
    if not pairs:
        return
    table = pd.DataFrame(pairs).assign(
        span=lambda t: np.log(t["span_m"]), belief=lambda t: np.log(t["belief_m"])
    )
    ratios: Array = (table["span"] - table["belief"]).groupby(table["person"]).mean().to_numpy()
    about = {"model": "span", "experiment": "hand-span", "n": len(ratios)}
    if len(ratios) < MIN_PEOPLE:
        yield statistic("span_over_belief", np.exp(ratios.mean()), **about)
        return
    lower, upper = np.exp(stats.ttest_1samp(ratios, 0).confidence_interval())
    p = stats.wilcoxon(ratios).pvalue
    yield statistic(
        "span_over_belief", np.exp(ratios.mean()), lower=lower, upper=upper, p=p, **about
    )
    # Any two measures agree that a soccer ball is the larger. What counts is who errs which way.
    logs = table[["span", "belief"]]
    own = logs - logs.groupby(table["object"]).transform("mean")
    people = [rows.to_numpy() for _, rows in own.groupby(table["person"])]
    chosen = np.random.default_rng(seed).choice(len(people), (2000, len(people)))
    resampled = [
        np.corrcoef(np.vstack([people[i] for i in row]).T)[0, 1]
        for row in chosen
        if len(set(row)) > 2
    ]
    lower, upper = np.quantile(resampled, [0.025, 0.975])
    yield statistic("r_span_belief", own.corr().iloc[0, 1], lower=lower, upper=upper, **about)
