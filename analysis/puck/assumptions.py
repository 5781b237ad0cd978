"""A force or a friction that an import only assumed.

Mass beliefs scale with the force, and with one over the root of the friction. Where either is a
guess, a difference from the true masses may be that guess's error and not the person's.
"""

from collections.abc import Sequence
from math import isclose
from typing import Any

import numpy as np
import pandas as pd

from belieflab.analysis.puck.tasks import KEYBOARD
from belieflab.analysis.selection import Selection
from belieflab.physics.sliding import Slide, release_speed
from belieflab.records.columns import ColumnRole
from belieflab.records.session import Session

_WORDS = {"force_n": "a force of {:g} N", "friction": "a friction of {:g}"}


def assumed_physics(session: Session) -> dict[str, float]:
    """Return the values that neither the table nor the user gave, and that nothing bears out."""
    header = session.header
    if header.imported is None or header.experiment != KEYBOARD.experiment:
        return {}
    if any(map(_has_own_slide, session.trials)):
        return {}  # The import has held the force and the friction against the table's slides.
    options = header.imported.options
    if "assumed" in options:
        return {name: value for name, value in options["assumed"].items() if name in _WORDS}
    # Format 1 did not record it. Values that differ from the protocol's came from the table.
    given = {*options.get("columns", ()), *options.get("values", ()), *options.get("scales", ())}
    return {
        name: value
        for name, value in header.protocol["physics"].items()
        if name in _WORDS.keys() - given
        and all(getattr(trial, name) == value for trial in session.trials)
    }


def marked_trials(selection: Selection, roles: Sequence[ColumnRole] = ()) -> pd.DataFrame:
    """Return the trials, marked by ``mark_assumed``, and add the cautions to the selection."""
    selection.cautions += assumption_cautions(selection)
    return mark_assumed(selection.trials(roles), selection)


def assumption_cautions(selection: Selection) -> list[str]:
    people: dict[tuple[tuple[str, float], ...], dict[str, None]] = {}
    for session in selection.sessions:
        if assumed := assumed_physics(session):
            people.setdefault(tuple(assumed.items()), {})[selection.name_of(session)] = None
    return [
        f"The import of {', '.join(names)} assumed "
        f"{' and '.join(_WORDS[name].format(value) for name, value in assumed)}. Mass beliefs "
        "scale with that, so they are not compared with the true masses, and no slides are worked "
        "out. To state your task's values, import again with --replace "
        f"{' '.join(f'--set physics.{name}=...' for name, _ in assumed)}"
        for assumed, names in people.items()
    ]


def mark_assumed(trials: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    """Add the column ``assumed_physics``, and empty the slides and errors that rest on it."""
    sessions = [
        (selection.name_of(session), KEYBOARD.experiment, "imported", session.trials[0].run)
        for session in selection.sessions
        if session.trials and assumed_physics(session)
    ]
    if not sessions:
        return trials
    keys = pd.MultiIndex.from_frame(trials[["participant", "experiment", "source", "run"]])
    assumed = keys.isin(sessions)
    worked_out = assumed & trials["mass_kg"].notna()
    from_slide = np.isclose(trials["error_m"], trials["slide_m"] - trials["distance_m"])
    return trials.assign(
        assumed_physics=assumed,
        slide_m=trials["slide_m"].mask(worked_out),
        error_m=trials["error_m"].mask(worked_out & from_slide),
    )


def _has_own_slide(trial: Any) -> bool:
    """Tell a slide that the table gave from one that the import worked out, to the last digit."""
    if not (trial.valid and trial.slide_m and trial.mass_kg and trial.press_s):
        return False
    speed_m_s = release_speed(trial.force_n, trial.press_s, trial.mass_kg)
    slide = Slide(speed_m_s, trial.friction, trial.gravity_m_s2)
    return not isclose(trial.slide_m, slide.length_m, rel_tol=1e-12)
