"""A task's stimuli in the PsychoPy window."""

import pickle
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from belieflab.configs.errors import UserError
from belieflab.configs.rig import Screen
from belieflab.hardware.overlay import Overlay, Sprite
from belieflab.hardware.window import Window
from belieflab.session.frontends.canvas.geometry import Geometry
from belieflab.session.frontends.canvas.sprites import sprites_of, with_stand_ins
from belieflab.session.frontends.field_view import USUAL_CURVE, curve_of
from belieflab.session.scenes.scene import Scene
from belieflab.session.scenes.stimuli import Canvas, PsychoPyStimulus


class CanvasView:
    def __init__(self, window: Window, screen: Screen) -> None:
        self._window, self._screen = window, screen
        self._made: dict[Hashable, Any] = {}
        self._made_for: int | None = None

    def prepare(self, scene: Scene) -> None:
        for canvas, part in self._parts(scene):
            if isinstance(part, Sprite):
                self._overlay.load(part)
            else:
                self._psychopy_stimulus(part, canvas)

    def draw(self, scene: Scene) -> None:
        for canvas, part in self._parts(scene):
            if isinstance(part, Sprite):
                self._overlay.draw(part)
            else:
                made = self._psychopy_stimulus(part, canvas)
                with _named_failure(part):
                    if part.update is not None:
                        part.update(made, canvas.time_s)
                    made.draw()

    @cached_property
    def _overlay(self) -> Overlay:
        return Overlay(self._window.size_px)

    def _parts(self, scene: Scene) -> Iterator[tuple[Canvas, Sprite | PsychoPyStimulus]]:
        if (canvas := scene.canvas) is None or self._window.headless:
            return
        if scene.half_width_tan is None:
            geometry = Geometry.of_screen(canvas.units, self._window.size_px, self._screen)
            curve = curve_of(self._screen) if scene.field else None
        else:
            geometry = Geometry.of_replay(canvas.units, self._window.size_px, scene)
            canvas, curve = with_stand_ins(canvas), USUAL_CURVE
        for part in sprites_of(canvas, geometry, curve):
            yield canvas, part

    def _psychopy_stimulus(self, stimulus: PsychoPyStimulus, canvas: Canvas) -> Any:
        """Make it once in each trial, which a canvas's seed tells from the next."""
        if canvas.seed != self._made_for:
            self._made, self._made_for = {}, canvas.seed
        make, options, window = stimulus.make, stimulus.options, self._window
        given = pickle.dumps((options, getattr(make, "__defaults__", None)))
        if (key := (getattr(make, "__code__", make), given)) not in self._made:
            window.describe_monitor(self._screen)
            with _named_failure(stimulus):
                if isinstance(make, str):
                    from psychopy import visual

                    make, options = getattr(visual, make), {"units": canvas.units, **options}
                self._made[key] = make(window.psychopy_window, **options)
        return self._made[key]


@contextmanager
def _named_failure(stimulus: PsychoPyStimulus) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        name = getattr(stimulus.make, "__name__", stimulus.make)
        raise UserError(
            f"The task's PsychoPyStimulus {name} failed: {type(error).__name__}: {error}"
        ) from error
