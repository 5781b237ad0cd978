"""Scenes in the PsychoPy window."""

from functools import partial

from belieflab.configs.rig import Screen
from belieflab.hardware.window import Window
from belieflab.session.frontends.canvas.view import CanvasView
from belieflab.session.frontends.contexts import window_context
from belieflab.session.frontends.field_view import FieldView, Patch, curve_of, replay_view
from belieflab.session.frontends.flat_view import FlatView
from belieflab.session.frontends.paint import fit_to_screen, paint
from belieflab.session.scenes.scene import Scene


class ScreenFrontend:
    def __init__(self, window: Window, screen: Screen) -> None:
        self.window, self._screen = window, screen
        self.missed: int | None = None
        self._shown_s = window.now()
        self._size_px = window.size_px
        self._worlds = FlatView(window_context, window.size_px, screen.half_tangents)
        self._canvases = CanvasView(window, screen)

    def prepare(self, scene: Scene) -> None:
        """Do the slow part of drawing a scene ahead of time."""
        self._load(self._flatten(scene)[0])
        self._canvases.prepare(scene)

    def _flatten(self, scene: Scene) -> tuple[Scene, Patch | None]:
        """Turn a scene's visual field into figures and pixels."""
        if scene.field is None:
            return scene, None
        if scene.half_width_tan is None:
            screen = self._screen
            view = FieldView(self.window.size_px, screen.half_tangents(), curve_of(screen))
        else:
            view = replay_view(scene, self.window.size_px)
        return view.flatten(scene), view.patch(scene.field)

    def _load(self, scene: Scene) -> int | None:
        """Put a scene's figures on the graphics card, and return its world's framebuffer."""
        for figure, unit_px, *_ in fit_to_screen(scene, self._size_px):
            self.window.load((figure, unit_px), partial(paint, figure, unit_px))
        if scene.world is None:
            return None
        with self.window.foreign_gl():
            return self._worlds.render(scene)

    def draw(self, scene: Scene) -> None:
        scene, patch = self._flatten(scene)
        world = self._load(scene)
        self.window.fill(scene.background)
        if world is not None:
            self.window.copy_from(world)
        if patch is not None:
            self.window.stamp(patch.levels, patch.left, patch.top)
        self._canvases.draw(scene)
        for figure, unit_px, x_px, y_px in fit_to_screen(scene, self._size_px):
            self.window.draw((figure, unit_px), x_px, y_px)

    def show(self, scene: Scene) -> float:
        """Put a scene on the screen, and return when it appeared."""
        self.draw(scene)
        before_s, self._shown_s = self._shown_s, self.window.flip()
        if refresh_hz := self.window.refresh_hz:
            self.missed = max(round((self._shown_s - before_s) * refresh_hz) - 1, 0)
        return self._shown_s
