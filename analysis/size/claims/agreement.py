"""The claims that beliefs explain MoA, and that the size tasks agree."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from belieflab.analysis.claims import LEVEL, Claim, Verdict, despite_withheld
from belieflab.analysis.grid import Grid
from belieflab.analysis.size.consistency import (
    MIN_PEOPLE,
    Agreement,
    PersonContrasts,
    correlation_interval,
    fit_population,
)
from belieflab.analysis.size.person import TASK_NAMES, FirstSetting

WEAK_CORRELATION = 0.3
"""A correlation that is clearly under this contradicts a claim."""
MOST_UNEXPLAINED = 0.15
"""Among three objects, pairs with unrelated biases would leave a third."""
STICKING = 2 / 3
"""The rival's later settings aim at least this far from the person's own bias to the first one."""


def size_claims(agreements: Sequence[Agreement]) -> list[Claim]:
    claims = [tasks_agree(agreement) for agreement in agreements]
    explained = [
        beliefs_explain_moa(agreement, claim)
        for agreement, claim in zip(agreements, claims, strict=True)
        if agreement.models == ("choices", "moa")
    ]
    return explained + claims


def tasks_agree(agreement: Agreement) -> Claim:
    verdict: Verdict = "open"
    first, second = (TASK_NAMES[model] for model in agreement.models)
    check, fits = "", True
    if agreement.posterior is None:
        text = f"A test needs {MIN_PEOPLE} people with a pair of objects in {first} and {second}."
    else:
        verdict, text = _judge(agreement, agreement.posterior)
        text = f"{first} with {second}: {text}"
        fits = agreement.unexplained <= MOST_UNEXPLAINED
        check = (
            f"{agreement.unexplained:.0%} of the pairs' biases fit no sizes of the objects; "
            f"up to {MOST_UNEXPLAINED:.0%} passes."
        )
        if "span" in agreement.models or len(agreement.objects) < 3:
            check = "Not checked: that needs three objects, and a task that compares pairs of them."
        if not fits:
            text += " But the biases of the pairs do not add up, as those of sizes would."
    return Claim(
        "tasks-agree",
        "The size tasks find the same biases in the same people.",
        verdict,
        len(agreement.people),
        text,
        rivals=["no relation", "biases that all people share", "one unusual person"],
        check=check,
        check_passed=fits,
        withheld=agreement.withheld,
        item=agreement.item,
        figure="consistency" if agreement.pairs else None,
    )


def beliefs_explain_moa(agreement: Agreement, agree: Claim) -> Claim:
    """Whoever matches at a fixed ratio of visual angles errs in a way that is unrelated to their
    beliefs, so agreement defeats that rival. But a first setting that is repeated would agree with
    the beliefs too, as it came from them."""
    verdict, text = agree.verdict, agree.text
    if agreement.posterior is not None:
        firsts = [first for person in agreement.people for first in person.first_settings]
        of_first_settings, evidence = _judge_first_settings(firsts)
        text += f" {evidence}"
        if verdict == "supported" or of_first_settings == "contradicted":
            verdict = of_first_settings
    return replace(
        agree,
        name="beliefs-explain-moa",
        statement="People's own size beliefs explain part of their errors in MoA.",
        verdict=verdict,
        text=text,
        rivals=["no relation", "a fixed ratio of visual angles", "sticking to the first choice"],
        item="",
        figure="slopes" if agreement.pairs else None,
    )


def _judge(agreement: Agreement, posterior: Grid) -> tuple[Verdict, str]:
    lower, upper = correlation_interval(posterior)
    text = f"a correlation of {lower:z.2f} to {upper:z.2f}."
    people, verdict = agreement.contrasts, _verdict_of(posterior)
    if verdict == "open":
        return "open", f"{text} More people would decide it."
    if verdict == "supported" and _decide(_without_most_favourable(people)) != verdict:
        return "open", f"{text} That rests on one person, so more people are needed."
    if agreement.withheld and verdict != despite_withheld(
        _decide, people, agreement.withheld, _extremes(people)
    ):
        return "open", f"{text} The people without an estimate could overturn that."
    return verdict, text


def _decide(people: list[PersonContrasts]) -> Verdict:
    return _verdict_of(fit_population(people))


def _verdict_of(posterior: Grid) -> Verdict:
    lower, upper = correlation_interval(posterior)
    if upper < WEAK_CORRELATION:
        return "contradicted"
    return "supported" if lower > 0 else "open"


def _mean_biases(people: list[PersonContrasts]) -> np.ndarray:
    """By task and object."""
    weights = np.vstack([one.weights for one in people])
    return np.hstack([one.measured for one in people]) @ np.linalg.pinv(weights, rcond=1e-9).T


def _without_most_favourable(people: list[PersonContrasts]) -> list[PersonContrasts]:
    means = _mean_biases(people)
    products = [(one.measured - means @ one.weights.T).prod(axis=0).sum() for one in people]
    return [one for index, one in enumerate(people) if index != np.argmax(products)]


def _extremes(people: list[PersonContrasts]) -> list[PersonContrasts]:
    """Take the person farthest from the mean, with tasks that agree fully and that are opposed."""
    means = _mean_biases(people)
    own = [one.measured - means @ one.weights.T for one in people]
    farthest = int(np.argmax([(part**2).sum() for part in own]))
    person, (first, second) = people[farthest], abs(own[farthest])
    return [
        replace(person, measured=means @ person.weights.T + [first, sign * second])
        for sign in (1, -1)
    ]


def _judge_first_settings(firsts: Sequence[FirstSetting]) -> tuple[Verdict, str]:
    """A first setting that is repeated lies amid the later ones. Any other has a uniform rank.

    If its distance from their median is k times as large as theirs, its mean rank is
    2 arctan(k) / π. The variance of a median of n is π / 2n of a single setting's.
    """
    if not firsts:
        return "open", (
            "Sticking to the first choice cannot be tested: that needs the order of the trials, "
            "and more than ten for each moved ball."
        )
    ranks, later = np.array([(first.rank, first.later) for first in firsts]).T
    if_sticking = np.mean(2 / np.pi * np.arctan(np.sqrt((1 - STICKING) ** 2 + np.pi / 2 / later)))
    margin = ndtri(1 - LEVEL) * np.sqrt(1 / 12 / len(ranks))
    text = (
        f"First settings lay farther out than {ranks.mean():.0%} of the later ones: 50% is "
        f"expected, and at most {if_sticking:.0%} if people stick to them."
    )
    if ranks.mean() - margin > if_sticking:
        return "supported", text
    if ranks.mean() + margin < if_sticking:
        return "contradicted", text
    return "open", f"{text} More people would tell these apart."
