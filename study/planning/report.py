"""The report of ``belieflab plan``."""

from collections.abc import Mapping, Sequence
from functools import partial
from math import ceil
from textwrap import fill
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from belieflab.analysis.report.section import Headline, ReportTable, Section, spelled
from belieflab.analysis.report.style import (
    BLUE,
    GREY,
    VERMILION,
    WIDTH_IN,
    ReportFigure,
    draw_all,
    pages,
)
from belieflab.configs.factors import dotted
from belieflab.configs.words import counted, listed

_WANTED = 0.8
_ENOUGH_REPEATS = 50
_ACROSS, _ON_A_PAGE = 3, 12


def plan_section(
    experiment: str,
    traits: Mapping[str, Any],
    from_pilot: Sequence[str],
    repeats: int,
    cautions: Sequence[str],
    power: pd.DataFrame,
    precision: pd.DataFrame,
) -> Section:
    stated = ", ".join(
        f"{key}= {value}" if key[-1] in "*+" else f"{key} = {value}"
        for key, value in dotted(traits)
    )
    rest = "The rest is drawn as the task's page says."
    if from_pilot:
        rest = (
            f"Each repeat draws a population from the pilot's posterior of {listed(from_pilot)}, "
            f"so the chances allow for what the pilot leaves open. Any stated change comes on top "
            f"of the pilot's own differences."
        )
    findings = [
        Headline(
            f"The simulated people have {stated}." if stated else "No effect was stated.", rest
        ),
        *map(Headline, cautions),
        *(_finding(own) for _, own in power.groupby("question", sort=False)),
    ]
    if power.empty:
        findings.append(
            Headline(
                "No analysis makes a claim of this task, and it has no factor.",
                "The report and precision.csv show how precise each estimate would be.",
            )
        )
    if repeats < _ENOUGH_REPEATS:
        more = f"The same command with --repeats {_ENOUGH_REPEATS} or more adds to them."
        findings.append(
            Headline(
                f"All these figures are rough: they rest on {counted(repeats, 'repeat')}.", more
            )
        )
    caption = (
        "The share of simulated studies that gave the right answer, with its 95% interval, and the "
        f"share that gave a wrong one. The rest gave none. The dashed line is {_WANTED:.0%}."
    )
    drawings = [
        ReportFigure(
            "power" if page == 1 else f"power_{page}",
            "The chance of the right conclusion",
            partial(_curves, power.loc[power["question"].isin(own)]),
            caption,
        )
        for page, own in pages(list(power["question"].unique()), _ON_A_PAGE)
    ]
    method = [
        f"Each of {repeats} repeats is a new cohort that does the {experiment} protocol below. A "
        "smaller study is the first people of the same cohort. Each study gets the analysis that "
        "real data would get, and its claims and effects are counted.",
        "An effect is found if its 95% interval leaves out zero. Where the simulated people have "
        "no effect, finding none is the right answer. Where the simulation does not name the "
        "truth, a claim is assumed to hold, and an effect to have the sign of its usual estimate.",
    ]
    tables = [] if precision.empty else [_precision_table(precision)]
    plots = draw_all(drawings, True)
    return Section(f"A plan for {experiment}", findings, plots, tables, method)


def _finding(rows: pd.DataFrame) -> Headline:
    chances = ", ".join(
        f"{row.right:.0%} [{row.lower:.0%}, {row.upper:.0%}] with {row.participants} people"
        for row in rows.itertuples()
    )
    first = rows.iloc[0]
    text = f"The right answer is '{first['truth']}'. The chance of reaching it: {chances}."
    if first["truth"] == "no effect":
        found = ", ".join(f"{row.found:.0%} with {row.participants}" for row in rows.itertuples())
        text = f"The simulated people have no such effect. It is found by chance in {found} people."
    return Headline(first["question"].rstrip(".") + ".", text)


def _precision_table(precision: pd.DataFrame) -> ReportTable:
    rows = []
    for labels, own in precision.groupby(["parameter", "about"], sort=False):
        first = own.iloc[0]
        sizes = (first[name] for name in ("true_mean", "person_error", "person_interval"))
        shares = (spelled(first[name], ".0%") for name in ("coverage", "estimated"))
        errors = (spelled(error, ".2g") for error in own["group_error"])
        rows.append(
            [
                ", ".join(filter(None, labels)),
                *(spelled(v, "z.2g") for v in sizes),
                *shares,
                *errors,
            ]
        )
    header = ["Parameter", "True mean", "A person's error", "Interval", "Covers", "Estimated"]
    header += [f"Error of {size}" for size in precision["participants"].unique()]
    note = (
        "Errors are root mean squares. Interval: the usual width of a person's 95% interval. "
        "Covers: how often it holds their true value. Estimated: the share of people with an "
        "estimate. Error of n: how far the mean of n people lies from the population's. Where "
        "the simulation names no true value, that error leaves out any bias."
    )
    return ReportTable("The precision of each parameter", header, rows, note)


def _curves(power: pd.DataFrame) -> Figure:
    questions = list(power.groupby("question", sort=False))
    across, down = min(len(questions), _ACROSS), ceil(len(questions) / _ACROSS)
    figure = Figure(figsize=(min(WIDTH_IN, 1.5 + 3.2 * across), 0.8 + 2.6 * down))
    for place, (question, own) in enumerate(questions, 1):
        axes, sizes = figure.add_subplot(down, across, place), own["participants"]
        axes.vlines(sizes, 100 * own["lower"], 100 * own["upper"], BLUE, alpha=0.4, linewidth=3)
        axes.plot(sizes, 100 * own["right"], "o-", color=BLUE, label="Right")
        axes.plot(sizes, 100 * own["wrong"], "x:", color=VERMILION, label="Wrong")
        axes.axhline(100 * _WANTED, color=GREY, linestyle="--", linewidth=0.9)
        title = fill(question.partition(": ")[0], 36)
        if own["truth"].iloc[0] in ("no", "no effect"):
            title += f"\n(the truth: {own['truth'].iloc[0]})"
        axes.set(
            title=title,
            xticks=sizes,
            ylim=(-5, 105),
            xlabel="Participants",
        )
    figure.supylabel("Studies (%)")
    figure.legend(handles=axes.lines[:2], loc="outside lower center", ncols=2)
    return figure
