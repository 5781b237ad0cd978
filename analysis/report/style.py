"""One look for all figures."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib as mpl
from matplotlib.figure import Figure

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
INK, GREY = "#222222", "#8a8a8a"
WIDTH_IN = 9.5


@contextmanager
def figure_style() -> Iterator[None]:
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


def to_svg(figure: Figure, simulated: bool) -> bytes:
    """Return a figure's file. It says so itself if it is simulated, as figures travel alone."""
    if simulated:
        figure.suptitle("Simulated data", x=0.995, ha="right", color=GREY, fontsize=9)
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()
