"""The joint fits in words, tables and figures."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy import stats

from belieflab.analysis.costs.joint.cells import JointSeries
from belieflab.analysis.costs.joint.claims import (
    by_group,
    contrasts,
    middle_target,
    shortfall,
    spelled_contrasts,
)
from belieflab.analysis.costs.joint.fit import (
    LINES,
    JointFit,
    clearly_ahead,
    fitted_costs,
    joint_check,
    lead_over_people,
    model_name,
)
from belieflab.analysis.costs.report.people import page_text, panels_for
from belieflab.analysis.report.section import Headline, ReportTable, spelled, with_interval
from belieflab.analysis.report.style import GREY, MARKERS, PALETTE, ReportFigure, pages
from belieflab.configs.words import listed

_ON_A_PAGE, _BINS, _LONG_TABLE = 16, 4, 16
_SYMBOLS = {
    **{"alpha": "α", "beta": "β", "sigma_a": "σa", "sigma_p": "σp", "gain": "Gain"},
    **{"log_prior_shift": "Prior's shift", "prior_sigma": "Prior's width"},
}


def plot_efforts(fits: Sequence[JointFit]) -> Figure:
    """Draw how far people fall short at each level of effort, apart for the other factors.

    Parameters
    ----------
    fits
        The ``joint_fits`` of what `analyze_costs` returned, or some of them.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = plot_efforts(analyze_costs(trials).joint_fits)  # doctest: +SKIP
    """
    return _efforts(_shortfalls(fits))


def plot_joint_responses(fits: Sequence[JointFit], cost: str = "thesis") -> Figure:
    """Draw each person's errors in each condition, with the joint model's.

    Parameters
    ----------
    fits
        The ``joint_fits`` of what `analyze_costs` returned, or some of them.
    cost
        One of ``costs.functions``.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = plot_joint_responses(analyze_costs(trials).joint_fits)  # doctest: +SKIP
    """
    return _responses(_errors(fits, cost))


def joint_findings(fits: Sequence[JointFit]) -> Iterator[Headline]:
    names, series = (
        fitted_costs(fits),
        max((fit.series for fit in fits), key=lambda one: len(one.cells)),
    )
    if series.spanned:
        changes = [
            f"'{factor}' changes {listed(_changed_by(series, factor) or ['nothing'], 'and')}"
            for factor in series.spanned
        ]
        text = f"They share all parameters, except that {listed(changes, 'and')}. "
        if not by_group(fits):  # Otherwise the claim has this check.
            text += f"{joint_check(fits)[1]} "
        if "gain" not in series.changes:
            text += "Its estimates hold only if nobody is miscalibrated, which they cannot show."
        is_even = all(len(fit.series.cells) == len(series.cells) for fit in fits)
        count = f"{len(series.cells)} conditions" if is_even else "conditions, as many as they have"
        yield Headline(f"One model spans each person's {count}.", text.strip())
    if len(names) > 1:
        best, *others = names
        ties = [name for name in others if not clearly_ahead(fits, best, name)]
        worse = [name for name in others if name not in ties]
        headline = f"Of the costs that were asked for, {best} predicts best."
        if ties:
            headline = f"These data cannot tell the costs {listed([best, *ties], 'and')} apart."
        text = f"Clearly worse than {best}: {listed(worse, 'and')}. " if worse else ""
        yield Headline(headline, text + ("" if series.spanned else joint_check(fits)[1]))


def _changed_by(series: JointSeries, factor: str) -> list[str]:
    words = {"effort": "the effort", "gain": "the gain"}
    changed = (name for name, factors in series.changes.items() if factor in factors)
    return [words.get(name, _SYMBOLS.get(name, name)) for name in changed]


def _group_name(labels: Sequence[str]) -> str:
    """Of the experiment, condition, phase and item, name those that tell groups apart."""
    return ", ".join(filter(None, labels[1:]))


def joint_tables(lead: str, fits: Sequence[JointFit]) -> Iterator[ReportTable]:
    if groups := by_group(fits):
        found = [
            spelled_contrasts(contrasts([fit.series for fit in own])) for own in groups.values()
        ]
        names = dict.fromkeys(name for own in found for name in own)
        yield ReportTable(
            f"{lead}The marks of effort",
            ["", *(_group_name(labels) if len(groups) > 1 else "Mean" for labels in groups)],
            [[name, *(own.get(name, "") for own in found)] for name in names],
            "Means over people with 95% intervals, from the responses alone. Shortfalls are in log "
            "units, and lengths in typical targets. The claim needs the first two, and then either "
            "the two on the fixed length, or all the others. Of these, the two at the least "
            "effort need only not be clearly negative. Those that only rule out a rival are tested "
            "on one side, so their intervals may just reach zero.",
        )
    if not (names_of_costs := fitted_costs(fits)):
        return
    best = names_of_costs[0]
    yield _estimates_table(lead, fits, best)
    if len(names_of_costs) > 1:
        rows = []
        for name in (*names_of_costs[1:], LINES):
            behind, error = lead_over_people(fits, best, name)
            clear = clearly_ahead(fits, best, name) or clearly_ahead(fits, name, best)
            label = "no cost: a line for each condition" if name == LINES else name
            rows.append(
                [label, spelled(behind, "z.1f"), spelled(error, ".1f"), "yes" if clear else "no"]
            )
        yield ReportTable(
            f"{lead}The other costs against {best}",
            ["Cost", "Behind by", "Standard error", "Told apart"],
            rows,
            "On left-out trials, in log units, summed over people. Two are told apart by more than "
            "two standard errors, and at least four units.",
        )


def joint_drawings(name: str, lead: str, fits: Sequence[JointFit]) -> Iterator[ReportFigure]:
    if by_group(fits):
        yield ReportFigure(
            f"{name}_efforts",
            f"{lead}Undershoots by effort",
            partial(_efforts, _shortfalls(fits)),
            "Thin lines are people, and thick ones their means with 95% intervals, at the middle "
            "target. A line that falls is a gap between the efforts, which a miscalibration can "
            "give too. It cannot make the line fall more steeply under noise.",
        )
    best = next(iter(fitted_costs(fits)), "")
    for page, own in pages(fits, _ON_A_PAGE):
        yield ReportFigure(
            f"{name}_joint_{page}",
            f"{lead}Errors and the joint model's predictions{page_text(page, fits)}",
            partial(_responses, _errors(own, best)),
            f"Each dot is the mean of a quarter of a condition's trials, with its standard error. "
            f"Lines are the model's{f', with the cost {best}' if best else ''}. Under zero, people "
            "fall short.",
            detail=page > 1,
        )


def _estimates_table(lead: str, fits: Sequence[JointFit], cost: str) -> ReportTable:
    people = []
    for fit in (fit for fit in fits if cost in fit.converged):
        cells = {"Person": fit.series.label}
        for row in (row for row in fit.costs[cost].rows if row["parameter"] != "lapse"):
            name = row["parameter"]
            cell = fit.series.level_numbers(name).index(int(row.get("item", 0)))
            levels = [
                fit.series.cells[cell].matched[own] for own in fit.series.changes.get(name, ())
            ]
            cells[", ".join([str(_SYMBOLS.get(name, name)), *levels])] = with_interval(row)
        people.append(cells)
    table = pd.DataFrame(people).fillna("")
    note = (
        "Brackets hold 95% intervals. All are in units of the typical target, "
        f"{fits[0].series.first.scale:g}. In estimates.csv these rows are {model_name(cost)}."
    )
    if not any(name.startswith("σp") for name in table):
        note += " The perceptual noise was assumed, so σa stands for all the other noise."
    elif "sigma_p" not in fits[0].series.changes:
        note += " One level of perceptual noise shows little more than the total of σa and σp."
    title = f"{lead}Each person, if the cost is {cost}"
    return ReportTable(
        title, list(table), table.to_numpy().tolist(), note, len(table) > _LONG_TABLE
    )


def _shortfalls(fits: Sequence[JointFit]) -> pd.DataFrame:
    rows = []
    for labels, own in (groups := by_group(fits)).items():
        for series in (fit.series for fit in own):
            efforts = series.changes["effort"]
            for cell, weight in zip(series.cells, series.effort_weights, strict=True):
                others = [cell.matched[name] for name in series.spanned if name not in efforts]
                rows.append(
                    {
                        "group": _group_name(labels) if len(groups) > 1 else "",
                        "person": series.label,
                        "effort": ", ".join(cell.matched[name] for name in efforts),
                        "weight": weight,
                        "line": ", ".join(others),
                        "error": -shortfall(cell, middle_target(series)),
                    }
                )
    return pd.DataFrame(rows)


def _efforts(table: pd.DataFrame) -> Figure:
    groups = dict(list(table.groupby("group")))
    figure, panels = panels_for(list(map(str, groups)), 2.1, shared=True)
    order = table.groupby("effort")["weight"].mean().sort_values().index
    looks = dict(zip(sorted(set(table["line"])), zip(cycle(PALETTE), cycle(MARKERS)), strict=False))
    for axes, group in zip(panels, groups.values(), strict=True):
        for number, (line, own) in enumerate(group.groupby("line")):
            wide = own.pivot_table("error", "effort", "person").reindex(order)
            (colour, marker), x = looks[line], np.arange(len(order)) + 0.04 * number
            axes.plot(x, wide.to_numpy(), color=colour, linewidth=0.6, alpha=0.35)
            half = wide.sem(axis=1) * stats.t.ppf(0.975, wide.count(axis=1) - 1)
            axes.errorbar(x, wide.mean(axis=1), half, color=colour, marker=marker, linewidth=2)
        axes.axhline(0, color=GREY, linestyle="--", linewidth=0.9)
        axes.set_xticks(range(len(order)), order)
        axes.margins(x=0.25)
    figure.supxlabel("Effort")
    figure.supylabel("Log of response over target")
    if len(looks) > 1:
        keys = [
            Line2D([], [], color=c, marker=m, label=f" {line}") for line, (c, m) in looks.items()
        ]
        figure.legend(handles=keys, loc="outside upper left", ncols=4)
    return figure


def _errors(fits: Sequence[JointFit], cost: str) -> pd.DataFrame:
    """Return the mean errors in bins of targets, as seen and as predicted."""
    parts = []
    for fit in fits:
        series, fitted = fit.series, fit.converged.get(cost)
        for number, cell in enumerate(series.cells):
            medians = fitted.median[series.cell_of_trial == number] if fitted else np.nan
            trials = pd.DataFrame(
                {
                    "target": cell.target,
                    "seen": np.log(cell.response / cell.target),
                    "predicted": medians - cell.logs(cell.target),
                }
            ).loc[np.isin(cell.response, cell.usual[1])]
            bins = trials.groupby(
                pd.qcut(trials["target"].rank(method="first"), _BINS), observed=True
            )
            label = ", ".join(cell.matched[name] for name in series.spanned)
            means = bins.mean().assign(error=bins["seen"].sem()).reset_index(drop=True)
            parts.append(means.assign(person=series.label, cell=label))
    return pd.concat(parts, ignore_index=True)


def _responses(table: pd.DataFrame) -> Figure:
    people = dict(list(table.groupby("person", sort=False)))
    figure, panels = panels_for(list(map(str, people)), 1.8, shared=True)
    looks = dict(zip(sorted(set(table["cell"])), zip(cycle(PALETTE), cycle(MARKERS)), strict=False))
    for axes, person in zip(panels, people.values(), strict=True):
        axes.axhline(0, color=GREY, linestyle="--", linewidth=0.9)
        for cell, own in person.groupby("cell"):
            colour, marker = looks[cell]
            look: dict[str, Any] = {"color": colour, "markersize": 3.5, "elinewidth": 0.7}
            axes.errorbar(own["target"], own["seen"], own["error"], fmt=marker, **look)
            axes.plot(own["target"], own["predicted"], color=colour, linewidth=1.2)
    figure.supxlabel("Target, in the table's unit")
    figure.supylabel("Log of response over target")
    if len(looks) > 1:
        keys = [
            Line2D([], [], color=c, marker=m, label=f" {cell}") for cell, (c, m) in looks.items()
        ]
        figure.legend(handles=keys, loc="outside upper left", ncols=4)
    return figure
