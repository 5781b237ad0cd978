"""The costs of several tasks on their common scale, after figure 47C of Neupärtl (2022)."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from belieflab.analysis.costs.groups import best_cost_model
from belieflab.analysis.costs.report.people import panels_for
from belieflab.analysis.costs.result import CostResult
from belieflab.analysis.costs.series import Series, by_task
from belieflab.analysis.grid import Array
from belieflab.analysis.report.section import ReportTable
from belieflab.analysis.report.style import GREY, PALETTE, ReportFigure

_ALPHA_TICKS = (0.1, 0.3, 1, 3, 8)
_DRAWS = 150
_MEDIANS = ["median_alpha", "median_beta"]
_CAUTION = (
    "Each task is in units of its own typical target, so α and β mean the same in all. They are "
    "what the thesis's cost would be if nobody were miscalibrated, and from one condition they "
    "lean on their priors."
)


def plot_tasks(result: CostResult) -> Figure:
    """Draw each task's α and β side by side, each task in units of its typical target.

    Parameters
    ----------
    result
        What `analyze_costs` returned for several tasks.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = plot_tasks(analyze_costs(trials))  # doctest: +SKIP
    """
    return _tasks(_draws(result))


def side_by_side(result: CostResult) -> tuple[list[ReportTable], list[ReportFigure]]:
    """Return nothing unless there are several tasks with the thesis's cost."""
    if (draws := _draws(result)).empty or draws["task"].nunique() < 2:
        return [], []
    people = draws.groupby(["task", "model", "scale", "series"])[_MEDIANS].first()
    rows = [
        [task, model, f"{scale:g}", str(len(own)), *(_quartiles(own[name]) for name in own)]
        for (task, model, scale), own in people.groupby(level=[0, 1, 2])
    ]
    header = ["Task", "Model", "Typical target", "Fits", "α", "β, scaled"]
    note = f"The median of the fits' medians, and their quartiles. {_CAUTION}"
    caption = f"Dots are each fit's medians, and the grey cloud their posteriors. {_CAUTION}"
    title = "The costs of the tasks, side by side"
    return [ReportTable(title, header, rows, note)], [
        ReportFigure("tasks", title, partial(_tasks, draws), caption)
    ]


def _quartiles(values: pd.Series) -> str:
    low, middle, high = values.quantile([0.25, 0.5, 0.75])
    return f"{middle:.2f} ({low:.2f} to {high:.2f})"


def _draws(result: CostResult) -> pd.DataFrame:
    parts = [
        pd.DataFrame({"alpha": _some(alpha), "beta": _some(beta)})
        .assign(median_alpha=np.median(alpha), median_beta=np.median(beta))
        .assign(task=series.task, scale=series.scale, series=series.label, model=model)
        for series, model, alpha, beta in _fits(result)
    ]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _fits(result: CostResult) -> Iterator[tuple[Series, str, Array, Array]]:
    """Take a task's joint fits if it has any, and else the better model of its conditions."""
    for task in by_task(fit.series for fit in result.fits):
        joint = [
            (fit.series.first, "cost_thesis", own.draws["alpha"][..., 0], own.draws["beta"][..., 0])
            for fit in result.joint_fits
            if fit.series.first.task_key == task
            and (own := fit.converged.get("thesis"))
            and fit.series.spanned
            and not fit.series.changes.keys() & {"alpha", "beta"}
        ]
        yield from joint
        alone = [fit for fit in result.fits if fit.series.task_key == task]
        if not joint and (model := best_cost_model(alone)):
            for fit in (fit for fit in alone if fit.reported(model)):
                yield (
                    fit.series,
                    model,
                    fit.reported(model)["alpha"],
                    fit.reported(model)["beta_scaled"],
                )


def _some(draws: Array) -> Array:
    return draws.ravel()[np.linspace(0, draws.size - 1, _DRAWS, dtype=int)]


def _tasks(draws: pd.DataFrame) -> Figure:
    tasks = dict(list(draws.groupby("task")))
    figure, panels = panels_for(list(map(str, tasks)), 2.1, shared=True)
    for axes, own, colour in zip(panels, tasks.values(), cycle(PALETTE)):
        alpha = min(0.25, 300 / len(own))
        axes.plot(
            own["alpha"], own["beta"], ".", color=GREY, markersize=4, alpha=alpha, rasterized=True
        )
        people = own.groupby("series")[_MEDIANS].first()
        axes.plot(people["median_alpha"], people["median_beta"], "o", color=colour, markersize=5)
        axes.set(xscale="log", xlim=(0.09, 9), ylim=(min(0.45, draws["beta"].quantile(0.01)), 1.02))
        axes.set_xticks(_ALPHA_TICKS, [f"{tick:g}" for tick in _ALPHA_TICKS])
        axes.xaxis.set_minor_formatter(NullFormatter())
    figure.supxlabel("α, the exponent of errors")
    figure.supylabel("β, errors against effort")
    return figure
