"""One look for all figures."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import matplotlib as mpl
from matplotlib.figure import Figure

from belieflab.analysis.cache import Job, elsewhere, run_jobs
from belieflab.analysis.computing.parallel import Failure, in_processes
from belieflab.analysis.report.section import Plot
from belieflab.configs.errors import UserError

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, "#E69F00", "#56B4E9")
MARKERS = "os^Dv"
INK, GREY = "#222222", "#8a8a8a"
WIDTH_IN = 9.5
_MOST_WORKERS = 2  # A third takes a study of 160 people over 2 GB.

ItemT = TypeVar("ItemT")
_pdf: ContextVar[bool] = ContextVar("pdf", default=False)


@contextmanager
def also_as_pdf(wanted: bool = True) -> Iterator[None]:
    """Give each figure that is drawn inside this block a PDF beside its SVG."""
    token = _pdf.set(wanted)
    try:
        yield
    finally:
        _pdf.reset(token)


def wants_pdf() -> bool:
    return _pdf.get()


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
                "pdf.fonttype": 42,  # Journals refuse Matplotlib's default, Type 3.
                "svg.fonttype": "none",
                "svg.hashsalt": "belieflab",
                "text.parse_math": False,  # A label with dollar signs stays text.
            }
        )
        # Letters stay text in the file, so the reader's fonts fill in what ours lacks.
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        yield


@dataclass(frozen=True)
class ReportFigure:
    """A figure for the report. It is drawn in the report's style, and only if it has changed.

    Parameters
    ----------
    name
        Names its file, and is what a claim calls it.
    title, caption
        The caption says what to see.
    draw
        Returns a Matplotlib figure, as ``partial(plot_errors, trials)`` might.
    detail
        Whether it goes with the details, at the report's end.

    Examples
    --------
    >>> empty = ReportFigure("empty", "An empty figure", Figure, "There is nothing to see.")
    >>> draw_one(empty, simulated=False).svg.startswith(b"<?xml")
    True
    """

    name: str
    title: str
    draw: Callable[[], Figure]
    caption: str
    detail: bool = False


def draw_all(drawings: Sequence[ReportFigure], simulated: bool) -> list[Plot]:
    """Draw the figures that the cache lacks. A newcomer changes only one page of people."""
    jobs = [
        Job(None, ("figure", one.name, one.title), partial(_draw, one, simulated, wants_pdf()))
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


def draw_one(drawing: ReportFigure, simulated: bool) -> Plot:
    """Draw a figure here and now. It says so itself if it is simulated: figures travel alone."""
    return _draw(drawing, simulated, wants_pdf())


def _draw(drawing: ReportFigure, simulated: bool, with_pdf: bool) -> Plot:
    svg, pdf = io.BytesIO(), io.BytesIO()
    with _figure_style():
        figure = drawing.draw()
        if not isinstance(figure, Figure):
            raise UserError(f"The function that draws '{drawing.name}' must return its Figure.")
        if simulated:
            title = " ".join(filter(None, (figure.get_suptitle(), "Simulated data")))
            figure.suptitle(title, x=0.995, ha="right", color=GREY, fontsize=9)
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        if with_pdf:
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    about = (drawing.name, drawing.title, drawing.caption)
    return Plot(*about, svg.getvalue(), drawing.detail, pdf.getvalue() or None)
