"""The responder of a simulation: an observer model, on a clock that only counts."""

from collections.abc import Callable

from belieflab.configs.errors import UserError
from belieflab.records.schema import PassiveTrial, Response, Trial
from belieflab.session.experiment import Instructions, Observer, PlannedTrial
from belieflab.session.runner import AnyExperiment

_MAX_ATTEMPTS = 100


class ObserverResponder:
    def __init__(self, experiment: AnyExperiment, observer: Observer) -> None:
        self._experiment = experiment
        self._observer = observer
        self._now_s = 0.0

    def read(self, instructions: Instructions) -> None:
        """An observer needs no instructions."""

    def watch(self, passive: PassiveTrial) -> float:
        onset_s = self._now_s
        self._now_s += self._experiment.passive_trial_clip(passive).duration_s
        return onset_s

    def answer(self, planned: PlannedTrial, attempt: int) -> Response:
        # A stream for each attempt, so that a resumed simulation equals an unbroken one.
        random = self._experiment.random.stream("response", planned.phase, planned.trial, attempt)
        response = self._observer.respond(planned.phase, planned.stimulus, random)
        return response.model_copy(update={"onset_s": self._now_s})

    def see_outcome(self, trial: Trial) -> None:
        self._now_s = self._experiment.simulated_end_s(trial, self._now_s)
        if not trial.valid and trial.attempt >= _MAX_ATTEMPTS:
            raise UserError(
                f"The simulated {trial.participant} had {trial.attempt} void attempts in a row: "
                f"{trial.void_reason}. Change --observer, or the protocol's limits."
            )

    def wait_for(self, sync: Callable[[], None]) -> None:
        sync()

    def get_ready(self, event: Trial | PassiveTrial) -> None:
        """An observer is always ready."""
