"""How well the timing analysis recovers simulated people, from presses under the default protocol.

python -m benchmarks.timing_recovery [PEOPLE]
"""

import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

from belieflab.analysis.timing import analyze_timing, contrast_effect
from belieflab.records import load_trials
from belieflab.records.session import read_header
from belieflab.study.folder import Study
from belieflab.study.simulation import simulate

_NO_EFFECT = {"contrast_exponent": 0.0}


def main(people: int) -> None:
    protocol = Study(None).protocol("interception-timing", None, ())
    with tempfile.TemporaryDirectory() as folder:
        headers = map(read_header, simulate(protocol, [{}] * people, Path(folder, "usual")))
        truth = pd.DataFrame({one.participant: one.observer for one in headers}).unstack()
        list(simulate(protocol, [_NO_EFFECT] * 5 * people, Path(folder, "null"), seed=1))
        trials, null = (load_trials(Path(folder, name)) for name in ("usual", "null"))
    for name, own in (("usual people", trials), ("people with no effect of contrast", null)):
        p = contrast_effect(own).dropna(subset="participant")["p"]
        print(f"p < 0.05 for {(p < 0.05).sum()} of {len(p)} {name}")
    start_s = sum(os.times()[:4])
    result = analyze_timing(trials)
    print(f"{(sum(os.times()[:4]) - start_s) / people:.1f} CPU-seconds a person")
    print("Withheld:", result.unconverged or "none")
    found = result.estimates.join(truth.rename("true"), on=["participant", "parameter"])
    found = found.dropna(subset=["true", "mean"])
    found["covered"] = found["true"].between(found["lower"], found["upper"])
    found["error"] = (found["mean"] - found["true"]).abs()
    print(found.groupby("parameter")[["true", "error", "covered"]].mean().round(3))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
