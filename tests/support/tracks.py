"""Simulated puck tracks, integrated by hand and independent of the stand-in tracker."""

import numpy as np

STEP_S = 1e-4
PUSHES = ("constant", "sine", "smooth", "fading")


def push_speeds(kind, speed, length_m, friction_m_s2):
    """Return the speed at each step of a push that ends at ``speed``."""
    shapes = {
        "constant": lambda u: u,
        "sine": lambda u: np.sin(u * np.pi / 2),
        "smooth": lambda u: (1 - np.cos(u * np.pi)) / 2,
        "fading": lambda u: (1 - np.cos(u * np.pi)) / 2,
    }
    mean = shapes[kind](np.linspace(0, 1, 1001)).mean()
    duration_s = length_m / (speed * mean)
    u = np.arange(0, 1, STEP_S / duration_s)
    speeds = speed * shapes[kind](u)
    if kind == "fading":  # The hand's force fades to nothing, so friction wins just before the end.
        speeds += friction_m_s2 * duration_s * u**2 * (1 - u)
    return speeds


def slide_speeds(speed, free_m, friction_m_s2, band_rad_s):
    """Return the speeds from release to rest: the slide, the band, and the rebound."""
    speeds, x, v = [], 0.0, speed
    while abs(v) > friction_m_s2 * STEP_S or x > free_m + 0.004:
        speeds.append(v)
        if band_rad_s is None and x > free_m and v > 0:
            v *= -0.6
        elif band_rad_s and x > free_m:
            v -= (band_rad_s**2 * (x - free_m) + 0.3 * band_rad_s * v) * STEP_S
        v -= np.sign(v) * friction_m_s2 * STEP_S
        x += v * STEP_S
        if len(speeds) > 3 / STEP_S:
            break
    return np.array(speeds)


def carry_speeds(length_m, duration_s):
    """A hand's minimum-jerk movement."""
    u = np.arange(0, 1, STEP_S / duration_s)
    return 30 * length_m / duration_s * u**2 * (1 - u) ** 2


def rest(duration_s):
    return np.zeros(round(duration_s / STEP_S))


def sampled(speeds, random, rate_hz=300, noise_m=2e-4, dropouts=0.05, sideways_m_s=None):
    """Return times and positions as a tracker gives them, along a random direction."""
    path_m = np.cumsum(speeds) * STEP_S
    times_s = np.arange(random.uniform(0, 1 / rate_hz), len(speeds) * STEP_S, 1 / rate_hz)
    along_m = np.interp(times_s, (np.arange(len(speeds)) + 1) * STEP_S, path_m)
    angle = random.uniform(0, 2 * np.pi)
    positions_m = np.outer(along_m, [np.cos(angle), np.sin(angle)]) + random.uniform(-1, 1, 2)
    if sideways_m_s is not None:
        aside_m = np.interp(
            times_s, np.arange(len(speeds)) * STEP_S, np.cumsum(sideways_m_s) * STEP_S
        )
        positions_m += np.outer(aside_m, [-np.sin(angle), np.cos(angle)])
    positions_m += random.normal(0, noise_m, positions_m.shape)
    positions_m[random.random(len(times_s)) < dropouts] = np.nan
    return times_s, positions_m


def shot(random, speed, free_m=0.2, push=None, friction=None):
    """Return a whole trial's speeds, from rest to the puck's return, and its time of release."""
    friction_m_s2 = 9.81 * (friction or random.uniform(0.05, 0.3))
    pushing = push_speeds(
        push or random.choice(PUSHES), speed, random.uniform(0.1, 0.35), friction_m_s2
    )
    band = random.choice([None, 30.0, 60.0, 120.0])
    out = np.concatenate([rest(0.3), pushing, slide_speeds(speed, free_m, friction_m_s2, band)])
    back = carry_speeds(-out.sum() * STEP_S, random.uniform(0.5, 1.2))
    return np.concatenate([out, rest(0.3), back, rest(0.2)]), 0.3 + len(pushing) * STEP_S
