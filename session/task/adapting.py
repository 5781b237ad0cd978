"""A task's adaptive trials: what its method ``adaptive`` means for each trial's level."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from belieflab.configs.words import counted, listed
from belieflab.records.columns import CORRECT, DeclaredCurve
from belieflab.records.schema import PRACTICE, Trial
from belieflab.session.adaptive.interleaving import InterleavedTracks
from belieflab.session.adaptive.rule import AdaptiveRule, AdaptiveTrack
from belieflab.session.steps.mistakes import TaskError, call_by_name, own_code, place_and_name
from belieflab.session.task.conditions import Condition

if TYPE_CHECKING:
    from belieflab.session.task.course import ScheduledTask

TRACK_COLUMN = "track"
_FEW_TRIALS = 10


class AdaptiveLevels:
    """The levels of one pass through a schedule. A task without ``adaptive`` gets none.

    A rehearsal can hold every level at one ``end`` of its limits: 0 or 1.
    """

    def __init__(self, task: "ScheduledTask", end: int | None = None) -> None:
        self._tracks, self._end = InterleavedTracks(), end
        self.first_trials: set[tuple[str, int]] = set()
        """The phase and the number of each track's first trial."""
        self._waiting: AdaptiveTrack | None = None
        self._counts = Counter[tuple[str, Hashable, AdaptiveRule, int]]()
        self._condition_columns: dict[str, None] = {}
        self._rules: dict[AdaptiveRule, None] = {}
        if task.adaptive is None:
            return
        self._place, described = place_and_name(task.adaptive), task.description()
        if (level := described.roles.get("level")) is None:
            raise TaskError(f"{self._place} needs a column to set. Declare it with level(...).")
        self.column, self._curve = level, described.columns[level].curve or DeclaredCurve()
        self._logs_track = TRACK_COLUMN in described.columns
        truths = [name for name, column in described.columns.items() if column.type == "bool"]
        usual = CORRECT if CORRECT in truths else described.roles.get("choice", "")
        self._success = self._curve.success or usual
        if self._success not in truths:
            raise TaskError(
                f"{self._place} needs to know whether a trial was a success. Declare a column "
                f"'{CORRECT}: bool', or a choice(...) that is a bool."
            )

    def complete(self, task: "ScheduledTask", phase: str, number: int, row: Condition) -> Condition:
        """Return a trial's condition with its level."""
        self._waiting = None
        if not (rules := self._rules_for(task, phase, row)):
            return row
        if row.get(self.column) is not None:
            raise TaskError(
                f"{self._place} sets '{self.column}', and so does a condition. Leave it out there, "
                "or return None for that condition."
            )
        by = self._curve.by
        own = {n: row[n] for n in row if n != self.column and (by is None or n in by)}
        if unknown := [name for name in by or () if name not in row]:
            raise TaskError(
                f"{self._place} is to keep a track for each '{unknown[0]}', so that must be a "
                "column of the conditions."
            )
        group = (phase, repr(sorted(own.items())))
        index, self._waiting = self._tracks.next_of(
            group, rules, task.random.stream("track", phase, number)
        )
        rule = rules[index]
        self._rules[rule] = None
        self._condition_columns |= dict.fromkeys(own)
        if (track := (phase, group, rule, index)) not in self._counts:
            self.first_trials.add((phase, number))
        self._counts[track] += 1
        self._level = self._waiting.level if self._end is None else rule.limits()[self._end]
        columns = {self.column: self._level}
        if self._logs_track:
            columns[TRACK_COLUMN] = index + 1
        return row | task._checked(columns, self._place)

    def record(self, stimulus: Any, trial: Trial | None) -> None:
        """Move the last trial's track, unless that trial was void or has no answer."""
        if self._waiting is None:
            return
        if getattr(stimulus, self.column) != self._level:
            raise TaskError(
                f"{self._place} sets '{self.column}', and stimulus() changes it. Give what follows "
                "from the level a column of its own."
            )
        if trial and trial.valid and (success := getattr(trial, self._success)) is not None:
            self._waiting.record(success)

    def curve(self) -> DeclaredCurve:
        """Return what the level's column declares, and what the rules add for an analysis."""
        scales = {rule.level_scale() for rule in self._rules}
        directions = {rule.falls for rule in self._rules}
        implied = {
            "scale": scales.pop() if len(scales) == 1 else None,
            "falls": directions.pop() if len(directions) == 1 else None,
            "by": tuple(self._condition_columns),
            "success": self._success,
            "adaptive": True,
        }
        return DeclaredCurve.model_validate(implied | self._curve.model_dump(exclude_none=True))

    def in_words(self) -> str:
        if not self._rules:
            return ""
        rules = listed(sorted({rule.in_words() for rule in self._rules}))
        apart = listed(["phase", *self._condition_columns])
        most = 1 + max(index for *_, index in self._counts)
        own = "its own" if most == 1 else f"up to {most} of its own, interleaved at random"
        return (
            f"The level, {self.column}, was set from '{self._success}' by {rules}. Each {apart} "
            f"had {own}, and void trials did not move them."
        )

    def remarks(self) -> Iterator[str]:
        counts = [count for (phase, *_), count in self._counts.items() if phase != PRACTICE]
        if counts and max(counts) < _FEW_TRIALS:
            yield (
                f"No adaptive track has over {counted(max(counts), 'trial')}, too few to find a "
                "threshold. Raise trials or repeats, or let conditions share a track with "
                "level(..., by=[...])."
            )

    def _rules_for(self, task: "ScheduledTask", phase: str, row: Mapping[str, Any]) -> list[Any]:
        if task.adaptive is None:
            return []
        with own_code(task.source_file()):
            given = call_by_name(task.adaptive, {**row, "phase": phase}) or []
        rules = list(given) if isinstance(given, list | tuple) else [given]
        if not all(isinstance(rule, AdaptiveRule) for rule in rules):
            raise TaskError(
                f"{self._place} must return a Staircase, a QuestPlus or a list of them, but gave "
                f"{given!r:.60}."
            )
        return rules
