"""The costs analysis in words and tables."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from belieflab.analysis.costs import CostResult
from belieflab.analysis.costs.describing import (
    errors,
    log_slope,
    mean_with_interval,
    narrowing,
    predicted_slope,
    relative_errors,
)
from belieflab.analysis.costs.fit import AVERAGED, MODELS, OTHER_SIGMA_P, SeriesFit
from belieflab.analysis.costs.groups import actor_gain, better_model, by_level, pairs
from belieflab.analysis.costs.report.figures import PINNED, SYMBOLS, cost_drawings
from belieflab.analysis.costs.report.people import people_drawings
from belieflab.analysis.costs.series import PUCKS
from belieflab.analysis.costs.settings import CostSettings
from belieflab.analysis.report.section import (
    Headline,
    ReportTable,
    Section,
    p_text,
    spelled,
    with_interval,
)
from belieflab.analysis.report.style import ReportFigure, draw_all
from belieflab.analysis.sampling import interval
from belieflab.configs.words import listed

_CLEAR_LOG_BF = np.log(10)
_MISSED_SLOPE = 0.05


def costs_section(result: CostResult, simulated: bool) -> Section:
    title, settings = "Costs: why do people undershoot?", result.settings.costs
    experiments: dict[str, list[SeriesFit]] = {}
    for fit in result.fits:
        if any(map(fit.averaged, MODELS)):
            experiments.setdefault(fit.series.experiment, []).append(fit)
    findings = [Headline("Nothing could be fitted.", "What was left out says why.")] * (
        not experiments
    )
    tables: list[ReportTable] = []
    drawings: list[ReportFigure] = []
    for name, fits in experiments.items():
        model = better_model(fits)
        fitted = [fit for fit in fits if fit.averaged(model)]
        rows = result.statistics.loc[result.statistics["experiment"] == name]
        task = "the pucks with feedback" if name == PUCKS else f"the {name} task"
        lead = f"In {task}: " * (len(experiments) > 1)
        own = [
            *_undershoots(fits),
            *_which_model(fits),
            *_effort(fits),
            _parameters(fitted, model),
            _what_is_open(fitted, model, settings),
            *_perceptual_noise(fits, settings),
            *_differences(fitted, model, rows),
        ]
        findings += [Headline(lead + finding.headline, finding.text) for finding in own]
        tables += [_estimates_table(lead, fits, one, one != model) for one in MODELS]
        tables.append(_evidence_table(lead, fitted, model))
        drawings += people_drawings(name, lead, fitted, model)
        drawings += cost_drawings(name, lead, fitted, model, settings.priors)
    return Section(title, findings, draw_all(drawings, simulated), tables, _method(result))


def _undershoots(fits: Sequence[SeriesFit]) -> Iterator[Headline]:
    for level, own in by_level(fits).items():
        means = [mean_with_interval("", errors(fit.series)) for fit in own]
        short = sum(error["value"] < 0 for error in means)
        under = sum(error.get("upper", 0) < 0 for error in means)
        over = sum(error.get("lower", 0) > 0 for error in means)
        relative = np.mean([relative_errors(fit.series).mean() for fit in own])
        where, size = (
            f" ({level})" * bool(level),
            f"The mean error is {relative:+z.1%} of the target.",
        )
        if len(own) == 1:
            how = "undershoots" if under else "overshoots" if over else "is on target on average"
            yield Headline(f"{own[0].series.participant} {how}{where}.", size)
        else:
            yield Headline(
                f"{short} of {len(own)} people fall short of the target on average{where}.",
                f"{size} Clearly under it: {under}. Clearly over it: {over}.",
            )


def _which_model(fits: Sequence[SeriesFit]) -> Iterator[Headline]:
    gain, error = actor_gain(fits)
    if not np.isfinite(gain):
        return
    both = [fit for fit in fits if np.isfinite(fit.actor_gain[0])]
    winner = "actor" if gain > 0 else "thesis"
    clear = abs(gain) > 2 * error
    headline = (
        f"The {winner} model predicts better."
        if clear
        else "Neither model clearly predicts better."
    )
    text = f"The actor's gain on left-out trials is {gain:+z.1f} ± {error:.1f} log units."
    slopes = pd.DataFrame(
        [*log_slope(*fit.series.usual), *(predicted_slope(fit, model) for model in MODELS)]
        for fit in both
    ).dropna()
    if len(slopes):
        (seen, _, *predicted), error = slopes.mean(), np.linalg.norm(slopes[1]) / len(slopes)
        text += (
            f" The mean slope of log responses on log targets is {seen:.2f} ± {error:.2f} in the "
            f"data, {predicted[0]:.2f} under thesis and {predicted[1]:.2f} under actor. Under 1, "
            "responses lean to the middle."
        )
        if min(abs(one - seen) for one in predicted) > max(3 * error, _MISSED_SLOPE):
            text += " Neither model captures that slope."
    checks = [own.checks for fit in both for own in fit.models.values() if own.checks]
    if shaky := sum(one.shaky for one in checks):
        text += f" Trials with an unreliable score (Pareto k over 0.7): {shaky}."
    yield Headline(headline, text)


def _effort(fits: Sequence[SeriesFit]) -> Iterator[Headline]:
    log_bfs = np.array([fit.log_bf_effort for fit in fits])
    if not len(log_bfs := log_bfs[np.isfinite(log_bfs)]):
        return
    matters, absent = (log_bfs > _CLEAR_LOG_BF).sum(), (log_bfs < -_CLEAR_LOG_BF).sum()
    headline = f"Effort clearly matters in {matters} of {len(log_bfs)} series."
    yield Headline(
        headline if matters else "Nothing clearly shows that effort matters.",
        f"Of {len(log_bfs)} series, {absent} clearly do better without it, and for "
        f"{len(log_bfs) - matters - absent} the Bayes factor is under 10 either way. A steep cost "
        "of errors makes people undershoot too, so the figures and tables average over the fits "
        "with and without effort.",
    )


def _parameters(fits: Sequence[SeriesFit], model: str) -> Headline:
    sigma, weber = (_median(fits, AVERAGED[model], name) for name in ("sigma_a", "weber_fraction"))
    alpha, beta = (_median(fits, model, name) for name in ("alpha", "beta_scaled"))
    return Headline(
        f"Under {model}, the typical motor noise is {sigma:.2f}, a Weber fraction of {weber:.2f}.",
        f"If there is no effort, the typical cost has α = "
        f"{_median(fits, f'{model}_no_effort', 'alpha'):.2f}. If there is, it has α = {alpha:.2f}, "
        f"and β = {beta:.2f} in units of the typical target, {fits[0].series.scale:g}.",
    )


def _what_is_open(fits: Sequence[SeriesFit], model: str, settings: CostSettings) -> Headline:
    shares = pd.DataFrame(narrowing(fit, model, settings.priors) for fit in fits).median()
    loose = [SYMBOLS[name] for name, share in shares.items() if share < PINNED]
    text = "The data typically narrow the prior of " + ", ".join(
        f"{SYMBOLS[name]} by {max(share, 0):.0%}" for name, share in shares.items()
    )
    text += ". α and β trade off along a ridge, so judge a cost by its curve."
    if model == "actor":
        text += " The actor's prior median and its effort are confounded at a single noise level."
    if loose:
        return Headline(f"The data cannot pin down {listed(loose, 'or')}.", text)
    return Headline("The data pin down every parameter.", text)


def _perceptual_noise(fits: Sequence[SeriesFit], settings: CostSettings) -> Iterator[Headline]:
    if both := [fit for fit in fits if {"thesis", OTHER_SIGMA_P} <= fit.models.keys()]:
        moves = ", ".join(
            f"{SYMBOLS[name.removesuffix('_scaled')]} from {_median(both, 'thesis', name):.2f} "
            f"to {_median(both, OTHER_SIGMA_P, name):.2f}"
            for name in ("alpha", "beta_scaled", "sigma_a")
        )
        how = "inferred" if settings.infer_sigma_p else f"assumed to be {settings.sigma_p:g}"
        yield Headline(
            f"The perceptual noise σp was {how}.",
            f"At {settings.other_sigma_p:g} instead, the thesis model with effort moves {moves}.",
        )


def _differences(fits: Sequence[SeriesFit], model: str, rows: pd.DataFrame) -> Iterator[Headline]:
    names = {
        "relative_error": "the relative error",
        "sigma_a": "σa",
        "alpha": "α",
        "beta_scaled": "β",
    }
    rows = rows.loc[rows["model"].isna() | (rows["model"] == AVERAGED[model])]
    for (one, other), people in pairs(fits).items():
        own = rows.loc[(rows["item"] == f"{one} - {other}") & rows["lower"].notna()]
        own = own.loc[own["participant"].isna() == (len(people) > 1)].drop_duplicates("statistic")
        found = own.set_index(own["statistic"].str.removeprefix("difference_")).to_dict("index")
        found = {names[name]: found[name] for name in names if name in found}
        clear = [name for name, row in found.items() if row["lower"] * row["upper"] > 0]
        spelt = (
            f"{name} {with_interval(row | {'mean': row['value']})}"
            + f" ({p_text(row['p'])})" * (len(people) > 1)
            for name, row in found.items()
        )
        yield Headline(
            f"Within people, {one} and {other} differ in {', '.join(clear)}."
            if clear
            else f"Within people, {one} and {other} do not clearly differ.",
            f"The first minus the second (n = {len(people)}): {'; '.join(spelt)}. These "
            "intervals are not corrected for their number.",
        )


def _median(fits: Sequence[SeriesFit], model: str, parameter: str) -> float:
    return float(np.median([np.median(fit.draws[model][parameter]) for fit in fits]))


def _estimates_table(lead: str, fits: Sequence[SeriesFit], model: str, detail: bool) -> ReportTable:
    columns = {"alpha": "α", "beta_scaled": "β, scaled", "sigma_a": "σa", "weber_fraction": "Weber"}
    if model == "actor":
        columns |= {"prior_median": "Prior median", "prior_sigma": "Prior width"}
    rows = [
        [
            fit.series.label,
            *(with_interval(interval(fit.averaged(model)[name])) for name in columns),
        ]
        for fit in fits
        if fit.averaged(model)
    ]
    note = f"Brackets hold 95% intervals. In estimates.csv these rows are {AVERAGED[model]}."
    return ReportTable(
        f"{lead}The {model} model", ["Series", *columns.values()], rows, note, detail
    )


def _evidence_table(lead: str, fits: Sequence[SeriesFit], model: str) -> ReportTable:
    rows = [
        [
            *(fit.series.label, str(len(fit.series.target))),
            f"{relative_errors(fit.series).mean():+z.1%}",
            *(
                _with_error(*log_slope(*fit.series.usual), "z.2f"),
                _with_error(*fit.actor_gain, "z.1f"),
            ),
            spelled(fit.log_bf_effort, "z.1f"),
            with_interval(interval(fit.draws[model]["beta"])),
            f"{fit.averaged(model)['lapse'].mean():.1%}",
        ]
        for fit in fits
    ]
    header = ["Series", "Trials", "Mean error", "Log slope", "Actor's gain", "Log BF, effort"]
    note = f"± is a standard error. β is that of {model} with effort, in the table's own unit."
    return ReportTable(
        f"{lead}Errors and evidence", [*header, "β", "Lapses"], rows, note, detail=True
    )


def _with_error(value: float, error: float, spec: str) -> str:
    return " ± ".join(filter(None, (spelled(value, spec), spelled(error, spec))))


def _method(result: CostResult) -> list[str]:
    return [
        "A series is one participant's trials in one condition, or with one puck while they saw "
        "it slide. In the thesis model (Neupärtl 2022, chapters 5 and 6) the percept and the "
        "action are log-normal, with the widths σp and σa, and a person aims so that the expected "
        "cost, β |percept − action|^α + (1 − β) action, is least. The actor model first combines a "
        "noisy measurement with a learned log-normal prior. In both, some responses may be lapses. "
        "The best aim is computed by numerical integration.",
        "Targets and responses were divided by the typical target, the median of all to two "
        "digits. Each posterior was found by sequential Monte Carlo, and then drawn by "
        f"{result.settings.sampling.chains} Metropolis chains. The models are compared by "
        "Pareto-smoothed leave-one-out cross-validation. The Bayes factor for effort weighs both "
        "models against the same two with β = 1. Weber fractions are for 75% correct, from σa.",
    ]
