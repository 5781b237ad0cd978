"""The claim that people fall short to save effort.

In one condition, effort and a miscalibration give the same responses: with α = 1, effort is exactly
a constant gain. So no Bayes factor can support the claim, and only a design that varies effort can
(see ``joint/claims.py``). It is contradicted where people clearly overshoot, as there is then
nothing to explain. That is read off the responses, so the verdict depends on no sampler.
The fits give the evidence in its text.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from belieflab.analysis.claims import Claim, Verdict, despite_withheld, verdict_of_mean
from belieflab.analysis.costs.describing import errors, relative_errors
from belieflab.analysis.costs.fit import SeriesFit
from belieflab.analysis.costs.groups import by_level, check_of, shown_model
from belieflab.analysis.costs.series import PUCKS, Series

STATEMENT = "People fall short of their targets to save effort."
RIVALS = ("gain, a miscalibration with no costs", "the same cost models with no effort")
_CLEAR_LOG_BF = np.log(10)


def effort_claims(fits: Sequence[SeriesFit], too_short: Sequence[Series]) -> Iterator[Claim]:
    """Yield the claim for each condition of one experiment."""
    experiment, model = fits[0].series.experiment, shown_model(fits)
    name = fits[0].series.figure_name
    for level, own in by_level(fits).items():
        series = [fit.series for fit in own]
        withheld = sum(one.level == level for one in too_short)
        verdict = effort_verdict(series, withheld)
        size = np.mean([relative_errors(one).mean() for one in series])
        found = f"The mean error is {size:+z.1%} of the target."
        if verdict == "contradicted":
            reason = "People clearly overshoot, so there is no undershoot for effort to explain."
        else:
            reason = _what_would_decide(experiment)
        yield Claim(
            "effort",
            STATEMENT,
            verdict,
            len(series),
            " ".join(filter(None, (found, _against_rivals(own), reason))),
            rivals=RIVALS,
            check=check_of(own, model),
            withheld=withheld,
            figure=f"{name}_conditions" if len(fits) > 1 else f"{name}_responses_1",
            **series[0].labels(matched=True),
        )


def effort_verdict(series: Sequence[Series], withheld: int = 0) -> Verdict:
    """Judge the claim for one condition, from one series of each person.

    Those who lean to the middle may overshoot in ratio and undershoot in the table's unit, so the
    claim is contradicted only if they overshoot in both.
    """
    overshoots = (
        verdict_of_mean([errors(one).mean() for one in series], withheld),
        verdict_of_mean([np.log1p(relative_errors(one)).mean() for one in series], withheld),
    )
    return "contradicted" if set(overshoots) == {"supported"} else "open"


def _against_rivals(fits: Sequence[SeriesFit]) -> str:
    """Say whether most people's responses clearly favour effort over both rivals."""
    if all(fit.models.keys() == {"gain"} for fit in fits):
        return ""
    log_bfs = np.array([[fit.log_bf_effort, fit.log_bf_effort_over_gain] for fit in fits])
    known = log_bfs[np.isfinite(log_bfs).all(axis=1)]
    if not len(known):
        return "The fits that would weigh it against its rivals are withheld."
    # A lead over the gain alone says nothing: any cost model has it where responses are on target.
    over_none, over_gain = (known > _CLEAR_LOG_BF).T
    text = (
        f"Effort is clearly (Bayes factor over 10) ahead of no effort in {over_none.sum()} of "
        f"{len(known)}, and also of a plain gain in {(over_none & over_gain).sum()}."
    )
    if missing := len(fits) - len(known):
        text += f" Withheld fits: {missing}"
        if despite_withheld(_majority, over_none & over_gain, missing, (False, True)) == "open":
            text += ", which could change what holds for most people"
        text += "."
    return text


def _majority(ahead: list[bool]) -> Verdict:
    return "supported" if np.mean(ahead) > 0.5 else "contradicted"


def _what_would_decide(experiment: str) -> str:
    if experiment == PUCKS:
        return (
            "A wrong belief about a puck's mass gives the same slides as effort. To decide, vary "
            "how tiring the press is, with one puck and the same distances."
        )
    return (
        "In one condition a miscalibration gives the same responses as effort. To decide, vary "
        "within people how much effort the same response takes, and declare that in costs.joint."
    )
