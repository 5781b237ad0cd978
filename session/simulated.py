"""The responder of a simulation: an observer model, on a clock that only counts."""

from collections.abc import Callable

from belieflab.configs.errors import UserError
from belieflab.records.schema import PassiveTrial, Response, Trial
from belieflab.session.experiment import Instructions, Observer, PlannedTrial
from belieflab.session.runner import AnyExperiment

_MAX_ATTEMPTS = 100


class SimulatedPerson:
    def __init__(self, experiment: AnyExperiment, observer: Observer) -> None:
        self._experiment = experiment
        self._observer = observer
        self._now_s = 0.0

    def read(self, notice: Instructions) -> None:
        """An observer needs no instructions."""

    def watch(self, showing: PassiveTrial) -> float:
        onset_s = self._now_s
        self._now_s += self._experiment.passive_trial_clip(showing).duration_s
        return onset_s

    def answer(self, question: PlannedTrial, attempt: int) -> Response:
        # A stream for each attempt, so that a resumed simulation equals an unbroken one.
        random = self._experiment.random.stream("response", question.phase, question.trial, attempt)
        response = self._observer.respond(question.phase, question.stimulus, random)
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

    def get_ready(self, event: Trial | PassiveTrial) -> None:
        """An observer is always ready."""
