"""The procedure of the reproduction task."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import replace
from math import exp, log
from statistics import fmean
from typing import Any

from belieflab.configs.loader import validate
from belieflab.configs.rig import Rig
from belieflab.experiments.reproduction.observer import ReproducingObserver, ReproductionTraits
from belieflab.experiments.reproduction.protocol import EDGE_X, START_X, ReproductionProtocol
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

_START = (START_X, 0.0)
_WAITING, _READY = Ring(0.014, "grey", at=_START), Disc(0.014, "#4f8fff", at=_START)
_GREEN, _ORANGE = "#2fd08a", "#ff9f30"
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

        def scene(time_s: float, mouse: tuple[float, float]) -> list[Any]:
            # Half a frame at 240 Hz, so that rounding never adds a frame.
            shown = marks if time_s < settings.flash_s - 0.002 else []
            return [_READY, *shown, *([self._cursor(mouse)] if phase == PRACTICE else [])]

        # The hand goes back now, so the pointer needs room to the left.
        yield WaitForClick(_WAITING, start=(0.4, 0.0), cursor=False)
        yield Show(_READY, _WAIT_S)
        click = yield WaitForClick(scene, start=_START, cursor=False, timeout_s=settings.timeout_s)

        way, farthest = click.x - START_X, max(one.x for one in click.path) - START_X
        reproduced = way / settings.way_per_distance
        if reproduced < _LEAST_SHARE * settings.distances[0]:
            raise Void("the mouse hardly moved to the right", tell=self.texts("void_still"))
        if farthest + START_X > EDGE_X:
            raise Void("the pointer reached the screen's edge", tell=self.texts("void_far"))
        if phase != PRACTICE and farthest - way > _MOST_RETURN * farthest:
            raise Void("the mouse came back", tell=self.texts("void_back"))
        return {"reproduced": reproduced, "way": way, "onset_s": click.onset_s}

    def feedback(self, trial: Any) -> Iterator[Show]:
        shown_s = self.settings.feedback_s or (
            _PRACTICE_FEEDBACK_S if trial.phase == PRACTICE else 0
        )
        if shown_s:
            made = Disc(0.008, _ORANGE, at=(START_X + trial.reproduced, 0))
            yield Show([_READY, _bar(trial.distance, _GREEN), made], shown_s)

    def draw_observer(self, traits: Mapping[str, Any], random: RandomStream) -> Observer:
        given = ReproductionTraits.usual(random) | dict(traits)
        return ReproducingObserver.of(
            validate(ReproductionTraits, given, "--observer"), self.settings
        )

    def check_rig(self, rig: Rig) -> None:
        super().check_rig(rig)
        if rig.screen.width_px / rig.screen.height_px < 2 * EDGE_X:
            raise UserError(
                f"{self.name} needs a screen of 16:10 or wider, and the rig's has "
                f"{rig.screen.width_px} x {rig.screen.height_px} pixels."
            )

    def clip_of(self, attempt: Attempt, trial: Any) -> Clip:
        """A replay also shows the movement, which the participant did not see, in grey."""
        steps = [copy(step) for step in attempt.steps]
        for step in (step for step in steps if getattr(step, "start", None) == _START):
            step.scene = [self._trace, step.scene]
        return super().clip_of(replace(attempt, steps=steps), trial)

    def _marks(self, seen: float, random: Any) -> list[Any]:
        settings = self.settings
        if settings.dots == 1:
            return [_bar(seen, "white")]
        offsets = [random.normal(0, settings.dot_spread * seen) for _ in range(settings.dots)]
        places = (START_X + seen + offset - fmean(offsets) for offset in offsets)
        return [Disc(0.006, at=(x, random.uniform(-_CLOUD_HEIGHT, _CLOUD_HEIGHT))) for x in places]

    def _place_of(self, mouse: tuple[float, float]) -> tuple[float, float]:
        return START_X + (mouse[0] - START_X) / self.settings.way_per_distance, 0.0

    def _cursor(self, mouse: tuple[float, float]) -> Disc:
        return Disc(0.008, _ORANGE, at=self._place_of(mouse))

    def _trace(self, mouse: tuple[float, float]) -> list[Any]:
        place = self._place_of(mouse)
        return [
            Ring(0.012, "grey", at=place),
            *([Line(_START, place, "grey")] if place != _START else []),
        ]


def _bar(distance: float, colour: str) -> Line:
    return Line((START_X + distance, -0.03), (START_X + distance, 0.03), colour, 0.004)
