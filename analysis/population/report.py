"""What the population layer adds to an analysis's chapter."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from belieflab.analysis.population.design import text_of
from belieflab.analysis.population.effects import factors_of
from belieflab.analysis.population.figures import outcome_name, plot_effects, plot_population
from belieflab.analysis.population.layer import (
    FIGURE,
    Population,
    effect_name,
    effect_text,
    effect_verdict,
)
from belieflab.analysis.population.means import FEWEST_PEOPLE, spread_name
from belieflab.analysis.population.measurements import OUTCOME
from belieflab.analysis.report.section import Headline, ReportTable, Section, spelled
from belieflab.analysis.report.style import ReportFigure, draw_all, pages
from belieflab.configs.words import counted

_LONG_TABLE, _MOST_NAMED = 24, 3
_EFFECTS_ON_A_PAGE, _PANELS_ON_A_PAGE = 40, 9
_METHOD = (
    "Estimates about a group are about the population. Each person's posterior, with its prior "
    "taken out, is a measurement with a known error. People are normally distributed on the "
    "parameter's scale, with a spread of their own in each cell. An effect comes from a mixed "
    "model with a random intercept and slopes for each person, whose spreads may differ between "
    "groups. It is a later level minus an earlier one, averaged with equal weights over those "
    "levels of the other factors at which both occur. Effects have flat priors, and spreads "
    "Jeffreys's prior."
)


def with_population(
    section: Section, population: Population, estimates: pd.DataFrame, simulated: bool
) -> Section:
    measured, effects = population.measurements.dropna(subset="value"), population.effects
    if measured.empty:
        return section
    planned, explored = (effects.loc[effects["formula"].eq("") == own] for own in (False, True))
    tables = [
        _effects_table("Planned effects", planned, "These were named in the analysis settings."),
        _effects_table("Exploratory effects", explored, _chance_note(explored)),
        _means_table(measured, estimates),
    ]
    population_plots = draw_all(list(_drawings(measured, planned, explored)), simulated)
    has_factors = len(factors_of(measured.drop(columns="cell"))) > 2  # Beside condition and phase.
    return replace(
        section,
        findings=[*section.findings, *_findings(explored), *_too_few(measured)],
        plots=[*population_plots, *section.plots]
        if has_factors
        else [*section.plots, *population_plots],
        tables=[*section.tables, *(table for table in tables if table.rows)],
        method=[*section.method, _METHOD],
    )


def _findings(explored: pd.DataFrame) -> Iterator[Headline]:
    tested = explored.dropna(subset="lower")
    if tested.empty:
        return
    clear = [own for own in tested.to_dict("records") if effect_verdict(own) == "supported"]
    clear.sort(key=lambda own: (own["upper"] - own["lower"]) / abs(own["mean"]))
    named = [
        f"{outcome_name(own, tested)} by {effect_name(own)}: {effect_text(own)}"
        for own in clear[:_MOST_NAMED]
    ]
    lead = "The clearest: " if len(clear) > _MOST_NAMED else ""
    yield Headline(
        f"Exploratory: {len(clear)} of {counted(len(tested), 'effect')} of the factors are clear.",
        f"{lead}{' '.join(named)} {_chance_note(tested)}".strip(),
    )


def _too_few(measured: pd.DataFrame) -> Iterator[Headline]:
    cells = measured.groupby([*OUTCOME, *factors_of(measured)], observed=True)["participant"]
    if few := int((cells.nunique() < FEWEST_PEOPLE).sum()):
        which = "All" if few == cells.ngroups else f"{few} of {cells.ngroups}"
        yield Headline(
            "There are too few people to speak of a population.",
            f"{which} group means rest on fewer than {FEWEST_PEOPLE} people, and have no interval.",
        )


def _chance_note(explored: pd.DataFrame) -> str:
    if explored["lower"].isna().all():
        return ""
    return (
        "Nobody named these beforehand, and one in 20 of the effects that are truly zero looks "
        "clear by chance."
    )


def _effects_table(title: str, effects: pd.DataFrame, note: str) -> ReportTable:
    rows = [
        [
            *(outcome_name(own, effects), own["term"], own["contrast"], effect_text(own)),
            *(spelled(own["p_positive"], ".3f"), f"{own['people']:.0f}"),
        ]
        for own in effects.to_dict("records")
    ]
    header = ["Parameter", "Term", "Contrast", "Effect", "P(over 0)", "People"]
    note = f"Brackets hold 95% intervals for the population. {note}"
    return ReportTable(title, header, rows, note, len(rows) > _LONG_TABLE)


def _means_table(measured: pd.DataFrame, estimates: pd.DataFrame) -> ReportTable:
    names = [*OUTCOME, "condition", "phase"]
    groups = estimates.loc[estimates["participant"].isna()]
    labels = groups[names].astype(object).map(text_of).itertuples(index=False, name=None)
    found = dict(zip(labels, groups.to_dict("records"), strict=True))
    rows = []
    for values, own in measured.groupby([*OUTCOME, "cell", "phase"], sort=False, observed=True):
        about = dict(zip(names, values, strict=True))
        spread = about | {"parameter": spread_name(about["parameter"], own["scale"].iloc[0])}
        mean, between = (_estimate(found.get(tuple(one.values()))) for one in (about, spread))
        if between and own["scale"].iloc[0] != "identity":
            between += f" ({own['scale'].iloc[0]})"
        where = ", ".join(filter(None, (about["condition"], about["phase"])))
        people = str(own["participant"].nunique())
        rows.append([outcome_name(about, measured), where, people, mean, between])
    header = ["Parameter", "Cell", "People", "Mean", "SD between people"]
    note = "Brackets hold 95% intervals for the population. The SD leaves out people's own errors."
    return ReportTable("The population", header, rows, note, len(rows) > _LONG_TABLE)


def _estimate(row: dict[str, float] | None) -> str:
    if row is None:
        return ""
    mean, lower, upper = (spelled(row[name], "z.3g") for name in ("mean", "lower", "upper"))
    if not mean:
        return f"over {lower}" if lower else f"under {upper}"
    return f"{mean} [{lower}, {upper}]" if lower else mean


def _drawings(
    measured: pd.DataFrame, planned: pd.DataFrame, explored: pd.DataFrame
) -> Iterator[ReportFigure]:
    caption = (
        "Bars are 95% intervals for the population. A filled dot is an effect whose interval "
        "leaves out zero."
    )
    for kind, effects in (("planned", planned), ("exploratory", explored)):
        shown = effects.dropna(subset="lower")
        for page, rows in pages(range(len(shown)), _EFFECTS_ON_A_PAGE):
            name = f"{kind}_{FIGURE}" + (f"_{page}" if page > 1 else "")
            draw = partial(plot_effects, shown.iloc[rows[0] : rows[-1] + 1])
            yield ReportFigure(name, f"{kind.capitalize()} effects", draw, caption, page > 1)
    compared = pd.concat([planned, explored]).dropna(subset="lower")[list(OUTCOME)]
    for page, panels in pages(compared.drop_duplicates().to_dict("records"), _PANELS_ON_A_PAGE):
        chosen = pd.MultiIndex.from_frame(measured[list(OUTCOME)])
        rows_shown = measured.loc[chosen.isin([tuple(own.values()) for own in panels])]
        if len(rows_shown):
            yield ReportFigure(
                f"population_{page}",
                "People and the population",
                partial(plot_population, rows_shown.drop(columns="cell")),
                "Faint dots are people, and an arrowhead is a bound. Bars are 95% intervals for "
                "the population's mean, and may reach beyond the panel. A cell with a bound has "
                "none.",
                page > 1,
            )
