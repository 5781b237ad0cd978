"""Sessions as pandas tables."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from belieflab.records.columns import Column, ColumnRole
from belieflab.records.design.answers import answers_by_person
from belieflab.records.design.factors import factors_of
from belieflab.records.motion.samples import sample_columns, sample_rows
from belieflab.records.mouse_paths import PATH_COLUMNS, path_rows
from belieflab.records.notes import Notes, notes_for
from belieflab.records.schema import (
    PASSIVE_COLUMNS,
    SESSION_COLUMNS,
    TRIAL_COLUMNS,
    PassiveTrial,
)
from belieflab.records.session import Session, read_sessions
from belieflab.records.stored_columns import columns_in

if TYPE_CHECKING:
    import pandas as pd

_DTYPES = {"float": "float64", "int": "int64", "bool": "bool"}
_WITH_GAPS = {"float": "float64", "int": "Int64", "bool": "boolean"}


def load_trials(
    path: str | Path, skip_damaged: bool = False, excluded: bool = False
) -> "pd.DataFrame":
    """Read the trials of one session or a whole folder from the logs.

    Parameters
    ----------
    path
        A data folder, a participant's folder or one session's folder.
    skip_damaged
        Leave out a damaged line of a log with a warning. By default it raises a ValueError.
    excluded
        Also return what the lab has excluded with ``belieflab exclude``.

    Returns
    -------
    pandas.DataFrame
        One row for each attempt at a trial. Void attempts, pilots and simulated sessions are
        included: filter by the columns ``valid`` and ``source``. Each factor of the design is a
        column, and ``attrs["factors"]`` says how it varies. ``attrs["roles"]`` names, for each
        experiment, the columns that hold its target and response, or its level and choice.

    Examples
    --------
    >>> from pathlib import Path
    >>> from belieflab.study.folder import Study
    >>> from belieflab.study.simulation import simulate
    >>> protocol = Study(None).protocol("puck-keyboard", None, [])
    >>> folders = list(simulate(protocol, [{}], Path("data")))  # One simulated person.
    >>> trials = load_trials("data")
    >>> trials.loc[0, ["participant", "source"]].tolist()
    ['sim01', 'simulated']
    """
    sessions = _read(path, skip_damaged, excluded)
    trials = trials_frame(sessions)
    trials.attrs["roles"] = _roles_of(sessions)
    return trials


def load_collisions(
    path: str | Path, skip_damaged: bool = False, excluded: bool = False
) -> "pd.DataFrame":
    """Read the collisions that participants watched, from the logs.

    Parameters
    ----------
    path
        A data folder, a participant's folder or one session's folder.
    skip_damaged
        Leave out a damaged line of a log with a warning. By default it raises a ValueError.
    excluded
        Also return what the lab has excluded with ``belieflab exclude``.

    Returns
    -------
    pandas.DataFrame
        One row for each collision, with both masses and the velocities before and after it.

    Examples
    --------
    >>> from pathlib import Path
    >>> from belieflab.study.folder import Study
    >>> from belieflab.study.simulation import simulate
    >>> protocol = Study(None).protocol("puck-keyboard", None, [])
    >>> folders = list(simulate(protocol, [{}], Path("data")))  # One simulated person.
    >>> load_collisions("data").loc[0, ["participant", "phase"]].tolist()
    ['sim01', 'collisions']
    """
    return passive_frame(_read(path, skip_damaged, excluded), "collision")


def load_paths(
    path: str | Path, skip_damaged: bool = False, excluded: bool = False
) -> "pd.DataFrame":
    """Read the mouse's samples from the logs of a lab's own tasks. No task's code is run.

    Parameters
    ----------
    path, skip_damaged, excluded
        As for `load_trials`.

    Returns
    -------
    pandas.DataFrame
        One row for each sample: the attempt as in `load_trials`, its ``step`` (from 1) and
        ``step_onset_s``, the ``time_s`` since then, and ``x`` and ``y`` in ``position_unit``.
        Simulated and imported trials have no samples.

    Examples
    --------
    >>> from pathlib import Path
    >>> from belieflab.study.folder import Study
    >>> from belieflab.study.simulation import simulate
    >>> protocol = Study(None).protocol("puck-keyboard", None, [])
    >>> folders = list(simulate(protocol, [{}], Path("data")))  # One simulated person.
    >>> list(load_paths("data").columns[-4:])
    ['time_s', 'x', 'y', 'position_unit']
    """
    sessions = _read(path, skip_damaged, excluded)
    return typed_frame((row for one in sessions for row in path_rows(one)), [PATH_COLUMNS])


def load_participants(path: str | Path, skip_damaged: bool = False) -> "pd.DataFrame":
    """Read the answers to the participant form, after any corrections.

    Parameters
    ----------
    path
        A data folder, or a participant's folder.
    skip_damaged
        As for `load_trials`.

    Returns
    -------
    pandas.DataFrame
        The column ``participant``, and one for each field of the form. There is a row for each
        person who has answered, excluded or not, and so none in a study without a form.

    Examples
    --------
    >>> from pathlib import Path
    >>> from belieflab.study.folder import Study
    >>> from belieflab.study.simulation import simulate
    >>> protocol = Study(None).protocol("puck-keyboard", None, [])
    >>> folders = list(simulate(protocol, [{}], Path("data")))  # Without a form.
    >>> list(load_participants("data").columns)
    ['participant']
    """
    return participants_frame(read_sessions(Path(path), skip_damaged))


def participants_frame(sessions: Sequence[Session]) -> "pd.DataFrame":
    """Return the answers to the form that these sessions hold."""
    rows = [
        {"participant": name, **own} for name, own in answers_by_person(sessions).items() if own
    ]
    common = {"participant": TRIAL_COLUMNS["participant"]}
    return typed_frame(rows, [common, columns_in(rows, common)])


def load_samples(
    path: str | Path, skip_damaged: bool = False, excluded: bool = False
) -> "pd.DataFrame":
    """Read the samples that trials keep themselves, such as walked paths, from the logs.

    Parameters
    ----------
    path, skip_damaged, excluded
        As for `load_trials`.

    Returns
    -------
    pandas.DataFrame
        One row for each sample: the attempt and its factors as in `load_trials`, and the task's
        channels. ``belieflab import`` reads such a table.

    Examples
    --------
    >>> from pathlib import Path
    >>> from belieflab.study.folder import Study
    >>> from belieflab.study.simulation import simulate
    >>> protocol = Study(None).protocol("interception-walk", None, ["repeats=1"])
    >>> folders = list(simulate(protocol, [{}], Path("data")))  # One simulated person.
    >>> load_samples("data").loc[0, ["time_s", "x_m", "z_m", "target_z_m"]].tolist()
    [0.0, 0.0, 0.0, 3.0]
    """
    sessions = _read(path, skip_damaged, excluded)
    rows = (row for one in sessions for row in sample_rows(one))
    return typed_frame(rows, [sample_columns(one.task) for one in sessions])


def trials_frame(sessions: Sequence[Session]) -> "pd.DataFrame":
    """Return the sessions' trials, with all their tasks' columns even where there are none."""
    tables = [TRIAL_COLUMNS, *(session.task.trial_columns for session in sessions)]
    wanted = ((session, set(session.task.trial_columns)) for session in sessions)
    rows = (trial.model_dump(include=own) for session, own in wanted for trial in session.trials)
    frame = typed_frame(rows, tables)
    if factors := factors_of(sessions):
        frame.attrs["factors"] = {name: factor.varies for name, factor in factors.items()}
    return frame


def passive_frame(sessions: Sequence[Session], event: str) -> "pd.DataFrame":
    """Return the passive trials that the logs have under an event's name."""
    sessions = [one for one in sessions if one.task.passive and one.task.passive.event == event]
    rows = (
        session.header.model_dump(include=set(SESSION_COLUMNS)) | shown.model_dump()
        for session in sessions
        for shown in session.events
        if isinstance(shown, PassiveTrial)
    )
    return typed_frame(rows, [PASSIVE_COLUMNS, *(one.task.passive_columns for one in sessions)])


def _roles_of(sessions: Sequence[Session]) -> dict[str, dict[ColumnRole, list[str]]]:
    """A role has several columns if the task renamed it between sessions."""
    roles: dict[str, dict[ColumnRole, list[str]]] = {}
    for session in sessions:
        for role, column in session.roles.items():
            columns = roles.setdefault(session.header.experiment, {}).setdefault(role, [])
            if column not in columns:
                columns.append(column)
    return roles


def _read(path: str | Path, skip_damaged: bool, excluded: bool) -> list[Session]:
    sessions = read_sessions(Path(path), skip_damaged)
    for session in sessions:
        for damage in session.damage:
            warnings.warn(damage, stacklevel=3)
    notes = Notes() if excluded else notes_for(sessions)
    counting = [session for session in sessions if not notes.exclusion_of(session.header)]
    if not counting:  # The table still gets its columns.
        return [replace(session, events=[]) for session in sessions]
    return [notes.without_excluded_trials(session) for session in counting]


def typed_frame(
    rows: Iterable[dict[str, Any]], tables: Iterable[Mapping[str, Column]]
) -> "pd.DataFrame":
    """Join rows of several tables. Two tasks may give one name to columns of different types."""
    import pandas as pd  # Running a session needs the records, but not this slow import.

    types: dict[str, set[str]] = {}
    optional = set()
    for name, column in (entry for columns in tables for entry in columns.items()):
        types.setdefault(name, set()).add(column.type)
        if column.optional:
            optional.add(name)
    frame, dtypes = pd.DataFrame(list(rows), columns=list(types)), {}
    for name, own in types.items():
        kind = "float" if own == {"int", "float"} else min(own) if len(own) == 1 else "other"
        if kind in _DTYPES:  # Another task's rows may lack the column.
            has_gaps = name in optional or frame[name].isna().any()
            dtypes[name] = (_WITH_GAPS if has_gaps else _DTYPES)[kind]
    return frame.astype(dtypes)
