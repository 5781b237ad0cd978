"""The power that `plan` gives for transfer, beside that of studies resampled from real people.

`plan` would take an hour to give it this precisely. So one pool of its default players is
simulated, and fitted in the two phases that the claim reads. Studies are drawn from the pool.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from belieflab.analysis.claims import verdict_of_mean
from belieflab.analysis.collisions.claims import transfer_claim
from belieflab.analysis.puck import fit_blocks, split_into_blocks
from belieflab.configs.analysis import load_analysis_settings
from belieflab.records import load_trials
from belieflab.study.folder import Study
from belieflab.study.simulation import simulate

RESAMPLED = {4: 0.12, 8: 0.29, 16: 0.64, 24: 0.86}
"""By a t-test, in studies resampled from the 16 people of Neupärtl, Tatai and Rothkopf (2020)."""
STUDIES = 1000


def beliefs_of(folder):
    trials = load_trials(folder).query("puck == 'rings'")
    fits = fit_blocks(split_into_blocks(trials)[0], load_analysis_settings()).fits
    before, after = (f.posteriors["newtonian"].summaries["mass_kg", "rings"]["mean"] for f in fits)
    return {"true": trials.mass_kg.iloc[0], "before": before, "after": after}


def main(people=400):
    # The beliefs about the new puck do not depend on how long the earlier phases are.
    shorter = ["phases.prior.trials=0", "phases.feedback.trials=8"]
    protocol = Study(None).protocol("puck-keyboard", None, shorter)
    with tempfile.TemporaryDirectory() as data:
        pool = pd.DataFrame(map(beliefs_of, simulate(protocol, [{}] * people, Path(data))))
    random = np.random.default_rng(0)
    for size, resampled in RESAMPLED.items():
        found = []
        for _ in range(STUDIES):
            study = pool.groupby("true").sample(size // 2, random_state=random)
            gains = abs(study.before - study.true) - abs(study.after - study.true)
            claim = transfer_claim(study.assign(participant=study.index), 0, "", phase="", item="")
            found.append(np.equal([claim.verdict, verdict_of_mean(gains)], "supported"))
        by_claim, by_test = np.mean(found, axis=0)
        print(f"{size}: claim {by_claim:.0%}, t-test {by_test:.0%}, real people {resampled:.0%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
