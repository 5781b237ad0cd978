"""The evidence and the posterior of each model of ``model.py`` for one block, by quadrature.

The rule's shape and the total noise s lie on a grid, and the drift on fixed nodes. The data pin s
down, and leave open how much of it is perceptual, so σx is integrated out at each s. Given all
these, the log masses are those of a linear regression, and are integrated out by Laplace's method.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv, gammaln, softmax, wrightomega

from belieflab.analysis.grid import Array, unit_nodes, zoomed_grid
from belieflab.analysis.puck.blocks import Block
from belieflab.analysis.puck.drift import whiten
from belieflab.analysis.puck.rules import (
    EXPONENTS,
    LOSS_SHIFT,
    SHAPE_PARAMETERS,
    FixedNoise,
    factor_per_action,
    log_growth,
    middle_slope,
)
from belieflab.analysis.puck.settings import PuckSettings
from belieflab.configs.analysis import Gamma

_SHAPE_POINTS, _NOISE_POINTS = 24, 32
_SHARE_NODES, _CORRELATION_NODES, _PERCEPT_NODES = 8, 7, 16
_DRAWN_PERCEPT_NODES = 64
_NEGLIGIBLE = 11.0
_LEAST_RATIO, _MOST_NOISE = 0.2, 30.0
_MOST_PASSES, _CLOSE_ENOUGH = 6, 0.03
_DEGREE = 8
"""Every rule's log growth is a polynomial of this degree in log distance, to six digits."""
_ONE_CELL = (-0.5, 0.5)
"""The limits of a parameter that is fixed: one cell of width 1 leaves an integral as it is."""


@dataclass(frozen=True)
class Integral:
    log_evidence: float
    """The log density of the block's log actions."""
    mean_kg: Array
    """The posterior mean of m, for each puck."""
    variance_kg2: Array
    noise: FixedNoise | None = None
    """Its posterior mean, where it is normal."""


class Regression:
    """All that any rule needs of a block's shots, for each node of the drift.

    Whatever the rule, y minus its log growth is a sum of the columns of ``basis``. So the shots are
    filtered, and regressed on the pucks, only once.
    """

    def __init__(self, block: Block, settings: PuckSettings) -> None:
        self.block, self.priors, self.drifts = block, settings.priors, settings.drift
        y, z = block.y_and_z
        powers = np.polynomial.legendre.legvander(z / (abs(z).max() or 1), _DEGREE)
        self.basis = np.linalg.qr(np.column_stack([y, powers]))[0]
        count = len(block.pucks)
        columns = np.column_stack([np.eye(count)[block.puck_index], self.basis])
        if self.drifts:
            share, correlation = unit_nodes(_SHARE_NODES), unit_nodes(_CORRELATION_NODES)
            quantiles = np.meshgrid(share.values, correlation.values, indexing="ij")
            shares, shots = self._drift(*quantiles).values()
            errors, log_determinant = whiten(columns, shares, 1 - 1 / shots)
            log_weights = np.log(np.outer(share.weights, correlation.weights).ravel())
        else:
            errors, log_determinant, log_weights = columns[None], np.zeros(1), np.zeros(1)
        products = errors.mT @ errors
        self.covariance = np.linalg.inv(products[:, :count, :count])
        """Of the pucks' estimates, over s²."""
        self.estimates = self.covariance @ products[:, :count, count:]
        self.squares = products[:, count:, count:] - products[:, count:, :count] @ self.estimates
        log_determinant -= np.linalg.slogdet(self.covariance)[1]
        self.log_weights = log_weights - log_determinant / 2

    def draw_drift(
        self, nodes: np.typing.NDArray[np.intp], random: np.random.Generator
    ) -> dict[str, Array]:
        if not self.drifts:
            return {}
        share, correlation = np.divmod(nodes, _CORRELATION_NODES)
        return self._drift(
            unit_nodes(_SHARE_NODES).draw(share, random),
            unit_nodes(_CORRELATION_NODES).draw(correlation, random),
        )

    def _drift(self, share: Array, correlation: Array) -> dict[str, Array]:
        """Turn quantiles of the priors into values."""
        return {
            "drift_share": self.priors.drift_share.at(share.ravel()),
            "drift_shots": self.priors.drift_shots.at(correlation.ravel()),
        }


class RulePosterior:
    """One rule's posterior. Arrays run over the drift's nodes, the shape, and s, in that order."""

    def __init__(
        self,
        regression: Regression,
        rule: str,
        settings: PuckSettings,
        noise: FixedNoise | None = None,
    ) -> None:
        self.regression, self.block, self.rule = regression, regression.block, rule
        self.priors, self.shift, self.noise = settings.priors, LOSS_SHIFT[settings.loss], noise
        self._weights: Array
        centre = self._rough_log_masses()
        for _ in range(_MOST_PASSES):
            self._approximate_mass_prior(centre)
            self._fill_grid()
            # Only a firm prior that the shots dispute leaves the first guess too far off.
            rotated = (self._weights * self._rotated_masses()[0]).sum(axis=(2, 3))
            earlier, centre = centre, self._centre + np.einsum("dpk,kd->p", self._unrotate, rotated)
            if self._curvature @ abs(centre - earlier) ** 3 < _CLOSE_ENOUGH:
                break

    @property
    def log_evidence(self) -> float:
        return self.grid.log_integral

    @property
    def shape(self) -> float:
        """The exponent or the offset, in the middle of its posterior."""
        weights = softmax(self.grid.log_density).sum(axis=1)
        return float(self._shape_at(weights @ self.grid.middles[0]))

    def integral(self) -> Integral:
        weights, (log_mean, log_variance) = self._weights, self._log_masses()
        sigma_x, sigma_t, _, split = self._noise_nodes
        first, second = (
            (weights * np.exp(n * log_mean + n**2 * log_variance / 2)).sum(axis=(1, 2, 3))
            for n in (1, 2)
        )
        split = split * weights.sum(axis=0)
        noise = FixedNoise(float((split * sigma_x).sum()), float((split * sigma_t).sum()))
        return Integral(self.log_evidence, first, second - first**2, noise)

    def draw(self, count: int, random: np.random.Generator) -> dict[tuple[str, str], Array]:
        """Return independent draws, by parameter and puck."""
        block, (places, ratios) = self.block, self.grid.edges
        cells = random.choice(self._weights.size, count, p=self._weights.ravel())
        node, row, column = np.unravel_index(cells, self._weights.shape)
        shape = self._shape_at(random.uniform(places[row], places[row + 1]))
        log_total = random.uniform(ratios[column], ratios[column + 1]) + self._log_scatter[row, 0]
        sigma_x, sigma_t = self._draw_noise(shape, log_total, row, column, random)

        mean, variance = (own[:, node, row, column] for own in self._rotated_masses())
        rotated = random.normal(mean, np.sqrt(variance))
        masses = np.exp(self._centre + np.einsum("npk,kn->np", self._unrotate[node], rotated))

        draws = {}
        for puck, mass, per_kg in zip(block.pucks, masses.T, block.mean_action_per_kg, strict=True):
            if self.rule == "newtonian":
                draws["mass_kg", puck] = mass
            else:
                per_action = factor_per_action(self.rule, shape, block.middle_m)
                draws["factor", puck] = mass * per_kg * per_action
        others = {SHAPE_PARAMETERS[self.rule]: shape} if self.rule in SHAPE_PARAMETERS else {}
        if not self.noise:
            others |= {
                "sigma_total": np.exp(log_total),
                "sigma_x": sigma_x,
                "sigma_action": sigma_t,
            }
        others |= self.regression.draw_drift(node, random)
        return draws | {(name, ""): values for name, values in others.items()}

    def _fill_grid(self) -> None:
        """The grid holds s relative to the scatter about each shape, which leaves no ridge."""
        ratio_limits = (np.log(_LEAST_RATIO), np.log(_MOST_NOISE / np.sqrt(self._rough_variance)))
        self.grid = zoomed_grid(
            self._log_density,
            [self._shape_limits(), _ONE_CELL if self.noise else ratio_limits],
            [1 if self.rule in EXPONENTS else _SHAPE_POINTS, 1 if self.noise else _NOISE_POINTS],
            _NEGLIGIBLE,
        )
        self._weights = np.exp(self._log_joint - self._log_joint.max())
        self._weights /= self._weights.sum()

    def _shape_limits(self) -> tuple[float, float]:
        """The grid runs over the log of the offset, or over the exponent."""
        offset, exponent = self.priors.offset_m, self.priors.exponent
        if self.rule == "affine":
            return float(np.log(offset.lower)), float(np.log(offset.upper))
        if self.rule == "power":
            ends = (exponent.mean, self.block.slope)
            return min(ends) - 5 * exponent.sd, max(ends) + 5 * exponent.sd
        return _ONE_CELL

    def _shape_at(self, place: Array) -> Array:
        if self.rule in EXPONENTS:
            return np.full(np.shape(place), EXPONENTS[self.rule])
        return np.exp(place) if self.rule == "affine" else place

    def _log_shape_prior(self, place: Array) -> Array | float:
        if self.rule == "power":
            mean, sd = self.priors.exponent.mean, self.priors.exponent.sd
            return -(((place - mean) / sd) ** 2) / 2 - np.log(sd * np.sqrt(2 * np.pi))
        return -float(np.log(np.ptp(self._shape_limits())))

    def _log_density(self, place: Array, log_ratio: Array) -> Array:
        """Return the log density of the data and of each cell, and keep what its nodes hold."""
        block, regression, shape = self.block, self.regression, self._shape_at(place)
        levels = block.y_and_z[0] - log_growth(self.rule, shape, block.distance_m, block.middle_m)
        levels = (levels @ regression.basis).T
        squares = ((regression.squares @ levels) * levels).sum(axis=1)[..., None]
        self._log_scatter = np.log(np.maximum(squares.min(axis=0) / len(block.action), 1e-8)) / 2

        self._noise_nodes = self._split_noise(place, self._log_scatter + log_ratio, _PERCEPT_NODES)
        sigma_x, sigma_t, log_noise_prior, split = self._noise_nodes
        variance = (self._slope(shape) * sigma_x[0]) ** 2 + sigma_t[0] ** 2
        shift = self.shift * (split * sigma_t**2).sum(axis=0)

        # What the shots alone say of the rotated log masses, and its variance.
        estimates = self._rotate @ (regression.estimates @ levels - self._centre[:, None])
        rotated_shift = self._rotate.sum(axis=2).T[..., None, None] * shift
        self._estimates = estimates.swapaxes(0, 1)[..., None] - rotated_shift
        self._spreads = self._eigenvalues.T[..., None, None] * variance

        freedom = len(block.action) - len(block.pucks)
        joint = regression.log_weights[:, None, None] - squares / (2 * variance)
        joint += self._log_shape_prior(place) + log_noise_prior + self._log_peak
        joint -= freedom / 2 * np.log(2 * np.pi * variance)
        for estimate, spread in zip(self._estimates, self._spreads, strict=True):
            joint -= (estimate**2 / (1 + spread) + np.log(1 + spread)) / 2
        self._log_joint = joint
        return _log_sum(joint, axis=0)

    def _slope(self, shape: Array) -> Array:
        return abs(middle_slope(self.rule, shape, self.block.middle_m))

    def _split_noise(
        self, place: Array, log_total: Array, count: int
    ) -> tuple[Array, Array, Array, Array]:
        """Return nodes of σx and σt, the prior's log density of log s, and the nodes' weights."""
        if self.noise:
            ones = np.ones((1, *place.shape))
            return self.noise.sigma_x * ones, self.noise.sigma_action * ones, 0 * place, ones
        nodes, slope = unit_nodes(count), self._slope(self._shape_at(place))
        sigma_x, sigma_t, width = self._noise_at(nodes.values[:, None, None], slope, log_total)
        # From σx and log s to log σx and log σt, the Jacobian is s² / (σx σt²).
        log_x, log_t = np.log(sigma_x), np.log(sigma_t)
        density = log_prior(log_x, self.priors.sigma_x) + log_prior(log_t, self.priors.sigma_action)
        density += 2 * (log_total - log_t) - log_x + np.log(width)
        density += np.log(nodes.weights)[:, None, None]
        marginal = _log_sum(density, axis=0)
        return sigma_x, sigma_t, marginal, np.exp(density - marginal)

    def _noise_at(self, way: Array, slope: Array, log_total: Array) -> tuple[Array, Array, Array]:
        """Return σx and σt some way along the values of σx that its prior and s allow.

        The third value is the length of that range.
        """
        prior, total = self.priors.sigma_x, np.exp(log_total)
        lowest, highest = gammaincinv(prior.shape, [1e-6, 1 - 1e-6]) / prior.rate
        room = total / np.maximum(slope * highest, total)
        width = room * (highest - lowest)
        sigma_x = room * lowest + way * width
        return sigma_x, np.sqrt(total**2 - (slope * sigma_x) ** 2), width

    def _draw_noise(
        self,
        shape: Array,
        log_total: Array,
        row: np.typing.NDArray[np.intp],
        column: np.typing.NDArray[np.intp],
        random: np.random.Generator,
    ) -> tuple[Array, Array]:
        place, log_ratio = np.ix_(*self.grid.middles)
        weights = self._split_noise(place, self._log_scatter + log_ratio, _DRAWN_PERCEPT_NODES)[3]
        chosen = (weights.cumsum(axis=0)[:-1, row, column] < random.uniform(size=len(row))).sum(
            axis=0
        )
        way = unit_nodes(_DRAWN_PERCEPT_NODES).draw(chosen, random)
        return self._noise_at(way, self._slope(shape), log_total)[:2]

    @property
    def _direction(self) -> Array:
        return np.array([1.0, -EXPONENTS.get(self.rule, self.block.slope)])

    @property
    def _rough_variance(self) -> float:
        squares = self._direction @ self.block.scatter @ self._direction
        return max(float(squares) / len(self.block.action), 1e-8)

    def _rough_log_masses(self) -> Array:
        """Return the mode of each log mass for a straight line on log axes, without drift."""
        block, prior = self.block, self.block.task.mass_prior(self.priors)
        variance = self.noise.sigma_action**2 if self.noise else self._rough_variance
        own = variance / block.counts
        shifted = self._direction @ block.means - self.shift * variance + prior.shape * own
        return shifted - wrightomega(shifted + np.log(prior.rate * own))

    def _approximate_mass_prior(self, log_masses: Array) -> None:
        """Replace the prior of each log mass by the normal that touches it at these values.

        Then rotate the log masses so that this prior is standard, and the pucks' estimates are
        independent.
        """
        prior = self.block.task.mass_prior(self.priors)
        self._curvature = prior.rate * np.exp(log_masses)
        gradient, root = prior.shape - self._curvature, np.sqrt(self._curvature)
        self._centre = log_masses + gradient / self._curvature
        self._log_peak = (log_prior(log_masses, prior) + gradient**2 / (2 * self._curvature)).sum()
        covariance = self.regression.covariance * np.outer(root, root)
        self._eigenvalues, vectors = np.linalg.eigh(covariance)
        self._rotate, self._unrotate = vectors.mT * root, vectors / root[:, None]

    def _rotated_masses(self) -> tuple[Array, Array]:
        """Return the posterior means and variances of the rotated log masses."""
        return self._estimates / (1 + self._spreads), self._spreads / (1 + self._spreads)

    def _log_masses(self) -> tuple[Array, Array]:
        """Return the mean and the variance of each puck's log mass at each node."""
        mean, variance = self._rotated_masses()
        return (
            np.einsum("dpk,kdas->pdas", self._unrotate, mean) + self._centre[:, None, None, None],
            np.einsum("dpk,kdas->pdas", self._unrotate**2, variance),
        )


def integrate(
    block: Block, model: str, settings: PuckSettings, noise: FixedNoise | None = None
) -> Integral:
    return RulePosterior(Regression(block, settings), model, settings, noise).integral()


def log_prior(log_value: Array, prior: Gamma) -> Array:
    """Return the log density of the logarithm of a gamma variable."""
    scaled = log_value + np.log(prior.rate)
    return prior.shape * scaled - np.exp(scaled) - gammaln(prior.shape)


def _log_sum(log_values: Array, axis: int) -> Array:
    """SciPy's logsumexp takes several times as long, for cases that do not arise here."""
    top = log_values.max(axis=axis)
    return top + np.log(np.exp(log_values - np.expand_dims(top, axis)).sum(axis=axis))
