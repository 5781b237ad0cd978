"""A world as one eye sees it through a flat screen in front of it."""

from collections.abc import Callable

import moderngl
from PIL import Image

from belieflab.physics.optics import Eye, from_rows, frustum, pose, rotation
from belieflab.session.frontends.renderer import Renderer
from belieflab.session.scenes.scene import Scene

_SAMPLES = 4


def viewing_eye(scene: Scene, across: float, up: float) -> Eye:
    """Return the eye in front of a screen's centre, given the tangents of its half angles."""
    assert scene.world
    seated = pose(scene.world.seat_m, rotation(0, -scene.world.gaze_down_rad))
    head = seated if scene.head is None else from_rows(scene.head)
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
        self._rendered: object = None

    def render(self, scene: Scene) -> int:
        """Bring the kept picture up to date with a scene's world, and return its name in OpenGL."""
        assert scene.world
        context = self._context or self._start()
        view = (scene.world, self._tangents(scene), scene.head)
        if view != self._rendered:
            # Balls smooth their own outlines. Only furniture needs the costly multisampling.
            target = self._multisampled if scene.world.furnishing else self._picture
            self._renderer.draw(scene.world, viewing_eye(scene, *view[1]), target)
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
        assert scene.world
        if (across := scene.world.half_width_tan or scene.half_width_tan) is not None:
            return across, across * self._size_px[1] / self._size_px[0]
        assert self._half_tangents
        return self._half_tangents()

    def _start(self) -> moderngl.Context:
        self._context = context = self._connect()
        self._renderer = Renderer(context)
        self._picture = context.framebuffer([context.renderbuffer(self._size_px)])
        samples = min(_SAMPLES, context.max_samples)
        self._multisampled = context.simple_framebuffer(self._size_px, samples=samples)
        return context
