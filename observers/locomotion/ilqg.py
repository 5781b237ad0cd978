"""Iterative linear-quadratic-Gaussian control with signal-dependent noise (Todorov and Li 2005).

The cost is  x_Tᵀ Q x_T + α Σ u².  Around a nominal path the dynamics are linear,
δx' = A δx + B δu + (c + C u) v,  and a deviation costs  δxᵀ S δx.  From the end back:

    H = α + Cᵀ S C + Bᵀ S B        G = Bᵀ S A        δu = -G δx / H        S ← Aᵀ S A - Gᵀ G / H

So a command costs  α u² + (c + C u)ᵀ S (c + C u),  for its effort and its noise. Each iteration
improves the path under these command costs and then recomputes them, until nothing changes. Several
problems are solved at once, along the last axis.
"""

from dataclasses import dataclass

import numpy as np

from belieflab.observers.locomotion.system import (
    Array,
    System,
    dot,
    matvec,
    outer,
    transform_covariance,
)

_MOST_ITERATIONS = 200
_MOST_HALVINGS = 20
_FIRST_COMMANDS = (0.02, -0.02)
_TIE = 1 - 1e-4
_TOLERANCE = 1e-10
"""The search has converged once another iteration would save less than this share of the cost."""


@dataclass(frozen=True)
class Plan:
    """The control law  u = commands[t] + gains[t] · (x - states[t])."""

    states: Array
    commands: Array
    gains: Array
    cost: float
    """The expected cost from the mean first state, if the state were seen exactly."""
    converged: bool

    def command(self, step: int, state: Array) -> Array:
        return self.commands[step] + self.gains[step] @ (state - self.states[step][:, None])


def make_plans(system: System, alphas: Array) -> list[Plan]:
    """Return a plan for each effort weight. The system may have a motor noise for each.

    The search is local. It starts from a slight turn to either side, since doing nothing can be a
    saddle, and keeps the cheaper plan: in a tie, the one from the positive start.
    """
    return [
        other if other.converged and (other.cost < _TIE * one.cost or not one.converged) else one
        for one, other in zip(*(_optimise(system, alphas, u) for u in _FIRST_COMMANDS), strict=True)
    ]


def _optimise(system: System, alphas: Array, first_command: float) -> list[Plan]:
    """Iterate from a constant command until convergence, with a backtracking line search."""
    commands = np.full((system.steps, len(alphas)), first_command)
    states = np.tile(system.start[:, None], (system.steps + 1, 1, len(alphas)))
    states, commands = _roll_out(system, states, commands, np.zeros_like(states[1:]))
    longest, last_change = np.ones_like(alphas), np.zeros_like(commands)
    for _ in range(_MOST_ITERATIONS):
        gains, command_costs = _feedback(system, alphas, states, commands)
        offsets, steering, expected_saving = _newton_step(system, states, commands, command_costs)
        cost = _cost(system, states, commands, command_costs)
        converged = expected_saving <= _TOLERANCE * cost + 1e-20
        if converged.all():
            break
        size = np.where(converged, 0.0, longest)
        for _ in range(_MOST_HALVINGS):
            tried = _roll_out(system, states, commands + size * offsets, steering)
            enough = cost - _cost(system, *tried, command_costs) >= 0.25 * size * expected_saving
            if enough.all():
                break
            size = np.where(enough, size, size / 2)
        # The path and the command costs can oscillate. Halving the step after a reversal damps
        # that.
        change = tried[1] - commands
        longest = np.where(dot(change, last_change) < 0, longest / 2, np.minimum(1.3 * longest, 1))
        (states, commands), last_change = tried, change
    return [
        Plan(states[..., one], commands[..., one], gains[..., one], cost[one], bool(done))
        for one, done in enumerate(converged)
    ]


def _feedback(system: System, alphas: Array, states: Array, commands: Array) -> tuple[Array, Array]:
    """Return each step's feedback gain, and its command's cost as coefficients of u², u and 1."""
    S, c = system.final_cost[..., None], system.motor_noise(np.zeros_like(alphas))
    C = system.motor_noise(np.ones_like(alphas)) - c
    gains, command_costs = [], []
    for x, u in zip(states[-2::-1], commands[::-1], strict=True):
        weight = alphas + dot(C, matvec(S, C))
        command_costs.append((weight, 2 * dot(c, matvec(S, C)), dot(c, matvec(S, c))))
        H, G, S = _riccati(S, *system.step_jacobians(x, u), weight)
        gains.append(-G / H)
    return np.array(gains[::-1]), np.array(command_costs[::-1])


def _newton_step(
    system: System, states: Array, commands: Array, command_costs: Array
) -> tuple[Array, Array, Array]:
    """Return a Newton step on the noiseless path, as offsets and gains, and its expected saving.

    The cost to go is  δxᵀ S δx + 2 sᵀ δx.  The curvature of the dynamics does not move the optimum,
    but without it the steps are far too long whenever the goal is out of reach.
    """
    S, s = system.final_cost[..., None], system.final_cost @ states[-1]
    offsets, gains, expected_saving = [], [], np.zeros(commands.shape[1])
    for x, u, (weight, slope, _) in zip(
        states[-2::-1], commands[::-1], command_costs[::-1], strict=True
    ):
        A, B = system.step_jacobians(x, u)
        H, G, S = _riccati(S, A, B, weight)
        g = weight * u + slope / 2 + dot(B, s)
        S, s = S + system.step_curvature(x, s), matvec(A.swapaxes(0, 1), s) - G * g / H
        offsets.append(-g / H)
        gains.append(-G / H)
        expected_saving += g**2 / H
    return np.array(offsets[::-1]), np.array(gains[::-1]), expected_saving


def _riccati(S: Array, A: Array, B: Array, weight: Array) -> tuple[Array, Array, Array]:
    """Return H, G and the S of one step earlier."""
    At, SB = A.swapaxes(0, 1), matvec(S, B)
    H, G = weight + dot(B, SB), matvec(At, SB)
    S = transform_covariance(At, S) - outer(G, G) / H
    return H, G, (S + S.swapaxes(0, 1)) / 2  # Unstable dynamics would amplify a rounding asymmetry.


def _roll_out(system: System, nominal: Array, commands: Array, gains: Array) -> tuple[Array, Array]:
    """Follow a control law without noise, and return the states and the commands."""
    states, given = [nominal[0]], []
    for planned, command, gain in zip(nominal[:-1], commands, gains, strict=True):
        given.append(command + dot(gain, states[-1] - planned))
        states.append(system.step(states[-1], given[-1]))
    return np.array(states), np.array(given)


def _cost(system: System, states: Array, commands: Array, command_costs: Array) -> Array:
    effort = (
        command_costs[:, 0] * commands**2 + command_costs[:, 1] * commands + command_costs[:, 2]
    )
    return dot(states[-1], system.final_cost @ states[-1]) + effort.sum(axis=0)
