"""Which trials are practice. Every analysis and the tidy table leave these out, and no others."""

import pandas as pd

from belieflab.records.importing.labels import PRACTICE_NAME


def is_practice(trials: pd.DataFrame) -> pd.Series:
    """Mark the phases called "practice", "training" or "warm-up", numbered or not.

    Only whole names count: "post-training" is the study itself. So is "training" with the keyboard
    pucks, where it teaches the masses. In the timing task the column ``training`` decides.
    """
    table = trials.reindex(columns=["experiment", "phase", "training"])
    phase = table["phase"].astype(object).fillna("").astype(str)
    named = phase.str.fullmatch(PRACTICE_NAME.pattern, case=False)
    teaches = table["experiment"].eq("puck-keyboard") & phase.str.match("training", case=False)
    declared = table["experiment"].eq("interception-timing") & table["training"].notna()
    return (named & ~teaches).mask(declared, table["training"].eq(True)).astype(bool)


def practice_notes(trials: pd.DataFrame) -> list[str]:
    """Count each person's practice trials, for the report's list of what was left out."""
    labels = [name for name in ("participant", "experiment") if name in trials]
    counts = trials.loc[is_practice(trials), labels].value_counts(sort=False)
    if "experiment" in labels and trials["experiment"].nunique() > 1:
        return [f"{who}, {task}: {n} practice trials." for (who, task), n in counts.items()]
    return [f"{who}: {count} practice trials." for (who, *_), count in counts.items()]
