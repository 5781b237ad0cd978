"""The population layer on the published pucks: beside a joint PyMC model, and beside Bambi.

Give the data folder into which the published table was imported. Bambi must be installed.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from belieflab.records import load_trials


def shots_of(data):
    shots = load_trials(data).query("valid")
    return shots.assign(x=np.log(shots.distance_m) - np.log(5) / 2, y=np.log(shots.press_s))


def with_bambi(data):
    """One mixed model of the trials: an intercept and an exponent for each person and phase."""
    import bambi

    shots = shots_of(data)
    shots["series"] = shots.participant + shots.phase
    model = bambi.Model("y ~ 0 + phase + phase:x + (x | series)", shots)
    model.fit(inference_method="nutpie", random_seed=0, progressbar=False)


def joint_exponents(data):
    """Fit all shots at once, with a population of exponents for each phase."""
    from belieflab.analysis import fit
    from belieflab.analysis.libraries import pm

    shots = shots_of(data)
    person, people = pd.factorize(shots.participant)
    phase, phases = pd.factorize(shots.phase)
    puck, pucks = pd.factorize(shots.participant + shots.phase + shots.puck)
    with pm.Model(coords={"phase": phases, "person": people}) as model:
        mean = pm.Normal("mean", 0.75, 1, dims="phase")
        spread = pm.HalfNormal("spread", 0.5, dims="phase")
        exponent = pm.Normal("exponent", mean, spread, dims=("person", "phase"))
        level = pm.Normal("level", 0, 2, shape=len(pucks))
        noise = pm.HalfNormal("noise", 0.5, dims=("person", "phase"))
        aim = level[puck] + exponent[person, phase] * shots.x.to_numpy()
        pm.Normal("y", aim, noise[person, phase], observed=shots.y.to_numpy())
    means = fit(model).posterior["mean"].quantile([0.5, 0.025, 0.975], ("chain", "draw"))
    return means.to_pandas().T.set_axis(["mean", "lower", "upper"], axis=1)


def timed(*arguments):
    """Return a Python program's seconds and its CPU-seconds, from start to end."""
    start, before = time.perf_counter(), sum(psutil.Process().cpu_times()[2:4])
    subprocess.run([sys.executable, "-m", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start, sum(psutil.Process().cpu_times()[2:4]) - before


def main(data):
    with tempfile.TemporaryDirectory() as out:
        ours = timed("belieflab.cli", "analyze", data, "--only", "puck", "--out", out)
        estimates = pd.read_csv(Path(out, "estimates.csv"))
    theirs = timed(__spec__.name, data, "bambi")
    print("analyze --only puck: {:.1f} s, {:.1f} CPU-s".format(*ours))
    print("Bambi: {:.1f} s, {:.1f} CPU-s".format(*theirs))
    group = estimates.query("participant.isna() and condition.isna() and parameter == 'exponent'")
    layer = group.set_index("phase")[["mean", "lower", "upper"]]
    print(pd.concat({"layer": layer, "joint": joint_exponents(data)}, axis=1).round(3))


if __name__ == "__main__":
    (with_bambi if sys.argv[2:] else main)(Path(sys.argv[1]))
