"""Where the dots of a cloud are, as a function of time alone."""

from math import radians, tau
from typing import Any

import numpy as np
from numpy.typing import NDArray

from belieflab.session.scenes.stimuli import Dots


def dot_positions(dots: Dots, seed: int, time_s: float) -> NDArray[np.float64]:
    """Return a row for each dot, from the cloud's centre.

    A dot runs along a chord of the circle, and starts again at its other end. That keeps the
    density even at all times.
    """
    numbers = np.arange(dots.count)
    life, age_s = np.zeros(dots.count), np.full(dots.count, time_s)
    if dots.lifetime_s:
        head_start_s = _uniform(seed, numbers) * dots.lifetime_s
        life, age_s = np.divmod(time_s + head_start_s, dots.lifetime_s)
    first, second, third = (_uniform(seed, numbers, life, np.array([n])) for n in range(3))
    coherent = numbers < round(dots.coherence * dots.count)
    heading = np.where(coherent, radians(dots.direction_deg), tau * third)
    start = np.sqrt(first) * np.exp(1j * tau * second)
    half_chord = np.sqrt(1 - start.imag**2)
    travelled = dots.speed * age_s / (dots.radius or 1.0)
    along = (start.real + travelled + half_chord) % (2 * half_chord) - half_chord
    places = dots.radius * (along + 1j * start.imag) * np.exp(1j * heading)
    return np.column_stack([places.real, places.imag])


def _uniform(seed: int, *keys: NDArray[np.number]) -> NDArray[np.float64]:
    """Hash whole numbers into [0, 1) with SplitMix64, which no release of NumPy can change."""
    state: Any = np.array([seed], np.uint64)
    for key in (np.zeros(1), *keys):
        state = state + (key.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state = state ^ (state >> np.uint64(31))
    return (state >> np.uint64(11)) / 2**53
