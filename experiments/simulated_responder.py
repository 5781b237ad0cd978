"""The responder of ``simulate --devices``: an observer model that moves the simulated devices."""

from functools import partial

from belieflab.hardware.simulated import gestures
from belieflab.hardware.simulated.lab import Lab, Script
from belieflab.hardware.simulated.local_devices import ScriptedKeyboard, UnseenWindow
from belieflab.observers.haptic import HapticObserver
from belieflab.records.haptic import Push
from belieflab.records.schema import PassiveTrial, Response, Trial
from belieflab.records.size import Choice, Span
from belieflab.records.streams import Streams
from belieflab.session.experiment import Instructions, Observer, PlannedTrial
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.person import Person
from belieflab.session.runner import AnyExperiment
from belieflab.session.setup import LocalDevices
from belieflab.session.simulated import SimulatedPerson


def desk_in(lab: Lab) -> LocalDevices:
    """Return a desk that nobody sits at. The lab's clock waits for the tracker of its stage."""

    def keep_in_step(loop: FrameLoop) -> None:
        if (tracker := loop.devices.tracker) is not None:
            lab.tracker_heard_s = lambda: tracker.latest.tracker_s if tracker.latest else 0.0

    return LocalDevices(
        lab.now, partial(UnseenWindow, lab), partial(ScriptedKeyboard, lab), keep_in_step
    )


class SimulatedResponder(Person):
    """The observer decides. All that is logged comes from the devices, as with a person."""

    def __init__(
        self,
        lab: Lab,
        observer: Observer,
        experiment: AnyExperiment,
        loop: FrameLoop,
        streams: Streams,
        instructions: bool,
    ) -> None:
        super().__init__(experiment, loop, streams, instructions)
        self._lab, self._observer, self._mind = lab, observer, SimulatedPerson(experiment, observer)

    def read(self, notice: Instructions) -> None:
        self._lab.act(gestures.going_on(self._lab))
        super().read(notice)

    def take_check(self, welcome: Instructions) -> None:
        """An observer cannot read, and so has nothing to misunderstand."""

    def answer(self, question: PlannedTrial, attempt: int) -> Response:
        self._lab.act(self._gesture(self._mind.answer(question, attempt)))
        return super().answer(question, attempt)

    def see_outcome(self, trial: Trial) -> None:
        self._mind.see_outcome(trial)
        self._lab.act(gestures.going_on(self._lab, every_s=1.0))
        super().see_outcome(trial)

    def watch(self, showing: PassiveTrial) -> float:
        self._lab.act(None)
        return super().watch(showing)

    def _gesture(self, intended: Response) -> Script:
        rt_s = intended.rt_s or 1.0
        if isinstance(intended, Push):
            assert isinstance(self._observer, HapticObserver)
            speed_m_s = intended.release_speed_m_s or 0.0
            return gestures.shooting(self._lab, speed_m_s, self._observer.push_m, rt_s)
        if isinstance(intended, Span):
            return gestures.posing(self._lab, intended.span_m or 0.0, rt_s)
        assert isinstance(intended, Choice)
        return gestures.choosing(self._lab, str(intended.choice), rt_s)
