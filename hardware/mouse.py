"""The mouse, from the window's own events. Positions are pixels from the centre, with y up."""

from dataclasses import dataclass

from belieflab.hardware.window import Window

BUTTONS = {1: "left", 2: "middle", 4: "right"}
"""The name for each of pyglet's button numbers."""


@dataclass(frozen=True)
class ButtonEvent:
    """A button going down or up. It has no time stamp, and happened since the last poll."""

    button: str
    down: bool
    position_px: tuple[float, float]


class Mouse:
    def __init__(self, window: Window) -> None:
        self._psychopy_window = window.psychopy_window
        self._handle, self._size_px = self._psychopy_window.winHandle, window.size_px
        self._pointer_was_visible = self._psychopy_window.mouseVisible
        self.position_px = (0.0, 0.0)
        self._events: list[ButtonEvent] = []
        self._handle.push_handlers(
            on_mouse_motion=self._moved,
            on_mouse_drag=self._moved,
            on_mouse_enter=self._moved,
            on_mouse_press=lambda x, y, button, _: self._clicked(x, y, button, True),
            on_mouse_release=lambda x, y, button, _: self._clicked(x, y, button, False),
        )
        self.move_to((0.0, 0.0))  # The position is unknown until the mouse moves, so set it.

    def poll(self) -> list[ButtonEvent]:
        """Bring the position up to date, and return what the buttons have done since."""
        self._handle.dispatch_events()
        events, self._events = self._events, []
        return events

    def move_to(self, position_px: tuple[float, float]) -> None:
        self._handle.dispatch_events()
        (x, y), (width, height) = position_px, self._size_px
        self._handle.set_mouse_position(round(x + width / 2), round(y + height / 2))
        self.position_px = position_px

    def hide_pointer(self, hidden: bool) -> None:
        """Hide the desktop's own pointer, or leave it as the window had it."""
        self._psychopy_window.mouseVisible = self._pointer_was_visible and not hidden

    def _moved(self, x: int, y: int, *_: object) -> None:
        self.position_px = (x - self._size_px[0] / 2, y - self._size_px[1] / 2)

    def _clicked(self, x: int, y: int, button: int, down: bool) -> None:
        self._moved(x, y)
        if button in BUTTONS:
            self._events.append(ButtonEvent(BUTTONS[button], down, self.position_px))
