"""The order in which things happened, from a table's columns and never from that of its rows."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
import pandas as pd

from belieflab.analysis.grid import Array
from belieflab.analysis.puck.assumptions import marked_trials
from belieflab.analysis.puck.tasks import KEYBOARD_PHASES
from belieflab.analysis.selection import Selection
from belieflab.configs.errors import UserError
from belieflab.records.names import natural_order

CLOCK = ("run", "sitting", "onset_s")
_CLUES = (("phase_number",), ("sitting", "onset_s"), ("onset_s",), ("trial",), ())
"""Columns that may order phases. Trial numbers do if they run on. The last is the protocol."""

Phase = tuple[str, str]
"""A condition and a phase."""
Rows = np.typing.NDArray[np.intp]


def numbered_trials(selection: Selection) -> pd.DataFrame:
    """Return the trials with ``phase_number``. Only its session knows an imported table's order."""
    numbers = [
        pd.factorize(np.array([trial.phase or "" for trial in session.trials]))[0] + 1
        for session in selection.sessions
    ]
    return marked_trials(selection).assign(phase_number=np.concatenate(numbers))


def in_order(shots: pd.DataFrame) -> pd.DataFrame:
    """Sort by person, phase and time, and add ``order_known``, which is about the phases.

    Where no column tells the order of a phase's shots, the labels in ``row`` do.
    """
    within = [name for name in ("run", "trial", "attempt", "sitting", "onset_s") if name in shots]
    shots = shots.sort_values([*within, "row"], ignore_index=True)
    times = shots.reindex(columns=[*CLOCK, "phase_number", "trial"]).astype(float)
    columns = {name: own.to_numpy() for name, own in times.items()}
    people: dict[str, dict[Phase, Rows]] = defaultdict(dict)
    for key, rows in shots.groupby(["participant", "condition", "phase"]).indices.items():
        people[key[0]][key[1:]] = rows
    sorted_rows, known = [], []
    for participant in sorted(people, key=natural_order):
        phases = people[participant]
        order = _phase_order(phases, columns)
        sorted_rows += [row for phase in order or sorted(phases) for row in phases[phase]]
        known += [order is not None] * sum(map(len, phases.values()))
    return shots.take(sorted_rows).reset_index(drop=True).assign(order_known=np.array(known, bool))


def require_order(shots: pd.DataFrame, analysis: str) -> None:
    if len(unknown := shots.loc[~shots["order_known"]]):
        participant = unknown["participant"].iloc[0]
        phases = ", ".join(unknown.loc[unknown["participant"] == participant, "phase"].unique())
        raise UserError(
            f"The {analysis} analysis needs the order of {participant}'s phases ({phases}), and "
            "no column gives it. Add a column phase_number, with 1 for the first phase."
        )


def _phase_order(phases: dict[Phase, Rows], columns: dict[str, Array]) -> list[Phase] | None:
    """Order one person's phases by their first run, and then by the first clue that suffices."""
    run = np.nan_to_num(columns["run"])
    first_run = {phase: rows[run[rows] == run[rows].min()] for phase, rows in phases.items()}
    for clue in _CLUES:
        spans = sorted(
            (run[rows[0]], *_span([columns[name][rows] for name in clue], phase[1]), phase)
            for phase, rows in first_run.items()
        )
        if all(
            earlier < later or (end and start and end < start)
            for (earlier, _, end, _), (later, start, _, _) in pairwise(spans)
        ):
            return [span[-1] for span in spans]
    return None


def _span(columns: list[Array], phase: str) -> tuple[list[float], list[float]]:
    """Return where a phase begins and ends by some columns, or with none by the protocol."""
    name = phase.casefold()
    if not columns:
        places = [[float(KEYBOARD_PHASES.index(name))]] if name in KEYBOARD_PHASES else []
    else:
        values = np.column_stack(columns)
        places = values[~np.isnan(values).any(axis=1)].tolist()
    return min(places, default=[]), max(places, default=[])
