"""The course of a task's session: its phases, its rests, and the stimulus of each trial."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from belieflab.configs.errors import UserError
from belieflab.configs.texts import fill
from belieflab.records.schema import MAIN, PRACTICE, Trial
from belieflab.session.experiment import (
    Instructions,
    PlannedTrial,
    Schedule,
)
from belieflab.session.steps.mistakes import (
    call_by_name,
    own_code,
    place_and_name,
)
from belieflab.session.task.adapting import AdaptiveLevels
from belieflab.session.task.conditions import Condition, ordered
from belieflab.session.task.declaration import DeclaredTask, in_language
from belieflab.session.task.records import (
    TaskStimulus,
)
from belieflab.session.task.settings import (
    MAX_TRIALS,
    USUAL_TRIALS,
    Phase,
)
from belieflab.session.task.simulation import TaskRandom


class ScheduledTask(DeclaredTask):
    """The part of `Task` that says what comes when."""

    def conditions(self) -> Iterable[Mapping[str, Any]]:
        """Return the columns of each condition. By default they are the spreadsheet's rows."""
        return self.settings.condition_rows

    def schedule(self, levels: AdaptiveLevels | None = None) -> Schedule:
        levels = levels or AdaptiveLevels(self)
        settings, earlier = self.settings, list[Trial]()
        welcome = fill(self.texts("welcome"), dict(settings))
        yield Instructions("welcome", self.texts("welcome_title"), welcome)
        for phase in self._phases:
            total, random = phase.trials or 0, self.random.stream("order", phase.name)
            yield self._phase_instructions(phase)
            for number, row in enumerate(
                ordered(self._conditions, total, settings.order, random), 1
            ):
                row = levels.complete(self, phase.name, number, row)
                stimulus = self._stimulus(phase.name, number, row, earlier)
                trial = yield PlannedTrial(phase.name, number, stimulus)
                levels.record(stimulus, trial)
                if trial is not None and trial.valid:
                    earlier.append(trial)
                if settings.break_every and number % settings.break_every == 0 and number < total:
                    yield self.instructions_from(
                        "break", "rest_title", "rest", done=number, total=total
                    )

    def offered_values(self, stimulus: Any) -> dict[str, Any]:
        columns = {name: value for name, value in stimulus if name in self._declared}
        return columns | {
            "phase": stimulus.phase,
            "trial_number": stimulus.trial,
            "random": TaskRandom.of(self.random.stream("trial", stimulus.phase, stimulus.trial)),
        }

    @cached_property
    def _conditions(self) -> list[Condition]:
        with own_code(self.source_file()):
            rows = [self._checked(row, "A condition") for row in self.conditions()]
        return rows or [{}]

    @cached_property
    def _phases(self) -> list[Phase]:
        settings, usual = self.settings, self.settings.trials
        if usual is None:
            usual = (
                len(self._conditions) * settings.repeats if self._conditions[0] else USUAL_TRIALS
            )
        phases = [
            phase.model_copy(update={"trials": usual}) if phase.trials is None else phase
            for phase in (
                Phase(name=PRACTICE, trials=settings.practice_trials),
                *(settings.phases or [Phase(name=MAIN)]),
            )
        ]
        if not 0 < (total := sum(phase.trials or 0 for phase in phases)) <= MAX_TRIALS:
            raise UserError(
                f"A session of {self.name} would have {total:,} trials, and can have 1 to "
                f"{MAX_TRIALS:,}. Change trials or repeats."
            )
        return [phase for phase in phases if phase.trials]

    def _phase_instructions(self, phase: Phase) -> Instructions:
        parts = [one for one in self._phases if one.name != PRACTICE]
        if phase.name == PRACTICE:
            title = self.texts("practice_title")
        else:
            title = self.texts("task_title")
            if len(parts) > 1:
                title = self.texts("part_title", number=parts.index(phase) + 1, total=len(parts))
        own = in_language(phase.instructions, self.texts.language)

        def body_for(trials: int) -> str:
            usual = self.texts.counted("trial", trials)
            if phase.name == PRACTICE:
                usual = self.texts("practice")
            return fill(own, dict(self.settings) | dict(phase) | {"trials": trials}) or usual

        return Instructions("phase", title, body_for(phase.trials or 0), body_for=body_for)

    def _stimulus(
        self, phase: str, number: int, row: Condition, earlier: list[Trial]
    ) -> TaskStimulus:
        place = TaskStimulus(phase=phase, trial=number, **row)
        if self.stimulus is None:
            return place
        random = TaskRandom.of(self.random.stream("stimulus", phase, number))
        offered = self.offered_values(place) | {"random": random, "earlier": list(earlier)}
        with own_code(self.source_file()):
            drawn = call_by_name(self.stimulus, offered)
        return place.model_copy(update=self._checked(drawn, place_and_name(self.stimulus)))
