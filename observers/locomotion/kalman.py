"""An extended Kalman filter for signal-dependent noise and delayed sight."""

from collections import deque

import numpy as np

from belieflab.observers.locomotion.system import (
    Array,
    System,
    dot,
    matvec,
    outer,
    transform_covariance,
)

_LEAST_INNOVATION_VARIANCE = (
    1e-18  # A sight with less variance than this was known already, up to rounding.
)


class DelayedFilter:
    """Tracks the state that the latest sight shows, and the commands given since.

    The belief about the present is that state, carried forward through those commands. For a linear
    system this equals a Kalman filter on the stack of delayed states, at a fraction of the work.
    """

    def __init__(self, system: System, delay_steps: int, trials: int) -> None:
        self._system, self._delay_steps = system, delay_steps
        self._pending_commands: deque[Array] = deque()
        self.mean = np.repeat(system.start[:, None], trials, axis=-1)
        self.covariance = np.repeat(np.diag(system.start_sd**2)[..., None], trials, axis=-1)

    def update(self, observation: Array) -> None:
        """Take in one sight. Its parts have independent noise, so they enter one at a time."""
        prior = self.mean
        expected, jacobian = self._system.observe(prior), self._system.observation_jacobian(prior)
        # The noise scales with the true signal, whose mean square includes our doubt about it.
        predicted_variance = np.array([dot(row, matvec(self.covariance, row)) for row in jacobian])
        noise = self._system.observation_variance(expected**2 + predicted_variance)
        for innovation, row, noise_variance in zip(
            observation - expected, jacobian, noise, strict=True
        ):
            cross_covariance = matvec(self.covariance, row)
            variance = dot(row, cross_covariance) + noise_variance
            gain = cross_covariance / np.where(
                variance > _LEAST_INNOVATION_VARIANCE, variance, np.inf
            )
            self.mean = self.mean + gain * (innovation - dot(row, self.mean - prior))
            self.covariance -= outer(gain, cross_covariance)

    def current_state(self) -> Array:
        """Return the expected state now."""
        state = self.mean
        for command in self._pending_commands:
            state = self._system.step(state, command)
        return state

    def predict(self, command: Array) -> None:
        """Note this step's command, and move on to the state that the next sight will show."""
        self._pending_commands.append(command)
        if len(self._pending_commands) > self._delay_steps:
            oldest = self._pending_commands.popleft()
            jacobian, _ = self._system.step_jacobians(self.mean, oldest)
            noise = self._system.motor_noise(oldest)
            self.mean = self._system.step(self.mean, oldest)
            self.covariance = transform_covariance(jacobian, self.covariance) + outer(noise, noise)
