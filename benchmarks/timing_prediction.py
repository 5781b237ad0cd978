"""Do a simulated person's speed comparisons predict the delay of their presses?

python -m benchmarks.timing_prediction [PEOPLE]

Each person does both tasks under the default protocols. Only the comparisons are fitted.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from belieflab.analysis.timing import analyze_timing, contrast_effect
from belieflab.analysis.timing.model import COMPARISONS
from belieflab.analysis.timing.predictions import predict
from belieflab.records import load_trials
from belieflab.records.session import read_header
from belieflab.study.folder import Study
from belieflab.study.simulation import simulate

FAINT, STRONG = 0.1, 0.8


def main(people: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for task in ("speed-2afc", "interception-timing"):
            sessions = simulate(Study(None).protocol(task, None, ()), [{}] * people, Path(folder))
            truths = {one.participant: one.observer for one in map(read_header, sessions)}
        trials = load_trials(folder)
    pressed = contrast_effect(trials).dropna(subset="participant").set_index("participant")
    start_s = sum(os.times()[:4])
    result = analyze_timing(trials.loc[trials["experiment"] == "speed-2afc"])
    print(f"{(sum(os.times()[:4]) - start_s) / people:.1f} CPU-seconds a person")
    print("Withheld:", result.unconverged or "none")
    rows = {}
    for person in (one for one in result.people if COMPARISONS in one.predictions):
        draws = person.predictions[COMPARISONS].log_ratios(FAINT, STRONG).mean()
        true = predict([truths[person.name]], person.shown, person.trained)
        rows[person.name] = {
            "predicted": draws.mean(),
            **dict(zip(("lower", "upper"), np.quantile(draws, [0.025, 0.975]), strict=True)),
            "pressed": pressed.loc[person.name, "value"],
            "true": true.log_ratios(FAINT, STRONG).to_numpy().mean(),
        }
    table = pd.DataFrame(rows).T
    print(table.round(3))
    for name in ("pressed", "true"):
        covered = table[name].between(table["lower"], table["upper"]).sum()
        print(f"The 95% interval covers the {name} delay of {covered} of {people} people.")
    print(f"Mean predicted and pressed: {table[['predicted', 'pressed']].mean().round(3).tolist()}")
    print(f"Their correlation: {table['predicted'].corr(table['pressed']):.2f}")
    print(f"Mean half width: {(table['upper'] - table['lower']).mean() / 2:.3f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
