"""A table of trials, put into the one form that the rest of the analysis reads."""

import numpy as np
import pandas as pd

from belieflab.analysis.practice import is_practice
from belieflab.analysis.puck.order import in_order
from belieflab.analysis.puck.tasks import HAPTIC, KEYBOARD, TASKS, ShootingTask
from belieflab.analysis.selection import check_one_cell, check_one_source, one_spelling
from belieflab.configs.errors import UserError
from belieflab.physics.friction import GRAVITY_M_S2

_LABELS = ("participant", "condition", "phase", "puck")
_DEFAULTS = {
    **{"valid": True, "feedback": False, "gravity_m_s2": GRAVITY_M_S2},
    "assumed_physics": False,
    **dict.fromkeys(("mass_kg", "error_m", "trial"), np.nan),
    **dict.fromkeys((*_LABELS[1:], "void_reason"), ""),
}


def puck_trials(trials: pd.DataFrame) -> pd.DataFrame:
    """Return both tasks' rows. A table that names no experiment is from the keyboard."""
    if "experiment" not in trials:
        return trials.assign(experiment=KEYBOARD.experiment)
    return trials.loc[trials["experiment"].isin(TASKS)]


def shots_by_task(trials: pd.DataFrame) -> dict[ShootingTask, pd.DataFrame]:
    """Return each task's attempts, sorted by person, phase and time.

    They gain the columns ``action``, in the task's unit; ``action_per_impulse``, which turns N s
    into that unit; ``usable``; ``row``, their label in ``trials``; and ``order_known``.
    Practice is left out.
    """
    trials = puck_trials(trials)
    check_one_source(trials)
    check_one_cell(trials)
    return {
        task: _tidy(own, task)
        for task in TASKS.values()
        if len(own := trials.loc[trials["experiment"] == task.experiment])
    }


def unusable_notes(shots: pd.DataFrame, task: ShootingTask) -> list[str]:
    kinds = {
        "void or invalid trials": ~shots["usable"] & ~shots["informed"],
        "trials without feedback from a later run, after they had seen what follows": shots[
            "informed"
        ],
    }
    return [
        f"{label_of(task, participant)}: {count} {kind}."
        for kind, unused in kinds.items()
        for participant, count in shots.loc[unused]
        .groupby("participant", sort=False)
        .size()
        .items()
    ]


def label_of(task: ShootingTask, participant: str, *parts: str) -> str:
    return ", ".join(filter(None, (participant, task.name if task == HAPTIC else "", *parts)))


def _tidy(trials: pd.DataFrame, task: ShootingTask) -> pd.DataFrame:
    needed = ["distance_m", *task.columns, "friction"]
    if missing := [name for name in ("participant", *needed) if name not in trials]:
        raise UserError(
            f"The puck analysis needs the columns {', '.join(missing)} for {task.experiment}."
        )
    absent = {name: value for name, value in _DEFAULTS.items() if name not in trials}
    shots = trials.assign(row=trials.index.to_flat_index(), **absent).reset_index(drop=True)
    shots = shots.assign(**{n: _spelled(shots[n]) for n in (*_LABELS, "void_reason")})
    shots = in_order(shots.loc[~is_practice(shots)])
    numbers = shots[[*needed, "gravity_m_s2"]].astype(float)
    if task == HAPTIC:
        action, per_impulse = numbers["mass_kg"] * numbers["release_speed_m_s"], 1.0
    else:
        action, per_impulse = numbers["press_s"], 1 / numbers["force_n"]
    order = shots.groupby(list(_LABELS[:3])).cumcount() + 1
    shots = shots.assign(
        action=action,
        action_per_impulse=per_impulse,
        usable=shots["valid"].astype(bool) & (np.isfinite(numbers) & (numbers > 0)).all(axis=1),
        feedback=shots["feedback"].astype("boolean").fillna(False).astype(bool),
        trial=shots["trial"].astype(float).fillna(order),
        error_m=shots["error_m"].astype(float),
        mass_kg=shots["mass_kg"].astype(float),
        assumed_physics=shots["assumed_physics"].eq(True),
    )
    shots["informed"] = _informed(shots) & (task == KEYBOARD)
    shots["usable"] &= ~shots["informed"]
    return shots


def _spelled(labels: pd.Series) -> pd.Series:
    """Of two spellings take the same one, whichever row comes first."""
    return one_spelling(labels.astype(object).fillna("").astype(str).sort_values(ascending=False))


def _informed(shots: pd.DataFrame) -> pd.Series:
    """Mark the blind phases of a session that began anew. Nobody can be naive twice."""
    informed = pd.Series(False, shots.index)
    if {"run", "source"} <= set(shots):
        ours = shots.loc[shots["source"] != "imported"]
        for _, own in ours.groupby(["participant", "condition"]):
            passed: set[str] = set()
            for _, run in own.groupby("run"):
                informed[run.index] = run["phase"].isin(passed) & ~run["feedback"]
                phases = run["phase"].unique()
                unordered = len(phases) > 1 and not run["order_known"].all()
                passed.update(phases if unordered else phases[:-1])
    return informed
