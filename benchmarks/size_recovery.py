"""How well both belief models recover simulated people from the default S-2AFC session."""

import tempfile
from pathlib import Path

import numpy as np

from belieflab.analysis.size import analyze_sizes
from belieflab.records import load_trials
from belieflab.records.session import read_header
from belieflab.study.folder import Study
from belieflab.study.simulation import simulate

PEOPLE = 40


def main() -> None:
    with tempfile.TemporaryDirectory() as data:
        protocol = Study(None).protocol("s2afc", None, ())
        headers = map(read_header, simulate(protocol, [{}] * PEOPLE, Path(data), seed=1))
        truths = {header.participant: header.observer["size_m"] for header in headers}
        result = analyze_sizes(load_trials(data))
    sizes = result.estimates.query("parameter == 'size_m'").dropna(subset=["participant", "mean"])
    for model, own in sizes.groupby("model"):
        truth = np.array([truths[row.participant][row.item] for row in own.itertuples()])
        covered = ((own["lower"] <= truth) & (truth <= own["upper"])).mean()
        error = np.median(abs(own["mean"] / truth - 1))
        print(f"{model}: {len(own)} beliefs, coverage {covered:.1%}, median error {error:.2%}")
    print(*result.left_out, *result.unconverged, sep="\n")


if __name__ == "__main__":
    main()
