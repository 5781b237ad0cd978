"""The costs analysis in words and tables. Its claim is in ``effort.py``, and the rest describes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from belieflab.analysis.costs import CostResult
from belieflab.analysis.costs.describing import (
    drift,
    errors,
    identified,
    log_slope,
    mean_with_interval,
    prior_outside_targets,
    relative_errors,
    widening,
)
from belieflab.analysis.costs.fit import COST_MODELS, OTHER_SIGMA_P, REPORTED, SeriesFit
from belieflab.analysis.costs.groups import (
    best_cost_model,
    by_level,
    check_of,
    clearly_better,
    fitted_models,
    pairs,
    shown_model,
    summed_lead,
    with_pinned_costs,
)
from belieflab.analysis.costs.joint.functions import find_cost
from belieflab.analysis.costs.report.figures import group_drawings, map_drawing
from belieflab.analysis.costs.report.joint import joint_drawings, joint_findings, joint_tables
from belieflab.analysis.costs.report.people import curve_drawings, response_drawings
from belieflab.analysis.costs.report.tasks import side_by_side
from belieflab.analysis.costs.series import PUCKS, Series, by_task
from belieflab.analysis.costs.settings import CostSettings
from belieflab.analysis.report.section import Headline, ReportTable, Section, spelled, with_interval
from belieflab.analysis.report.style import ReportFigure, draw_all
from belieflab.analysis.sampling import interval
from belieflab.configs.words import listed

_Parts = tuple[list[Headline], list[ReportTable], list[ReportFigure]]


def costs_section(result: CostResult, simulated: bool) -> Section:
    tasks = by_task(fit.series for fit in result.fits if fitted_models([fit]))
    findings: list[Headline] = []
    tables, drawings = side_by_side(result)
    if not tasks:
        findings.append(Headline("Nothing could be fitted.", "What was left out says why."))
    for key, (first, *_) in tasks.items():
        task = "the pucks with feedback" if first.task == PUCKS else f"the {first.task} task"
        lead, name = f"In {task}: " if len(tasks) > 1 else "", first.figure_name
        fits = [fit for fit in result.fits if fit.series.task_key == key]
        joint = [fit for fit in result.joint_fits if fit.series.first.task_key == key]
        own = list(joint_findings(joint)) if joint else []
        tables += joint_tables(lead, joint)
        drawings += joint_drawings(name, lead, joint)
        has_costs = best_cost_model(fits) is not None or not joint
        more = (_conditions_alone if has_costs else _lines_alone)(result, name, lead, fits)
        findings += [Headline(lead + one.headline, one.text) for one in (*own, *more[0])]
        tables += more[1]
        drawings += more[2]
    if all_series := [*(fit.series for fit in result.fits), *result.too_short]:
        tables.append(_plain_table(all_series, detail=bool(tasks)))
    plots = draw_all(drawings, simulated)
    return Section("Costs: why do people undershoot?", findings, plots, tables, _method(result))


def _conditions_alone(
    result: CostResult, name: str, lead: str, fits: Sequence[SeriesFit]
) -> _Parts:
    settings = result.settings.costs
    model, cost_model = shown_model(fits), best_cost_model(fits)
    fitted = [fit for fit in fits if fit.reported(model)]
    pinned = with_pinned_costs(fits, cost_model, settings)
    rows = result.statistics.loc[result.statistics["experiment"] == fits[0].series.experiment]
    findings = [
        *_undershoots(fits),
        _which_model(fits, model),
        _noise_and_shrinkage(fitted, model),
        _what_is_open(fits, pinned, cost_model, settings),
        *_unlearnable_priors(fits),
        *_assumed_noise(fits, settings),
        *_drift(fits),
        *_differences(fitted, model, rows),
    ]
    tables = [_estimates_table(lead, fitted, model), _evidence_table(lead, fits)]
    drawings = [
        *response_drawings(name, lead, fits, model),
        *group_drawings(name, lead, fits, model),
    ]
    if cost_model and pinned:
        tables.append(_costs_table(lead, pinned, cost_model))
        drawings += curve_drawings(name, lead, pinned, cost_model)
        drawings.append(map_drawing(name, lead, pinned, cost_model))
    return findings, tables, drawings


def _lines_alone(result: CostResult, name: str, lead: str, fits: Sequence[SeriesFit]) -> _Parts:
    """Where a joint model has the costs, each condition alone only describes the responses."""
    fitted = [fit for fit in fits if fit.reported("gain")]
    findings = [
        *_undershoots(fits),
        _noise_and_shrinkage(fitted, "gain"),
        *_assumed_noise(fits, result.settings.costs),
        *_drift(fits),
    ]
    table = replace(_estimates_table(lead, fitted, "gain"), detail=True)
    return findings, [table], list(group_drawings(name, lead, fits, "gain"))


def _undershoots(fits: Sequence[SeriesFit]) -> Iterator[Headline]:
    for level, own in by_level(fits).items():
        means = [mean_with_interval("", errors(fit.series), widening(fit.series)) for fit in own]
        short = sum(error["value"] < 0 for error in means)
        under = sum(error.get("upper", 0) < 0 for error in means)
        over = sum(error.get("lower", 0) > 0 for error in means)
        relative = np.mean([relative_errors(fit.series).mean() for fit in own])
        where = f" ({level})" if level else ""
        size = f"The mean error is {relative:+z.1%} of the target."
        if relative * (plain := np.mean([error["value"] for error in means])) < 0:
            size = (
                f"The mean error is {plain:+.2g} in the table's unit. As a share of each target it "
                f"is {relative:+z.1%}, since short targets then count for more."
            )
        if len(own) == 1:
            how = "undershoots" if under else "overshoots" if over else "is not clearly off target"
            yield Headline(f"{own[0].series.participant} {how} on average{where}.", size)
        else:
            yield Headline(
                f"{short} of {len(own)} people fall short of the target on average{where}.",
                f"{size} Clearly under it: {under}. Clearly over it: {over}.",
            )


def _which_model(fits: Sequence[SeriesFit], model: str) -> Headline:
    others = [other for other in fitted_models(fits) if other != model]
    ties = [other for other in others if not clearly_better(fits, model, other)]
    if not others:
        return Headline(f"Only the {model} model could be fitted.", check_of(fits, model))
    if ties:
        headline = f"The {listed([model, *ties], 'and')} models predict about equally well."
    else:
        headline = f"The {model} model predicts best."
    leads = [
        f"{other} by {_with_error(*summed_lead(fits, model, other), 'z.1f')}" for other in others
    ]
    text = (
        f"The report shows {model}. On left-out trials it leads {listed(leads, 'and')} log units. "
        + " ".join(check_of(fits, one) for one in (model, *others))
    )
    checks = [own.checks for fit in fits for own in fit.models.values() if own.checks]
    if shaky := sum(one.shaky for one in checks):
        text += f" Unreliable scores of trials (Pareto k over 0.7): {shaky}."
    return Headline(headline, text)


def _noise_and_shrinkage(fits: Sequence[SeriesFit], model: str) -> Headline:
    typical = pd.DataFrame(
        {name: np.median(draws) for name, draws in identified(fit, model).items()} for fit in fits
    ).median()
    headline = f"The typical total noise is {typical['total_noise']:.2f}"
    text = "The total noise is the SD of the log responses to one target."
    if fits[0].series.experiment == PUCKS:
        text += (
            " It is the slide's noise, not the hand's: a slide grows with the square of the press, "
            "so the press has half of it."
        )
    if "shrinkage" in typical:
        headline += f", and the shrinkage {typical['shrinkage']:z.2f}"
        text += (
            " The shrinkage is 1 minus the slope of log responses on log targets: over 0, "
            "responses lean to the middle."
        )
    return Headline(f"{headline}.", text)


def _what_is_open(
    fits: Sequence[SeriesFit],
    pinned: Sequence[SeriesFit],
    model: str | None,
    settings: CostSettings,
) -> Headline:
    if pinned:
        costs = (
            f"If {model} is true and nobody is miscalibrated, the data narrow down α and β in "
            f"{len(pinned)} of {len(fits)} series, which the details show."
        )
    else:
        costs = "The priors decide α or β, or their model predicts poorly, so they are not shown."
    return Headline(
        "One condition cannot tell motor noise from perceptual noise.",
        "So σa, σp and the learned prior are no findings, and stand only in estimates.csv. "
        + costs,
    )


def _unlearnable_priors(fits: Sequence[SeriesFit]) -> Iterator[Headline]:
    if odd := [fit for fit in fits if fit.reported("actor") and prior_outside_targets(fit)]:
        first, median = odd[0].series, np.median(odd[0].reported("actor")["prior_median"])
        yield Headline(
            f"The actor's learned prior lies outside the targets in {len(odd)} of {len(fits)} "
            "series.",
            f"For {first.label} its median is {median:.3g}, "
            f"and the targets run from {first.target.min():.3g} to {first.target.max():.3g}. "
            "Nobody learns that from these targets: it stands in for a bias that the model lacks.",
        )


def _assumed_noise(fits: Sequence[SeriesFit], settings: CostSettings) -> Iterator[Headline]:
    if settings.assumed_sigma_p is None:
        return
    text = "Unless you have measured it, remove the settings costs.sigma_p and costs.infer_sigma_p."
    if both := [fit for fit in fits if {"thesis", OTHER_SIGMA_P} <= fit.models.keys()]:
        moves = ", ".join(
            f"{symbol} from {_median(both, 'thesis', name):.2f} "
            f"to {_median(both, OTHER_SIGMA_P, name):.2f}"
            for name, symbol in {"alpha": "α", "beta_scaled": "β", "sigma_a": "σa"}.items()
        )
        text += f" At {settings.other_sigma_p:g}, the thesis model with effort moves {moves}."
    yield Headline(f"The perceptual noise σp was assumed to be {settings.assumed_sigma_p:g}.", text)


def _drift(fits: Sequence[SeriesFit]) -> Iterator[Headline]:
    tested = [fit.series for fit in fits if np.isfinite(drift(fit.series)[1])]
    if drifting := [one for one in tested if widening(one) > 1]:
        yield Headline(
            f"Responses drift over the trials in {len(drifting)} of {len(tested)} series.",
            "By chance, one series in 20 would seem to. Their intervals of the mean error and the "
            f"gain are widened here, by up to {max(map(widening, drifting)):.1f} times. The models "
            "take trials as independent, so their total noise includes the drift, and their other "
            "intervals and their Bayes factors are too sure.",
        )


def _differences(fits: Sequence[SeriesFit], model: str, rows: pd.DataFrame) -> Iterator[Headline]:
    names = {"relative_error": "the relative error", "total_noise": "the total noise"}
    if all("shrinkage" in identified(fit, model) for fit in fits):
        names["shrinkage"] = "the shrinkage"
    rows = rows.loc[rows["model"].isna() | (rows["model"] == REPORTED[model])]
    for (one, other), people in pairs(fits).items():
        own = rows.loc[(rows["item"] == f"{one} - {other}") & rows["lower"].notna()]
        own = own.loc[own["participant"].isna() == (len(people) > 1)].drop_duplicates("statistic")
        found = own.set_index(own["statistic"].str.removeprefix("difference_")).to_dict("index")
        spelt = (
            f"{label} {with_interval(found[name] | {'mean': found[name]['value']})}"
            for name, label in names.items()
            if name in found
        )
        yield Headline(
            f"Within people, {one} minus {other} (n = {len(people)}).",
            f"The difference in {'; in '.join(spelt)}. These 95% intervals are not corrected for "
            "their number, and do not say what causes a difference.",
        )


def _median(fits: Sequence[SeriesFit], model: str, parameter: str) -> float:
    return float(np.median([np.median(fit.draws[model][parameter]) for fit in fits]))


def _estimates_table(lead: str, fits: Sequence[SeriesFit], model: str) -> ReportTable:
    found = [identified(fit, model) for fit in fits]
    columns = {"gain": "Gain", "shrinkage": "Shrinkage", "total_noise": "Total noise"}
    columns = {name: label for name, label in columns.items() if any(name in own for own in found)}
    rows = [
        [fit.series.label, *(with_interval(interval(own[n])) if n in own else "" for n in columns)]
        for fit, own in zip(fits, found, strict=True)
    ]
    note = (
        "Brackets hold 95% intervals. The gain is the median response over the target, in the "
        "middle of the targets, and its interval is widened for any drift. In estimates.csv these "
        f"rows are {REPORTED[model]}, without that widening."
    )
    title = f"{lead}What the data identify, under {model}"
    return ReportTable(title, ["Series", *columns.values()], rows, note)


def _costs_table(lead: str, fits: Sequence[SeriesFit], model: str) -> ReportTable:
    names = ("alpha", "beta_scaled")
    rows = [
        [fit.series.label, *(with_interval(interval(fit.reported(model)[name])) for name in names)]
        for fit in fits
    ]
    note = (
        "These are no evidence of effort: a miscalibration gives the same numbers. β is in units "
        f"of the typical target, {fits[0].series.scale:g}."
    )
    title = f"{lead}The costs, if {model} is true"
    return ReportTable(title, ["Series", "α", "β, scaled"], rows, note, detail=True)


def _evidence_table(lead: str, fits: Sequence[SeriesFit]) -> ReportTable:
    rows = [
        [
            fit.series.label,
            *(_with_error(*fit.lead(model, "gain"), "z.1f") for model in COST_MODELS),
            spelled(fit.log_bf_effort, "z.1f"),
            spelled(fit.log_bf_effort_over_gain, "z.1f"),
            "outside the targets" if fit.reported("actor") and prior_outside_targets(fit) else "",
        ]
        for fit in fits
    ]
    header = ["Series", "Thesis's lead", "Actor's lead", "Effort over none", "Effort over gain"]
    note = (
        "Leads are over gain, on left-out trials, in log units with a standard error. The columns "
        "on effort are log Bayes factors."
    )
    return ReportTable(f"{lead}Evidence", [*header, "Actor's prior"], rows, note, detail=True)


def _plain_table(series: Sequence[Series], detail: bool) -> ReportTable:
    several_tasks = len({one.experiment for one in series}) > 1
    rows = [
        [
            f"{one.experiment}: {one.label}" if several_tasks else one.label,
            str(len(one.target)),
            f"{relative_errors(one).mean():+z.1%}",
            _with_error(*log_slope(*one.usual), "z.2f"),
            f"{widening(one):.1f}" if widening(one) > 1 else "",
        ]
        for one in series
    ]
    header = ["Series", "Trials", "Mean error", "Log slope", "Widened for drift by"]
    note = "These need no model. ± is a standard error."
    return ReportTable("Plain statistics", header, rows, note, detail)


def _with_error(value: float, error: float, spec: str) -> str:
    return " ± ".join(filter(None, (spelled(value, spec), spelled(error, spec))))


def _method(result: CostResult) -> list[str]:
    formulas = {name: find_cost(name).__doc__ or "" for name in result.settings.costs.functions}
    costs = [
        f"{name}: {' '.join(own.split()).rstrip('.')}".rstrip(": ")
        for name, own in formulas.items()
    ]
    joint = (
        "The joint model is the actor model for all of a person's conditions, which share every "
        "parameter that no factor was declared to change. Effort is a power of the response, with "
        "a weight for each condition. Where effort varied, the claim about it rests on t-tests "
        f"over people of contrasts between the conditions. The costs were {'; '.join(costs)}."
    )
    return [
        "A series is one participant's trials in one condition, or with one puck while they saw "
        "it slide. In the thesis model (Neupärtl 2022, chapters 5 and 6) the percept and the "
        "action are log-normal, with the widths σp and σa, and a person aims so that the expected "
        "cost, β |percept − action|^α + (1 − β) action, is least. The actor model first combines a "
        "noisy measurement with a learned log-normal prior. The gain model has no costs: the log "
        "response is a + b log target, with normal noise. In all, some responses may be lapses. "
        "The best aim is computed by numerical integration.",
        "Targets and responses were divided by the typical target, the median of all to two "
        "digits. Each posterior was found by tempered importance sampling, and then drawn by "
        f"{result.settings.sampling.chains} Metropolis chains. The models are compared by "
        "Pareto-smoothed leave-one-out cross-validation, and gain is shown unless a cost model "
        "leads it by two standard errors. The Bayes factors for effort weigh both cost models "
        "against the same two with β = 1, and against gain. Drift is tested by an analysis of "
        "variance of the residuals over up to eight stretches of trials. The phases of an "
        "imported table, and a person's runs, were pooled unless their lines or their noises "
        "differed (Chow's and Levene's tests, p < 0.01).",
        *([joint] if result.joint_fits else []),
    ]
