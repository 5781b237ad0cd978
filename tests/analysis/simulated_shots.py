"""Simulated shots that owe nothing to the observer or the model."""

import numpy as np
import pandas as pd


def shots(participant="a", count=40, mass_kg=2.0, exponent=0.5, noise=0.2, phase="feedback"):
    """Simulated shots with two pucks, made here from the thesis's equation 19."""
    random = np.random.default_rng(1)
    distance_m = random.uniform(1, 5, count)
    aim_s = mass_kg * np.sqrt(2 * 0.04 * 9.81) / 3 * distance_m**exponent
    press_s = aim_s * random.lognormal(-(noise**2) / 2, noise, count)
    columns = {"participant": participant, "phase": phase, "force_n": 3.0, "friction": 0.04}
    pucks = np.resize(["x", "y"], count)
    return pd.DataFrame(columns | {"puck": pucks, "distance_m": distance_m, "press_s": press_s})


def reordered(table):
    """Yield the table shuffled, and sorted by the names of its phases, with new row labels."""
    yield table.sample(frac=1, random_state=0, ignore_index=True)
    yield table.sort_values(["phase", "participant"], ignore_index=True)


def assert_same_result(first, second):
    for name in ("estimates", "comparisons", "statistics"):
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)
    assert (first.claims, first.left_out) == (second.claims, second.left_out)
