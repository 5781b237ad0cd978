"""A world as one eye sees it through a flat screen in front of it."""

import sys
from collections.abc import Callable
from typing import Any

import moderngl
from PIL import Image

from belieflab.configs.errors import UserError
from belieflab.experiments.frontends.renderer import Renderer
from belieflab.experiments.scene import Scene
from belieflab.experiments.world import World
from belieflab.physics.optics import Eye, frustum, pose, rotation

_SAMPLES = 4


def window_context() -> moderngl.Context:
    """Attach to the OpenGL context of the open window."""
    return moderngl.create_context(require=330)


def headless_context() -> moderngl.Context:
    """Make a context that needs no window, and on Linux no display."""
    backend: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
    return moderngl.create_context(require=330, standalone=True, **backend)


def seated_eye(world: World, across: float, up: float) -> Eye:
    """Return the eye in front of a screen's centre, given the tangents of its half angles."""
    head = pose(world.seat_m, rotation(0, -world.gaze_down_rad))
    return Eye(head, frustum(-across, across, -up, up))


class FlatView:
    """Keeps its last picture, so a still scene is rendered once. OpenGL starts on first use."""

    def __init__(
        self,
        connect: Callable[[], moderngl.Context],
        size_px: tuple[int, int],
        half_tangents: Callable[[], tuple[float, float]] | None = None,
    ) -> None:
        self._connect = connect
        self._size_px = size_px
        self._half_tangents = half_tangents
        self._context: moderngl.Context | None = None
        self._rendered: tuple[World, tuple[float, float]] | None = None

    def render(self, scene: Scene) -> int:
        """Bring the kept picture up to date with a scene's world, and return its name in OpenGL."""
        assert scene.world
        context = self._context or self._start()
        view = (scene.world, self._tangents(scene))
        if view != self._rendered:
            # Balls smooth their own outlines. Only furniture needs the costly multisampling.
            target = self._multisampled if scene.world.furnishing else self._picture
            self._renderer.draw(scene.world, seated_eye(scene.world, *view[1]), target)
            if target is not self._picture:
                context.copy_framebuffer(self._picture, target)
            self._rendered = view
        return self._picture.glo

    def picture(self, scene: Scene) -> Image.Image:
        self.render(scene)
        return Image.frombytes("RGB", self._size_px, self._picture.read(), "raw", "RGB", 0, -1)

    def close(self) -> None:
        if self._context is not None:
            self._context.release()

    def _tangents(self, scene: Scene) -> tuple[float, float]:
        if (across := scene.half_width_tan) is not None:
            return across, across * self._size_px[1] / self._size_px[0]
        assert self._half_tangents
        return self._half_tangents()

    def _start(self) -> moderngl.Context:
        try:
            self._context = context = self._connect()
        except Exception as error:  # moderngl raises plain exceptions.
            raise UserError(
                f"Scenes in 3D need OpenGL 3.3, which did not start: {error}. Update the graphics "
                "driver. On Linux, install libegl1 and libgl1-mesa-dri."
            ) from error
        context.default_texture_unit = 1
        self._renderer = Renderer(context)
        self._picture = context.framebuffer([context.renderbuffer(self._size_px)])
        samples = min(_SAMPLES, context.max_samples)
        self._multisampled = context.simple_framebuffer(self._size_px, samples=samples)
        return context
