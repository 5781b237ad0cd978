"""The figures of the population layer."""

from math import ceil
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import Locator, LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from belieflab.analysis.population.contrasts import PER_UNIT
from belieflab.analysis.population.design import text_of
from belieflab.analysis.population.effects import factors_of
from belieflab.analysis.population.means import cell_estimate
from belieflab.analysis.population.measurements import OUTCOME, TRANSFORMS
from belieflab.analysis.report.style import BLUE, GREY, MARKERS, PALETTE, WIDTH_IN

_ACROSS, _ROW_IN = 3, 0.2


def plot_effects(effects: pd.DataFrame) -> Figure:
    """Draw each effect with its 95% interval, in a panel for each parameter.

    Parameters
    ----------
    effects
        Rows of ``effects.csv``, or from `estimate_effects`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> row = {"parameter": "gain", "term": "day", "contrast": "second - first", "scale": "log"}
    >>> effects = pd.DataFrame([row | {"mean": 0.2, "lower": 0.1, "upper": 0.3}])
    >>> plot_effects(effects).axes[0].get_xlabel()
    'Difference in log gain'
    """
    effects = _with_labels(effects)
    # A slope has another unit than a difference between levels.
    slope = effects["term"].where(effects["contrast"].str.contains(PER_UNIT), "").rename("slope")
    panels = list(effects.groupby(["experiment", "model", "parameter", slope], sort=False))
    heights = [0.75 + _ROW_IN * len(own) for _, own in panels]
    figure = Figure(figsize=(7.5, 0.2 + sum(heights)))
    grid = figure.subplots(
        len(panels), squeeze=False, height_ratios=[len(o) + 1 for _, o in panels]
    )
    for axes, (_, own) in zip(grid[:, 0], panels, strict=True):
        places, first = -np.arange(len(own)), own.iloc[0]
        clear = (own["lower"] > 0) | (own["upper"] < 0)
        colours = np.where(clear, BLUE, GREY)
        axes.axvline(0, color=GREY, linestyle="--", linewidth=0.9)
        axes.hlines(places, own["lower"], own["upper"], colours, linewidth=2)
        axes.scatter(own["mean"], places, 22, np.where(clear, BLUE, "white"), edgecolors=colours)
        names = (own["item"] + ": ").where(own["item"] != "", "") + own["term"] + ", "
        axes.set_yticks(places, names + own["contrast"], fontsize=8)
        scale = "" if first["scale"] == "identity" else f"{first['scale']} "
        name = outcome_name(first.to_dict() | {"item": ""}, effects)
        axes.set(xlabel=f"Difference in {scale}{name}", ylim=(places[-1] - 0.7, 0.7))
        axes.collections[-1].set_zorder(3)
    return figure


def plot_population(measurements: pd.DataFrame) -> Figure:
    """Draw the people and the population's mean in each cell, in a panel for each parameter.

    Parameters
    ----------
    measurements
        Rows of ``measurements.csv``.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> table = pd.DataFrame({"participant": list("ABCABC"), "parameter": "gain", "error": 0.01})
    >>> table = table.assign(day=list("111222"), value=[1, 2, 2, 3, 2, 3])
    >>> plot_population(table).axes[0].get_xlabel()
    'day'
    """
    absent = {"scale": "identity", "bound": 0}
    table = _with_labels(measurements.dropna(subset="value"))
    table = table.assign(**{name: own for name, own in absent.items() if name not in table})
    factors = factors_of(measurements)
    panels = list(table.groupby(list(OUTCOME), sort=False))
    across = min(len(panels), _ACROSS)
    down = ceil(len(panels) / across)
    figure = Figure(figsize=(min(WIDTH_IN, 1.5 + 3.2 * across), 0.5 + 2.9 * down))
    styles: dict[str, int] = {}
    for place, (_, own) in enumerate(panels, 1):
        axes = figure.add_subplot(down, across, place)
        _draw_cells(axes, own, [name for name in factors if own[name].nunique() > 1], styles)
        axes.set_ylabel(fill(outcome_name(own.iloc[0].to_dict(), table), 30))
    handles = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    if named := [handles[name] for name in styles if name]:
        figure.legend(handles=named, loc="outside upper left", ncols=min(len(named), 4))
    return figure


def outcome_name(row: dict[str, str], table: pd.DataFrame) -> str:
    """Name a parameter by the labels that tell it from the table's others."""
    same = table.loc[table["parameter"] == row["parameter"]]
    parts = [row[name] for name in ("experiment", "model") if same[name].nunique() > 1]
    aside = ", ".join(filter(None, [*parts, row["item"]]))
    return f"{row['parameter']} ({aside})" if aside else row["parameter"]


def _with_labels(table: pd.DataFrame) -> pd.DataFrame:
    labels = table.reindex(columns=list(OUTCOME)).astype(object).map(text_of)
    return table.assign(**labels)


def _draw_cells(axes: Axes, rows: pd.DataFrame, factors: list[str], styles: dict[str, int]) -> None:
    within = [name for name in factors if rows.groupby("participant")[name].nunique().max() > 1]
    along = within or factors[:1]
    groups = [name for name in factors if name not in along]
    rows = rows.sort_values(along, kind="stable") if _are_ordered(rows, along) else rows
    ticks, names = _joined(rows, along, "\n"), _joined(rows, groups, ", ")
    rows = rows.assign(x=pd.factorize(ticks)[0])
    scale = rows["scale"].iloc[0]
    in_order = rows.sort_values(groups, kind="stable") if _are_ordered(rows, groups) else rows
    for number, (name, own) in enumerate(in_order.groupby(names, sort=False)):
        style = styles.setdefault(str(name), len(styles))
        colour, shift = PALETTE[style % len(PALETTE)], 0.6 * (number + 0.5) / names.nunique() - 0.3
        people = own.assign(x=own["x"] + shift - 0.04, y=TRANSFORMS[scale].back(own["value"]))
        for _, person in people.sort_values("x").groupby("participant"):
            axes.plot(person["x"], person["y"], color=colour, alpha=0.15, linewidth=0.7)
        for bound, shown in people.groupby("bound"):
            mark = {0: ".", 1: "^", -1: "v"}[int(bound)]
            axes.plot(shown["x"], shown["y"], mark, color=colour, alpha=0.4, markeredgewidth=0)
        cells = {x + shift: cell_estimate(cell)[0] for x, cell in own.groupby("x")}
        means = pd.DataFrame({x: cell for x, cell in cells.items() if cell}).T
        means = means.reindex(columns=["mean", "lower", "upper"])
        limits = axes.get_ylim()
        axes.vlines(means.index + 0.04, means["lower"], means["upper"], colour, linewidth=1.8)
        marker = MARKERS[style % len(MARKERS)]
        axes.plot(means.index + 0.04, means["mean"], marker, color=colour, label=name, markersize=5)
        axes.set_ylim(limits)
    values = rows["value"].to_numpy(float)
    margin = 0.25 * np.ptp(values) or 0.1
    if scale == "log":
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(_log_ticks(np.ptp(values) + 2 * margin))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:.3g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    axes.set_ylim(TRANSFORMS[scale].back(np.array([values.min() - margin, values.max() + margin])))
    slanted: dict[str, Any] = {"rotation": 40, "ha": "right"} if ticks.nunique() > 3 else {}
    labels = [tick.replace("\n", ", ") if slanted else tick for tick in ticks.unique()]
    axes.set_xticks(range(ticks.nunique()), labels, fontsize=8, **slanted)
    axes.set(xlabel=", ".join(along), xlim=(-0.5, ticks.nunique() - 0.5))


def _log_ticks(span: float) -> Locator:
    """Choose ticks for an axis that spans so many natural log units."""
    if span > 2:
        return LogLocator(subs=(1.0,) if span > 6 else (1.0, 2.0, 5.0))
    if span > 1:
        return LogLocator(subs=(1.0, 1.5, 2.0, 3.0, 5.0, 7.0))
    return MaxNLocator(5, steps=[1, 2, 5, 10])


def _are_ordered(rows: pd.DataFrame, names: list[str]) -> bool:
    return bool(names) and all(isinstance(rows[n].dtype, pd.CategoricalDtype) for n in names)


def _joined(rows: pd.DataFrame, names: list[str], between: str) -> pd.Series:
    cells = rows[names].astype(object).map(text_of).to_numpy()
    return pd.Series([between.join(filter(None, cell)) for cell in cells], rows.index)
