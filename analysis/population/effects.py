"""The effects of factors and covariates on the population's parameters."""

from collections.abc import Iterator, Mapping, Sequence
from math import nan
from typing import Any

import pandas as pd

from belieflab.analysis.computing.packing import fingerprint
from belieflab.analysis.population.contrasts import Contrast, ContrastModel, Predictors
from belieflab.analysis.population.design import text_of
from belieflab.analysis.population.formulas import Formula, Term, crossed, read_formula
from belieflab.analysis.population.integration import MixedPosterior, integrate
from belieflab.analysis.population.measurements import OUTCOME
from belieflab.analysis.results import EFFECT_COLUMNS, MEASUREMENT_COLUMNS, Row
from belieflab.configs.errors import UserError, suggest
from belieflab.records.names import natural_order

_LABELS = ["analysis", *OUTCOME]
NOTES = ("problem", "only", "bounds", "withheld")
"""Why there is no interval, the levels that an effect is limited to, and counts of people."""


def estimate_effects(
    measurements: pd.DataFrame,
    formula: str | None = None,
    participants: pd.DataFrame | None = None,
    factors: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Estimate the effects of factors and covariates on the population. No person is fitted again.

    Parameters
    ----------
    measurements
        The table ``measurements.csv`` of ``belieflab analyze``, or a result's ``measurements``.
        Its factors are ``condition``, ``phase`` and any further columns. Levels are in the order in
        which they first occur, unless their column is an ordered categorical.
    formula
        Such as ``"mass_kg ~ group * day + age"``. By default, each factor's effect and the two-way
        interactions, on every parameter.
    participants
        The covariates: a row for each ``participant``, as from ``load_participants``.
    factors
        Give only the terms that are made of these.

    Returns
    -------
    pandas.DataFrame
        With the columns of ``effects.csv``, in ``problem`` why an effect has no interval, and in
        ``only`` the levels of other factors that it is limited to.

    Examples
    --------
    >>> table = pd.DataFrame({"participant": list("ABCD") * 2, "parameter": "gain", "error": 0.01})
    >>> table["day"] = ["first"] * 4 + ["second"] * 4
    >>> table["value"] = [0.5, 0.9, 0.7, 1.2, 0.7, 1.0, 0.9, 1.5]
    >>> estimate_effects(table, "gain ~ day")[["contrast", "mean"]].round(1).to_numpy().tolist()
    [['second - first', 0.2]]
    """
    parsed = None if formula is None else read_formula(formula)
    fitted: dict[str, MixedPosterior] = {}
    rows = [
        labels | _effect(predictors, contrast, own, fitted)
        for labels, own, predictors, terms in outcomes(measurements, parsed, participants)
        for term in terms
        if factors is None or set(term) <= set(factors)
        for contrast in predictors.contrasts(term)
    ]
    # An interaction that the design cannot have is worth a row only to someone who asked for it.
    rows = [row for row in rows if parsed or row["people"]]
    return pd.DataFrame(rows, columns=[*EFFECT_COLUMNS, *NOTES])


def build_model(
    measurements: pd.DataFrame,
    formula: str,
    term: str | None = None,
    participants: pd.DataFrame | None = None,
) -> Any:
    """Return the mixed model behind one row of `estimate_effects`, as a PyMC model.

    Parameters
    ----------
    measurements, formula, participants
        As for `estimate_effects`. Select one parameter's rows, and two levels of each factor that
        the term has.
    term
        Such as "group:day". By default, the formula's last.

    Returns
    -------
    pymc.Model
        It observes ``measured``. Its variable ``effect`` is the row's number.

    Examples
    --------
    >>> table = pd.DataFrame({"participant": list("ABCDEF"), "parameter": "gain", "error": 0.01})
    >>> table = table.assign(group=["control", "trained"] * 3, value=[1, 2, 2, 3, 1, 3])
    >>> [one.name for one in build_model(table, "gain ~ group").deterministics]
    ['spread', 'effect']
    """
    from belieflab.analysis.libraries import pm

    parsed = read_formula(formula)
    wanted = set(term.split(":") if term else parsed.terms[-1])
    found = [
        predictors.compare(contrast)
        for _, _, predictors, terms in outcomes(measurements, parsed, participants)
        for own in terms
        if set(own) == wanted
        for contrast in predictors.contrasts(own)
    ]
    if len(found) != 1:
        raise UserError(
            f"A model gives one effect, and {':'.join(sorted(wanted))} has {len(found)} in this "
            "table. Select the rows of one item, and of two levels of each of its factors."
        )
    if found[0].model is None:
        raise UserError(f"This effect has no model: {found[0].problem}.")
    with found[0].model.build() as model:
        pm.Deterministic("effect", model["effects"] @ found[0].weights)
    return model


def factors_of(measurements: pd.DataFrame) -> list[str]:
    further = [name for name in measurements if name not in MEASUREMENT_COLUMNS]
    return [*further, *(name for name in ("condition", "phase") if name in measurements)]


def outcomes(
    measurements: pd.DataFrame, formula: Formula | None, participants: pd.DataFrame | None
) -> Iterator[tuple[Row, pd.DataFrame, Predictors, list[Term]]]:
    """Yield each parameter's labels, all its rows, those that can be used, and its terms."""
    if missing := [n for n in ("participant", "parameter", "value") if n not in measurements]:
        raise UserError(f"The measurements need the columns {', '.join(missing)}.")
    order = {name: _levels(measurements[name]) for name in factors_of(measurements)}
    absent = dict.fromkeys(_LABELS, "") | {"scale": "identity", "error": 0.0, "bound": 0}
    table = measurements.assign(**{n: v for n, v in absent.items() if n not in measurements})
    for name in (*_LABELS, "participant", *order):
        table[name] = table[name].astype(object).map(text_of)
    factors = list(order)
    if formula:
        if not (chosen := formula.selects(table)).any():
            hint = suggest(formula.parameter, table["parameter"].unique())
            raise UserError(f"No measurement is of '{formula.text.partition(' ~')[0]}'. {hint}")
        table, more = _with_covariates(table.loc[chosen], formula, factors, participants)
        order |= more
    for values, own in table.groupby(_LABELS, sort=False):
        labels = dict(zip(_LABELS, values, strict=True)) | {"scale": own["scale"].iloc[0]}
        yield labels, own, *_predictors(own, order, factors, formula)


def _levels(column: pd.Series) -> list[str]:
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        return list(map(text_of, column.cat.categories))
    return list(map(text_of, column.unique()))


def _with_covariates(
    table: pd.DataFrame, formula: Formula, factors: Sequence[str], participants: pd.DataFrame | None
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """Add the form's fields that a formula names. One that is no number becomes a factor."""
    fields = pd.DataFrame(columns=["participant"]) if participants is None else participants
    fields = fields.set_index(fields["participant"].astype(str).str.casefold())
    who, levels = table["participant"].str.casefold(), {}
    formula.check_predictors([*factors, *fields.columns.drop("participant")])
    for name in (name for name in formula.predictors if name not in factors):
        answers = who.map(fields[name])
        if pd.api.types.is_numeric_dtype(fields[name]) and fields[name].dtype != bool:
            answers = answers.astype(float)
        else:
            answers = answers.dropna().astype(str).reindex(answers.index)
            levels[name] = sorted(answers.dropna().unique(), key=natural_order)
        table = table.assign(**{name: answers})
    return table, levels


def _predictors(
    rows: pd.DataFrame,
    order: Mapping[str, Sequence[str]],
    factors: Sequence[str],
    formula: Formula | None,
) -> tuple[Predictors, list[Term]]:
    """Return the usable rows with the model's terms, and the terms to report.

    A factor that a formula does not name is still never pooled: it gets an effect of its own, and
    if it varies within people, every other effect may differ between its levels.
    """
    named = formula.predictors if formula else []
    rows = rows.dropna(subset=["value", "error", *named])
    levels = {name: [one for one in own if one in set(rows[name])] for name, own in order.items()}
    levels = {name: own for name, own in levels.items() if len(own) > 1}
    cell = ["participant", *levels]
    if rows.duplicated(cell).any():  # Nobody counts twice in one cell.
        same = rows.assign(variance=rows["error"] ** 2).groupby(cell)
        error = same["variance"].transform("sum") ** 0.5 / same["value"].transform("size")
        rows = rows.assign(value=same["value"].transform("mean"), error=error).drop_duplicates(cell)
    rows = rows.sort_values(cell, ignore_index=True)
    if formula is None:
        return Predictors(rows, levels, crossed(list(levels))), crossed(list(levels), 2)
    terms = [term for term in formula.terms if all(rows[name].nunique() > 1 for name in term)]
    unnamed = [name for name in factors if name in levels and name not in named]
    within = [name for name in unnamed if name in Predictors(rows, levels, []).within]
    fixed = [*terms, *((name,) for name in unnamed if name not in within)]
    fixed += [(*term, *more) for more in crossed(within) for term in [(), *fixed]]
    return Predictors(rows, levels, fixed), terms


def _effect(
    predictors: Predictors,
    contrast: Contrast,
    everyone: pd.DataFrame,
    fitted: dict[str, MixedPosterior],
) -> Row:
    """``fitted`` keeps the posteriors, since several contrasts come from one model."""
    found = predictors.compare(contrast)
    if found.model is None or found.weights is None:
        summary = {"mean": _plain_difference(found, contrast)}
    else:
        if (key := fingerprint(found.model)) not in fitted:
            fitted[key] = integrate(found.model)
        summary = fitted[key].of(found.weights).summary()
    cells = found.cells[found.factors].assign(scale=everyone["scale"].iloc[0]).drop_duplicates()
    used, everyone = (own.merge(cells) for own in (found.rows, everyone))
    return summary | {
        "term": ":".join(contrast.term),
        "contrast": str(contrast),
        "people": used["participant"].nunique(),
        "problem": found.problem,
        "only": predictors.limits(contrast, found),
        "bounds": used.loc[used["bound"] != 0, "participant"].nunique(),
        "withheld": everyone.loc[everyone["value"].isna(), "participant"].nunique(),
    }


def _plain_difference(found: ContrastModel, contrast: Contrast) -> float:
    """Describe the people who took part, where they are too few to stand for a population."""
    if found.cells.empty or len(contrast.pairs) < len(contrast.term):
        return nan
    means = found.rows.groupby(found.factors, as_index=False)["value"].mean()
    cells = found.cells.merge(means, on=found.factors)
    return float(cells["weight"] @ cells["value"])
