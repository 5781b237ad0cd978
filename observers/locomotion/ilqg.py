"""Iterative linear-quadratic-Gaussian control with signal-dependent noise (Todorov and Li 2005).

The cost is  x_Tᵀ Q x_T + α Σ u².  Around a nominal path the dynamics are linear,
δx' = A δx + B δu + (c + C δu) v,  and the cost to go is  δxᵀ S δx + 2 sᵀ δx.  From the end back:

    H = α + Bᵀ S B + Cᵀ S C        G = Bᵀ S A        g = α u + Bᵀ s + Cᵀ S c
    δu = l + L δx                  L = -G / H        l = -g / H
    S ← Aᵀ S A + Gᵀ L              s ← Aᵀ s + Gᵀ l

The terms in C are the price of the noise that a command causes. The improved commands give the next
nominal path, until they no longer change. Several problems are solved at once, along the last axis.
"""

from dataclasses import dataclass

import numpy as np

from belieflab.observers.locomotion.system import Array, System, dot, outer, sandwich, times

_MOST_ITERATIONS = 500
_MOST_HALVINGS = 30
_FIRST_COMMANDS = (0.02, -0.02)
_TIE = 1 - 1e-4
_TOLERANCE = 1e-10
"""The share of the cost that one more iteration may still promise to save."""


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


@dataclass(frozen=True)
class _Improvement:
    offsets: Array
    gains: Array
    promise: Array
    """What the full step would save if the dynamics were linear."""
    prices: Array
    """At each step, the coefficients of u², u and 1 in the cost of a command and its noise."""


def make_plans(system: System, alphas: Array) -> list[Plan]:
    """Return a plan for each effort weight. The system may have a motor noise for each.

    The search is local. It starts from a slight turn to either side, since doing nothing can be a
    saddle, and keeps the cheaper plan: in a tie, the one from the positive start.
    """
    return [
        other if other.converged and (other.cost < _TIE * one.cost or not one.converged) else one
        for one, other in zip(*(_descend(system, alphas, u) for u in _FIRST_COMMANDS), strict=True)
    ]


def _descend(system: System, alphas: Array, first_command: float) -> list[Plan]:
    commands = np.full((system.steps, len(alphas)), first_command)
    states = np.tile(system.start[:, None], (system.steps + 1, 1, len(alphas)))
    states, commands = _walk(system, states, commands, np.zeros_like(states[1:]))
    for _ in range(_MOST_ITERATIONS):
        better = _sweep_back(system, alphas, states, commands)
        cost = _cost(system, states, commands, better.prices)
        converged = better.promise <= _TOLERANCE * cost + 1e-20
        if converged.all():
            break
        size = np.where(converged, 0.0, 1.0)
        for _ in range(_MOST_HALVINGS):
            tried = _walk(system, states, commands + size * better.offsets, better.gains)
            enough = cost - _cost(system, *tried, better.prices) >= 0.25 * size * better.promise
            if enough.all():
                break
            size = np.where(enough, size, size / 2)
        states, commands = tried
    return [
        Plan(states[..., one], commands[..., one], better.gains[..., one], cost[one], bool(done))
        for one, done in enumerate(converged)
    ]


def _sweep_back(system: System, alphas: Array, states: Array, commands: Array) -> _Improvement:
    S, s = system.final_cost[..., None], system.final_cost @ states[-1]
    floor = system.motor_noise(np.zeros_like(alphas))
    C = system.motor_noise(np.ones_like(alphas)) - floor
    rows = []
    for x, u in zip(states[-2::-1], commands[::-1], strict=True):
        A, B = system.step_slopes(x, u)
        At, SB, SC = A.swapaxes(0, 1), times(S, B), times(S, C)
        weight, slope = alphas + dot(C, SC), dot(floor, SC)
        H, G, g = weight + dot(B, SB), times(At, SB), weight * u + slope + dot(B, s)
        gain, offset = -G / H, -g / H
        price = (weight, 2 * slope, dot(floor, times(S, floor)))
        S, s = sandwich(At, S) + outer(G, gain), times(At, s) + G * offset
        S = (S + S.swapaxes(0, 1)) / 2  # Unstable dynamics would amplify a rounding asymmetry.
        rows.append((offset, gain, g**2 / H, price))
    offsets, gains, savings, prices = map(np.array, zip(*rows[::-1], strict=True))
    return _Improvement(offsets, gains, savings.sum(axis=0), prices)


def _walk(system: System, nominal: Array, commands: Array, gains: Array) -> tuple[Array, Array]:
    """Follow a control law without noise, and return the states and the commands."""
    states, given = [nominal[0]], []
    for planned, command, gain in zip(nominal[:-1], commands, gains, strict=True):
        given.append(command + dot(gain, states[-1] - planned))
        states.append(system.step(states[-1], given[-1]))
    return np.array(states), np.array(given)


def _cost(system: System, states: Array, commands: Array, prices: Array) -> Array:
    effort = prices[:, 0] * commands**2 + prices[:, 1] * commands + prices[:, 2]
    return dot(states[-1], system.final_cost @ states[-1]) + effort.sum(axis=0)
