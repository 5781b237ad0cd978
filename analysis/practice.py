"""Which trials are practice. Every analysis and the tidy table leave these out, and no others."""

import pandas as pd

from belieflab.records.importing.labels import PRACTICE_NAME
from belieflab.records.kinds import installed_task


def is_practice(trials: pd.DataFrame) -> pd.Series:
    """Mark the phases called "practice", "training" or "warm-up", numbered or not.

    Only whole names count: "post-training" is the study itself. A task may have a rule of its own:
    see its ``training_counts`` and ``practice_column``.
    """
    labels = trials.reindex(columns=["experiment", "phase"])
    phase = labels["phase"].astype(object).fillna("").astype(str)
    practice = phase.str.fullmatch(PRACTICE_NAME.pattern, case=False)
    for task in filter(None, map(installed_task, labels["experiment"].dropna().unique())):
        own = labels["experiment"].eq(task.name)
        if task.training_counts:
            practice &= ~(own & phase.str.match("training", case=False))
        if task.practice_column in trials:
            declared = trials[task.practice_column]
            practice = practice.mask(own & declared.notna(), declared.eq(True))
    return practice.astype(bool)


def practice_notes(trials: pd.DataFrame) -> list[str]:
    """Count each person's practice trials, for the report's list of what was left out."""
    labels = [name for name in ("participant", "experiment") if name in trials]
    counts = trials.loc[is_practice(trials), labels].value_counts(sort=False)
    if "experiment" in labels and trials["experiment"].nunique() > 1:
        return [f"{who}, {task}: {n} practice trials." for (who, task), n in counts.items()]
    return [f"{who}: {count} practice trials." for (who, *_), count in counts.items()]
