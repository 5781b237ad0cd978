"""Which of a person's series one model spans, and what a response takes in each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from belieflab.analysis.costs.joint.functions import SHARED_PARAMETERS, Cost
from belieflab.analysis.costs.series import Series
from belieflab.analysis.costs.settings import CostSettings, JointDesign
from belieflab.analysis.grid import Array
from belieflab.analysis.results import Row
from belieflab.configs.errors import UserError, suggest
from belieflab.configs.words import listed

_EXPONENTS = (0.1, 5.0)
_MOST_EFFORT_RATIO = 8


@dataclass(frozen=True)
class JointSeries:
    """The series of one person that share a model. Each is a cell."""

    cells: list[Series]
    spanned: tuple[str, ...]
    """The factors in which the cells differ."""
    changes: dict[str, tuple[str, ...]]
    """For each parameter that differs between the cells, the factors that change it."""
    effort_weights: Array
    """For each cell, the effort of a response as large as the typical target."""
    effort_exponent: float
    """Effort grows with this power of the response."""

    @property
    def first(self) -> Series:
        return self.cells[0]

    @property
    def label(self) -> str:
        about = self.about()
        phase = about["phase"] if about["phase"] in self.first.level.split(", ") else ""
        return ", ".join(
            filter(None, (about["participant"], about["condition"], phase, about["item"]))
        )

    def about(self, parameter: str = "", cell: int = 0, matched: bool = False) -> Row:
        """Label a parameter's row by the levels that it belongs to."""
        series, shared = self.cells[cell], set(self.spanned) - set(self.changes.get(parameter, ()))
        return series.labels(shared, matched) | {"participant": series.participant}

    def levels(self, parameter: str) -> list[str]:
        """Return for each cell the levels that decide a parameter, in words."""
        names = self.changes.get(parameter, ())
        return [", ".join(cell.levels[name] for name in names) for cell in self.cells]

    def level_numbers(self, parameter: str) -> tuple[int, ...]:
        levels = self.levels(parameter)
        return tuple(map(list(dict.fromkeys(levels)).index, levels))

    def data(self) -> dict[str, Array | float]:
        """Return the values of the model's data."""
        return {
            "log_target": np.concatenate([one.logs(one.target) for one in self.cells]),
            "observed": np.concatenate([one.logs(one.response) for one in self.cells]),
            "cell_of_trial": self.cell_of_trial,
            "effort_weight": self.effort_weights,
            "effort_exponent": self.effort_exponent,
        }

    @property
    def cell_of_trial(self) -> Array:
        return np.repeat(np.arange(len(self.cells)), [len(one.target) for one in self.cells])


def join(series: Sequence[Series], settings: CostSettings) -> list[JointSeries]:
    """Put the series of one task together, wherever they differ only in declared factors."""
    design, together = settings.design_of(series[0].experiment), defaultdict(list)
    for one in series:
        others = {
            name: level for name, level in one.levels.items() if not _spans(design, one, name)
        }
        key = (one.participant, one.phase, one.run, *others.items())
        together[key].append(one)
    exponent, weights = _effort_law(series, design)
    joined = []
    for cells in together.values():
        spanned = tuple(f for f in design.changes if len({one.levels.get(f) for one in cells}) > 1)
        changes: dict[str, tuple[str, ...]] = {}
        for factor in spanned:
            changes |= {name: (*changes.get(name, ()), factor) for name in design.changes[factor]}
        own = np.array([weights[id(one)] for one in cells])
        names = changes.get("effort", ())
        levels = np.array([str([one.levels[name] for name in names]) for one in cells])
        shared = np.array([own[levels == level].mean() for level in levels]).round(4)
        joined.append(JointSeries(cells, spanned, changes, shared, exponent))
    return joined


def wants_joint_fit(series: JointSeries, settings: CostSettings) -> bool:
    """In one condition, the thesis's cost is that of ``actor``, which is fitted anyway."""
    return bool(series.spanned) or settings.functions != ("thesis",)


def check_changes(joined: Sequence[JointSeries], costs: Mapping[str, type[Cost]]) -> None:
    known = ["effort", *SHARED_PARAMETERS, *(n for one in costs.values() for n in one.parameters())]
    for one in joined:
        for name in (name for name in one.changes if name not in known):
            raise UserError(
                f"costs.joint.{one.first.experiment}.changes names the parameter '{name}', which "
                f"none of the costs has. {suggest(name, known)}"
            )


def unjoined_factors(series: Sequence[Series], settings: CostSettings) -> list[str]:
    """Name each declared factor that no model may span."""
    first, notes = series[0], []
    for name in settings.design_of(first.experiment).changes:
        lead = f"{first.task}: one model over the levels of '{name}'."
        if name not in first.levels:
            known = [factor for factor, level in first.levels.items() if level]
            remedy = f" Name yours in costs.joint.{first.experiment}.changes: {listed(known)}."
            notes.append(f"{lead} The trials have no such factor.{remedy if known else ''}")
        elif name in first.fixed and len({one.levels[name] for one in series}) > 1:
            notes.append(f"{lead} It varies between people or visits, so each has its own fits.")
    return notes


def _spans(design: JointDesign, series: Series, factor: str) -> bool:
    return factor in design.changes and factor not in series.fixed


def _effort_law(series: Sequence[Series], design: JointDesign) -> tuple[float, dict[int, float]]:
    """Return p and each series' k in effort = k response^p. The task's largest k is about 1.

    A person weighs the efforts of responses that they never made, so these need a law. It is exact
    for the way of a mouse (p = 1) and the press for a puck (p = 0.5).
    """
    if isinstance(design.effort, Mapping):
        [factor] = design.factors_changing("effort")
        efforts = {level.casefold(): effort for level, effort in design.effort.items()}
        levels = [one.levels.get(factor, "") for one in series]
        for level in (level for level in levels if level and level.casefold() not in efforts):
            raise UserError(
                f"costs.joint.{series[0].experiment}.effort lacks the level '{level}'. "
                f"It has {listed(design.effort, 'and')}."
            )
        exponent, weights = 1.0, np.array([efforts.get(one.casefold(), 1.0) for one in levels])
    elif all(np.isnan(one.effort).all() for one in series):
        exponent, weights = 1.0, np.ones(len(series))
    else:
        exponent, weights = _fitted_law(series, str(design.effort))
        _check_one_unit(series, weights, design)
    weights = weights / float(f"{weights.max():.2g}")
    return exponent, dict(zip(map(id, series), weights.tolist(), strict=True))


def _check_one_unit(series: Sequence[Series], weights: Array, design: JointDesign) -> None:
    """All weights share one scale, so one person's millijoules would make the others' vanish."""
    factors = design.factors_changing("effort")
    levels = np.array([str([one.matched.get(name) for name in factors]) for one in series])
    for level in np.unique(levels):
        own = np.flatnonzero(levels == level)
        least, most = own[weights[own].argsort()[[0, -1]]]
        if (ratio := weights[most] / weights[least]) > _MOST_EFFORT_RATIO:
            raise UserError(
                f"The same response takes {ratio:.3g} times as much '{design.effort}' for "
                f"{series[most].label} as for {series[least].label}. Give all efforts in one unit. "
                "If people really differ so much, divide each one's by their own usual effort."
            )


def _fitted_law(series: Sequence[Series], column: str) -> tuple[float, Array]:
    logs = []
    for one in series:
        if (known := np.isfinite(one.effort) & (one.effort > 0)).sum() < 2:
            raise UserError(
                f"{one.label} has no positive values of '{column}', which is the effort."
            )
        logs.append(np.array([one.logs(one.response[known]), np.log(one.effort[known])]))
    x, y = np.hstack([own - own.mean(axis=1, keepdims=True) for own in logs])
    exponent = round(float(x @ y / (x @ x)), 2)
    if not _EXPONENTS[0] <= exponent <= _EXPONENTS[1]:
        raise UserError(
            f"The effort '{column}' must grow with the response, and goes with its power "
            f"{exponent:zg}. For one number in each condition, write costs.joint."
            f"{series[0].experiment}.effort = {{ LEVEL = 1, OTHER_LEVEL = 3 }}."
        )
    return exponent, np.exp([own[1].mean() - exponent * own[0].mean() for own in logs])
