"""The groups' figures, and the tests between groups and between rules."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product

import numpy as np
from scipy import stats

from belieflab.analysis.embodiment.players import PlayerFit
from belieflab.analysis.puck.rules import EXPONENTS
from belieflab.analysis.results import Row, statistic

MIN_PEOPLE = 4
Measure = Callable[[PlayerFit, str], float]
MEASURES: dict[str, Measure] = {
    "sigma_total": lambda player, rule: player.noise(rule, "sigma_total"),
    "posterior_sd": lambda player, rule: float(player.scale[rule].std()),
    "mean_absolute_error_m": lambda player, rule: float(np.abs(player.errors_m[rule]).mean()),
    "error_sd_m": lambda player, rule: float(player.errors_m[rule].std(ddof=1)),
    # The two tasks' distances differ, so errors in metres cannot be compared between them.
    "mean_relative_error": lambda player, rule: float(
        np.abs(player.errors_m[rule] / player.fit.block.distance_m).mean()
    ),
}
# Under a fixed rule, whoever does not follow it looks noisy. The power model lets each have theirs.
_OWN_NOISE = ("sigma_total", "power")
_BETWEEN_GROUPS = (_OWN_NOISE, *product(("posterior_sd", "mean_relative_error"), EXPONENTS))
_BETWEEN_RULES = ("sigma_total", "mean_absolute_error_m", "error_sd_m")


def values_of(players: Sequence[PlayerFit], measure: str, rule: str) -> list[float]:
    return [MEASURES[measure](player, rule) for player in players]


def contrasts(groups: Mapping[str, Sequence[PlayerFit]]) -> Iterator[Row]:
    """Yield statistics. ``item`` names the group, or is empty for a test between the groups."""
    for name, players in groups.items():
        yield from ({"item": name, "n": len(players)} | row for row in _within(players))
    if len(groups) == 2 and min(map(len, groups.values())) >= MIN_PEOPLE:
        yield from (
            {"n": sum(map(len, groups.values()))} | row for row in _between(*groups.values())
        )


def _within(players: Sequence[PlayerFit]) -> Iterator[Row]:
    if len(players) > 1:
        yield statistic("mass_sd_kg", np.std([player.mass_kg for player in players], ddof=1))
    yield statistic("median_sigma_total", np.median(values_of(players, *_OWN_NOISE)), model="power")
    for measure in MEASURES:
        by_rule = {rule: values_of(players, measure, rule) for rule in EXPONENTS}
        for rule, values in by_rule.items():
            yield statistic(f"median_{measure}", np.median(values), model=rule)
        if measure in _BETWEEN_RULES and len(players) >= MIN_PEOPLE:
            test = stats.wilcoxon(*by_rule.values())
            yield statistic(f"wilcoxon_{measure}", test.statistic, p=test.pvalue)


def _between(first: Sequence[PlayerFit], second: Sequence[PlayerFit]) -> Iterator[Row]:
    test = stats.levene(*([player.mass_kg for player in group] for group in (first, second)))
    yield statistic("brown_forsythe_mass", test.statistic, p=test.pvalue)
    for measure, model in _BETWEEN_GROUPS:
        test = stats.mannwhitneyu(
            values_of(first, measure, model), values_of(second, measure, model)
        )
        yield statistic(f"mann_whitney_{measure}", test.statistic, model=model, p=test.pvalue)
