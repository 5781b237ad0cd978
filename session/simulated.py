"""The responder of a simulation: an observer model, on a clock that only counts."""

from collections.abc import Callable, Mapping

from belieflab.configs.errors import UserError
from belieflab.configs.factors import cell_label
from belieflab.records.schema import PassiveTrial, Response, Trial
from belieflab.session.experiment import Instructions, Observer, PlannedTrial
from belieflab.session.runner import AnyExperiment

_MAX_ATTEMPTS = 100


class ObserverResponder:
    """``by_cell`` has the same person in each cell of the factors that vary by block or trial."""

    def __init__(
        self, experiment: AnyExperiment, observer: Observer, by_cell: Mapping[str, Observer] = {}
    ) -> None:
        self._experiment = experiment
        self._observer, self._by_cell = observer, by_cell
        self._now_s = 0.0

    def read(self, instructions: Instructions) -> None:
        """An observer needs no instructions."""

    def watch(self, passive: PassiveTrial) -> float:
        onset_s = self._now_s
        self._now_s += self._experiment.at(passive).passive_trial_clip(passive).duration_s
        return onset_s

    def answer(self, planned: PlannedTrial, attempt: int) -> Response:
        # A stream for each attempt, so that a resumed simulation equals an unbroken one.
        random = self._experiment.random.stream("response", planned.phase, planned.trial, attempt)
        observer = self._by_cell.get(cell_label(planned.levels), self._observer)
        response = observer.respond(planned.phase, planned.stimulus, random)
        return response.model_copy(update={"onset_s": self._now_s})

    def see_outcome(self, trial: Trial) -> None:
        self._now_s = self._experiment.at(trial).simulated_end_s(trial, self._now_s)
        if not trial.valid and trial.attempt >= _MAX_ATTEMPTS:
            raise UserError(
                f"The simulated {trial.participant} had {trial.attempt} void attempts in a row: "
                f"{trial.void_reason}. Change --observer, or the protocol's limits."
            )

    def wait_for(self, sync: Callable[[], None]) -> None:
        sync()

    def get_ready(self, event: Trial | PassiveTrial) -> None:
        """An observer is always ready."""
