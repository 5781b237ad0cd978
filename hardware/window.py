"""A PsychoPy window that draws pictures and reports what the desktop does to it."""

import ctypes
import sys
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from belieflab.configs.errors import UserError
from belieflab.configs.rig import Screen

Colour = tuple[int, int, int]
_KEPT_PICTURES = 48
_SLOWEST_FRAME_S = 1 / 30
_PER_MONITOR_DPI_AWARE = 2


class Window:
    """The experiment's window.

    Positions are pixels from the centre, with y up. Times are those of `clock`.
    """

    headless = False
    refresh_hz: float | None = None
    """The screen's rate, once it has been measured and found to be the rig's."""
    min_frame_s = 0.0
    """The shortest time between flips. It limits the frame rate where vertical sync does not."""
    background: Colour = (0, 0, 0)
    """The background colour of the last frame."""
    _last_frame_s = 0.0

    def __init__(self, screen: Screen, paced: bool = True) -> None:
        """Open the window. Unless it is ``paced``, flips do not wait for the vertical sync."""
        self._visual = _import_psychopy()
        self.now: Callable[[], float] = clock
        if screen.fullscreen:  # Any other window can be dragged to the screen where it belongs.
            _check_screen_exists(screen.index)
        try:
            self._window = self._visual.Window(
                size=(screen.width_px, screen.height_px),
                screen=screen.index,
                fullscr=screen.fullscreen,
                allowGUI=not screen.fullscreen,
                units="pix",
                color="black",
                title="belieflab",
                checkTiming=False,
                waitBlanking=paced,
                gammaErrorPolicy="ignore",
                autoLog=False,
            )
        except Exception as error:
            raise UserError(
                f"The window did not open: {error} Check the graphics driver and screen.index."
            ) from error
        self._window.winHandle.set_vsync(paced)  # PsychoPy switches it on, whatever it is told.
        self._window.mouseVisible = not screen.fullscreen
        self.closed = False
        """Whether someone has asked to close the window."""
        self.focused = True
        self.key_seen = False
        """Whether the window has had a key event. If so, ``Keyboard`` should have had it too."""
        self._last_flip_s = 0.0
        self._stamp_names: tuple[int, int] | None = None
        self._pictures: OrderedDict[Hashable, Any] = OrderedDict()
        # PsychoPy has no interface to these events. They are the same in both of its pyglets.
        self._window.winHandle.push_handlers(
            on_close=self._setter("closed", True),
            on_activate=self._setter("focused", True),
            on_deactivate=self._setter("focused", False),
            on_key_press=self._setter("key_seen", True),
        )
        self.flip()

    @property
    def size_px(self) -> tuple[int, int]:
        width, height = self._window.size
        return int(width), int(height)

    @property
    def psychopy_window(self) -> Any:
        return self._window

    def describe_monitor(self, screen: Screen) -> None:
        """Tell PsychoPy the screen's measures, which its own stimuli need for degrees."""
        if screen.width_m and screen.eye_distance_m:
            monitor = self._window.monitor
            monitor.setSizePix(self.size_px)
            monitor.setWidth(100 * screen.width_m)
            monitor.setDistance(100 * screen.eye_distance_m)

    @property
    def frame_s(self) -> float:
        """How long after the last frame the next is expected."""
        return 1 / self.refresh_hz if self.refresh_hz else self._last_frame_s

    def load(self, key: Hashable, paint: Callable[[], Image.Image]) -> None:
        """Put a picture on the graphics card, unless it is there already. This is slow."""
        if key not in self._pictures:
            image = paint()
            self._pictures[key] = self._visual.ImageStim(
                self._window, image=image, size=image.size, interpolate=True, autoLog=False
            )
            if len(self._pictures) > _KEPT_PICTURES:
                self._pictures.popitem(last=False)
        self._pictures.move_to_end(key)

    def fill(self, colour: Colour) -> None:
        """Start a frame on this background."""
        if colour != self.background:
            self.background = colour
            self._window.setColor(colour, colorSpace="rgb255", log=False)
            self._window.clearBuffer()

    def draw(self, key: Hashable, x_px: float, y_px: float) -> None:
        """Draw a loaded picture, centred on a point."""
        picture = self._pictures[key]
        if tuple(picture.pos) != (x_px, y_px):
            picture.pos = (x_px, y_px)
        picture.draw()

    def stamp(self, levels: NDArray[np.uint8], left_px: int, top_px: int) -> None:
        """Copy grey levels into the frame, unfiltered, at a position counted from its top left."""
        from pyglet import gl

        if self._stamp_names is None:
            texture, framebuffer = gl.GLuint(), gl.GLuint()
            gl.glGenTextures(1, texture)
            gl.glGenFramebuffers(1, framebuffer)
            self._stamp_names = texture.value, framebuffer.value
        (height, width), flat = levels.shape, gl.GL_TEXTURE_2D
        pixels = levels.astype("<u4") * np.uint32(0x010101) | np.uint32(0xFF000000)
        kind = (gl.GL_RGBA, gl.GL_UNSIGNED_BYTE)
        gl.glBindTexture(flat, self._stamp_names[0])
        gl.glTexParameteri(flat, gl.GL_TEXTURE_MIN_FILTER, gl.GL_NEAREST)
        gl.glTexImage2D(flat, 0, gl.GL_RGBA8, width, height, 0, *kind, pixels.ctypes.data)
        gl.glBindTexture(flat, 0)
        source = gl.GL_READ_FRAMEBUFFER
        gl.glBindFramebuffer(source, self._stamp_names[1])
        gl.glFramebufferTexture2D(source, gl.GL_COLOR_ATTACHMENT0, flat, self._stamp_names[0], 0)
        top = self.size_px[1] - top_px  # OpenGL counts rows from the bottom.
        place = (left_px, top, left_px + width, top - height)
        gl.glBlitFramebuffer(0, 0, width, height, *place, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)
        gl.glBindFramebuffer(source, 0)

    @contextmanager
    def foreign_gl(self) -> Iterator[None]:
        """Lend the OpenGL context to another library, and put back what PsychoPy needs."""
        from pyglet import gl

        gl.glDisable(gl.GL_SCISSOR_TEST)
        try:
            yield
        finally:
            gl.glGetError()  # pyglet would raise another library's harmless error as its own.
            gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, 0)
            gl.glUseProgram(0)
            gl.glBindVertexArray(0)
            gl.glBindBuffer(gl.GL_ARRAY_BUFFER, 0)
            for unit in (gl.GL_TEXTURE1, gl.GL_TEXTURE0):
                gl.glActiveTexture(unit)
                gl.glBindTexture(gl.GL_TEXTURE_2D, 0)
            gl.glDisable(gl.GL_DEPTH_TEST)
            gl.glDisable(gl.GL_CULL_FACE)
            gl.glEnable(gl.GL_BLEND)
            gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
            gl.glClearColor(*(channel / 255 for channel in self.background), 1.0)
            gl.glViewport(0, 0, *self.size_px)
            gl.glScissor(0, 0, *self.size_px)

    def copy_from(self, framebuffer: int, part: tuple[int, int, int, int] | None = None) -> None:
        """Fill the frame from an OpenGL framebuffer of the window's size, or from a part of any."""
        from pyglet import gl

        whole = (0, 0, *self.size_px)
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, framebuffer)
        gl.glBlitFramebuffer(
            *part or whole, *whole, gl.GL_COLOR_BUFFER_BIT, gl.GL_LINEAR if part else gl.GL_NEAREST
        )
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, 0)

    def flip(self) -> float:
        """Show what was drawn, and return when."""
        if (early_s := self._last_flip_s + self.min_frame_s - self.now()) > 0:
            time.sleep(min(early_s, self.min_frame_s))
        self._window.flip()
        before_s, self._last_flip_s = self._last_flip_s, self.now()
        self._last_frame_s = min(self._last_flip_s - before_s, _SLOWEST_FRAME_S)
        return self._last_flip_s

    def close(self) -> None:
        self._pictures.clear()
        self._window.close()

    def _setter(self, name: str, value: bool) -> Callable[..., bool]:
        def handle(*_: object) -> bool:
            setattr(self, name, value)
            return True  # Handled: pyglet must not close the window under a running session.

        return handle


def clock() -> float:
    """Return the time of frames, keys and devices. Setting the computer's clock leaves it alone."""
    return time.perf_counter()


def _check_screen_exists(index: int) -> None:
    """Refuse an index for which PsychoPy would open the first screen instead."""
    from pyglet import canvas

    if index < (count := len(canvas.get_display().get_screens())):
        return
    if sys.platform == "linux":  # There PsychoPy first looks for a separate X screen.
        with suppress(canvas.xlib.NoSuchDisplayException):
            canvas.Display(x_screen=index)
            return
    screens = "only one screen" if count == 1 else f"only {count} screens"
    raise UserError(
        f"The rig's screen.index is {index}, but this PC has {screens}, and the first is 0. Switch "
        "the participant's screen on and extend the desktop to it, or correct screen.index."
    )


def _import_psychopy() -> Any:
    if sys.platform == "win32":
        # Or Windows would stretch the window by the display's scaling, and report too few pixels.
        # It must come before the first window, which pyglet opens on being imported.
        ctypes.windll.shcore.SetProcessDpiAwareness(_PER_MONITOR_DPI_AWARE)
    try:
        from psychopy import logging

        logging.console.setLevel(logging.ERROR)
        from psychopy import visual
    except Exception as error:  # Without a display, the error's type depends on the platform.
        raise UserError(
            f"No window can be opened here ({type(error).__name__}: {error}). Run this on a "
            "desktop with OpenGL. Simulating, analysing and 'replay --video' need no screen."
        ) from error
    return visual
