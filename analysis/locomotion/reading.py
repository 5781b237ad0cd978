"""Reading a user's table of positions, and resampling it onto the task's time steps."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.interpolate import make_interp_spline

from belieflab.analysis.locomotion.walks import Walks, times_s, world_of
from belieflab.configs.errors import UserError
from belieflab.observers.locomotion.settings import LocomotionSettings, WalkSettings
from belieflab.observers.locomotion.system import Array
from belieflab.observers.locomotion.world import TARGET_VX, TARGET_VZ, X, Z
from belieflab.records.sheets.numbers import is_missing, is_number, number_styles, parse_number
from belieflab.records.sheets.reading import read_sheet
from belieflab.records.sheets.sheet import fold

_COLUMNS = ["time_s", "x_m", "z_m"]
_OPTIONAL = ["trial", "simulated"]
_LONGEST_GAP_S = 0.3
_END_TOLERANCE_S = 0.05
_START_TOLERANCE_M = 0.3
_MOST_SPEED_RATIO = 1.25


def read_walks(table: str | Path | pd.DataFrame, settings: LocomotionSettings) -> Walks:
    """Read one condition's paths, and interpolate them onto the task's time steps.

    Parameters
    ----------
    table
        A CSV, TSV or xlsx file, or a DataFrame, with the columns ``time_s``, ``x_m``, ``z_m`` and
        ``trial``. Each trial starts at time 0 and position (0, 0). Without ``trial``, the table
        is one path.
    settings
        Their ``task`` describes the condition.

    Returns
    -------
    Walks
        The walker's and the target's positions in each trial.

    Examples
    --------
    >>> from belieflab.analysis.locomotion import load_locomotion_settings, simulate_walks
    >>> settings = load_locomotion_settings()
    >>> len(read_walks(simulate_walks("cba", settings, 3).table(), settings).walker_m)
    3
    """
    if isinstance(table, str | Path):
        table = _read_file(Path(table))
    if not isinstance(table, pd.DataFrame):
        raise UserError(
            f"Give the paths as a file's name or a pandas DataFrame, not as {type(table).__name__}."
        )
    ours = {fold(name): name for name in (*_COLUMNS, *_OPTIONAL) if name not in table}
    table = table.rename(columns=lambda name: ours.get(fold(str(name)), name)).dropna(how="all")
    if twice := [name for name in (*_COLUMNS, *_OPTIONAL) if list(table).count(name) > 1]:
        raise UserError(f"The paths have several columns called {twice[0]}. Rename all but one.")
    if missing := [name for name in _COLUMNS if name not in table]:
        raise UserError(
            f"The paths have no column {', '.join(missing)}. Rename yours to time_s, x_m and z_m, "
            "in seconds and metres."
        )
    if table.empty:
        raise UserError("The table of paths has no rows. Check how it was read or filtered.")
    try:
        samples = table[_COLUMNS].astype(float)
    except (TypeError, ValueError) as error:
        raise UserError(
            f"time_s, x_m and z_m must be numbers with a decimal point ({error})."
        ) from error
    trials = table["trial"].to_numpy() if "trial" in table else np.ones(len(table), int)
    if pd.isna(trials).any():
        raise UserError("Some rows of the paths have no trial. Fill it in, or drop those rows.")
    task = settings.task
    walker_m = np.array(
        [_resample(f"Trial {name}", own, task) for name, own in samples.groupby(trials, sort=False)]
    )
    start = world_of(settings).start
    target_m = start[[X, Z]] + np.outer(times_s(task), start[[TARGET_VX, TARGET_VZ]])
    simulated = "simulated" in table and bool(table["simulated"].eq(True).any())
    walks = Walks(settings, walker_m, np.broadcast_to(target_m, walker_m.shape), simulated)
    if not 1 / _MOST_SPEED_RATIO <= walks.speed_m_s / task.walker_speed_m_s <= _MOST_SPEED_RATIO:
        raise UserError(
            f"The paths move at {walks.speed_m_s:.3g} m/s, but task.walker_speed_m_s is "
            f"{task.walker_speed_m_s:g}. Check that they are in metres and seconds, or change it."
        )
    return walks


def _read_file(path: Path) -> pd.DataFrame:
    sheet = read_sheet(path, [*_COLUMNS, *_OPTIONAL])
    names = [*_COLUMNS, *filter(sheet.has_column, _OPTIONAL)]
    indices = {name: sheet.column(name, "Use time_s, x_m and z_m.") for name in names}
    rows = {
        line: {name: cells[index] for name, index in indices.items()}
        for line, cells in sheet.data_rows(Counter())
    }
    if rows and not any(is_number(rows[min(rows)][name]) for name in _COLUMNS):
        del rows[min(rows)]  # It holds the units.
    cells = {name: [row[name] for row in rows.values()] for name in names}
    columns: dict[str, list[object]] = {name: [] for name in _COLUMNS}
    styles = number_styles({name: cells[name] for name in _COLUMNS}, sheet.expects_point)
    for line, row in rows.items():
        for name in _COLUMNS:
            try:
                columns[name].append(parse_number(row[name], styles[name]))
            except ValueError as error:
                raise UserError(f"{sheet.place(line)}: in {name}, {error}.") from error
    if "trial" in cells:
        columns["trial"] = [None if is_missing(cell) else cell for cell in cells["trial"]]
    if "simulated" in cells:
        columns["simulated"] = [
            cell.casefold() in ("true", "wahr", "1") for cell in cells["simulated"]
        ]
    return pd.DataFrame(columns)


def _resample(name: str, samples: pd.DataFrame, task: WalkSettings) -> Array:
    seen = samples[np.isfinite(samples).all(axis="columns")].sort_values("time_s").to_numpy()
    time_s, position_m = seen[:, 0], seen[:, 1:]
    if len(seen) < 2:
        raise UserError(f"{name} has fewer than two whole samples. Drop it.")
    if (np.diff(time_s) == 0).any():
        raise UserError(
            f"{name} has the same time twice. Give each walk a value of its own in the column "
            "trial, also across participants and conditions."
        )
    if time_s[0] > _END_TOLERANCE_S or time_s[-1] < task.duration_s - _END_TOLERANCE_S:
        raise UserError(
            f"{name} runs from {time_s[0]:g} to {time_s[-1]:g} s, but the task from 0 to "
            f"{task.duration_s:g} s. Count time_s from each trial's start, and shorten "
            "task.duration_s or drop the trial."
        )
    in_task = (time_s[1:] > 0) & (time_s[:-1] < task.duration_s)
    gap_s = np.diff(time_s)[in_task].max(initial=0)
    if gap_s > max(_LONGEST_GAP_S, task.step_s) + 1e-9:
        raise UserError(
            f"{name} has no sample for {gap_s:g} s, and only gaps up to {_LONGEST_GAP_S} s are "
            "bridged. Check that time_s is in seconds, or drop the trial."
        )
    path_m: Array = make_interp_spline(time_s, position_m, k=1)(times_s(task))
    if np.hypot(*path_m[0]) > _START_TOLERANCE_M:
        raise UserError(
            f"{name} starts at ({path_m[0, 0]:.3g}, {path_m[0, 1]:.3g}). Give places in metres "
            "from the walker's start, for the target's too."
        )
    return path_m
