"""Size beliefs from the choices themselves. Each is a step of Barker's sampler, or a guess:

    P(take the proposal) = λ / 2 + (1 - λ) p(proposal) / (p(proposal) + p(current))

p is the object's log-normal belief, and λ is the person's share of guesses. Given the two sizes
that were shown, the choices are independent, so none is burn-in.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp

from belieflab.analysis.grid import Array, Grid, zoomed_grid
from belieflab.analysis.size.settings import SizePriors

_PRIOR_SDS = 5
_ROUGH_LAPSES = np.array([0.01, 0.1, 0.5])
_FACTORS_AT_ONCE = 40


@dataclass(frozen=True)
class ObjectChoices:
    """One object's trials."""

    current_m: Array
    proposal_m: Array
    took_proposal: Array
    expected_m: float
    """The median of the prior."""

    @staticmethod
    def by_object(trials: pd.DataFrame) -> "dict[str, ObjectChoices]":
        found = {}
        for name, own in trials.groupby("object"):
            current, proposal, chosen = (
                own[["current_m", "proposal_m", "chosen_m"]].to_numpy(float).T
            )
            took = abs(chosen - proposal) < abs(chosen - current)
            found[str(name)] = ObjectChoices(current, proposal, took, expected_size_m(own, chosen))
        return found

    def attentive(self, log_size: Array, log_sigma: Array) -> Array:
        """Return the probability of each choice if none is a guess, with the trials first."""
        shape = (-1, *[1] * np.ndim(log_size))
        chosen = np.where(self.took_proposal, self.proposal_m, self.current_m).reshape(shape)
        rejected = np.where(self.took_proposal, self.current_m, self.proposal_m).reshape(shape)
        return expit(log_odds(np.log(chosen), np.log(rejected), log_size, np.exp(log_sigma)))


def expected_size_m(trials: pd.DataFrame, answers_m: Array) -> float:
    """Return the true size of the trials' object, or where that is unknown the median answer."""
    known = trials["true_size_m"].dropna() if "true_size_m" in trials else ()
    return float(np.median(known if len(known) else answers_m))


def log_odds(first: Any, second: Any, log_size: Any, sigma: Any) -> Any:
    """Return log p(first) - log p(second) for two log sizes, under a log-normal belief."""
    return (second - first) * (1 + ((first + second) / 2 - log_size) / sigma**2)


def choices_model(trials: pd.DataFrame, priors: SizePriors) -> Any:
    from belieflab.analysis.libraries import pm, pt

    objects = ObjectChoices.by_object(trials)
    which = np.repeat(range(len(objects)), [len(own.current_m) for own in objects.values()])
    current_m, proposal_m, took_proposal = np.hstack(
        [[own.current_m, own.proposal_m, own.took_proposal] for own in objects.values()]
    )
    expected_m = [own.expected_m for own in objects.values()]
    width = priors.log_size_sigma
    with pm.Model(coords={"object": list(objects), "trial": range(len(which))}) as model:
        size_m = pm.LogNormal("size_m", np.log(expected_m), priors.log_bias_sd, dims="object")
        size_sigma = pm.LogNormal("size_sigma", width.mean, width.sd, dims="object")
        lapse = pm.Beta("lapse", 1, priors.lapse)

        belief = pt.log(size_m[which]), size_sigma[which]
        barker = pt.sigmoid(log_odds(np.log(proposal_m), np.log(current_m), *belief))
        p_proposal = lapse / 2 + (1 - lapse) * barker
        pm.Bernoulli("took_proposal", p_proposal, observed=took_proposal, dims="trial")
    return model


def log_density(
    choices: ObjectChoices, priors: SizePriors, log_size: Array, log_sigma: Array, lapses: Array
) -> Array:
    """Return one object's log prior and log likelihood, with a last axis for the lapse rates."""
    prior = ((log_size - np.log(choices.expected_m)) / priors.log_bias_sd) ** 2
    prior = prior + ((log_sigma - priors.log_size_sigma.mean) / priors.log_size_sigma.sd) ** 2
    attentive = choices.attentive(log_size, log_sigma)
    return np.stack([log_likelihood(attentive, lapse) - prior / 2 for lapse in lapses], axis=-1)


def log_likelihood(attentive: Array, lapse: float) -> Array:
    """Logarithms are most of the work, so one serves as many trials as cannot underflow."""
    starts = range(0, len(attentive), _FACTORS_AT_ONCE)
    parts = (lapse / 2 + (1 - lapse) * attentive[at : at + _FACTORS_AT_ONCE] for at in starts)
    return np.sum([np.log(part.prod(axis=0)) for part in parts], axis=0)


def log_lapse_prior(lapses: Array, priors: SizePriors) -> Array:
    return (priors.lapse - 1) * np.log1p(-lapses)


def fit_choices(
    objects: Mapping[str, ObjectChoices],
    priors: SizePriors,
    shape: tuple[int, ...],
    random: np.random.Generator,
) -> tuple[Array, dict[str, Array]]:
    """Draw the lapse rate, and each object's median and width, from the posterior of the model.

    Given the lapse rate the objects are independent, so each has a grid of its own.
    """
    grids = {name: _locate_belief(own, priors) for name, own in objects.items()}

    def table(name: str, lapses: Array) -> Array:
        log_size, log_sigma = np.ix_(*grids[name].middles)
        return log_density(objects[name], priors, log_size, log_sigma, lapses)

    def log_marginal(lapses: Array) -> Array:
        evidence = sum(logsumexp(table(name, lapses), axis=(0, 1)) for name in objects)
        return log_lapse_prior(lapses, priors) + evidence

    lapse_grid = zoomed_grid(log_marginal, [(0, 1)], [16])
    [lapse] = lapse_grid.draw(shape, random)
    cells = np.searchsorted(lapse_grid.edges[0][1:-1], lapse)
    beliefs = {name: np.empty((2, *shape)) for name in objects}
    for name, grid in grids.items():
        joint = table(name, lapse_grid.middles[0])
        for cell, count in zip(*np.unique(cells, return_counts=True), strict=True):
            given_lapse = Grid(grid.edges, joint[..., cell])
            beliefs[name][:, cells == cell] = np.exp(given_lapse.draw((count,), random))
    return lapse, beliefs


def _locate_belief(choices: ObjectChoices, priors: SizePriors) -> Grid:
    """While the cells are wide, a narrow belief looks wider. So the width is sought twice."""
    density = partial(log_density, choices, priors, lapses=_ROUGH_LAPSES)

    def over_lapses(log_size: Array, log_sigma: Array) -> Array:
        joint = density(log_size, log_sigma) + log_lapse_prior(_ROUGH_LAPSES, priors)
        return np.logaddexp.reduce(joint, axis=-1)

    reach = _PRIOR_SDS * np.array([-1, 1])
    sizes = tuple(np.log(choices.expected_m) + reach * priors.log_bias_sd)
    widths = tuple(priors.log_size_sigma.mean + reach * priors.log_size_sigma.sd)
    edges = zoomed_grid(over_lapses, [sizes, widths], [32, 8]).edges[0]
    return zoomed_grid(over_lapses, [(edges[0], edges[-1]), widths], [28, 20])
