"""The hand span in the report: the counterpart of the thesis's figure 17."""

from collections.abc import Iterator
from math import isnan
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from belieflab.analysis.report.section import Headline, ReportTable, Statistics, with_interval
from belieflab.analysis.report.style import GREY, MARKERS, PALETTE
from belieflab.analysis.size import SizeResult
from belieflab.analysis.size.person import Key
from belieflab.analysis.size.spans import MIN_POSES, SpanPair


def span_findings(result: SizeResult) -> Iterator[Headline]:
    by_object: dict[str, list[float]] = {}
    for person in result.people:
        for name in person.poses:
            by_object.setdefault(name, []).append(
                person.estimates[Key("span", "size_m", name)].summary["mean"]
            )
    if not by_object:
        return
    spans = ", ".join(f"{100 * fmean(own):.1f} cm for '{name}'" for name, own in by_object.items())
    if not result.span_pairs:
        yield Headline(
            f"The mean hand span was {spans}.",
            "Nobody has a belief from S-2AFC to compare it with.",
        )
        return
    look_up = Statistics(result.statistics)
    ratio = {
        end: look_up("span_over_belief", "", "span", cell=end.replace("mean", "value"))
        for end in ("mean", "lower", "upper")
    }
    times = f"{ratio['mean']:.2f}" if isnan(ratio["lower"]) else with_interval(ratio)
    yield Headline(
        f"Hand spans were {times} times the beliefs from S-2AFC.", f"The mean span was {spans}."
    )


def span_table(result: SizeResult) -> ReportTable:
    rows = []
    for person in result.people:
        for name, poses in person.poses.items():
            span = person.estimates[Key("span", "size_m", name)].summary
            text = with_interval(span, 100) if "lower" in span else f"{100 * span['mean']:.2f}"
            belief = with_interval(person.summary(Key("choices", "size_m", name)), 100)
            rows.append([person.name, name, str(len(poses.spans_m)), text, belief])
    header = ["Participant", "Object", "Poses", "Hand span (cm)", "From S-2AFC (cm)"]
    note = f"An interval needs {MIN_POSES} poses. The frames of one pose are one measurement."
    return ReportTable("Hand spans", header, rows, note)


def span_figure(pairs: list[SpanPair]) -> Figure:
    """A simulation without devices, and an imported table, have no frames to show."""
    framed = [pair for pair in pairs if not isnan(pair.frames_sigma)]
    columns = 2 if framed else 1
    figure = Figure(layout="constrained", figsize=(0.8 + 3.4 * columns, 3.6))
    sizes, *rest = figure.subplots(1, columns, squeeze=False)[0]
    _marks(sizes, [(p.object, 100 * p.belief_m, 100 * p.span_m) for p in pairs])
    sizes.set(xlabel="Belief from S-2AFC (cm)", ylabel="Hand span (cm)")
    sizes.legend(handletextpad=0)
    for widths in rest:
        _marks(widths, [(p.object, p.belief_sigma, p.frames_sigma) for p in framed])
        widths.set(xlabel="Width of the belief (log units)", ylabel="SD over frames (log units)")
    return figure


def _marks(axes: Axes, points: list[tuple[str, float, float]]) -> None:
    for style, name in enumerate(sorted({name for name, *_ in points})):
        x, y = np.array([point[1:] for point in points if point[0] == name]).T
        look, colour = MARKERS[style % len(MARKERS)], PALETTE[style % len(PALETTE)]
        axes.plot(x, y, look, color=colour, markersize=4.5, label=name, clip_on=False)
    reach = 1.1 * max(axes.dataLim.max)
    axes.axline((0, 0), slope=1, color=GREY, linewidth=1, zorder=0)
    axes.set(xlim=(0, reach), ylim=(0, reach), aspect=1)
