"""Setting up the frame loop: the devices, the window, and the checks before any record."""

import gc
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

from belieflab.configs.devices import Device
from belieflab.configs.rig import Rig, Screen
from belieflab.configs.texts import Texts, shipped_texts
from belieflab.hardware import screen_checks
from belieflab.hardware.devices import open_devices
from belieflab.hardware.keyboard import Keyboard
from belieflab.hardware.mouse import Mouse
from belieflab.hardware.processes import ComputingProcess
from belieflab.hardware.speaker import Speaker
from belieflab.hardware.window import Window, clock
from belieflab.physics.optics import Matrix
from belieflab.session.checks.quick_checks import measure_devices, wait_for_key
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.frontends.frontend import Frontend
from belieflab.session.frontends.headset import HeadsetFrontend
from belieflab.session.frontends.screen import ScreenFrontend
from belieflab.session.pages.wording import Wording
from belieflab.session.scenes.scene import BLACK, Scene, page
from belieflab.session.scenes.world import World

UNSYNCED_FRAME_S = 1 / 120
_THREAD_TURN_S = 0.001  # Windows waits whole milliseconds, so with less its threads would spin.


@dataclass(frozen=True)
class LocalDevices:
    """The computer's own clock, window, keys, mouse and sound. A simulated lab has its own."""

    clock: Callable[[], float] = clock
    window: Callable[[Screen, bool], Window] = Window
    keyboard: Callable[[Iterable[str]], Keyboard] = Keyboard
    on_open: Callable[[FrameLoop], None] = lambda _: None
    mouse: Callable[[Window], Mouse] = Mouse
    speaker: Callable[[], Speaker] = Speaker
    own_processes: bool = True
    """Whether work beside a headset's frames gets processes, which a simulated clock rules out."""


@dataclass(frozen=True)
class Needs:
    """What a procedure asks of the frame loop."""

    devices: frozenset[Device] = frozenset()
    surroundings: World = field(default_factory=lambda: World(BLACK))
    """What someone in a headset has around them while they read."""
    slow_scenes: Iterable[Scene] = ()
    vr_to_world: Matrix | None = None
    texts: Texts = field(default_factory=shipped_texts)
    keys: frozenset[str] = frozenset()
    """The names of those that the procedure listens to, beyond the rig's."""
    sound: bool = False
    experimenter_note: str = ""
    """What the experimenter must see to before a sitting in a headset."""
    slow_functions: tuple[Callable[..., Any], ...] = ()
    """Those that the procedure will give to ``run_in_process``."""


@dataclass(frozen=True)
class CheckedFrameLoop:
    loop: FrameLoop
    checks: dict[str, Any]


@contextmanager
def bare_frame_loop(rig: Rig, needs: Needs, local_devices: LocalDevices) -> Iterator[FrameLoop]:
    """Open what is needed, unchecked. With devices, the window is the experimenter's."""
    screen = rig.windowed().screen if needs.devices else rig.screen
    with ExitStack() as stack:
        # The devices come first, so that a missing one is named at once.
        devices = stack.enter_context(
            open_devices(needs.devices, rig, local_devices.clock, local_devices.own_processes)
        )
        window = stack.enter_context(closing(local_devices.window(screen, devices.headset is None)))
        keys = [*(key for _, key in rig.keys), *needs.keys]
        keyboard = stack.enter_context(closing(local_devices.keyboard(keys)))
        frontend: Frontend
        if devices.headset is None:
            frontend = ScreenFrontend(window, screen)
        else:
            frontend = HeadsetFrontend(window, devices.headset, needs.surroundings)
            stack.enter_context(closing(frontend))
            # SteamVR deletes its objects in the current OpenGL context, so that must still exist.
            stack.callback(devices.headset.close)
            frontend.prepare(Scene())
        for scene in needs.slow_scenes:
            frontend.prepare(scene)
        # A full collection of all that the libraries hold would cost several frames.
        gc.freeze()
        stack.callback(gc.unfreeze)
        # By default a busy thread keeps the others waiting for 5 ms, which is half a VR frame.
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_THREAD_TURN_S)
        wording = Wording(rig.keys, needs.devices, needs.texts, labels=keyboard.labels)
        loop = FrameLoop(
            frontend, keyboard, rig, devices, wording, local_devices.mouse, local_devices.speaker
        )
        stack.enter_context(closing(loop))
        if needs.slow_functions and local_devices.own_processes:
            loop.computing = stack.enter_context(closing(ComputingProcess(needs.slow_functions)))
        if needs.sound:
            loop.speaker.silence()  # This opens it, and so refuses a computer that has none.
        local_devices.on_open(loop)
        if isinstance(frontend, HeadsetFrontend):
            frontend.begin(needs.vr_to_world)
            loop.name_buttons()
        yield loop


@contextmanager
def open_frame_loop(
    rig: Rig, needs: Needs, local_devices: LocalDevices, greeting: str
) -> Iterator[CheckedFrameLoop]:
    """Open the frame loop and test it."""
    with bare_frame_loop(rig, needs, local_devices) as loop:
        if needs.devices:
            checks = measure_devices(loop, page(loop.wording.say("one_moment"), "", ""))
        else:
            screen_checks.check_size(loop.window.size_px, rig.screen)
            checks = {"window_px": loop.window.size_px} | check_refresh(loop)
        wait_for_key(loop, loop.wording.ready_page(greeting, needs.experimenter_note))
        yield CheckedFrameLoop(loop, checks)


def check_refresh(loop: FrameLoop) -> dict[str, Any]:
    """Compare the screen's rate with the rig's. If they differ, pace the frames by the clock."""
    screen, window = loop.rig.screen, loop.window
    refresh_hz = screen_checks.measure_refresh(window.flip)
    if screen.check_refresh:
        screen_checks.check_refresh(refresh_hz, screen)
    if screen_checks.refresh_matches(refresh_hz, screen):
        window.refresh_hz = refresh_hz
    else:
        window.min_frame_s = UNSYNCED_FRAME_S
    return {"refresh_hz": refresh_hz, "refresh_waived": not screen.check_refresh}
