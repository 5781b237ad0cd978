"""The procedure of the reproduction task."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import replace
from math import exp, floor, log
from statistics import fmean
from typing import Any

from belieflab.configs.loader import validate
from belieflab.configs.rig import Rig
from belieflab.experiments.reproduction.observer import ReproducingObserver, ReproductionTraits
from belieflab.experiments.reproduction.protocol import ReproductionProtocol
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import PRACTICE
from belieflab.session.experiment import Observer
from belieflab.session.scenes.scene import Clip
from belieflab.session.steps.attempt import Attempt, Procedure
from belieflab.session.task import (
    Disc,
    Line,
    Ring,
    Show,
    Task,
    Trial,
    UserError,
    Void,
    WaitForClick,
    column,
    response,
    target,
)

_BLUE, _GREEN, _ORANGE = "#4f8fff", "#2fd08a", "#ff9f30"
_START_RADIUS = 0.014
_WAIT_S, _PRACTICE_FEEDBACK_S = 0.5, 0.7
_CLOUD_HEIGHT = 0.04
_LEAST_SHARE, _MOST_RETURN = 0.2, 0.15


class Reproduction(Task):
    """A mark or a cloud of dots flashed at a distance from a start point. Participants reproduced
    that distance with one unseen movement of the mouse to the right, and ended it with a click.
    """

    Settings = ReproductionProtocol
    demo_cohort = ({}, {"alpha": 1.6})

    class Columns(Trial):
        distance: float = target("From the start point to the target, in screen heights.")
        seen: float = column("The same to the mark, or to the mean of the cloud's dots.")
        reproduced: float = response("The distance that the movement stood for, in screen heights.")
        way: float = column("How far right the hidden pointer went, in screen heights: the effort.")

    def stimulus(self, random: Any) -> dict[str, float]:
        distance = exp(random.uniform(*map(log, self.settings.distances)))
        return {
            "distance": distance,
            "seen": distance * exp(random.normal(0, self.settings.cloud_noise)),
        }

    def trial(self, seen: float, phase: str, random: Any) -> Procedure:
        settings, marks = self.settings, self._marks(seen, random)
        start, ready = self._at(0), self._ready()

        def scene(time_s: float, mouse: tuple[float, float]) -> list[Any]:
            # Half a frame at 240 Hz, so that rounding never adds a frame.
            shown = marks if time_s < settings.flash_s - 0.002 else []
            return [
                ready,
                *shown,
                *([self._dot(self._place_of(mouse))] if phase == PRACTICE else []),
            ]

        # The hand goes back now, so the pointer needs room to the left.
        waiting = Ring(_START_RADIUS * settings.scale, "grey", at=start)
        yield WaitForClick(waiting, start=(0.4 * settings.scale, 0.0), cursor=False)
        yield Show(ready, _WAIT_S)
        click = yield WaitForClick(scene, start=start, cursor=False, timeout_s=settings.timeout_s)

        way, farthest = click.x - start[0], max(one.x for one in click.path) - start[0]
        reproduced = way / settings.way_per_distance
        if reproduced < _LEAST_SHARE * settings.distances[0]:
            raise Void("the mouse hardly moved to the right", tell=self.texts("void_still"))
        if farthest + start[0] > settings.edge_x:
            raise Void("the pointer reached the screen's edge", tell=self.texts("void_far"))
        if phase != PRACTICE and farthest - way > _MOST_RETURN * farthest:
            raise Void("the mouse came back", tell=self.texts("void_back"))
        return {"reproduced": reproduced, "way": way, "onset_s": click.onset_s}

    def feedback(self, trial: Any) -> Iterator[Show]:
        shown_s = self.settings.feedback_s or (
            _PRACTICE_FEEDBACK_S if trial.phase == PRACTICE else 0
        )
        if shown_s:
            made = self._dot(self._at(trial.reproduced))
            yield Show([self._ready(), self._bar(trial.distance, _GREEN), made], shown_s)

    def draw_observer(self, traits: Mapping[str, Any], random: RandomStream) -> Observer:
        given = ReproductionTraits.usual(random) | dict(traits)
        return ReproducingObserver.of(
            validate(ReproductionTraits, given, "--observer"), self.settings
        )

    def check_rig(self, rig: Rig) -> None:
        super().check_rig(rig)
        settings, screen = self.settings, rig.screen
        if screen.width_px / screen.height_px < 2 * settings.edge_x:
            aspect = floor(100 * screen.width_px / screen.height_px) / 100
            near, far = (
                floor(1000 * one * aspect / settings.screen_aspect) / 1000
                for one in settings.distances
            )
            raise UserError(
                f"{self.name} is laid out for a screen that is {settings.screen_aspect:g} times as "
                f"wide as high, and the rig's has {screen.width_px} x {screen.height_px} pixels. "
                f"Use a wider one, or shrink the task for the whole study, with screen_aspect = "
                f"{aspect:g} and distances = [{near:g}, {far:g}] in its settings."
            )

    def clip_of(self, attempt: Attempt, trial: Any) -> Clip:
        """A replay also shows the movement, which the participant did not see, in grey."""
        steps = [copy(step) for step in attempt.steps]
        for step in (step for step in steps if getattr(step, "start", None) == self._at(0)):
            step.scene = [self._trace, step.scene]
        return super().clip_of(replace(attempt, steps=steps), trial)

    def _marks(self, seen: float, random: Any) -> list[Any]:
        settings = self.settings
        if settings.dots == 1:
            return [self._bar(seen, "white")]
        offsets = [random.normal(0, settings.dot_spread * seen) for _ in range(settings.dots)]
        places = (settings.start_x + seen + offset - fmean(offsets) for offset in offsets)
        radius, height = 0.006 * settings.scale, _CLOUD_HEIGHT * settings.scale
        return [Disc(radius, at=(x, random.uniform(-height, height))) for x in places]

    def _place_of(self, mouse: tuple[float, float]) -> tuple[float, float]:
        return self._at((mouse[0] - self.settings.start_x) / self.settings.way_per_distance)

    def _at(self, distance: float) -> tuple[float, float]:
        return self.settings.start_x + distance, 0.0

    def _ready(self) -> Disc:
        return Disc(_START_RADIUS * self.settings.scale, _BLUE, at=self._at(0))

    def _dot(self, place: tuple[float, float]) -> Disc:
        """A response far beyond the target stays in sight, at the edge."""
        settings = self.settings
        return Disc(0.008 * settings.scale, _ORANGE, at=(min(place[0], settings.edge_x), 0.0))

    def _bar(self, distance: float, colour: str) -> Line:
        x, scale = self.settings.start_x + distance, self.settings.scale
        return Line((x, -0.03 * scale), (x, 0.03 * scale), colour, 0.004 * scale)

    def _trace(self, mouse: tuple[float, float]) -> list[Any]:
        start, place = self._at(0), self._place_of(mouse)
        return [
            Ring(0.012 * self.settings.scale, "grey", at=place),
            *([Line(start, place, "grey")] if place != start else []),
        ]
