"""The screen and the keys during a sitting: every frame passes through here.

So pausing, quitting, a closed window and a lost focus work the same in every experiment.
"""

from collections.abc import Callable, Collection

from belieflab.configs.errors import UserError
from belieflab.configs.rig import Keys
from belieflab.experiments.frontends.screen import ScreenFrontend
from belieflab.experiments.scene import Clip, Scene, page
from belieflab.hardware.keyboard import NO_KEY_TIMES, Keyboard, Press
from belieflab.records.schema import Pause

KEY_TEST_S = 5.0
_PAUSED, _QUIT, _NO_FOCUS = "paused", "asked to quit", "the window lost the focus"


class Interrupted(Exception):
    """The sitting was held up and now goes on. Whatever was on the screen was cut short."""


class Stopped(Exception):
    """Someone has ended the sitting."""


class Stage:
    """Times are seconds since the stage was set up, which is the start of the sitting."""

    def __init__(self, frontend: ScreenFrontend, keyboard: Keyboard, keys: Keys) -> None:
        self.frontend = frontend
        self.keys = keys
        self.flips_s: list[float] = []
        """When each frame appeared, until someone takes them."""
        self.on_pause: Callable[[Pause], None] = lambda _: None
        self._window = frontend.window
        self._keyboard = keyboard
        self._zero_s = self._window.now()
        self._presses: list[Press] = []
        self._request: str | None = None

    @property
    def go_on_hint(self) -> str:
        return f"Press {self.keys.respond.upper()} to go on."

    def now(self) -> float:
        return self._window.now() - self._zero_s

    def frame(self, scene: Scene) -> float:
        """Show one frame, read the keys, and return when the frame appeared.

        A pause or a quit takes effect on the next call, so that a response which came with it in
        one batch of keys is not lost.
        """
        if self._request is not None:
            self._hold()
        self.flips_s.append(self._show(scene))
        return self.flips_s[-1]

    def fresh(self, since_s: float) -> list[Press]:
        """Return the last frame's key changes. A press that began too early is no answer."""
        return [press for press in self._presses if press.down_s >= since_s]

    def released(self, key: str, since_s: float) -> Press | None:
        """Return a fresh press that ended in the last frame."""
        return next((p for p in self.fresh(since_s) if p.key == key and p.up_s is not None), None)

    def wait_for_choice(self, scene: Scene, keys: Collection[str]) -> tuple[float, Press]:
        """Show a scene until one of some keys goes down. Return the onset too."""
        onset_s = self.frame(scene)
        while not (chosen := [press for press in self.fresh(onset_s) if press.key in keys]):
            self.frame(scene)
        return onset_s, chosen[0]

    def wait_for_press(self, scene: Scene) -> tuple[float, Press]:
        """Show a scene until a fresh press of the response key ends. Return the onset too."""
        onset_s = self.frame(scene)
        while (press := self.released(self.keys.respond, onset_s)) is None:
            self.frame(scene)
        return onset_s, press

    def wait_to_go_on(self, scene: Scene) -> None:
        """Show a scene until the response key is tapped, whatever pauses come between."""
        while True:
            try:
                self.wait_for_press(scene)
                return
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

    def test_key(self, scene: Scene) -> None:
        """Wait for one press, and refuse a keyboard that gives no presses or no releases."""
        key, heard = self.keys.respond, False
        self._window.key_seen = False
        since_s = witnessed_s = self._show(scene)
        while self.released(key, since_s) is None:
            try:
                now_s = self.frame(scene)
            except Interrupted:
                return  # It takes a whole press to end a pause.
            finally:
                self.flips_s.clear()
            heard = heard or bool(self._presses)
            if heard or not self._window.key_seen:
                witnessed_s = now_s
            if now_s - witnessed_s > KEY_TEST_S:
                raise UserError(f"A key was pressed but Psychtoolbox missed it, {NO_KEY_TIMES}")
            down_s = self._keyboard.held_since_s(key)
            if down_s is not None and self._window.now() - down_s > KEY_TEST_S:
                raise UserError(
                    f"The {key} key went down, and no release came in {KEY_TEST_S:g} s. Presses "
                    "cannot be timed without releases. Check that the key is not stuck or held, "
                    "or try another keyboard."
                )

    def _show(self, scene: Scene) -> float:
        flip_s = self.frontend.show(scene) - self._zero_s
        if self._window.closed:
            raise Stopped("the window was closed")
        self._presses = [self._on_our_clock(press) for press in self._keyboard.poll()]
        if not self._window.focused:
            # Psychtoolbox hears all keys, also those typed into another program.
            self._presses, self._request = [], self._request or _NO_FOCUS
        elif self._went_down(self.keys.quit):
            self._request = _QUIT
        elif self._went_down(self.keys.pause):
            self._request = self._request or _PAUSED
        return flip_s

    def _hold(self) -> None:
        """Show why nothing goes on, until the participant continues or confirms the quit."""
        reason, onset_s = str(self._request), self.now()
        while True:
            asking = self._request == _QUIT
            self._show(self._hold_page(asking))
            if asking and self._went_down(self.keys.quit):
                raise Stopped("it was ended with the quit key")
            if self.released(self.keys.respond, onset_s):
                break
        self._request = None
        self.on_pause(Pause(reason=reason, onset_s=onset_s, duration_s=self.now() - onset_s))
        raise Interrupted(reason)

    def _hold_page(self, asking: bool) -> Scene:
        if not self._window.focused:
            return page("Paused", "Another program has the keyboard.", "Click on this window.")
        if asking:
            body = (
                f"Press {self.keys.quit.upper()} again to stop.\n\n"
                "All finished trials are saved, and the session can be resumed."
            )
            return page("Stop the session?", body, self.go_on_hint)
        return page("Paused", "Take your time.", self.go_on_hint)

    def _went_down(self, key: str) -> bool:
        return any(press.key == key and press.up_s is None for press in self._presses)

    def _on_our_clock(self, press: Press) -> Press:
        up_s = None if press.up_s is None else press.up_s - self._zero_s
        return Press(press.key, press.down_s - self._zero_s, up_s)
