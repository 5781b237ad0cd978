"""How a task's trials are read: what a success is, the kind of function, and its scale."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from belieflab.analysis.grid import Array
from belieflab.analysis.psychometric.model import LOG
from belieflab.configs.errors import UserError, suggest
from belieflab.configs.words import listed
from belieflab.records.columns import CORRECT, CurveKind, DeclaredCurve

CLEAR_Z = 3.0
CELL = ["participant", "condition", "phase", "item"]
_TRUTHS = dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y", "wahr", "ja", "correct"), True)
_TRUTHS |= dict.fromkeys(("0", "0.0", "0,0", "false", "no", "n", "falsch", "nein"), False)
_TRUTHS |= dict.fromkeys(("incorrect", "wrong"), False)
_LOG_RATIO = 12
_MOST_NAMED = 5


class UnreadableTrials(UserError):
    """A task's trials give no psychometric function. The message is a clause that says why."""


@dataclass(frozen=True)
class TaskColumns:
    """What a task says of itself."""

    level: str = "level"
    choice: str = "choice"
    curve: DeclaredCurve = field(default_factory=DeclaredCurve)
    others: tuple[str, ...] = ()
    """Its other columns, on which the answers may depend too."""


@dataclass(frozen=True)
class TaskReading:
    experiment: str
    level: str
    success: str
    """What counts as one, such as "side = right"."""
    kind: CurveKind
    alternatives: int
    is_log: bool
    falls: bool
    by: tuple[str, ...]
    adaptive: bool
    assumed: tuple[str, ...]
    """The settings that nobody stated, and that follow from the trials."""
    may_be_forced: bool
    """Whether the trials are yes/no only for want of a sign that they are a forced choice."""

    @property
    def model(self) -> str:
        return LOG + self.kind if self.is_log else self.kind

    @property
    def floor(self) -> float | None:
        return {"forced-choice": 1 / self.alternatives, "comparison": 0.0}.get(self.kind)

    def to_x(self, levels: Any) -> Array:
        """Return levels on the function's own scale, along which it rises."""
        with np.errstate(divide="ignore"):
            x = np.log(levels) if self.is_log else np.asarray(levels)
        return -x if self.falls else x

    def to_level(self, x: Any) -> Any:
        x = -x if self.falls else x
        return np.exp(x) if self.is_log else x


def read_task(
    experiment: str, trials: pd.DataFrame, columns: TaskColumns, curve: DeclaredCurve
) -> tuple[TaskReading, pd.DataFrame]:
    """Return how one task is read, and its trials with the columns ``item`` and ``success``."""
    by = tuple(name for name in curve.by or () if _exists(name, trials, columns))
    levels = trials["level"].to_numpy(float)
    is_signed = levels.min() < 0 < levels.max()
    column = _success_column(trials, columns, curve, is_signed)
    answers = _answers(trials["choice" if column == columns.choice else column])
    trials = trials.assign(item=_items(trials, by)).loc[answers.notna()]
    answers = answers.dropna()
    values = sorted(answers.unique(), key=str)
    if not 0 < len(values) <= 2:
        raise UnreadableTrials(
            f"'{column}' must have two values, and has {len(values)}"
            + (f", such as {listed(map(str, values[:_MOST_NAMED]))}" if values else "")
            + f". For more alternatives, record in a column '{CORRECT}' whether each was right"
        )
    is_truth = set(values) <= {True, False}
    success = True if is_truth else values[-1]
    falling = _trend_z(trials, answers == success) < (-CLEAR_Z if is_truth else 0)
    if not is_truth and falling != bool(curve.falls):
        success = values[0]
    kind = curve.kind
    if kind is None and (column == CORRECT or curve.alternatives):
        kind = "forced-choice"
    elif kind is None and (is_signed or not is_truth):
        kind = "comparison"
    if curve.scale == "log" and levels.min() < 0:
        raise UnreadableTrials('a log scale cannot have negative levels. Set scale to "linear"')
    options = 2 if column == columns.choice else max(trials["choice"].nunique(), 2)
    open_ones = ("kind", "scale", "falls", *(["alternatives"] if kind == "forced-choice" else []))
    reading = TaskReading(
        experiment=experiment,
        level=columns.level,
        success=column if is_truth else f"{column} = {success}",
        kind=kind or "yes-no",
        alternatives=curve.alternatives or options,
        is_log=curve.scale == "log" if curve.scale else _is_spread_in_logs(levels),
        falls=is_truth and falling if curve.falls is None else curve.falls,
        by=by,
        adaptive=bool(curve.adaptive),
        assumed=tuple(name for name in open_ones if getattr(curve, name) is None),
        may_be_forced=kind is None,
    )
    return reading, trials.assign(success=(answers == success).astype(bool))


def trend_parts(levels: Any, successes: Any) -> tuple[float, float]:
    """Return how the successes go with the levels' ranks, and the variance of that by chance."""
    ranks, successes = pd.Series(levels).rank().to_numpy(), np.asarray(successes, float)
    ranks = (ranks - ranks.mean()) / len(ranks)
    return float(ranks @ (successes - successes.mean())), float(ranks @ ranks * successes.var())


def _trend_z(trials: pd.DataFrame, successes: pd.Series) -> float:
    groups = trials.assign(success=successes).groupby(CELL)
    total, variance = np.sum([trend_parts(own["level"], own["success"]) for _, own in groups], 0)
    return float(total / np.sqrt(variance)) if variance else 0.0


def _exists(name: str, trials: pd.DataFrame, columns: TaskColumns) -> bool:
    if name not in trials:
        raise UnreadableTrials(
            f"there is no column '{name}' to fit apart. {suggest(name, columns.others)}".rstrip(
                ". "
            )
        )
    return bool(trials[name].notna().any())


def _success_column(
    trials: pd.DataFrame, columns: TaskColumns, curve: DeclaredCurve, is_signed: bool
) -> str:
    """Being right counts, unless the level's sign says which answer is the right one."""
    if curve.success:
        if curve.success not in trials:
            raise UnreadableTrials(f"there is no column '{curve.success}' to say what a success is")
        return curve.success
    has_correct = CORRECT in trials and trials[CORRECT].notna().any()
    wanted = curve.kind == "forced-choice" if curve.kind else not is_signed
    if has_correct and wanted and (curve.kind or not _is_comparison(trials)):
        return CORRECT
    return columns.choice


def _is_comparison(trials: pd.DataFrame) -> bool:
    """Whether the level says which of two answers is right, as it does around a reference."""
    answers, correct = _answers(trials["choice"]), _answers(trials[CORRECT])
    if answers.nunique() != 2:
        return False
    first_is_right = (answers == answers.iloc[0]) == correct.eq(True)
    total, variance = trend_parts(trials["level"], first_is_right)
    return not answers.equals(correct) and total**2 > (2 * CLEAR_Z) ** 2 * variance


def _answers(column: pd.Series) -> pd.Series:
    """Return truth values, however they are spelled, or else the answers in one spelling."""
    text = column.dropna().astype(str).str.strip().str.casefold()
    answers = text.map(_TRUTHS) if text.isin(_TRUTHS.keys()).all() else text
    return answers.astype(object).reindex(column.index)


def _items(trials: pd.DataFrame, by: tuple[str, ...]) -> list[str]:
    def parts(row: tuple[Any, ...]) -> Iterator[str]:
        for name, value in zip(by, row, strict=True):
            if not pd.isna(value):
                text = f"{value:.10g}" if isinstance(value, float) else str(value)
                yield text if name == "item" else f"{name}={text}"

    rows = trials[list(by)].itertuples(index=False, name=None) if by else [()] * len(trials)
    return [", ".join(parts(row)) for row in rows]


def _is_spread_in_logs(levels: Array) -> bool:
    """Whether the levels span a wide ratio, and lie nearer its geometric middle than its mean."""
    shown = np.unique(levels[levels > 0])
    if levels.min() < 0 or len(shown) < 3 or shown[-1] < _LOG_RATIO * shown[0]:
        return False
    geometric, arithmetic = np.sqrt(shown[0] * shown[-1]), (shown[0] + shown[-1]) / 2
    return bool(np.median(shown) < (geometric + arithmetic) / 2)
