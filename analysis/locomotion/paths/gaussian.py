"""A Gaussian over unseen quantities, and the three things that a step of a model does to it.

An experimenter sees what someone does, and not what they perceive or believe. Where those follow
linear equations with Gaussian noise, their distribution given the path so far stays Gaussian. So it
can be carried along, and gives the density of each next step (Straub and Rothkopf 2022).

A weighted sum of the quantities is written as ``terms``, a tuple of (index, weight) pairs.
"""

from collections.abc import Callable
from math import log, pi
from typing import Any, TypeVar

import numpy as np
from numba import njit

from belieflab.analysis.grid import Array

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])
Terms = tuple[tuple[int, float], ...]
Gaussian = Array
"""The rows of the covariance, then the mean, then each quantity's covariance with the last sum."""
MEAN, _WITH_SUM = -2, -1
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp"}}


def kernel(function: FunctionT) -> FunctionT:
    """Compile with numba. The result is kept on disk, and lets other threads run."""
    return njit(cache=True, **_OPTIONS)(function)


def inlined(function: FunctionT) -> FunctionT:
    """Compile a part of a kernel. It allocates nothing, and so need not count references."""
    return njit(forceinline=True, _nrt=False, **_OPTIONS)(function)


@njit(inline="always")  # type: ignore[untyped-decorator]
def gaussian(size: int) -> Gaussian:
    """Return quantities that are all known to be 0."""
    return np.zeros((size + 2, size))


@inlined
def clear(state: Gaussian) -> None:
    for i in range(state.shape[0]):
        for j in range(state.shape[1]):
            state[i, j] = 0.0


@inlined
def add(
    state: Gaussian, into: Terms, offset: float, terms: Terms, variance: float, weber: float
) -> None:
    """Add multiples of one amount to some quantities.

    amount = (offset + the sum of the terms) (1 + noise of the variance ``weber``) + noise

    Noise that grows with its signal is not Gaussian. Its variance is kept, as in Schultheis, Straub
    and Rothkopf (2021).
    """
    mean, spread = _moments(state, terms)
    mean += offset
    spread += variance + weber * (mean**2 + spread)
    for i, weight in into:
        state[MEAN, i] += weight * mean
        state[_WITH_SUM, i] += weight * spread / 2
    for i, weight in into:
        for j in range(state.shape[1]):
            change = weight * state[_WITH_SUM, j]
            state[i, j] += change
            state[j, i] += change


@inlined
def observe(state: Gaussian, terms: Terms, value: float, variance: float) -> float:
    """Condition on a noisy measurement of a sum, and return the measurement's log density."""
    mean, spread = _moments(state, terms)
    spread += variance
    _condition(state, value - mean, spread)
    return -((value - mean) ** 2 / spread + log(2 * pi * spread)) / 2


@inlined
def perceive(
    state: Gaussian, own: Gaussian, belief: tuple[int, ...], terms: Terms, signal: float, sd: float
) -> None:
    """Let a person's Kalman filter take in a noisy percept of a signal, which nobody else sees.

    ``own`` is their uncertainty, around the estimate that they would have without noise.
    ``belief`` are the estimate's four indices in both, and ``terms`` make the expected signal.
    """
    nominal, spread = _moments(own, terms)
    spread += sd**2
    _condition(own, signal - nominal, spread)
    i, j, k, m = belief
    gains = (
        (i, -own[_WITH_SUM, i] / spread),
        (j, -own[_WITH_SUM, j] / spread),
        (k, -own[_WITH_SUM, k] / spread),
        (m, -own[_WITH_SUM, m] / spread),
    )
    add(state, gains, -signal, terms, sd**2, 0.0)


@inlined
def rotate(state: Gaussian, i: int, j: int, cosine: float, sine: float) -> None:
    """Turn the plane of two quantities. Factors under 1 also shrink it."""
    for column in range(state.shape[1]):
        one, other = state[i, column], state[j, column]
        state[i, column], state[j, column] = (
            cosine * one - sine * other,
            sine * one + cosine * other,
        )
    for row in range(state.shape[1] + 1):
        one, other = state[row, i], state[row, j]
        state[row, i], state[row, j] = cosine * one - sine * other, sine * one + cosine * other


@inlined
def _moments(state: Gaussian, terms: Terms) -> tuple[float, float]:
    for j in range(state.shape[1]):
        total = 0.0
        for i, weight in terms:
            total += weight * state[i, j]
        state[_WITH_SUM, j] = total
    mean = spread = 0.0
    for i, weight in terms:
        mean += weight * state[MEAN, i]
        spread += weight * state[_WITH_SUM, i]
    return mean, spread


@inlined
def _condition(state: Gaussian, surprise: float, spread: float) -> None:
    for i in range(state.shape[1]):
        gain = state[_WITH_SUM, i] / spread
        state[MEAN, i] += gain * surprise
        for j in range(state.shape[1]):
            state[i, j] -= gain * state[_WITH_SUM, j]
