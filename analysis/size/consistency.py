"""Do two tasks find the same biases in the same people? (Neupärtl 2022, figure 14).

A person's pairs share objects, so three pairs hold only two independent contrasts between the
objects' biases. For each contrast and task,

    measured = the population's mean + the person's own part + the error of measurement

The own parts in the two tasks are bivariate normal, and their correlation is the agreement. What
all people share is in the means, so it counts as no agreement.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from belieflab.analysis.grid import Array, Grid, zoomed_grid
from belieflab.analysis.size.person import TASK_OF_MODEL, Key, Pair, SizeParticipant

COMPARED = (("choices", "moa"), ("choices", "d2afc"), ("moa", "d2afc"), ("choices", "span"))
MIN_PEOPLE = 5
MEAN_PRIOR_SD = 1.0
SPREAD_PRIOR = (float(np.log(0.15)), 1.0)
"""The mean and the SD of the log of each task's spread between people."""
_LIMITS = ((-6.0, 1.0), (-4.0, 4.0), (-4.5, 4.5))
_POINTS = (10, 14, 28)


@dataclass(frozen=True)
class PersonContrasts:
    """One person's biases in two tasks."""

    weights: Array
    """Of each object in each contrast. The rows are orthonormal, and each sums to 0."""
    measured: Array
    """By task and contrast."""
    error_sd: Array


@dataclass(frozen=True)
class Agreement:
    models: tuple[str, str]
    objects: list[str]
    people: list[SizeParticipant]
    contrasts: list[PersonContrasts]
    withheld: int
    """How many more people did both tasks, and have no pair with an estimate in both."""
    pairs: list[str]
    points: Array
    """Each pair's log ratio bias in the first and in the second task, as two rows."""
    unexplained: float
    """The share of the squared biases that no sizes of the objects could produce."""
    posterior: Grid | None = None
    """Given enough people."""

    @property
    def item(self) -> str:
        return " and ".join(TASK_OF_MODEL[model] for model in self.models)

    def draws(self, shape: tuple[int, ...], random: np.random.Generator) -> dict[str, Array]:
        """Return the ``correlation``, and the ``slope`` of the second task on the first."""
        if self.posterior is None:
            return {}
        _, log_ratio, fisher_z = self.posterior.draw(shape, random)
        return {"correlation": np.tanh(fisher_z), "slope": np.tanh(fisher_z) * np.exp(log_ratio)}


def agreements(people: Sequence[SizeParticipant]) -> list[Agreement]:
    return [found for models in COMPARED if (found := agreement_of(people, models))]


def agreement_of(people: Sequence[SizeParticipant], models: tuple[str, str]) -> Agreement | None:
    """Fit the population, unless nobody did both tasks."""
    both = [one for one in people if all(TASK_OF_MODEL[model] in one.tasks for model in models)]
    if not both:
        return None
    objects = sorted({name for person in both for name in person.true_m})
    measured = [(one, biases) for one in both if (biases := _pair_biases(one, models))]
    contrasts, squares = [], np.zeros((2, 2))
    for _, biases in measured:
        design = np.array([[(o == a) - (o == b) for o in objects] for a, b in biases], float)
        draws = np.stack(list(biases.values()), axis=1)
        left, scales, weights = np.linalg.svd(design)
        rank = np.count_nonzero(scales > 1e-9)
        own = (left[:, :rank] / scales[:rank]).T @ draws
        contrasts.append(PersonContrasts(weights[:rank], own.mean(axis=-1), own.std(axis=-1)))
        leftover = left[:, rank:].T @ draws
        beyond_error = leftover.mean(axis=-1) ** 2 - leftover.var(axis=-1)
        squares += [beyond_error.sum(axis=1), (draws**2).mean(axis=-1).sum(axis=1)]
    points = [own.mean(axis=-1) for _, biases in measured for own in biases.values()]
    agreement = Agreement(
        models,
        objects,
        [person for person, _ in measured],
        contrasts,
        withheld=len(both) - len(measured),
        pairs=[str(pair) for _, biases in measured for pair in biases],
        points=np.reshape(points, (-1, 2)).T,
        unexplained=float(np.max(squares[0] / np.maximum(squares[1], 1e-12), initial=0)),
    )
    if len(contrasts) < MIN_PEOPLE:
        return agreement
    return replace(agreement, posterior=fit_population(contrasts))


def consistency_model(agreement: Agreement) -> Any:
    from belieflab.analysis.libraries import pm, pt

    weights, measured, error_sd = _stacked(agreement.contrasts)
    coords = {
        "task": [TASK_OF_MODEL[model] for model in agreement.models],
        "object": agreement.objects,
        "contrast": [
            f"{person.name}, {number}"
            for person, own in zip(agreement.people, agreement.contrasts, strict=True)
            for number in range(1, len(own.weights) + 1)
        ],
    }
    with pm.Model(coords=coords) as model:
        mean_bias = pm.Normal("mean_bias", 0, MEAN_PRIOR_SD, dims=("object", "task"))
        spread = pm.LogNormal("spread", *SPREAD_PRIOR, dims="task")
        correlation = pm.Uniform("correlation", -1, 1)
        pm.Deterministic("slope", correlation * spread[1] / spread[0])

        expected = pt.dot(weights, mean_bias)
        sd = pt.sqrt(spread**2 + error_sd.T**2)
        r = correlation * spread[0] * spread[1] / (sd[:, 0] * sd[:, 1])
        pm.CustomDist(
            "biases",
            *(expected, sd, r),
            logp=_bivariate_normal_logp,
            random=_bivariate_normal_draws,
            signature="(task),(task),()->(task)",
            observed=measured.T,
            dims=("contrast", "task"),
        )
    return model


def _bivariate_normal_logp(value: Any, mean: Any, sd: Any, r: Any) -> Any:
    """PyMC's MvNormal factorises each row's covariance in Python, which takes minutes to sample."""
    z = (value - mean) / sd
    squares = (z[..., 0] ** 2 - 2 * r * z[..., 0] * z[..., 1] + z[..., 1] ** 2) / (1 - r**2)
    return -squares / 2 - np.log(2 * np.pi * sd[..., 0] * sd[..., 1] * np.sqrt(1 - r**2))


def _bivariate_normal_draws(
    mean: Array, sd: Array, r: Array, rng: np.random.Generator, size: tuple[int, ...] | None
) -> Array:
    first, other = rng.standard_normal((2, *(size or np.shape(r))))
    return mean + sd * np.stack([first, r * first + np.sqrt(1 - r**2) * other], axis=-1)


def log_density(
    people: Sequence[PersonContrasts], log_spread: Array, log_ratio: Array, fisher_z: Array
) -> Array:
    """Return the log posterior with the means integrated out, which has a closed form.

    Its coordinates are those in which it is nearly round: the log of the first task's spread, the
    log of the second's over that, and the correlation's inverse hyperbolic tangent.
    """
    weights, (x, y), error_sd = _stacked(people)
    first, second = np.exp(log_spread)[..., None], np.exp(log_spread + log_ratio)[..., None]
    xx, yy = first**2 + error_sd[0] ** 2, second**2 + error_sd[1] ** 2
    xy = np.tanh(fisher_z)[..., None] * first * second
    determinant = xx * yy - xy**2
    pxx, pxy, pyy = yy / determinant, -xy / determinant, xx / determinant
    pull_x, pull_y = pxx * x + pxy * y, pxy * x + pyy * y
    around_zero = (np.log(determinant) + pull_x * x + pull_y * y).sum(axis=-1)

    outer = weights[:, :, None] * weights[:, None, :]
    a, b, c = (np.tensordot(precision, outer, 1) for precision in (pxx, pxy, pyy))
    precision = np.block([[a, b], [b, c]]) + np.eye(2 * weights.shape[1]) / MEAN_PRIOR_SD**2
    pull = np.concatenate([pull_x @ weights, pull_y @ weights], axis=-1)
    means = np.linalg.solve(precision, pull[..., None])[..., 0]
    of_means = np.linalg.slogdet(precision)[1] - (pull * means).sum(axis=-1)

    middle, sd = SPREAD_PRIOR
    prior = ((log_spread - middle) ** 2 + (log_spread + log_ratio - middle) ** 2) / sd**2
    return -(around_zero + of_means + prior) / 2 - 2 * np.log(np.cosh(fisher_z))


def fit_population(people: Sequence[PersonContrasts]) -> Grid:
    return zoomed_grid(partial(log_density, people), _LIMITS, _POINTS)


def correlation_interval(posterior: Grid) -> NDArray[np.float64]:
    """Return the central 95% interval. It is read from the grid, so no seed can move it."""
    cumulative = np.cumsum([0, *softmax(posterior.log_density).sum(axis=(0, 1))])
    return np.tanh(np.interp([0.025, 0.975], cumulative, posterior.edges[2]))


def _stacked(people: Sequence[PersonContrasts]) -> tuple[Array, Array, Array]:
    return (
        np.vstack([one.weights for one in people]),
        np.hstack([one.measured for one in people]),
        np.hstack([one.error_sd for one in people]),
    )


def _pair_biases(person: SizeParticipant, models: tuple[str, str]) -> dict[Pair, Array]:
    """Return the draws, by task, of each pair that has an estimate in both tasks."""
    found = {}
    for one, other in combinations(sorted(person.true_m.items()), 2):
        pair = Pair.of(*one, *other)
        first, second = (_pair_bias(person, model, pair) for model in models)
        if first is not None and second is not None:
            found[pair] = np.array([first.ravel(), second.ravel()])
    return found


def _pair_bias(person: SizeParticipant, model: str, pair: Pair) -> Array | None:
    if model != "span":
        return person.draws(model, "log_ratio_bias", pair)
    # With too few poses for a posterior, their error stays in the spread between people.
    biases = []
    for name in pair:
        if (span := person.estimates.get(Key("span", "size_m", name))) is None:
            return None
        span_m = np.full(person.draws_shape, span.value) if span.draws is None else span.draws
        biases.append(np.log(span_m / person.true_m[name]))
    return biases[0] - biases[1]
