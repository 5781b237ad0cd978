"""Scenes in the PsychoPy window."""

from functools import partial

from belieflab.experiments.frontends.paint import paint
from belieflab.experiments.scene import Scene
from belieflab.hardware.window import Window


class ScreenFrontend:
    def __init__(self, window: Window) -> None:
        self.window = window
        self._height_px = window.size_px[1]

    def prepare(self, scene: Scene) -> None:
        """Do the slow part of drawing a scene ahead of time."""
        for item in scene.items:
            self.window.load(item.figure, partial(paint, item.figure, self._height_px))

    def draw(self, scene: Scene) -> None:
        self.prepare(scene)
        self.window.fill(scene.background)
        for item in scene.items:
            self.window.draw(item.figure, item.x * self._height_px, item.y * self._height_px)

    def show(self, scene: Scene) -> float:
        """Put a scene on the screen, and return when it appeared."""
        self.draw(scene)
        return self.window.flip()
