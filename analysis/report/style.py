"""One look for all figures."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import matplotlib as mpl
from matplotlib.figure import Figure

from belieflab.analysis.cache import Job, elsewhere, run_jobs
from belieflab.analysis.computing.parallel import Failure, in_processes
from belieflab.analysis.report.section import Plot

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, "#E69F00", "#56B4E9")
MARKERS = "os^Dv"
INK, GREY = "#222222", "#8a8a8a"
WIDTH_IN = 9.5
_MOST_WORKERS = 2  # A third takes a study of 160 people over 2 GB.

ItemT = TypeVar("ItemT")


def pages(items: Sequence[ItemT], per_page: int) -> Iterator[tuple[int, Sequence[ItemT]]]:
    """Yield each page's number, from 1, and its items."""
    return enumerate((items[at : at + per_page] for at in range(0, len(items), per_page)), 1)


@contextmanager
def _figure_style() -> Iterator[None]:
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(
            {
                "font.size": 9,
                "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
                "axes.titlesize": 9.5,
                "figure.labelsize": 9.5,
                "axes.spines.top": False,
                "axes.spines.right": False,
                "figure.constrained_layout.use": True,
                "legend.frameon": False,
                "svg.fonttype": "none",
                "svg.hashsalt": "belieflab",
                "text.parse_math": False,  # A label with dollar signs stays text.
            }
        )
        # Letters stay text in the file, so the reader's fonts fill in what ours lacks.
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        yield


@dataclass(frozen=True)
class PendingFigure:
    """A figure still to be drawn, perhaps in another process, to which its data are copied."""

    name: str
    title: str
    draw: Callable[[], Figure]
    caption: str
    detail: bool = False


def draw_all(drawings: Sequence[PendingFigure], simulated: bool) -> list[Plot]:
    """Draw the figures that the cache lacks. A newcomer changes only one page of people."""
    jobs = [
        Job(None, ("figure", one.name, one.title), partial(draw_one, one, simulated))
        for one in drawings
    ]
    with elsewhere(None):  # Other machines have other fonts.
        drawn = run_jobs(jobs, spread=partial(in_processes, most=_MOST_WORKERS))
    plots = []
    for plot in drawn:
        if isinstance(plot, Failure):
            raise plot.error
        plots.append(plot)
    return plots


def draw_one(drawing: PendingFigure, simulated: bool) -> Plot:
    """Draw a figure here and now. It says so itself if it is simulated: figures travel alone."""
    file = io.BytesIO()
    with _figure_style():
        figure = drawing.draw()
        if simulated:
            figure.suptitle("Simulated data", x=0.995, ha="right", color=GREY, fontsize=9)
        figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return Plot(drawing.name, drawing.title, drawing.caption, file.getvalue(), drawing.detail)
