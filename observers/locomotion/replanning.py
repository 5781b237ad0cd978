"""iLQG for a walker who does not know the target's course, and so plans anew at every step.

The nominal path runs straight to where the walker believes that they can meet the target. With e
the heading's angle to that line, and y the distance from it:

    y' = y + dt speed e        e' = e + dt φ̇        φ̇' = φ̇ + dt u + σm u √dt v

The plan ends ``shortfall_m`` before that place, so every detour adds to the last distance. To
second order, the paper's cost  (last distance)² + α Σ u²  is then

    y² at the end + Σ (shortfall speed dt e² + α u²) + a constant.

Its Riccati recursion gives gains that depend only on the time to go.
"""

import numpy as np
from numpy.typing import ArrayLike

from belieflab.observers.locomotion.system import Array

LONGEST_PLAN_S = 6.0
MOST_LEAD_SINE = 0.95
"""A target that seems to cross faster than the walker walks is led by 72° and no more."""
LEAST_DISTANCE_M = 0.1
LEAST_CLOSING_M_S = 0.1


def feedback_gains(
    dynamics: Array,
    steering: Array,
    running_cost: Array,
    final_cost: Array,
    effort: Array,
    noise: Array,
    steps: int,
) -> Array:
    """Return the optimal L of  u = -L x,  as (problem, steps to go from 0, state).

    x' = dynamics x + steering u (1 + noise v), and a step costs  xᵀ running_cost x + effort u².
    The last three arrays have one entry for each problem (Todorov 2005).
    """
    cost = np.broadcast_to(final_cost, running_cost.shape)
    gains = np.zeros((len(effort), steps + 1, len(steering)))
    for to_go in range(1, steps + 1):
        pull = cost @ steering @ dynamics
        curvature = effort + (1 + noise**2) * (cost @ steering @ steering)
        gains[:, to_go] = pull / curvature[:, None]
        cost = running_cost + dynamics.T @ cost @ dynamics - pull[..., None] * gains[:, None, to_go]
        cost = (cost + cost.swapaxes(1, 2)) / 2
    return gains


def steering_gains(
    alpha: ArrayLike, shortfall_m: ArrayLike, sigma_m: ArrayLike, speed_m_s: float, step_s: float
) -> Array:
    """Return the gains on e and on φ̇, as (walker, steps to go, 2). A new plan starts at y = 0."""
    stride_m = speed_m_s * step_s
    gains = feedback_gains(
        dynamics=np.array([[1, stride_m, 0], [0, 1, step_s], [0, 0, 1]]),
        steering=np.array([0, 0, step_s]),
        running_cost=np.multiply.outer(np.ravel(shortfall_m), np.diag([0, stride_m, 0])),
        final_cost=np.diag([1.0, 0, 0]),
        effort=np.ravel(alpha),
        noise=np.ravel(sigma_m) / np.sqrt(step_s),
        steps=round(LONGEST_PLAN_S / step_s),
    )
    return np.ascontiguousarray(gains[..., 1:])


def meeting_course(offset_m: Array, velocity_m_s: Array, speed_m_s: Array | float) -> Array:
    """Return the heading on which a straight walk meets the target, and the time that it takes."""
    distance_m = np.maximum(np.hypot(*offset_m), LEAST_DISTANCE_M)
    (sine, cosine), (vx, vz) = offset_m / np.hypot(*offset_m), velocity_m_s
    lead = np.arcsin(
        np.clip((vx * cosine - vz * sine) / speed_m_s, -MOST_LEAD_SINE, MOST_LEAD_SINE)
    )
    closing_m_s = np.maximum(speed_m_s * np.cos(lead) - vx * sine - vz * cosine, LEAST_CLOSING_M_S)
    return np.array([np.arctan2(sine, cosine) + lead, distance_m / closing_m_s])


def gains_at(gains: Array, to_go_s: Array, step_s: float) -> list[Array]:
    """Interpolate one walker's two gains at some times to go."""
    return [np.interp(to_go_s / step_s, np.arange(len(gains)), own) for own in gains.T]
