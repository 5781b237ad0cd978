"""The mixed model's posterior by quadrature: no compiling, no seed, and linear in the people.

Given the spreads, the fixed effects and people's own effects are normal, and are integrated out
exactly. The few spreads are integrated over nodes that adapt to their posterior.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from belieflab.analysis.grid import Array, adapted_nodes
from belieflab.analysis.population.model import RATIO_DF, RATIO_SCALE, MixedModel

_MOST_NUMBERS = 2_000_000  # In one array, which bounds the memory.


@dataclass(frozen=True)
class NormalMixture:
    """The posterior of one number: a normal distribution for each node of the spreads."""

    weights: Array
    means: Array
    sds: Array

    def below(self, value: float) -> float:
        return float(self.weights @ ndtr((value - self.means) / self.sds))

    def quantile(self, share: float) -> float:
        own = self.means + ndtri(share) * self.sds
        margin = 1e-6 * self.sds.min()
        ends = own.min() - margin, own.max() + margin
        return float(brentq(lambda value: self.below(value) - share, *ends, xtol=margin))

    def summary(self) -> dict[str, float]:
        """The median stands for the mean, which few people leave ill-defined."""
        mean, lower, upper = map(self.quantile, (0.5, 0.025, 0.975))
        return {"mean": mean, "lower": lower, "upper": upper, "p_positive": 1 - self.below(0)}


@dataclass(frozen=True)
class MixedPosterior:
    """Arrays have a row for each node."""

    weights: Array
    spreads: Array
    means: Array
    covariances: Array
    """Of the fixed effects."""

    def of(self, contrast: Array, offset: Array | float = 0.0) -> NormalMixture:
        sds = np.sqrt(self.covariances @ contrast @ contrast)
        return NormalMixture(self.weights, self.means @ contrast + offset, sds)


def integrate(model: MixedModel) -> MixedPosterior:
    marginal = MarginalDensity(model)
    left = model.value - model.value.mean()
    left = left - model.fixed @ np.linalg.lstsq(model.fixed, left)[0]
    guess = np.log(np.hypot(left.std() / np.sqrt(len(model.random)), model.typical_errors))
    points, weights = adapted_nodes(marginal, np.append(guess, np.zeros(model.groups.shape[1])))
    _, precisions, pulls = marginal.conditional(points)
    covariances = np.linalg.inv(precisions).astype(float)
    means = (covariances @ pulls[..., None])[..., 0]
    return MixedPosterior(weights, np.exp(points[:, : len(model.random)]), means, covariances)


class MarginalDensity:
    """The log density, up to a constant, of the log spreads and then the groups' log ratios."""

    def __init__(self, model: MixedModel) -> None:
        self.model = model
        # Each person gets a block of one size. The rows that they lack are zero, with a variance of
        # 1, which adds nothing to the density.
        order = np.argsort(model.person, kind="stable")
        person = model.person[order]
        place = np.arange(len(person)) - np.searchsorted(person, person)

        def by_person(rows: Array, fill: float = 0.0) -> Array:
            blocks = np.full((person[-1] + 1, place.max() + 1, *rows.shape[1:]), fill)
            blocks[person, place] = rows[order]
            return blocks

        self.data = by_person(np.column_stack([model.fixed, model.value - model.value.mean()]))
        self.noise = by_person(model.known_error**2, 1.0)[..., None] * np.eye(place.max() + 1)
        columns = [by_person(term.columns) for term in model.random]
        self.patterns = np.stack([own @ own.mT for own in columns], axis=1)
        self.groups = by_person(model.groups)[:, 0]

    def __call__(self, points: Array) -> Array:
        model, count = self.model, len(self.model.random)
        log_likelihood, precisions, pulls = self.conditional(points)
        fitted = np.linalg.solve(precisions, pulls[..., None])[..., 0]
        log_likelihood += ((fitted * pulls).sum(axis=1) - np.linalg.slogdet(precisions)[1]) / 2
        # From the uniform prior on log √(spread² + error²) to the log spread.
        log_prior = -np.logaddexp(0, 2 * (np.log(model.typical_errors) - points[:, :count]))
        of_ratios = (
            -(RATIO_DF + 1) / 2 * np.log1p((points[:, count:] / RATIO_SCALE) ** 2 / RATIO_DF)
        )
        log_prior = log_prior.sum(axis=1) + of_ratios.sum(axis=1)
        return np.where(self._too_wide(points), -np.inf, log_likelihood + log_prior)

    def conditional(self, points: Array) -> tuple[Array, Array, Array]:
        """Return the log likelihood with no fixed effects, their precision, and its product with
        their mean."""
        pieces = 1 + len(points) * (self.data.size + self.noise.size) // _MOST_NUMBERS
        parts = map(self._whitened, np.array_split(points, min(pieces, len(points))))
        log_determinants, products = map(np.concatenate, zip(*parts, strict=True))
        prior = np.eye(products.shape[1] - 1) / self.model.widest**2
        log_likelihood = -(log_determinants + products[:, -1, -1]) / 2
        return log_likelihood, products[:, :-1, :-1] + prior, products[:, :-1, -1]

    def _too_wide(self, points: Array) -> Array:
        widest = np.log(self.model.widest)
        return (points[:, : len(self.model.random)] > widest).any(axis=1)

    def _whitened(self, points: Array) -> tuple[Array, Array]:
        model, count = self.model, len(self.model.random)
        log_spreads = np.repeat(points[:, None, :count], len(self.data), axis=1)
        log_spreads[..., model.asked] += points[:, count:] @ self.groups.T
        variances = np.exp(2 * np.minimum(log_spreads, np.log(model.widest)))
        covariance = np.einsum("nps,psij->npij", variances, self.patterns) + self.noise
        root = np.linalg.cholesky(covariance)
        white = (np.linalg.inv(root) @ self.data).reshape(len(points), -1, self.data.shape[-1])
        log_determinant = 2 * np.log(np.diagonal(root, axis1=2, axis2=3)).sum(axis=(1, 2))
        return log_determinant, white.mT @ white
