"""The responder of a simulation: an observer model, on a clock that only counts."""

from collections.abc import Callable

from belieflab.configs.errors import UserError
from belieflab.experiments.experiment import Notice, Observer, Question
from belieflab.experiments.runner import AnyExperiment
from belieflab.records.schema import Response, Showing, Trial

_MAX_ATTEMPTS = 100


class SimulatedPerson:
    def __init__(self, experiment: AnyExperiment, observer: Observer) -> None:
        self._experiment = experiment
        self._observer = observer
        self._now_s = 0.0

    def read(self, notice: Notice) -> None:
        """An observer needs no instructions."""

    def watch(self, showing: Showing) -> float:
        onset_s = self._now_s
        self._now_s += self._experiment.showing_clip(showing).duration_s
        return onset_s

    def answer(self, question: Question, attempt: int) -> Response:
        # A stream for each attempt, so that a resumed simulation equals an unbroken one.
        draws = self._experiment.draws.stream("response", question.phase, question.trial, attempt)
        response = self._observer.respond(question.phase, question.stimulus, draws)
        return response.model_copy(update={"onset_s": self._now_s})

    def see_outcome(self, trial: Trial) -> None:
        self._now_s += self._experiment.question_clip(trial).duration_s
        if trial.valid:
            self._now_s += self._experiment.outcome_clip(trial).duration_s
        elif trial.attempt >= _MAX_ATTEMPTS:
            raise UserError(
                f"The simulated {trial.participant} had {trial.attempt} void attempts in a row: "
                f"{trial.void_reason}. Change --observer, or the protocol's limits."
            )

    def wait_for(self, sync: Callable[[], None]) -> None:
        sync()

    def get_ready(self, event: Trial | Showing) -> None:
        """An observer is always ready."""
