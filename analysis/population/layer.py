"""One analysis's effects in a study: those that a formula planned, and the exploratory rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import expm1, isnan

import pandas as pd

from belieflab.analysis.cache import Job, run_job
from belieflab.analysis.claims import Claim, Verdict
from belieflab.analysis.population.design import Design
from belieflab.analysis.population.effects import NOTES, estimate_effects
from belieflab.analysis.population.formulas import Formula
from belieflab.analysis.population.measurements import OUTCOME, PopulationParameter
from belieflab.analysis.results import EFFECT_COLUMNS, Result, Row
from belieflab.records.names import natural_order

FIGURE = "effects"
_LARGEST_LOG = 2.3
"""Beyond a factor of ten, percentages do not help."""


@dataclass(frozen=True)
class Population:
    measurements: pd.DataFrame
    """With a column for each factor, and sorted by their levels."""
    effects: pd.DataFrame
    """``formula`` is the one that planned an effect, and empty for an exploratory one."""

    @property
    def claims(self) -> list[Claim]:
        return list(_claims(self.effects.loc[self.effects["formula"] != ""]))


def population_of(
    analysis: str,
    result: Result,
    parameters: Sequence[PopulationParameter],
    design: Design,
    formulas: Sequence[Formula],
    participants: pd.DataFrame,
    explored: Sequence[str] | None = None,
) -> Population:
    """Estimate the effects of the formulas that are about this analysis, and then the others.

    With ``explored``, the others are only those of these factors.
    """
    table = with_factors(result.measurements.assign(analysis=analysis), design)
    parts = []
    for formula in (own for own in formulas if own.selects(table).any()):
        # What the study has and this analysis's sessions lack is unknown for everyone here.
        fields = [name for name in formula.predictors if name not in table]
        used = participants.reindex(columns=["participant", *fields])
        call = partial(estimate_effects, table.loc[formula.selects(table)], formula.text, used)
        found = run_job(Job(None, ("effects", analysis, formula.text), call))
        parts.append(found.assign(formula=formula.text))
    wanted = [own.selects(table) for own in parameters if own.effects]
    if wanted and (chosen := pd.concat(wanted, axis=1).any(axis=1)).any():
        call = partial(estimate_effects, table.loc[chosen], factors=explored)
        parts.append(run_job(Job(None, ("effects", analysis), call)).assign(formula=""))
    parts.append(result.effects.assign(analysis=analysis, formula=""))
    columns = [*EFFECT_COLUMNS, *NOTES, "formula"]
    effects = pd.concat([own for own in parts if len(own)] or parts, ignore_index=True)
    effects = effects.reindex(columns=columns).astype(
        dict.fromkeys([*OUTCOME, "problem", "only"], object)
    )
    effects = effects.fillna(
        dict.fromkeys([*OUTCOME, "problem", "only"], "") | {"bounds": 0, "withheld": 0}
    )
    # A formula may name an interaction's factors in another order.
    same = effects.assign(
        term=effects["term"].map(lambda term: sorted(term.split(":"))).map(str),
        contrast=effects["contrast"].map(lambda own: sorted(own.split(" x "))).map(str),
    )
    repeated = same.duplicated([*OUTCOME, "term", "contrast"]) & effects["formula"].eq("")
    return Population(table, effects.loc[~repeated].reset_index(drop=True))


def with_factors(measurements: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Give each factor a column, which is an ordered categorical, and sort by these."""
    table = measurements.assign(**design.with_levels(measurements))
    conditions = sorted(set(table["condition"]), key=natural_order)
    orders = design.levels | {"condition": conditions, "phase": design.phases}
    for name, levels in orders.items():
        categories = list(dict.fromkeys([*levels, *table[name]]))
        table[name] = pd.Categorical(table[name], categories, ordered=True)
    outcome = table.groupby(list(OUTCOME), sort=False).ngroup()
    return table.loc[table.assign(_=outcome).sort_values(["_", *orders, "participant"]).index]


def effect_verdict(effect: Row) -> Verdict:
    """An effect is found if its 95% interval leaves out zero. None is ever shown to be zero."""
    return "supported" if effect["lower"] > 0 or effect["upper"] < 0 else "open"


def effect_text(effect: Row) -> str:
    """Spell an effect with its interval, and on the log scale also as a ratio."""
    if isnan(effect["mean"]):
        return f"No estimate: {effect['problem']}."
    only = f", only with {effect['only']}" if effect["only"] else ""
    units = "" if effect["scale"] == "identity" else f" in {effect['scale']} units"
    if isnan(effect["lower"]):
        size = f"{effect['mean']:z.3g}{units}{only}"
        return f"In these people {size}. No interval: {effect['problem']}."
    text = "By {mean:z.3g} [{lower:z.3g}, {upper:z.3g}]".format(**effect) + units
    if effect["scale"] == "log" and effect["upper"] < _LARGEST_LOG:
        changes = (100 * expm1(effect[name]) for name in ("mean", "lower", "upper"))
        text += ", or {:+z.3g}% [{:+z.3g}%, {:+z.3g}%]".format(*changes)
    bounds = f" People who count at a bound: {effect['bounds']:.0f}." if effect["bounds"] else ""
    return f"{text}{only}.{bounds}"


def effect_name(effect: Row) -> str:
    return f"{effect['term']}, {effect['contrast']}"


def _claims(planned: pd.DataFrame) -> Iterator[Claim]:
    for (formula, _), own in planned.groupby(["formula", "experiment"], sort=False):
        labels = [name for name in ("model", "item") if own[name].nunique() > 1]
        for effect in own.to_dict("records"):
            # Fits fail more often at the extremes, so many withheld people may hide an opposite
            # end.
            many_withheld = 10 * effect["withheld"] > effect["people"]
            text = effect_text(effect)
            yield Claim(
                str(formula),
                f"The planned effects of {formula}.",
                "open" if many_withheld else effect_verdict(effect),
                int(effect["people"]),
                f"{text} Too many fits are withheld to say." if many_withheld else text,
                rivals=("chance differences between people", "the errors of their estimates"),
                withheld=int(effect["withheld"]),
                experiment=effect["experiment"],
                item=": ".join([*(effect[name] for name in labels), effect_name(effect)]),
                figure=f"planned_{FIGURE}",
                planned=True,
            )
