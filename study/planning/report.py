"""The report of ``belieflab plan``."""

from collections.abc import Mapping
from functools import partial
from math import ceil
from textwrap import fill
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from belieflab.analysis.claims import LEVEL
from belieflab.analysis.report.section import Headline, ReportTable, Section, spelled
from belieflab.analysis.report.style import BLUE, GREY, VERMILION, WIDTH_IN, ReportFigure, draw_all
from belieflab.configs.words import counted

_WANTED = 0.8
_ENOUGH_REPEATS = 50
_ACROSS = 3


def plan_section(
    experiment: str,
    traits: Mapping[str, Any],
    repeats: int,
    power: pd.DataFrame,
    precision: pd.DataFrame,
) -> Section:
    flat = pd.json_normalize(dict(traits)).iloc[0]
    stated = ", ".join(f"{name} = {value}" for name, value in flat.items())
    findings = [
        Headline(
            f"The simulated people have {stated}." if stated else "No effect was stated.",
            "What --observer does not fix is drawn as usual. Real people are less regular, so "
            "take these chances as upper bounds.",
        ),
        *(_finding(own) for _, own in power.groupby("question", sort=False)),
    ]
    if power.empty:
        findings.append(
            Headline(
                "No analysis asks a question of this task.",
                "The report and precision.csv show how precise each estimate would be. For the "
                "chance of finding an effect, give an analysis of your own a method 'plan'.",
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
    drawing = ReportFigure(
        "power", "The chance of the right conclusion", partial(_curves, power), caption
    )
    method = [
        f"Each of {repeats} repeats is a new cohort that does the {experiment} protocol below, and "
        "is fitted as real data would be. A smaller study is the first people of the same cohort.",
        "Whether most people are Newtonian is judged as the claim is in the report of an analysis. "
        f"Every other question is a two-sided t-test at {LEVEL:g} over people's "
        "estimates. Where the simulated people have no effect, finding none is the right answer.",
    ]
    tables = [] if precision.empty else [_precision_table(precision)]
    plots = [] if power.empty else draw_all([drawing], True)
    return Section(f"A plan for {experiment}", findings, plots, tables, method)


def _finding(rows: pd.DataFrame) -> Headline:
    chances = ", ".join(
        f"{row.right:.0%} [{row.lower:.0%}, {row.upper:.0%}] with {row.participants} people"
        for row in rows.itertuples()
    )
    first = rows.iloc[0]
    text = f"The right answer is '{first['truth']}'. The chance of reaching it: {chances}."
    return Headline(first["question"], text)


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
    figure = Figure(figsize=(min(WIDTH_IN, 1.5 + 3.2 * across), 0.8 + 2.4 * down))
    for place, (question, own) in enumerate(questions, 1):
        axes, sizes = figure.add_subplot(down, across, place), own["participants"]
        axes.vlines(sizes, 100 * own["lower"], 100 * own["upper"], BLUE, alpha=0.4, linewidth=3)
        axes.plot(sizes, 100 * own["right"], "o-", color=BLUE, label="Right")
        axes.plot(sizes, 100 * own["wrong"], "x:", color=VERMILION, label="Wrong")
        axes.axhline(100 * _WANTED, color=GREY, linestyle="--", linewidth=0.9)
        axes.set(title=fill(question, 38), xticks=sizes, ylim=(-5, 105), xlabel="Participants")
    figure.supylabel("Studies (%)")
    figure.legend(handles=axes.lines[:2], loc="outside lower center", ncols=2)
    return figure
