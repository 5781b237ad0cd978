"""The claim that people follow Newton, held against a linear, an affine and a power rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import stats
from scipy.special import log_expit, logsumexp, softmax

from belieflab.analysis.claims import LEVEL, Claim, Verdict, despite_withheld
from belieflab.analysis.grid import Array, unit_nodes
from belieflab.analysis.puck.blocks import Block
from belieflab.analysis.puck.evidence import RulePosterior
from belieflab.analysis.puck.rules import MODELS, RIVALS, log_growth
from belieflab.analysis.puck.tasks import ShootingTask

FEWEST_PEOPLE = 8
"""Fewer, however clearly Newtonian, do not make a majority 95% probable."""
_TRENDS = ("a slope", "a curve", "an S shape")
"""What the residuals show if they follow log distance to the first, second or third power."""
_TRIMMINGS, _TRIM_AT = 4, 3.0
"""Residuals are winsorised at this many median absolute deviations, or about 2 SDs."""
_CLEAR_LOG_BF = 3.0
_SHARE_CELLS, _RIVAL_NODES = 200, 12
_SURE = 1000.0


@dataclass(frozen=True)
class RuleEvidence:
    """What one person's shots say of the rules. Rows are in the order of ``MODELS``."""

    log_evidence: Array
    trends: Array
    """Each rule's t-values of ``_TRENDS``. NaN where there are too few distances to tell."""

    def log_bf(self, rival: str) -> float:
        return float(self.log_evidence[0] - self.log_evidence[MODELS.index(rival)])


def weigh_rules(posteriors: Mapping[str, RulePosterior]) -> RuleEvidence:
    own = [posteriors[rule] for rule in MODELS]
    trends = _residual_trends(own[0].block, [(one.rule, one.shape) for one in own])
    return RuleEvidence(np.array([one.log_evidence for one in own]), trends)


def combined(blocks: Sequence[RuleEvidence]) -> RuleEvidence:
    """Take one person's conditions or phases together, supposing that they keep to one rule."""
    trends = np.ma.masked_invalid([one.trends for one in blocks]).mean(axis=0).filled(np.nan)
    return RuleEvidence(np.sum([one.log_evidence for one in blocks], axis=0), trends)


def pooled_odds(log_bayes_factors: Sequence[float]) -> float:
    """Turn the mean of people's posterior probabilities into odds, as the thesis's group values."""
    log_bf = np.asarray(log_bayes_factors)
    with np.errstate(over="ignore"):
        return float(np.exp(logsumexp(log_expit(log_bf)) - logsumexp(log_expit(-log_bf))))


def newtonian_share(people: Sequence[RuleEvidence]) -> dict[str, float]:
    """Estimate the share of Newtonian people in the population, with its 95% interval."""
    edges, weights = _share_posterior(people)
    lower, upper = np.interp([0.025, 0.975], np.append(0, weights.cumsum()), edges)
    mean = weights @ (edges[1:] + edges[:-1]) / 2
    return {"mean": float(mean), "lower": float(lower), "upper": float(upper)}


def majority_probability(people: Sequence[RuleEvidence]) -> float:
    """Return the probability that over half of the population is Newtonian."""
    return float(_share_posterior(people)[1][_SHARE_CELLS // 2 :].sum())


def newtonian_verdict(people: Sequence[RuleEvidence], withheld: int = 0) -> Verdict:
    """Judge whether most people are Newtonian. The report and ``belieflab plan`` both ask this."""
    unknown = np.full((len(MODELS), len(_TRENDS)), np.nan)
    extremes = (RuleEvidence(_SURE * row, unknown) for row in np.eye(len(MODELS)))
    return despite_withheld(_decide, people, withheld, extremes)


def newtonian_claim(
    people: Sequence[RuleEvidence], withheld: int, task: ShootingTask, phase: str
) -> Claim:
    statement = f"Most people's {task.actions} grow with the square root of the distance."
    claim = partial(
        Claim,
        "newtonian",
        statement,
        rivals=RIVALS,
        withheld=withheld,
        experiment=task.experiment,
        phase=phase,
        figure=task.file_name("bayes_factors"),
    )
    if not people:
        return claim("open", 0, "Nobody's fit can be used. The list of withheld fits says why.")
    verdict, share = newtonian_verdict(people, withheld), newtonian_share(people)
    rival = min(RIVALS, key=partial(_summed, people))
    text = (
        f"Newtonian: {share['mean']:.0%} of people [{share['lower']:.0%}, {share['upper']:.0%}]. "
        f"Log BF over the best rival, {rival}: {_summed(people, rival):z.0f}."
    )
    if verdict == "open":
        text += " " + _what_would_decide(people, withheld)
    # A rival that wins with a poor fit leaves Newton no better off, so only Newton must pass.
    winner = "newtonian" if _has_majority(people) else _best_rule(people)
    return claim(verdict, len(people), text, check=_check_text(people, winner))


def _decide(people: list[RuleEvidence]) -> Verdict:
    probability = majority_probability(people)
    if probability >= 1 - LEVEL:
        return "supported" if _shows_shape(people) and not _misfit(people, "newtonian") else "open"
    # A majority has a prior probability of only 1/8, so few or noisy shots must not rule it out.
    beaten = min(_summed(people, rival) for rival in RIVALS) < -_CLEAR_LOG_BF
    return "contradicted" if probability <= LEVEL and beaten else "open"


def _share_posterior(people: Sequence[RuleEvidence]) -> tuple[Array, Array]:
    """Each person follows one rule, and the rules' shares have a uniform Dirichlet prior.

    Return the edges of cells of the Newtonian share, and the probability of each cell.
    """
    edges, nodes = np.linspace(0, 1, _SHARE_CELLS + 1), unit_nodes(_RIVAL_NODES)
    share = (edges[1:] + edges[:-1])[:, None] / 2
    # The rivals divide the rest: the first takes a part, and the second a part of what is left.
    first, second = (own.ravel() for own in np.meshgrid(nodes.values, nodes.values))
    rest = np.array([first, (1 - first) * second, (1 - first) * (1 - second)])
    log_density = np.log((1 - share) ** 2 * (1 - first) * np.outer(*[nodes.weights] * 2).ravel())
    for person in people:
        likelihood = np.exp(person.log_evidence - person.log_evidence.max())
        log_density += np.log(share * likelihood[0] + (1 - share) * (likelihood[1:] @ rest))
    return edges, softmax(log_density).sum(axis=1)


def _residual_trends(block: Block, rules: Sequence[tuple[str, float]]) -> Array:
    y, z = block.y_and_z
    count, trends = len(block.pucks), np.full((len(rules), len(_TRENDS)), np.nan)
    degree = min(len(_TRENDS), len(y) - count - 2)
    powers = z[:, None] ** np.arange(1, degree + 1)
    basis, sizes = np.linalg.qr(np.column_stack([np.eye(count)[block.puck_index], powers]))
    size = np.diag(sizes)[count:]
    told_apart = abs(size) > 1e-3 * np.linalg.norm(powers, axis=0)
    for row, (rule, shape) in enumerate(rules):
        residuals = untrimmed = y - log_growth(rule, shape, block.distance_m, block.middle_m)
        for _ in range(_TRIMMINGS):  # A few slips of the finger would hide a trend.
            fitted = basis @ (residuals @ basis)
            limit = _TRIM_AT * np.median(abs(residuals - fitted))
            residuals = fitted + np.clip(untrimmed - fitted, -limit, limit)
        effects = residuals @ basis
        sd = (residuals - basis @ effects).std(ddof=basis.shape[1])
        trends[row, :degree] = np.where(told_apart, np.sign(size) * effects[count:] / sd, np.nan)
    return trends


def _trend_p_values(people: Sequence[RuleEvidence], rule: str) -> dict[str, float]:
    """Test over people whether a rule's residuals share a trend, with Bonferroni's correction.

    A rule with a free shape has fitted its slope, so that is not tested.
    """
    values = np.array([person.trends[MODELS.index(rule)] for person in people])
    tested = {
        name: own[np.isfinite(own)]
        for name, own in zip(_TRENDS, values.T, strict=True)
        if np.isfinite(own).sum() > 2 and (name != "a slope" or rule in MODELS[:2])
    }
    return {
        name: min(1.0, len(tested) * stats.ttest_1samp(own, 0).pvalue)
        for name, own in tested.items()
    }


def _misfit(people: Sequence[RuleEvidence], rule: str) -> list[str]:
    return [name for name, p in _trend_p_values(people, rule).items() if p < LEVEL]


def _shows_shape(people: Sequence[RuleEvidence]) -> bool:
    """Any rising curve passes through two distances."""
    return "a curve" in _trend_p_values(people, "newtonian")


def _has_majority(people: Sequence[RuleEvidence]) -> bool:
    return majority_probability(people) >= 1 - LEVEL


def _summed(people: Sequence[RuleEvidence], rival: str) -> float:
    return sum(person.log_bf(rival) for person in people)


def _best_rule(people: Sequence[RuleEvidence]) -> str:
    return MODELS[np.sum([person.log_evidence for person in people], axis=0).argmax()]


def _check_text(people: Sequence[RuleEvidence], rule: str) -> str:
    if not (p_values := _trend_p_values(people, rule)):
        return f"Whether the best rule, {rule}, fits needs three people and three distances."
    p = f"(smallest corrected p = {min(p_values.values()):.2g})"
    if trends := _misfit(people, rule):
        return f"Even the best rule, {rule}, leaves {' and '.join(trends)} in its residuals {p}."
    return f"The best rule, {rule}, leaves no trend with distance in its residuals {p}."


def _what_would_decide(people: Sequence[RuleEvidence], withheld: int) -> str:
    if withheld and newtonian_verdict(people) != "open":
        return "The withheld fits could overturn the verdict. Mending them would decide."
    if len(people) < FEWEST_PEOPLE:
        return f"Showing a majority takes at least {FEWEST_PEOPLE} people in one group."
    if not _shows_shape(people):
        return "Targets at four or more distances would show the shape of the curve."
    if _has_majority(people):
        return (
            "The square root beats its rivals but does not fit. Targets over a wider range of "
            "distances would show which curve does."
        )
    return "More people or a wider range of distances would decide."
