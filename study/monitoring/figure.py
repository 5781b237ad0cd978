"""Drawing the quality report's charts. Import this only once a session's frames have ended."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from belieflab.analysis.report.style import BLUE, PALETTE, ReportFigure, draw_one
from belieflab.session.quality.charts import Chart

_LINE_COLOURS = (PALETTE[1], PALETTE[0], *PALETTE[2:])  # The first differs from the dots' blue.


def charts_as_svg(charts: Sequence[Chart], simulated: bool) -> bytes:
    """Return one figure with a panel for each chart, in the style of the analyses' figures."""
    return draw_one(ReportFigure("quality", "", partial(_figure, charts), ""), simulated).svg


def _figure(charts: Sequence[Chart]) -> Figure:
    columns = 2 if len(charts) == 4 else min(len(charts), 3)
    rows = ceil(len(charts) / columns)
    figure = Figure(figsize=(1 + 2.5 * columns, 0.4 + 2.3 * rows))
    for number, chart in enumerate(charts, 1):
        _draw_chart(figure.add_subplot(rows, columns, number), chart)
    return figure


def _draw_chart(axes: Axes, chart: Chart) -> None:
    corners = (chart.x.low, chart.y.low), (chart.x.high, chart.y.high)
    axes.update_datalim(corners)
    dots = np.clip(np.reshape(chart.dots, (-1, 2)), *corners)
    opacity = 0.45 if len(dots) > 20 else 1.0
    axes.plot(*dots.T, "o", color=BLUE, alpha=opacity, markersize=4.5, markeredgewidth=0)
    for line, colour in zip(chart.lines, cycle(_LINE_COLOURS)):
        axes.plot(*np.clip(line, *corners).T, color=colour)
    axes.set(title=chart.title, xlabel=chart.x.label, ylabel=chart.y.label)
    axes.grid(axis="y", alpha=0.3)
