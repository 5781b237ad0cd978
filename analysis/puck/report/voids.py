"""The haptic task's void trials in the report."""

from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure

from belieflab.analysis.puck import TaskResult
from belieflab.analysis.puck.checking.voids import Voids
from belieflab.analysis.report.section import Headline
from belieflab.analysis.report.style import BLUE, ReportFigure


def void_findings(result: TaskResult) -> list[Headline]:
    return [_void_finding(result.voids)] if result.voids and result.voids.reasons else []


def void_drawings(result: TaskResult) -> Iterator[ReportFigure]:
    if result.voids:
        yield ReportFigure(
            "voids",
            "Void trials against distance",
            partial(plot_voids, result.voids),
            "The share of attempts that were void, with its 95% interval and its counts. If it "
            "rises toward short distances, slow pushes are missing from the fits.",
        )


def _void_finding(voids: Voids) -> Headline:
    text = f"Reasons: {'; '.join(f'{why} ({count})' for why, count in voids.reasons.items())}."
    headline = f"{voids.bins['void'].sum()} of {voids.bins['attempts'].sum()} attempts were void"
    if not voids.depend_on_distance:
        return Headline(f"{headline}, with no clear link to the distance.", text)
    text += (
        f" Being void correlates with distance by {voids.correlation:.2f}. If the weakest or the "
        "strongest pushes were voided, the rest understate the exponent and the noise, which "
        "favours the Newtonian rule."
    )
    end = "short" if voids.correlation < 0 else "long"
    return Headline(f"{headline}, more of them at {end} distances.", text)


def plot_voids(voids: Voids) -> Figure:
    """Draw the share of attempts that were void against the distance."""
    figure = Figure(layout="constrained", figsize=(5.5, 3))
    axes, bins = figure.subplots(), voids.bins
    axes.vlines(bins["distance_m"], 100 * bins["lower"], 100 * bins["upper"], BLUE)
    axes.plot(
        bins["distance_m"], 100 * bins["void"] / bins["attempts"], "o", color=BLUE, clip_on=False
    )
    for row in bins.itertuples():
        place = (row.distance_m, 100 * row.upper)
        axes.annotate(
            f"{row.void} of {row.attempts}", place, (0, 3), textcoords="offset points", ha="center"
        )
    axes.margins(0.12)
    axes.set(xlabel="Distance to the target (m)", ylabel="Void attempts (%)", ylim=(0, None))
    return figure
