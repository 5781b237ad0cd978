"""The display, the keys and the devices during a sitting: every frame passes through here.

So pausing, quitting, a closed window and a failing device work the same in every experiment.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

from belieflab.configs.errors import UserError
from belieflab.configs.rig import Rig
from belieflab.hardware.controllers import FAMILIES
from belieflab.hardware.devices import Devices
from belieflab.hardware.faults import DeviceError, DeviceFault
from belieflab.hardware.keyboard import Keyboard, Press
from belieflab.hardware.mouse import Mouse
from belieflab.hardware.processes import ComputingProcess
from belieflab.hardware.speaker import Speaker
from belieflab.hardware.window import Window
from belieflab.records.motion.streams import Streams
from belieflab.records.schema import Event, Pause
from belieflab.session.frontends.frontend import Frontend
from belieflab.session.markers.marker_sender import MarkerSender
from belieflab.session.pages.wording import ORIGIN_MOVED, Wording
from belieflab.session.scenes.scene import Clip, Scene

ResultT = TypeVar("ResultT")
_PAUSED, _QUIT, _NO_FOCUS = "paused", "asked to quit", "the window lost the focus"
_CLOCK_SET = "the computer's clock was set"
_QUICK_S = 0.001


class Interrupted(Exception):
    """The sitting was held up and now goes on. Whatever was on the screen was cut short."""


class Stopped(Exception):
    """The sitting has been ended."""


@dataclass(frozen=True)
class SittingStatus:
    """What the participant is doing, other than trials. Empty when that is over."""

    what: str = ""
    fault: DeviceFault | None = None


StatusUpdate = Event | SittingStatus


class FrameLoop:
    """Times are seconds since the loop was made, which is the start of the sitting."""

    def __init__(
        self,
        frontend: Frontend,
        keyboard: Keyboard,
        rig: Rig,
        devices: Devices,
        wording: Wording,
        open_mouse: Callable[[Window], Mouse] = Mouse,
        open_speaker: Callable[[], Speaker] = Speaker,
    ) -> None:
        self.frontend, self.keyboard, self.devices = frontend, keyboard, devices
        self.rig, self.keys, self.wording = rig, rig.keys, wording
        self.window = frontend.window
        self.zero_s = self.window.now()
        self.flips_s: list[float] = []
        """When each frame appeared, until someone takes them."""
        self.dropped_frames: int | None = None
        """How many refreshes were missed between those frames."""
        self.presses: list[Press] = []
        """The last frame's changes of keys and buttons."""
        self.streams: Streams | None = None
        self.markers = MarkerSender(rig.keys, self.zero_s)
        self.log: Callable[[Event], None] = lambda _: None
        self.tell: Callable[[StatusUpdate], None] = lambda _: None
        """Passes a status to the experimenter. It must be quick, and must not fail."""
        self.realign: Callable[[], object] | None = None
        """What puts the virtual room back in its place, after the VR origin has moved."""
        self.pauses_for_faults = True
        """Whether a failing device pauses, or raises."""
        self.computing: ComputingProcess | None = None
        self._request: str | None = None
        self._fault: DeviceFault | None = None
        self._scene = Scene()
        self._worker = ThreadPoolExecutor(1, "background")
        self._open_mouse, self._open_speaker = open_mouse, open_speaker
        self._opened = ExitStack()

    @cached_property
    def mouse(self) -> Mouse:
        """It is opened on first use, as the speaker is."""
        return self._open_mouse(self.window)

    @cached_property
    def speaker(self) -> Speaker:
        return self._opened.enter_context(closing(self._open_speaker()))

    @property
    def refresh_hz(self) -> float | None:
        """The rate of the display that the participant sees, if it paces the frames."""
        return (self.devices.headset or self.window).refresh_hz

    @property
    def frame_s(self) -> float:
        """How long after the last frame the next is expected."""
        return 1 / self.refresh_hz if self.refresh_hz else self.window.frame_s

    def now(self) -> float:
        return self.window.now() - self.zero_s

    def frame(self, scene: Scene) -> float:
        """Show one frame, read the keys, and return when the frame appeared.

        A pause or a quit takes effect on the next call, so that a response which came with it in
        one batch of keys is not lost.
        """
        if self._request is not None:
            self._hold()
        self.flips_s.append(self._show(scene))
        self.markers.after_frame(self.flips_s[-1], self.presses)
        missed = self.frontend.missed
        if missed is None or len(self.flips_s) == 1:
            self.dropped_frames = None if missed is None else 0
        else:
            self.dropped_frames = (self.dropped_frames or 0) + missed
        return self.flips_s[-1]

    def presses_since(self, since_s: float) -> list[Press]:
        """Return the last frame's key changes. A press that began too early is no answer."""
        return [press for press in self.presses if press.down_s >= since_s]

    def released(self, key: str, since_s: float) -> Press | None:
        """Return a press that began since a time, and ended in the last frame."""
        return next(
            (p for p in self.presses_since(since_s) if p.key == key and p.up_s is not None), None
        )

    def wait_to_go_on(self, scene: Scene) -> None:
        """Show a scene until the response key is tapped, whatever pauses come between."""

        def wait_for_tap() -> None:
            onset_s = self.frame(scene)
            while self.released(self.keys.respond, onset_s) is None:
                self.frame(scene)

        self.uninterrupted(wait_for_tap)

    def uninterrupted(self, step: Callable[[], ResultT]) -> ResultT:
        """Do something that is no trial, and begin it again after each pause."""
        while True:
            try:
                return step()
            except Interrupted:
                continue
            finally:
                self.flips_s.clear()

    def play(self, clip: Clip) -> float:
        """Show a clip from now to its end, and return when it began."""
        start_s = self.frame(clip.scene_at(0.0))
        while (time_s := self.now() - start_s) < clip.duration_s:
            self.frame(clip.scene_at(time_s))
        return start_s

    def run_in_background(self, task: Callable[[], ResultT]) -> ResultT:
        """Do something slow. A headset goes on showing the last scene; a screen simply keeps it."""
        if self.devices.headset is None:
            return task()
        job = self._worker.submit(task)
        try:
            while not wait([job], _QUICK_S).done:
                self._show(self._scene)
        finally:
            wait([job])
        return job.result()

    def run_in_process(self, task: Callable[[], ResultT]) -> ResultT:
        """Compute something slow where it takes no time from the frames, which go on.

        The task must change nothing, and be a ``partial`` of one of the needs' ``slow_functions``.
        """
        if self.computing is not None:
            task = partial(self.computing.call, task)
        return self.run_in_background(task)

    def name_buttons(self) -> None:
        """Let the pages name the buttons of the controller that is on."""
        if (headset := self.devices.headset) is not None:
            family = FAMILIES.get(headset.controller_type, "")
            if family != self.wording.controller:
                self.wording = replace(self.wording, controller=family)

    def close(self) -> None:
        self._worker.shutdown()
        self._opened.close()

    def _show(self, scene: Scene) -> float:
        self._scene, headset = scene, self.devices.headset
        try:
            flip_s = self.frontend.show(scene) - self.zero_s
        except DeviceError as error:
            raise Stopped(error.fault.reason) from error
        if self.window.closed:
            raise Stopped("the window was closed")
        presses = self.keyboard.poll()
        if self.keyboard.clock_was_set:
            presses, self._request = [], self._request or _CLOCK_SET
        if not self.window.focused:
            presses = []  # Psychtoolbox hears all keys, also those typed into another program.
            if headset is None:
                self._request = self._request or _NO_FOCUS
        if headset is not None:
            self.name_buttons()
            presses += [replace(p, key=getattr(self.keys, p.key)) for p in headset.presses]
        self.presses = [self._on_our_clock(press) for press in presses]
        self._fault = self.devices.fault()
        if self._fault is not None and not self.pauses_for_faults:
            raise UserError(str(self._fault))
        if self._went_down(self.keys.quit):
            self._request = _QUIT
        elif self._fault is not None:
            self._request = self._request or self._fault.reason
        elif self._must_realign():
            self._request = self._request or ORIGIN_MOVED.reason
        elif self._went_down(self.keys.pause):
            self._request = self._request or _PAUSED
        return flip_s

    def _hold(self) -> None:
        """Show why nothing goes on, until all is well and someone continues, or confirms a quit."""
        reason, onset_s, told = str(self._request), self.now(), None
        self.markers.take_over()
        self.markers.mark("pause", onset_s)
        if "speaker" in vars(self):
            self.speaker.silence()
        while True:
            asking = self._request == _QUIT
            status = SittingStatus(
                "paused" if reason == _PAUSED else f"paused: {reason}", self._fault
            )
            if status != told:
                self.tell(told := status)
            self._show(self._hold_page(asking, reason))
            if asking and self._went_down(self.keys.quit):
                raise Stopped(
                    "it was ended with the quit key"
                    + (f" while {self._fault.reason}" if self._fault else "")
                )
            if self.released(self.keys.respond, onset_s):
                if self._fault is None:
                    break
                self._request = self._fault.reason
                self.devices.retry()
        self._request = None
        self.tell(SittingStatus())
        self.markers.mark("resume", self.now())
        self.log(Pause(reason=reason, onset_s=onset_s, duration_s=self.now() - onset_s))
        if self.realign is not None and self._must_realign():
            flips_s, realign, self.realign = self.flips_s.copy(), self.realign, None
            realign()
            self.flips_s[:], self.realign = flips_s, realign
        raise Interrupted(reason)

    def _hold_page(self, asking: bool, reason: str) -> Scene:
        if asking:
            return self.wording.page("quit")
        if self._fault is not None or self._must_realign():
            return self.wording.fault_page(self._fault or ORIGIN_MOVED, self._fault is None)
        if not self.window.focused and self.devices.headset is None:
            return self.wording.focus_page()
        return self.wording.pause_page(fault_over=reason not in (_PAUSED, _QUIT, _NO_FOCUS))

    def _must_realign(self) -> bool:
        headset = self.devices.headset
        return self.realign is not None and headset is not None and headset.origin_moved

    def _went_down(self, key: str) -> bool:
        return any(press.key == key and press.up_s is None for press in self.presses)

    def _on_our_clock(self, press: Press) -> Press:
        up_s = None if press.up_s is None else press.up_s - self.zero_s
        return Press(press.key, press.down_s - self.zero_s, up_s)
