"""What the loop, the filter and the planner need to know of an environment.

    x' = step(x, u) + motor_noise(u) v                             v ~ Normal(0, 1)
    y  = observe(x) + sqrt(observation_variance(observe(x)²)) w    w ~ Normal(0, I)

The command u is one number. Arrays hold many trials at once, along their last axis: a state is
(n, trials), and a matrix (rows, columns, trials).
"""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class System(Protocol):
    @property
    def steps(self) -> int:
        """Return the number of commands in a trial."""

    @property
    def start(self) -> Array:
        """Return the mean first state, (n,)."""

    @property
    def start_sd(self) -> Array:
        """Return the SD of each part of the first state, (n,)."""

    @property
    def final_cost(self) -> Array:
        """Return Q, (n, n), where ending in the state x costs xᵀ Q x."""

    def step(self, state: Array, command: Array) -> Array: ...

    def step_jacobians(self, state: Array, command: Array) -> tuple[Array, Array]:
        """Return the derivatives of ``step`` by the state and by the command."""

    def step_curvature(self, state: Array, weights: Array) -> Array:
        """Return the convex part of the second derivative of ``weights · step`` by the state."""

    def motor_noise(self, command: Array) -> Array:
        """Return what one SD of noise adds to the state. It is affine in the command."""

    def observe(self, state: Array) -> Array: ...

    def observation_jacobian(self, state: Array) -> Array: ...

    def observation_variance(self, mean_square: Array) -> Array:
        """Return the noise variance of each observed quantity, given its mean square."""


def matvec(matrix: Array, vector: Array) -> Array:
    return np.einsum("ij...,j...->i...", matrix, vector)


def dot(left: Array, right: Array) -> Array:
    return np.einsum("i...,i...->...", left, right)


def outer(left: Array, right: Array) -> Array:
    return left[:, None] * right[None]


def transform_covariance(matrix: Array, covariance: Array) -> Array:
    """Return A P Aᵀ."""
    return np.einsum(
        "ik...,lk...->il...", np.einsum("ij...,jk...->ik...", matrix, covariance), matrix
    )
