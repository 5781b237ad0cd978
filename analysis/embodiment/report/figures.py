"""The figures of the embodiment analysis: the counterparts of the thesis's figures 56 to 61."""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from belieflab.analysis.embodiment import EmbodimentResult
from belieflab.analysis.embodiment.contrasts import MEASURES
from belieflab.analysis.embodiment.players import PlayerFit
from belieflab.analysis.embodiment.result import by_true_mass
from belieflab.analysis.puck.report.figures import RULES
from belieflab.analysis.puck.report.words import CLEAR_LOG_BF
from belieflab.analysis.puck.rules import RIVALS
from belieflab.analysis.report.style import (
    GREEN,
    GREY,
    INK,
    PURPLE,
    WIDTH_IN,
    ReportFigure,
)

Groups = dict[str, list[PlayerFit]]
_LOOKS: dict[str, dict[str, Any]] = {
    "keyboard": {"marker": "s", "color": PURPLE},
    "haptic": {"marker": "o", "color": GREEN},
}
_MOST_DOTS, _BINS = 1500, 6


def embodiment_drawings(result: EmbodimentResult) -> list[ReportFigure]:
    figures = {
        "actions": (
            "Release speeds against distance",
            plot_actions,
            "Grey dots are shots, and lines the mean of the participants' fits. A press counts as "
            "0.9 N on 0.3 kg. Right: how much the shots at one distance scatter, over all people.",
        ),
        "noise": (
            "Noise under each rule",
            plot_noise,
            "Each mark is one participant. Below the diagonal, Newtonian physics needs less noise. "
            "The data fix only the total: the perceptual part mostly repeats its prior.",
        ),
        "beliefs": (
            "Mass beliefs",
            plot_beliefs,
            "Each mark is one participant. The keyboard's masses are scaled to the haptic group's "
            "mean, so only their spread says anything. Right beliefs lie on the diagonal.",
        ),
        "certainty": (
            "How well each belief is known",
            plot_certainty,
            "The SD of each participant's posterior. Steadier actions make it smaller, and so do "
            "more trials.",
        ),
        "predictions": (
            "Predicted impulses, and Bayes factors",
            plot_predictions,
            "The rule that follows the grey data more closely describes a group better. Right: "
            "each mark is one participant, and the grey band is unclear evidence.",
        ),
        "errors": (
            "Errors if each person's beliefs were true",
            plot_errors,
            "How far the shots would have missed in a world that follows each person's own fitted "
            "rule. The same noise misses by about twice as much in a Newtonian world, so even "
            "a Newtonian may lie above the diagonal. The Bayes factors are the test of the rules.",
        ),
    }
    return [
        ReportFigure(name, title, partial(draw, result.groups), caption)
        for name, (title, draw, caption) in figures.items()
    ]


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(layout="constrained", figsize=(min(WIDTH_IN, 1.5 + 3.1 * count), 3.4))
    return figure, list(figure.subplots(1, count, squeeze=False)[0])


def plot_actions(groups: Groups) -> Figure:
    """Draw release speeds against distance. Takes a result's ``groups``."""
    figure, panels = _panels(len(groups) + 1)
    for (name, players), axes in zip(groups.items(), panels, strict=False):
        distance_m = np.concatenate([player.fit.block.distance_m for player in players])
        speed_m_s = np.concatenate([player.speed_m_s for player in players])
        shown = slice(None, None, ceil(len(speed_m_s) / _MOST_DOTS))
        axes.plot(
            distance_m[shown], speed_m_s[shown], ".", color=GREY, markersize=3, alpha=0.4, mew=0
        )
        line_m = np.linspace(distance_m.min(), distance_m.max(), 40)
        for rule, (label, colour, style) in RULES.items():
            mean = np.mean([player.intended_speed(rule, line_m) for player in players], axis=0)
            axes.plot(line_m, mean, style, color=colour, label=label)
        if name == "haptic":
            ideal = np.mean([player.root_2_mu_g for player in players]) * np.sqrt(line_m)
            axes.plot(line_m, ideal, ":", color=INK, label="Ideal")
        axes.set(title=name.capitalize(), xlabel="Distance (m)", ylabel="Release speed (m/s)")
        axes.set(xlim=(0, None), ylim=(0, 1.05 * np.quantile(speed_m_s, 0.995)))
        axes.legend(loc="upper left")
        bins = np.array_split(np.argsort(distance_m), min(_BINS, len(distance_m) // 4))
        spreads = [(distance_m[own].mean(), speed_m_s[own].std(ddof=1)) for own in bins]
        panels[-1].plot(*zip(*spreads, strict=True), label=name.capitalize(), **_LOOKS[name])
    panels[-1].set(
        title="Scatter", xlabel="Distance (m)", ylabel="SD of the speed (m/s)", ylim=(0, None)
    )
    panels[-1].legend()
    return figure


def plot_noise(groups: Groups) -> Figure:
    """Draw each person's noise under two rules. Takes a result's ``groups``."""
    figure, panels = _panels(3)
    titles = {
        "sigma_total": "Total noise",
        "sigma_action": "Motor part",
        "sigma_x": "Perceptual part",
    }
    for (parameter, title), axes in zip(titles.items(), panels, strict=True):
        _by_rule(axes, groups, partial(PlayerFit.noise, parameter=parameter))
        axes.set(title=title, xlabel="Linear (log units)", ylabel="Newtonian (log units)")
    return figure


def plot_beliefs(groups: Groups) -> Figure:
    """Draw the mass beliefs. Takes a result's ``groups``."""
    figure, (both, truth) = _panels(2)
    _by_rule(both, groups, lambda player, rule: float(player.scale[rule].mean()), diagonal=False)
    both.set(xlabel="Linear factor (kg/√m)", ylabel="Mass belief (kg)", title="Under each rule")
    masses = by_true_mass(groups["haptic"])
    for true_kg, players in masses.items():
        beliefs_kg = [player.mass_kg for player in players]
        _marks(
            truth,
            "haptic",
            true_kg * (1 + np.linspace(-0.05, 0.05, len(players) + 2)[1:-1]),
            beliefs_kg,
        )
        truth.plot(true_kg, np.mean(beliefs_kg), "D", color=INK, mec="white", markersize=7)
    truth.axline((max(masses),) * 2, slope=1, color=GREY, linewidth=1, zorder=0)
    truth.set(xlabel="True mass (kg)", ylabel="Mass belief (kg)", title="Haptic, with the means")
    truth.set(xticks=list(masses), xlim=(0.7 * min(masses), 1.25 * max(masses)))
    return figure


def plot_certainty(groups: Groups) -> Figure:
    """Draw the SD of each belief's posterior. Takes a result's ``groups``."""
    figure, (axes,) = _panels(1)
    _by_rule(axes, groups, MEASURES["posterior_sd"], diagonal=False)
    axes.set(xlabel="SD of the linear factor (kg/√m)", ylabel="SD of the mass belief (kg)")
    axes.locator_params(nbins=5)
    return figure


def plot_predictions(groups: Groups) -> Figure:
    """Draw predicted impulses and Bayes factors. Takes a result's ``groups``."""
    figure, panels = _panels(len(groups) + 1)
    for place, ((name, players), axes) in enumerate(zip(groups.items(), panels, strict=False)):
        impulses = np.concatenate([player.impulse_n_s for player in players])
        edges = np.linspace(0, 1.3 * np.quantile(impulses, 0.99), 26)
        axes.stairs(
            _density(impulses, edges), edges, fill=True, color=GREY, alpha=0.35, label="Data"
        )
        middles = (edges[1:] + edges[:-1]) / 2
        for rule, (label, colour, style) in RULES.items():
            predicted = np.concatenate([player.predicted_n_s[rule].ravel() for player in players])
            axes.plot(middles, _density(predicted, edges), style, color=colour, label=label)
        if name == "haptic":
            ideal = [p.true_kg * p.root_2_mu_g * np.sqrt(p.fit.block.distance_m) for p in players]
            axes.plot(
                middles, _density(np.concatenate(ideal), edges), ":", color=INK, label="Ideal"
            )
        axes.set(title=name.capitalize(), xlabel="Impulse (N s)", ylabel="Density (per N s)")
        axes.set_ylim(0, 1.4 * axes.get_ylim()[1])
        axes.legend(loc="upper right", ncols=2, fontsize=7.5, columnspacing=1)
        log_bfs = [min(map(player.log_bf, RIVALS)) for player in players]
        _marks(panels[-1], name, place + np.linspace(-0.3, 0.3, len(players) + 2)[1:-1], log_bfs)
    panels[-1].axhspan(-CLEAR_LOG_BF, CLEAR_LOG_BF, color=GREY, alpha=0.3, linewidth=0)
    panels[-1].set_xticks(range(len(groups)), [name.capitalize() for name in groups])
    panels[-1].set(xlim=(-0.6, len(groups) - 0.4), ylabel="Log BF, Newtonian over the best rival")
    return figure


def plot_errors(groups: Groups) -> Figure:
    """Draw the errors that own beliefs would leave. Takes a result's ``groups``."""
    figure, panels = _panels(3)
    titles = {
        "mean_absolute_error_m": ("Mean absolute error", "m"),
        "error_sd_m": ("SD of the errors", "m"),
        "mean_relative_error": ("Mean error over distance", "share"),
    }
    for (measure, (title, unit)), axes in zip(titles.items(), panels, strict=True):
        _by_rule(axes, groups, MEASURES[measure])
        axes.set(title=title, xlabel=f"Linear ({unit})", ylabel=f"Newtonian ({unit})")
    return figure


def _by_rule(
    axes: Axes, groups: Groups, value: Callable[[PlayerFit, str], float], diagonal: bool = True
) -> None:
    for name, players in groups.items():
        _marks(
            axes,
            name,
            *([value(player, rule) for player in players] for rule in ("linear", "newtonian")),
        )
    right, top = np.multiply(axes.dataLim.max, 1.08)
    if diagonal:
        axes.axline((0, 0), slope=1, color=GREY, linewidth=1, zorder=0)
        right = top = max(right, top)
    axes.set(xlim=(0, right), ylim=(0, top))
    if not axes.figure.legends:
        axes.figure.legend(loc="outside upper left", ncols=2, handletextpad=0, columnspacing=0.5)


def _marks(axes: Axes, name: str, x: Any, y: Sequence[float]) -> None:
    axes.plot(
        x, y, linestyle="", markersize=4.5, alpha=0.85, label=name.capitalize(), **_LOOKS[name]
    )


def _density(values: Any, edges: Any) -> Any:
    return np.histogram(values, edges)[0] / len(values) / np.diff(edges)
