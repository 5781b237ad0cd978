"""The responder of ``simulate --devices``: an observer model that moves the simulated devices."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import partial
from typing import Any

from belieflab.configs.devices import Device
from belieflab.hardware.simulated import gestures
from belieflab.hardware.simulated.lab import Lab, Script
from belieflab.hardware.simulated.local_devices import ScriptedKeyboard, UnseenWindow
from belieflab.records.motion.streams import Streams
from belieflab.records.schema import PassiveTrial, Response, Trial
from belieflab.session.experiment import Instructions, Observer, PlannedTrial
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.person import Person
from belieflab.session.runner import AnyExperiment
from belieflab.session.setup import LocalDevices
from belieflab.session.simulated import ObserverResponder


def simulated_local_devices(lab: Lab) -> LocalDevices:
    """Return the simulated lab's clock, window and keyboard, in place of the computer's own."""

    def keep_in_step(loop: FrameLoop) -> None:
        """Make the lab's clock wait until the tracker's samples have been received."""
        if (tracker := loop.devices.tracker) is not None:
            lab.tracker_heard_s = lambda: tracker.latest.tracker_s if tracker.latest else 0.0

    return LocalDevices(
        lab.now,
        partial(UnseenWindow, lab),
        partial(ScriptedKeyboard, lab),
        keep_in_step,
        own_processes=False,
    )


class SimulatedDeviceUser(ABC):
    """How a simulated person handles the devices of one task."""

    def lab(self, devices: frozenset[Device], seed: int) -> Lab:
        return Lab(devices, seed)

    def calibrating(self, lab: Lab, part: str) -> Script:
        """Return what the experimenter does for one of the task's calibrations."""
        raise NotImplementedError(f"No simulated experimenter calibrates '{part}'.")

    @abstractmethod
    def responding(self, lab: Lab, intended: Any, rt_s: float) -> Script:
        """Return the movements that give the response which the observer intends."""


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
        by_cell: Mapping[str, Observer] = {},
    ) -> None:
        super().__init__(experiment, loop, streams, instructions)
        self._lab, self._observer = lab, ObserverResponder(experiment, observer, by_cell)
        self._user = experiment.simulated_device_user(observer)

    def read(self, instructions: Instructions) -> None:
        self._lab.act(gestures.going_on(self._lab))
        super().read(instructions)

    def take_check(self, welcome: Instructions) -> None:
        """An observer cannot read, and so has nothing to misunderstand."""

    def answer(self, planned: PlannedTrial, attempt: int) -> Response:
        self._lab.act(self._gesture(self._observer.answer(planned, attempt)))
        return super().answer(planned, attempt)

    def see_outcome(self, trial: Trial) -> None:
        self._observer.see_outcome(trial)
        self._lab.act(gestures.going_on(self._lab, every_s=1.0))
        super().see_outcome(trial)

    def watch(self, passive: PassiveTrial) -> float:
        self._lab.act(None)
        return super().watch(passive)

    def _gesture(self, intended: Response) -> Script:
        return self._user.responding(self._lab, intended, intended.rt_s or 1.0)
