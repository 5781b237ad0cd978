"""The report of ``belieflab design``."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from belieflab.analysis.costs.aims import cost, optimal_aim
from belieflab.analysis.costs.design.maps import TILES, cost_name
from belieflab.analysis.costs.design.settings import DesignSettings
from belieflab.analysis.report.section import Headline, Section
from belieflab.analysis.report.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    WIDTH_IN,
    ReportFigure,
    draw_all,
)

_MOST_DOTS, _DARKEST_PERCENT = 200, 60


def design_section(settings: DesignSettings, aims: pd.DataFrame, trials: pd.DataFrame) -> Section:
    drawings = [
        ReportFigure(
            "maps",
            "Overshoots and undershoots across the two noises",
            partial(_maps, settings, aims),
            "How far the aim, the most frequent response, lies from the target "
            f"{aims['target'][0]:g}. Blue is an undershoot, red an overshoot, and the green line a "
            "match. In grey tiles there is no action: less is always cheaper.",
        ),
        ReportFigure(
            "responses",
            "Cost functions and the responses that follow",
            partial(_responses, settings, trials),
            "Above: the cost of each action at that target. Below: the median response with its "
            f"50% and 90% bands, for σp = {settings.sigma_p:g} and σa = {settings.sigma_a:g}, and "
            "some of the simulated trials. The dashed diagonal is a hit.",
        ),
    ]
    method = [
        "The percept is log-normal with its mode at the target, and the action is log-normal with "
        "its mode at the aim. The aim is where the expected cost, β |percept − action|^α + (1 − β) "
        "action, has its interior minimum (Neupärtl 2022, chapters 5 and 6). To see whether so "
        "many trials would reveal a cost, import simulated.csv as production and analyse it."
    ]
    findings = list(_findings(settings))
    return Section("Design maps", findings, draw_all(drawings, simulated=True), method=method)


def _findings(settings: DesignSettings) -> Iterator[Headline]:
    targets = np.linspace(*settings.targets, 201)
    for alpha, beta in settings.costs:
        aims = optimal_aim(targets, alpha, beta, settings.sigma_p, settings.sigma_a)
        name, idle = _title(alpha, beta), targets[np.isnan(aims)]
        text = f"There is no action from {idle[0]:.3g} to {idle[-1]:.3g}." if len(idle) else ""
        if len(idle) == len(targets):
            yield Headline(f"With {name}, no target has an aim.", text)
        else:
            errors = (aims / targets - 1)[np.isfinite(aims)]
            span = f"{errors[0]:+z.0%} of the shortest target to {errors[-1]:+z.0%} of the longest"
            yield Headline(f"With {name}, the most frequent response is off by {span}.", text)


def _title(alpha: float, beta: float) -> str:
    return f"α = {alpha:g}, β = {beta:g}"


def _figure(
    settings: DesignSettings, rows: int, height_in: float
) -> tuple[Figure, list[list[Axes]]]:
    count = len(settings.costs)
    figure = Figure(figsize=(min(WIDTH_IN, 1.8 + 2.4 * count), height_in))
    panels = figure.subplots(rows, count, sharex="row", sharey="row", squeeze=False)
    for axes, own in zip(panels[0], settings.costs, strict=True):
        axes.set_title(_title(*own))
    return figure, panels.tolist()


def _maps(settings: DesignSettings, aims: pd.DataFrame) -> Figure:
    figure, (panels,) = _figure(settings, 1, 2.7)
    noise = np.linspace(*settings.noise_range, TILES)
    errors = 100 * (aims["aim"] / aims["target"] - 1).to_numpy().reshape(-1, TILES, TILES)
    limit = np.abs(np.nan_to_num(errors)).max().clip(1, _DARKEST_PERCENT)
    colours = colormaps["RdBu_r"].with_extremes(bad=GREY)
    for axes, own in zip(panels, errors, strict=True):
        tiles = axes.pcolormesh(noise, noise, own, cmap=colours, vmin=-limit, vmax=limit)
        if (own < 0).any() and (own > 0).any():
            axes.contour(noise, noise, own, [0], colors=GREEN)
    figure.colorbar(tiles, ax=panels, extend="both", label="Aim from the target (%)")
    figure.supxlabel("Perceptual noise σp (log units)")
    panels[0].set_ylabel("Motor noise σa (log units)")
    return figure


def _responses(settings: DesignSettings, trials: pd.DataFrame) -> Figure:
    figure, (curves, responses) = _figure(settings, 2, 5.0)
    targets, middle, sigma = (
        np.linspace(*settings.targets, 200),
        sum(settings.targets) / 2,
        settings.sigma_a,
    )
    actions = np.linspace(0.5 * middle, 1.5 * middle, 201)
    for above, below, (alpha, beta) in zip(curves, responses, settings.costs, strict=True):
        costs = cost(middle, actions, alpha, beta)
        above.plot(actions, costs / costs.max(), color=BLUE)
        median = optimal_aim(targets, alpha, beta, settings.sigma_p, sigma) * np.exp(sigma**2)
        for factor in np.exp(sigma * ndtri([0.75, 0.95])):
            below.fill_between(
                targets, median / factor, median * factor, color=BLUE, alpha=0.2, lw=0
            )
        dots = trials.loc[trials["condition"] == cost_name(alpha, beta)].head(_MOST_DOTS)
        below.plot(dots["target"], dots["response"], ".", color=INK, markersize=2, alpha=0.5)
        below.plot(targets, median, color=BLUE)
        below.axline((middle, middle), slope=1, color=GREY, linestyle="--", linewidth=0.9)
        above.set_xlabel("Action")
        below.set_xlabel("Target")
    curves[0].set(ylabel="Cost, over its highest", ylim=(0, 1.05))
    responses[0].set_ylabel("Response")
    return figure
