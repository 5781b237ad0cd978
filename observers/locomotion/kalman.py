"""An extended Kalman filter for signal-dependent noise and delayed observations."""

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
    1e-18  # An observation with less variance than this adds no information, and is skipped.
)


class DelayedFilter:
    """Estimates the past state that the latest observation shows, and keeps the commands since.

    The estimate of the current state is that past state, carried forward through those commands.
    For a linear system this equals a Kalman filter on the stacked delayed states, and is much
    faster.
    """

    def __init__(self, system: System, delay_steps: int, trials: int) -> None:
        self._system, self._delay_steps = system, delay_steps
        self._pending_commands: deque[Array] = deque()
        self.mean = np.repeat(system.start[:, None], trials, axis=-1)
        self.covariance = np.repeat(np.diag(system.start_sd**2)[..., None], trials, axis=-1)

    def update(self, observation: Array) -> None:
        """Update the estimate with one observation. Its independent components enter one by one."""
        prior = self.mean
        expected, jacobian = self._system.observe(prior), self._system.observation_jacobian(prior)
        # The noise scales with the true signal, whose mean square includes its variance.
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
        """Store this step's command, and predict the state that the next observation will show."""
        self._pending_commands.append(command)
        if len(self._pending_commands) > self._delay_steps:
            oldest = self._pending_commands.popleft()
            jacobian, _ = self._system.step_jacobians(self.mean, oldest)
            noise = self._system.motor_noise(oldest)
            self.mean = self._system.step(self.mean, oldest)
            self.covariance = transform_covariance(jacobian, self.covariance) + outer(noise, noise)
