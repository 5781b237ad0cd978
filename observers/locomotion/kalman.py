"""An extended Kalman filter for signal-dependent noise and delayed sight."""

from collections import deque

import numpy as np

from belieflab.observers.locomotion.system import Array, System, dot, outer, sandwich, times

_NO_NEWS = 1e-18  # A sight with less variance than this was known already, up to rounding.


class DelayedFilter:
    """Tracks the state that the latest sight shows, and the commands given since.

    The belief about the present is that state, carried forward through those commands. For a linear
    system this equals a Kalman filter on the stack of delayed states, at a fraction of the work.
    """

    def __init__(self, system: System, delay_steps: int, trials: int) -> None:
        self._system, self._delay_steps = system, delay_steps
        self._unseen_commands: deque[Array] = deque()
        self.mean = np.repeat(system.start[:, None], trials, axis=-1)
        self.covariance = np.repeat(np.diag(system.start_sd**2)[..., None], trials, axis=-1)

    def see(self, seen: Array) -> None:
        """Take in one sight. Its parts have independent noise, so they enter one at a time."""
        prior = self.mean
        expected, slopes = self._system.look(prior), self._system.look_slopes(prior)
        # The noise scales with the true signal, whose mean square includes our doubt about it.
        doubt = np.array([dot(row, times(self.covariance, row)) for row in slopes])
        noise = self._system.sight_variance(expected**2 + doubt)
        for surprise, row, noise_variance in zip(seen - expected, slopes, noise, strict=True):
            shared = times(self.covariance, row)
            variance = dot(row, shared) + noise_variance
            gain = shared / np.where(variance > _NO_NEWS, variance, np.inf)
            self.mean = self.mean + gain * (surprise - dot(row, self.mean - prior))
            self.covariance -= outer(gain, shared)

    def present(self) -> Array:
        """Return the expected state now."""
        state = self.mean
        for command in self._unseen_commands:
            state = self._system.step(state, command)
        return state

    def commanded(self, command: Array) -> None:
        """Note this step's command, and move on to the state that the next sight will show."""
        self._unseen_commands.append(command)
        if len(self._unseen_commands) > self._delay_steps:
            oldest = self._unseen_commands.popleft()
            slopes, _ = self._system.step_slopes(self.mean, oldest)
            noise = self._system.motor_noise(oldest)
            self.mean = self._system.step(self.mean, oldest)
            self.covariance = sandwich(slopes, self.covariance) + outer(noise, noise)
