"""The psychometric analysis's chapter of the report."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from math import isnan

from belieflab.analysis.psychometric.estimates import FittedCurve, Summary
from belieflab.analysis.psychometric.figures import panels_of, plot_functions, plot_levels
from belieflab.analysis.psychometric.reading import CELL, TaskReading
from belieflab.analysis.psychometric.result import PsychometricResult
from belieflab.analysis.report.section import Headline, ReportTable, Section, spelled
from belieflab.analysis.report.style import ReportFigure, draw_all, pages
from belieflab.configs.words import counted, listed

_PANELS, _MOST_PAGES, _LONG_TABLE, _MOST_CAUTIONS = 12, 10, 30, 8
_PARAMETERS = {"threshold": "Threshold", "slope": "Slope", "lapse": "Lapses"}
_PARAMETERS |= {"false_alarm": "False alarms"}
_METHOD = [
    "Each person, condition, phase and item has its own function: a cumulative normal of the level "
    "or of its logarithm, with lapses, on which the person only guesses. Its floor is chance in a "
    "forced choice, 0 in a comparison, and a fitted share of false alarms in yes/no. The threshold "
    "is the level halfway between floor and ceiling, which in a comparison is the point of "
    "subjective equality. The slope is 1 / SD, per unit of the level or of its natural logarithm. "
    "Posteriors were computed on a grid. The means of slopes, and of thresholds on a log scale, "
    "are geometric.",
    "A threshold beyond the levels shown is given as a bound, and so is a slope that the answers "
    "do not tell from a step. Each fit was checked by the deviance of its binned answers against "
    "that of replicas, and by a score test for a change of threshold between its two halves.",
]


def psychometric_section(result: PsychometricResult, simulated: bool) -> Section:
    headlines, tables, figures = [], [], list[ReportFigure]()
    for reading in result.readings:
        curves = [one for one in result.curves if one.reading == reading]
        headlines.append(Headline(_overview(reading, curves), _how_read(reading)))
        tables.append(_table(reading, curves))
        figures += _figures(reading, curves)
    if cautions := result.cautions:
        more = ["statistics.csv has the rest."] if len(cautions) > _MOST_CAUTIONS else []
        headlines.append(
            Headline("Some fits need a look.", " ".join(cautions[:_MOST_CAUTIONS] + more))
        )
    return Section(
        "Psychometric functions", headlines, draw_all(figures, simulated), tables, _METHOD
    )


def _overview(reading: TaskReading, curves: list[FittedCurve]) -> str:
    means = [one.estimates["threshold"]["mean"] for one in curves if one.fit]
    if not (means := [mean for mean in means if not isnan(mean)]):
        return f"In {reading.experiment}, no threshold could be estimated."
    if len(curves) == 1:
        return f"In {reading.experiment}, the threshold is {means[0]:z.3g}."
    return (
        f"In {reading.experiment}, the thresholds lie from {min(means):z.3g} to "
        f"{max(means):z.3g} ({len(means)} of {counted(len(curves), 'function')} gave one)."
    )


def _how_read(reading: TaskReading) -> str:
    kind = {
        "forced-choice": f"a forced choice of {reading.alternatives}",
        "yes-no": "yes/no",
        "comparison": "a comparison",
    }[reading.kind]
    text = (
        f"The task is read as {kind}, in which the share of '{reading.success}' "
        f"{'falls' if reading.falls else 'rises'} with '{reading.level}', on a "
        f"{'log' if reading.is_log else 'linear'} scale."
    )
    if reading.by:
        text += f" Each {listed(reading.by)} has its own function."
    if reading.assumed:
        settings = listed((f"psychometric.{name}" for name in reading.assumed), "or")
        text += f" That partly follows from its trials: if it is wrong, set {settings}."
    return text


def _table(reading: TaskReading, curves: list[FittedCurve]) -> ReportTable:
    labels = [n for n in CELL if n == "participant" or len({c.labels[n] for c in curves}) > 1]
    names = [name for name in _PARAMETERS if any(name in one.estimates for one in curves)]
    header = [*map(str.capitalize, labels), "Trials", *map(_PARAMETERS.__getitem__, names), "Fit p"]
    rows = [
        [
            *(one.labels[name] for name in labels),
            str(len(one.levels)),
            *(_spell(one.estimates.get(name), name) for name in names),
            spelled(one.misfit_p, ".2f"),
        ]
        for one in curves
    ]
    note = (
        "Brackets are 95% intervals. The prior alone gives lapses of about "
        "0.06 [0.00, 0.22] by default, so such an entry means that the trials say little of them. "
        "A small p means that the function does not fit."
    )
    title = f"Each person's functions in {reading.experiment}"
    return ReportTable(title, header, rows, note, len(rows) > _LONG_TABLE)


def _spell(summary: Summary | None, name: str) -> str:
    if summary is None:
        return ""
    spec = "z.3g" if name in ("threshold", "slope") else ".3f"
    mean, lower, upper = (spelled(summary[part], spec) for part in ("mean", "lower", "upper"))
    if mean:
        return f"{mean} [{lower}, {upper}]"
    return f"over {lower}" if lower else f"under {upper}"


def _figures(reading: TaskReading, curves: list[FittedCurve]) -> Iterator[ReportFigure]:
    task, panels = reading.experiment, panels_of(curves)
    cut = ""
    if len(panels) > _PANELS * _MOST_PAGES:
        cut = f" Only the first {_PANELS * _MOST_PAGES} of {len(panels)} panels are drawn."
    for number, page in islice(pages(panels, _PANELS), _MOST_PAGES):
        own, part = list(chain(*page)), f" ({number})" if len(panels) > _PANELS else ""
        yield ReportFigure(
            f"{task}_functions_{number}",
            f"The functions in {task}{part}",
            partial(plot_functions, own),
            "Dots are shares of trials, and larger ones stand for more. They should lie near "
            f"the fitted line, whose band is a 95% interval. The threshold is dotted.{cut}",
            detail=number > 1,
        )
        if reading.adaptive:
            yield ReportFigure(
                f"{task}_levels_{number}",
                f"The adaptive levels in {task}{part}",
                partial(plot_levels, own),
                "Filled marks are successes. The levels should settle around the dotted "
                f"threshold, and not stay at a limit.{cut}",
                detail=True,
            )
