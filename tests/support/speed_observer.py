"""The paper's observer by brute force, on a plain grid of speeds. It shares no code with ours."""

import numpy as np
import pandas as pd

TRUTH = {
    **{"prior_exponent": 3.0, "prior_knee_deg_s": 0.2, "prior_flat_deg_s": 9.0, "sigma": 0.21},
    **{"contrast_exponent": 0.2, "contrast_curvature": 0.02, "speed_exponent": -0.1},
    **{"scale": 0.85, "time_cost": 6.0, "motor_weber": 0.07},
}
_MEASURED = np.linspace(-1.5, 6, 300)


def log_speed(speed):
    return np.log(speed / 0.3 + 1)


def width(person, speed, contrast):
    x = np.log(0.3 / contrast)
    g = np.exp(person["contrast_exponent"] * x + person["contrast_curvature"] * x**2)
    return person["sigma"] * g * ((np.maximum(speed, 0.5) + 0.3) / 6.3) ** person["speed_exponent"]


def posterior(person, measured, contrast, slowest=0.5, count=800):
    """Return speeds, and their probabilities after each measurement."""
    edges = np.geomspace(slowest + 0.1, 100.1, count + 1) - 0.1
    v = (edges[1:] + edges[:-1]) / 2
    d, b = person["prior_exponent"], person["prior_knee_deg_s"]
    prior = 1 / (v**2 + b**2) ** d + 1 / (person["prior_flat_deg_s"] ** 2 + b**2) ** d
    sd = width(person, v, contrast)
    likelihood = np.exp(-0.5 * ((np.reshape(measured, (-1, 1)) - log_speed(v)) / sd) ** 2) / sd
    mass = likelihood * prior * np.diff(edges)
    return v, mass / mass.sum(axis=1, keepdims=True)


def _perceive(person, speed, contrast, random, slowest):
    measured = random.normal(log_speed(speed), width(person, speed, contrast))
    v, mass = posterior(person, _MEASURED, contrast, slowest)
    return [np.exp(np.interp(measured, _MEASURED, np.log(mass @ v**n))) for n in (1, 2)]


def presses(person, speed, contrast, random):
    """Return a press for each of an array of speeds."""
    mean, square = _perceive(person, speed, contrast, random, 0.5)
    w = person["motor_weber"]
    aim = person["scale"] * (10.4 * mean - person["time_cost"] / 2) / ((1 + w**2) * square)
    return random.normal(aim, w * aim)


def seems_faster(person, ref_speed, ref_contrast, test_speed, test_contrast, random):
    ref = _perceive(person, np.broadcast_to(ref_speed, test_speed.shape), ref_contrast, random, 0)
    return _perceive(person, test_speed, test_contrast, random, 0)[0] > ref[0]


def press_table(person, repeats, random):
    speeds = np.tile(np.linspace(3, 10, 7), repeats)
    return pd.concat(
        pd.DataFrame(
            {"speed_deg_s": speeds, "contrast": c, "response_s": presses(person, speeds, c, random)}
        )
        for c in (0.1, 0.3, 0.8)
    )


def comparison_table(person, repeats, random):
    ref = np.repeat([1.0, 2.0, 4.0, 8.0, 12.0], 7 * repeats)
    test = ref * np.resize(np.geomspace(0.5, 2, 7), len(ref))
    return pd.concat(
        pd.DataFrame(
            {"ref_speed_deg_s": ref, "ref_contrast": 0.3, "test_speed_deg_s": test}
            | {"test_contrast": c, "test_faster": seems_faster(person, ref, 0.3, test, c, random)}
        )
        for c in (0.1, 0.3, 0.8)
    )
