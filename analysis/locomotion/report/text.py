"""What the report says about locomotor interception."""

from math import sqrt
from typing import Any

import numpy as np
import pandas as pd

from belieflab.analysis.locomotion.comparison import (
    CLAIMED_RATE,
    ROUND_TRIP_TOLERANCE,
    SAME_PATH_M,
    Comparison,
    Robustness,
)
from belieflab.analysis.locomotion.fair_contest import FAIR_TRIALS
from belieflab.analysis.locomotion.fits import AgentFit
from belieflab.analysis.locomotion.report.figures import READINGS, TITLES, locomotion_drawings
from belieflab.analysis.locomotion.success import RECHECK_TRIALS
from belieflab.analysis.report.section import Headline, ReportTable, Section
from belieflab.analysis.report.style import draw_all
from belieflab.configs.loader import first_difference
from belieflab.observers.locomotion.settings import LocomotionSettings, load_locomotion_settings


def locomotion_section(comparison: Comparison) -> Section:
    grids = (comparison.chosen, comparison.other)
    findings = [
        _mutual_fits(comparison),
        _round_trip(comparison),
        *(_claim(grid, comparison.settings) for grid in grids),
        _bearing(comparison),
        _fair_contest(comparison.fair),
        _controls(comparison.chosen),
        *_departures(comparison.settings),
    ]
    tables = [
        _fair_table(comparison.fair),
        _fits_table(comparison),
        _rates_table(grids),
        _controls_table(grids),
    ]
    return Section(
        "Walking to a moving target: constant bearing against iLQG",
        findings,
        draw_all(locomotion_drawings(comparison), simulated=True),
        [*tables, _recovery_table(comparison)],
        _method(comparison.settings),
    )


def locomotion_cautions(comparison: Comparison) -> list[str]:
    fits = [("Mutual fits", fit) for fit in comparison.mutual_fits]
    for trip in comparison.round_trips:
        fits += [
            (f"Round trip of α = {trip.alpha:g}", fit) for fit in (trip.cba_fit, trip.ilqg_fit)
        ]
    return list(dict.fromkeys(f"{name}: {line}" for name, fit in fits for line in fit.cautions))


def _percent(rate: float) -> str:
    """Keep a decimal, so that 74.5% does not read as meeting 75%."""
    return f"{round(100 * rate, 1):g}%"


def _ms(delay_s: float) -> str:
    return f"{1000 * delay_s:g} ms"


def _cell(cell: pd.Series | dict[str, float]) -> str:
    return f"{_ms(cell['delay_s'])}, σo = {cell['sigma_o']:g}, σm = {cell['sigma_m']:g}"


def _span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(f"{end:g}" for end in (values.min(), values.max())))


def _rates(grid: Robustness, agent: str) -> pd.DataFrame:
    return grid.rates[grid.rates["agent"] == agent]


def _mutual_fits(comparison: Comparison) -> Headline:
    cba, ilqg = comparison.mutual_fits
    noise = comparison.settings.noise
    same = cba.largest_gap_m <= SAME_PATH_M and ilqg.largest_gap_m <= SAME_PATH_M
    return Headline(
        f"Each agent reproduces the other's mean path within {100 * SAME_PATH_M:g} cm."
        if same
        else f"The agents' mean paths part by over {100 * SAME_PATH_M:g} cm in at least one fit.",
        f"Fitted to iLQG, constant bearing is never more than {100 * cba.largest_gap_m:.1f} cm "
        f"off. Fitted to constant bearing, iLQG is never more than {100 * ilqg.largest_gap_m:.1f} "
        f"cm off. This is at a delay of {_ms(noise.delay_s)}, with sensory noise "
        f"σo = {noise.sigma_o:g} and motor noise σm = {noise.sigma_m:g}."
        + (" So mean paths can hardly tell online from model-based control." if same else ""),
    )


def _round_trip(comparison: Comparison) -> Headline:
    table = comparison.recovery
    errors = (table["alpha_recovered"] / table["alpha"] - 1).abs()
    lost = table.loc[errors > ROUND_TRIP_TOLERANCE, "alpha"]
    text = (
        f"For α = {_span(table['alpha'])}, the largest error is {_percent(errors.max())}, at "
        f"α = {table['alpha'][errors.idxmax()]:g}."
    )
    if len(table) > 1:
        first, last = table.iloc[0], table.iloc[-1]
        text += (
            f" Over that range b goes from {first['b']:.2f} to {last['b']:.2f}, and k from "
            f"{first['k']:.2f} to {last['k']:.2f}. The paper has both rising with α"
        )
        rising = last["b"] > first["b"] and last["k"] > first["k"]
        text += ", as here." if rising else ", which these fits do not bear out."
    return Headline(
        f"The cost of effort α survives the round trip through b and k, within "
        f"{ROUND_TRIP_TOLERANCE:.0%}."
        if lost.empty
        else f"{len(lost)} of {len(table)} values of α come back from b and k more than "
        f"{ROUND_TRIP_TOLERANCE:.0%} off.",
        text,
    )


def _claim(grid: Robustness, settings: LocomotionSettings) -> Headline:
    rates, worst = _rates(grid, "ilqg"), grid.worst
    under = rates[rates["success_rate"] < CLAIMED_RATE]
    opening = f"With the {READINGS[grid.motor_reading]}, iLQG"
    text = (
        f"Its lowest rate is {_percent(rates['success_rate'].min())}, at {_cell(worst.cell)}; "
        f"{RECHECK_TRIALS:,} fresh trials there give {_percent(worst.ilqg)}."
    )
    if under.empty:
        held = "" if worst.ilqg >= CLAIMED_RATE else " So that cell passed by luck."
        claim = f"succeeds in at least {CLAIMED_RATE:.0%} of trials in all {len(rates):,} cells."
        return Headline(f"{opening} {claim}", text + held)
    regions = [
        f"at {_ms(delay_s)}, {len(own)} with σm = {_span(own['sigma_m'])} and "
        f"σo = {_span(own['sigma_o'])}"
        for delay_s, own in under.groupby("delay_s")
    ]
    if worst.perfect_sight < CLAIMED_RATE:
        text += f" Even with perfect, undelayed sight it is {_percent(worst.perfect_sight)}."
    return Headline(
        f"{opening} misses the paper's claim of {CLAIMED_RATE:.0%} success in {len(under):,} of "
        f"{len(rates):,} cells.",
        f"Those cells are: {'; '.join(regions)}. {text} A cell's rate near the claim is uncertain "
        f"by ±{196 * sqrt(CLAIMED_RATE * (1 - CLAIMED_RATE) / settings.grid.trials):.0f} points.",
    )


def _bearing(comparison: Comparison) -> Headline:
    grid = comparison.chosen
    cba, ilqg = (_rates(grid, agent)["success_rate"].to_numpy() for agent in ("cba", "ilqg"))
    under = np.sum(cba < CLAIMED_RATE)
    misses = [
        f"{miss_m:.2f} m at {_ms(delay_s)}" if np.isfinite(miss_m) else f"lost at {_ms(delay_s)}"
        for delay_s, miss_m in comparison.noiseless_cba_miss_m.items()
    ]
    return Headline(
        f"Constant bearing falls under {CLAIMED_RATE:.0%} in {under:,} of {len(cba):,} cells."
        if under
        else f"Constant bearing never falls under {CLAIMED_RATE:.0%}.",
        f"With the {READINGS[grid.motor_reading]}, its lowest rate is {_percent(cba.min())}. "
        f"It does worse than iLQG in {np.sum(cba < ilqg):,} cells and better in "
        f"{np.sum(cba > ilqg):,}. With no noise at all, its last distance from the target is "
        f"{' and '.join(misses)}.",
    )


def _fair_contest(rates: pd.DataFrame) -> Headline:
    def tally(contest: str) -> tuple[int, int]:
        ilqg, cba = rates[f"ilqg_{contest}"], rates[f"cba_{contest}"]
        margin = 1.96 * np.sqrt((ilqg * (1 - ilqg) + cba * (1 - cba)) / FAIR_TRIALS)
        return int((ilqg - cba > margin).sum()), int((cba - ilqg > margin).sum())

    (ahead, behind), mean, least = tally("fair"), rates.mean(), rates.min()
    return Headline(
        f"In a fair contest, iLQG is clearly ahead in {ahead} of {len(rates)} cells, and constant "
        f"bearing in {behind}.",
        "There, constant bearing has the best gains for each cell, and iLQG must learn the "
        f"target's course on the way. On average iLQG succeeds in {_percent(mean['ilqg_fair'])} of "
        f"trials and constant bearing in {_percent(mean['cba_fair'])}, against "
        f"{_percent(mean['ilqg_paper'])} and {_percent(mean['cba_paper'])} in the paper's contest. "
        f"Their lowest rates are {_percent(least['ilqg_fair'])} and {_percent(least['cba_fair'])}.",
    )


def _fair_table(rates: pd.DataFrame) -> ReportTable:
    columns = ["ilqg_paper", "cba_paper", "ilqg_fair", "cba_fair"]
    rows = [
        [_cell(row), *map(_percent, row[columns]), f"{row['b']:.2g}, {row['k']:.2g}"]
        for _, row in rates.iterrows()
    ]
    header = [f"{contest}: {TITLES[agent]}" for contest in ("Paper", "Fair") for agent in TITLES]
    return ReportTable(
        "Success in the paper's contest, and in a fair one",
        ["Cell", *header, "Best b, k"],
        rows,
        f"Each rate is from the same {FAIR_TRIALS:,} trials. The gains were tuned on other trials.",
    )


def _controls(grid: Robustness) -> Headline:
    worst = grid.worst
    lead = worst.ilqg - worst.tuned_cba
    variance = sum(rate * (1 - rate) for rate in (worst.ilqg, worst.tuned_cba)) / RECHECK_TRIALS
    clear = abs(lead) > 1.96 * sqrt(variance)
    verdict = "about equals" if not clear else "stays behind" if lead > 0 else "beats"
    return Headline(
        f"Tuned for iLQG's worst cell, constant bearing {verdict} iLQG there.",
        f"Tuning b and k takes it from {_percent(worst.cba)} to {_percent(worst.tuned_cba)}, "
        f"against iLQG's {_percent(worst.ilqg)}. With its eyes shut, iLQG's plan alone succeeds in "
        f"{_percent(worst.open_loop)} of those trials.",
    )


def _departures(settings: LocomotionSettings) -> list[Headline]:
    """Warn if the task or the grid differs from the paper's, so that it is no test of the paper."""
    parts: dict[str, Any] = {
        "task": True,
        "cba": True,
        "ilqg": True,
        "grid": {"delay_s", "sigma_o", "sigma_m"},
    }
    default, given = (
        one.model_dump(include=parts) for one in (load_locomotion_settings(), settings)
    )
    if (difference := first_difference(default, given)) is None:
        return []
    return [
        Headline(
            "These settings differ from those that follow the paper.",
            f"The paper's claims are about its own task and grid. For one, {difference}.",
        )
    ]


def _estimates(fit: AgentFit) -> str:
    return ", ".join(f"{name} = {value:.3g}" for name, value in fit.estimates.items())


def _fits_table(comparison: Comparison) -> ReportTable:
    cba = comparison.settings.cba
    sources = (
        f"iLQG, alpha = {comparison.settings.ilqg.alpha:g}",
        f"Constant bearing, b = {cba.b:g}, k = {cba.k:g}",
    )
    rows = [
        [
            *(source, f"{TITLES[fit.agent]}, {_estimates(fit)}"),
            *(f"{100 * gap_m:.1f}" for gap_m in (fit.rms_gap_m, fit.largest_gap_m)),
        ]
        for source, fit in zip(sources, comparison.mutual_fits, strict=True)
    ]
    return ReportTable(
        "Mutual fits", ["Walks of", "Best fit", "RMS gap (cm)", "Largest gap (cm)"], rows
    )


def _rates_table(grids: tuple[Robustness, ...]) -> ReportTable:
    rows = [
        [
            *(READINGS[grid.motor_reading], TITLES[agent], _ms(delay_s)),
            *map(_percent, rates.agg(["min", "median", "max"])),
            f"{(rates < CLAIMED_RATE).sum()} of {len(rates)}",
        ]
        for grid in grids
        for agent in TITLES
        for delay_s, rates in _rates(grid, agent).groupby("delay_s")["success_rate"]
    ]
    header = ["Reading", "Agent", "Delay", "Lowest", "Median", "Highest"]
    return ReportTable("Success over the grid", [*header, f"Cells under {CLAIMED_RATE:.0%}"], rows)


def _controls_table(grids: tuple[Robustness, ...]) -> ReportTable:
    labels = [
        *("Cell", "iLQG", "iLQG with perfect sight and no delay", "iLQG with its eyes shut"),
        *("Constant bearing", "Constant bearing, tuned for this cell"),
    ]
    columns = [
        [
            _cell(one.cell),
            *map(_percent, (one.ilqg, one.perfect_sight, one.open_loop, one.cba)),
            "{} (b = {:.2g}, k = {:.2g})".format(_percent(one.tuned_cba), *one.tuned_gains),
        ]
        for one in (grid.worst for grid in grids)
    ]
    return ReportTable(
        "Success in iLQG's worst cell",
        ["Reading", *(READINGS[grid.motor_reading] for grid in grids)],
        [list(row) for row in zip(labels, *columns, strict=True)],
        f"Each rate is from the same {RECHECK_TRIALS:,} fresh trials. The gains were tuned on "
        "other trials, over a coarse grid.",
    )


def _recovery_table(comparison: Comparison) -> ReportTable:
    rows = [
        [
            *(
                f"{trip.alpha:g}",
                _estimates(trip.cba_fit),
                f"{trip.ilqg_fit.estimates['alpha']:.3g}",
            ),
            f"{trip.ilqg_fit.estimates['alpha'] / trip.alpha - 1:+.1%}",
            f"{100 * max(trip.cba_fit.largest_gap_m, trip.ilqg_fit.largest_gap_m):.1f}",
            _percent(trip.cba_fit.walks[0].success_rate),
        ]
        for trip in comparison.round_trips
    ]
    header = ["α", "Fitted gains", "Recovered α", "Error", "Largest gap (cm)", "iLQG's success"]
    return ReportTable("The round trip of α", header, rows, detail=True)


def _method(settings: LocomotionSettings) -> list[str]:
    task = settings.task
    spread = task.target_position_sd_m or task.target_velocity_sd_m_s
    knowledge = (
        "The target's start and velocity vary between trials, and iLQG knows only their "
        "distribution. It keeps one linear control law around its plan for the mean target."
        if spread
        else "iLQG knows the target's start and velocity exactly, so it needs sight only to undo "
        "its own motor noise. That favours it, as the fair contest shows."
    )
    return [
        "The models are those of Straub and Rothkopf (2024), 'If it looks like online control, it "
        f"is probably model-based control'. A walker at {task.walker_speed_m_s:g} m/s commands "
        f"their angular acceleration u. The target starts at ({task.target_x_m:g}, "
        f"{task.target_z_m:g}) m and moves at {task.target_speed_m_s:g} m/s. A trial lasts "
        f"{task.duration_s:g} s in steps of {task.step_s:g} s, and succeeds if it ends within "
        f"{task.reach_m:g} m of the target. The paper gives no step, duration, starting geometry, "
        "first belief, b or k, so those are ours.",
        "Both agents see the bearing's rate, the distance and their own turning rate, late and "
        "each with noise of σo times its value. Constant bearing turns these straight into u. iLQG "
        "plans to minimise the squared final distance plus α Σ u², with its motor noise in mind, "
        f"and acts on an extended Kalman filter that allows for the delay. {knowledge}",
        "In the fair contest, iLQG first believes that the target moves in any direction, with an "
        f"SD of {settings.fair.velocity_sd_m_s:g} m/s along each axis. At each step it plans a "
        "path to the place where it now expects to meet the target. Constant bearing gets the "
        "gains that succeed most often in each cell. Senses, delay and noise are the paper's.",
        "As the paper prints it, each step adds noise of σm u to the turning rate, beside the "
        f"intended dt u. At this step that noise is {1 / task.step_s:.3g} σm times the intended "
        "change. The other reading multiplies it by √dt, as the Euler-Maruyama method does. Where "
        f"no reading is named, this report uses the {READINGS[settings.noise.motor_reading]}.",
        f"A mean path averages {settings.fits.trials:,} trials. A fit minimises the squared "
        "distance between two mean paths at equal times, and simulates with draws of its own. All "
        "cells of the grid share one set of draws, so their errors are alike.",
    ]
