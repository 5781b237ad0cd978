"""Each person's responses and costs, after figures 42 to 45 and 48 to 52 of Neupärtl (2022)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from belieflab.analysis.costs.aims import cost
from belieflab.analysis.costs.fit import MODELS, QUANTILES, SeriesFit
from belieflab.analysis.grid import Array
from belieflab.analysis.report.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    VERMILION,
    WIDTH_IN,
    ReportFigure,
    pages,
)

MODEL_COLOURS = dict(zip(MODELS, (BLUE, VERMILION, GREEN), strict=True))
_WIDTHS = {"thesis": 3.4, "actor": 2.2, "gain": 1.0}  # The lines often coincide.
_ON_A_PAGE, _MOST_DOTS = 16, 400
_ACTIONS = np.linspace(0, 2, 101)


@dataclass(frozen=True)
class _Responses:
    label: str
    target: Array
    response: Array
    shown: Array
    predicted: dict[str, Array]


def plot_responses(fits: Sequence[SeriesFit], band: str = "gain") -> Figure:
    """Draw each series' responses, with each model's median response.

    Parameters
    ----------
    fits
        The ``fits`` of what `analyze_costs` returned, or some of them.
    band
        The model whose band of 90% is drawn.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = plot_responses(analyze_costs(trials).fits)  # doctest: +SKIP
    """
    return _responses([_responses_of(fit) for fit in fits], band)


def plot_cost_curves(fits: Sequence[SeriesFit], model: str = "thesis") -> Figure:
    """Draw each series' cost of every action, if a model is true and the undershoot is its doing.

    Parameters
    ----------
    fits
        The ``fits`` of what `analyze_costs` returned, or some of them.
    model
        "thesis" or "actor".

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = plot_cost_curves(analyze_costs(trials).fits, "actor")  # doctest: +SKIP
    """
    return _curves(_curves_of(fits, model), model)


def response_drawings(
    name: str, lead: str, fits: Sequence[SeriesFit], model: str
) -> Iterator[ReportFigure]:
    for page, own in pages(fits, _ON_A_PAGE):
        yield ReportFigure(
            f"{name}_responses_{page}",
            f"{lead}Responses and predictions{page_text(page, fits)}",
            partial(_responses, [_responses_of(fit) for fit in own], model),
            "Dots under the dashed diagonal fall short. Each model's line is its median response, "
            f"and the band of {model} holds 90% of them, lapses aside. At most {_MOST_DOTS} trials "
            "are drawn, evenly spaced, and no wild ones.",
            detail=page > 1,
        )


def curve_drawings(
    name: str, lead: str, fits: Sequence[SeriesFit], model: str
) -> Iterator[ReportFigure]:
    for page, own in pages(fits, _ON_A_PAGE):
        yield ReportFigure(
            f"{name}_curves_{page}",
            f"{lead}Cost curves, if {model} is true{page_text(page, fits)}",
            partial(_curves, _curves_of(own, model), model),
            "The cost of each action, when the typical target is perceived: the median, with 50% "
            "and 90% bands. A cusp means that only hits count, a flat floor that small errors are "
            "free, and a tilt that effort costs. A miscalibration would pass for a tilt.",
            detail=True,
        )


def page_text(page: int, fits: Sequence[object]) -> str:
    return f", page {page}" if len(fits) > _ON_A_PAGE else ""


def _responses_of(fit: SeriesFit) -> _Responses:
    series, (target, response) = fit.series, fit.series.usual
    dots = np.unique(np.linspace(0, len(target) - 1, _MOST_DOTS, dtype=int))
    shown = series.shown
    if np.ptp(series.target) == 0:  # A single target needs some width for its bands.
        shown = shown * np.linspace(0.97, 1.03, len(shown))
    predicted = {model: fit.predicted(model) for model in MODELS if model in fit.models}
    return _Responses(series.label, target[dots], response[dots], shown, predicted)


def _curves_of(fits: Sequence[SeriesFit], model: str) -> list[tuple[str, Array]]:
    return [(fit.series.label, _curve_of(fit, model)) for fit in fits if fit.reported(model)]


def _curve_of(fit: SeriesFit, model: str) -> Array:
    alpha, beta = (
        fit.reported(model)[name].reshape(-1, 1)[::4] for name in ("alpha", "beta_scaled")
    )
    return np.quantile(cost(1.0, _ACTIONS, alpha, beta), QUANTILES, axis=0)


def panels_for(labels: Sequence[str], height_in: float, shared: bool) -> tuple[Figure, list[Axes]]:
    across = min(len(labels), 3 if len(labels) <= 6 else 4)
    down = ceil(len(labels) / across)
    height_in *= 1.4 if len(labels) <= 6 else 1
    size_in = min(WIDTH_IN, 1 + 3.6 * across), 0.9 + height_in * down
    figure = Figure(figsize=size_in, layout="constrained")
    panels = list(figure.subplots(down, across, sharey=shared, squeeze=False).flat)
    for axes, label in zip(panels, labels, strict=False):
        axes.set_title(label)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(3))
    for axes in panels[len(labels) :]:
        axes.remove()
    return figure, panels[: len(labels)]


def _responses(people: Sequence[_Responses], band: str) -> Figure:
    figure, panels = panels_for([one.label for one in people], 1.9, shared=False)
    for axes, one in zip(panels, people, strict=True):
        axes.plot(one.target, one.response, ".", color=INK, markersize=2.5, alpha=0.45)
        axes.axline((one.shown[0],) * 2, slope=1, color=GREY, linestyle="--", linewidth=0.9)
        for model, (low, _, median, _, high) in one.predicted.items():
            colour = MODEL_COLOURS[model]
            if model == band:
                axes.fill_between(one.shown, low, high, color=colour, alpha=0.18, linewidth=0)
            axes.plot(one.shown, median, color=colour, linewidth=_WIDTHS[model])
    figure.supxlabel("Target, in the table's unit")
    figure.supylabel("Response, in the same unit")
    keys = [Line2D([], [], color=colour, label=model) for model, colour in MODEL_COLOURS.items()]
    figure.legend(handles=keys, loc="outside upper left", ncols=3)
    return figure


def _curves(people: Sequence[tuple[str, Array]], model: str) -> Figure:
    figure, panels = panels_for([label for label, _ in people], 1.45, shared=True)
    for axes, (_, (lowest, low, median, high, highest)) in zip(panels, people, strict=True):
        for ends in ((lowest, highest), (low, high)):
            axes.fill_between(_ACTIONS, *ends, color=MODEL_COLOURS[model], alpha=0.2, linewidth=0)
        axes.plot(_ACTIONS, median, color=MODEL_COLOURS[model])
        axes.set(xticks=[0, 1, 2], ylim=(0, 1.5))
    figure.supxlabel("Action, in typical targets")
    figure.supylabel("Cost")
    return figure
