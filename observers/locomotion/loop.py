"""The agent-environment loop (Straub and Rothkopf 2024, eq. 1 to 4), for many trials at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from belieflab.observers.locomotion.system import Array, System

Policy = Callable[[Array], Array]
"""A function from each step's observation to its command. It may remember earlier steps."""


@dataclass(frozen=True)
class NoiseSamples:
    """Standard normal samples for the start, the senses and the movement of some trials.

    Two agents can be given the same samples, to compare them without sampling error.
    """

    start: Array
    sensory: Array
    motor: Array

    @staticmethod
    def draw(system: System, trials: int, rng: np.random.Generator) -> "NoiseSamples":
        observation = len(system.observe(system.start[:, None]))
        shapes = ((len(system.start),), (system.steps, observation), (system.steps,))
        return NoiseSamples(*(rng.standard_normal((*shape, trials)) for shape in shapes))

    def repeated(self, count: int) -> "NoiseSamples":
        return self._each(lambda noise: np.tile(noise, count))

    def mirrored(self) -> "NoiseSamples":
        """Add each trial with its noise negated. Such antithetic pairs make a mean less noisy."""
        return self._each(lambda noise: np.concatenate([noise, -noise], axis=-1))

    @staticmethod
    def none(system: System, trials: int) -> "NoiseSamples":
        return NoiseSamples.draw(system, trials, np.random.default_rng(0))._each(np.zeros_like)

    def _each(self, change: Callable[[Array], Array]) -> "NoiseSamples":
        return NoiseSamples(change(self.start), change(self.sensory), change(self.motor))


def run_loop(system: System, policy: Policy, delay_steps: int, samples: NoiseSamples) -> Array:
    """Return the states, (steps + 1, n, trials).

    Observations are ``delay_steps`` old. Until that many steps have passed, they show the start.
    """
    states = [system.start[:, None] + system.start_sd[:, None] * samples.start]
    for now, (w, v) in enumerate(zip(samples.sensory, samples.motor, strict=True)):
        signal = system.observe(states[max(now - delay_steps, 0)])
        command = policy(signal + np.sqrt(system.observation_variance(signal**2)) * w)
        states.append(system.step(states[now], command) + system.motor_noise(command) * v)
    return np.array(states)
