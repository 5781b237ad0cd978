"""What the size tasks share: their schedule, their balls, and the screen that they need."""

import json
from abc import abstractmethod
from base64 import b64decode
from collections.abc import Generator, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from math import cos, floor, radians, sin
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np

from belieflab.configs.errors import UserError
from belieflab.configs.files import read_text
from belieflab.configs.rig import Rig, Screen
from belieflab.configs.words import listed
from belieflab.experiments.size_shared.protocol import (
    PRACTICE_OBJECT,
    DistanceProtocol,
    SizeProtocol,
)
from belieflab.experiments.size_shared.records import Choice, Side
from belieflab.physics.optics import outline_reach
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import MAIN, PRACTICE
from belieflab.session.experiment import (
    Experiment,
    Instructions,
    PlannedTrial,
    ProtocolT,
    ResponseT,
    Schedule,
    Step,
    StimulusT,
    TrialT,
)
from belieflab.session.scenes.scene import Scene
from belieflab.session.scenes.world import Ball, Colour, Surface, World
from belieflab.session.setup import Needs
from belieflab.session.steps.attempt import Procedure
from belieflab.session.steps.key_steps import Show, WaitForChoice
from belieflab.session.steps.results import MadeUpAnswer
from belieflab.session.steps.stepwise import StepwiseExperiment

SizeProtocolT = TypeVar("SizeProtocolT", bound=SizeProtocol)
# Not black, on which a soccer ball's pentagons would break its outline.
BACKDROP: Colour = (58, 64, 72)
UNKNOWN_RT_S = 1.0
SIDES: tuple[Side, Side] = ("left", "right")


class ObjectsTask(Experiment[ProtocolT, StimulusT, ResponseT, TrialT]):
    """Any of the four size tasks. Their protocols end with the same balls."""

    demo_cohort: ClassVar[Sequence[Mapping[str, Any]]] = ({},) * 6

    @classmethod
    def default_protocol_text(cls) -> str:
        objects = read_text(Path(__file__).with_name("objects.toml"))
        return f"{super().default_protocol_text()}\n{objects}"


class SizeTask(ObjectsTask[SizeProtocolT, StimulusT, ResponseT, TrialT]):
    """The three size tasks that show balls: practice, the main trials, and rests."""

    blank = Scene(BACKDROP)
    """What is shown between two trials."""
    must_be_seen = "the nearest, largest ball"

    @abstractmethod
    def practice_stimulus(self, random: RandomStream) -> StimulusT: ...

    @abstractmethod
    def main_trials(self) -> Schedule: ...

    @abstractmethod
    def widest_world(self) -> World:
        """Return the trial that needs the most of the screen."""

    def adaptation(self) -> list[Instructions]:
        """Return what each sitting has between the welcome and its first trial."""
        if not self._covers_one_eye:
            return []
        told = self.instructions_from("adaptation", "one_eye_title", "one_eye")
        return [replace(told, essential=True)]

    @property
    def _covers_one_eye(self) -> bool:
        return isinstance(self.protocol, DistanceProtocol) and self.protocol.viewing == "monocular"

    def schedule(self) -> Schedule:
        yield self.instructions_from("welcome", "welcome_title", "welcome")
        yield from self.adaptation()
        if self.protocol.practice_trials:
            yield self.instructions_from("phase", "practice_title", "practice")
        for trial in range(1, self.protocol.practice_trials + 1):
            yield PlannedTrial(
                PRACTICE, trial, self.practice_stimulus(self.random.stream(PRACTICE, trial))
            )
        yield from self.main_trials()

    def main_trial(
        self, trial: int, total: int, stimulus: StimulusT
    ) -> Generator[Step, Any, TrialT]:
        """Yield any instructions that are due and then a main trial, and return its record."""
        every = self.protocol.break_every
        if trial == 1:
            yield self.instructions_from("phase", "task_title", "task", total=total)
        elif every and (trial - 1) % every == 0:
            rest = self.instructions_from(
                "break", "rest_title", "rest", done=trial - 1, total=total
            )
            if self._covers_one_eye:
                rest = replace(rest, body=f"{rest.body}\n\n{self.texts('one_eye_again')}")
            yield rest
        return (yield PlannedTrial(MAIN, trial, stimulus))

    def check_rig(self, rig: Rig) -> None:
        if self.protocol.display == "vr":
            return
        screen = rig.screen
        if (share := self._share_shown(screen)) >= 1:
            return
        remedy = "use a larger screen"
        changed = copy(self)
        for changes in sorted(self.protocol.narrower_views(), key=len):
            changed.protocol = self.protocol.with_changes(changes)
            if changed._share_shown(screen) >= 1:
                remedy = f"set {listed(_as_toml(changes))} in its protocol"
                break
        raise UserError(
            f"This screen cannot show {self.must_be_seen} of {self.name} whole. Either {remedy}, "
            f"or seat the participant at most {floor(100 * share * (screen.eye_distance_m or 0))} "
            "cm from it and correct screen.eye_distance_m."
        )

    def reaches(self) -> Iterator[tuple[float, float]]:
        """Yield how far each thing that must be seen reaches, as tangents across and up."""
        world = self.widest_world()
        for ball in world.balls:
            yield outline_reach(world.seen_from_seat(ball.centre_m), ball.diameter_m)

    def _share_shown(self, screen: Screen) -> float:
        return float(np.divide(screen.half_tangents(), list(self.reaches())).min())

    def rig_needs(self, rig: Rig) -> Needs:
        world = self.widest_world()
        balls = [replace(world.balls[0], surface=surface) for surface in self._surfaces.values()]
        scenes = [Scene(world=replace(world, balls=(ball,))) for ball in balls]
        return replace(super().rig_needs(rig), slow_scenes=scenes)

    def surface(self, name: str) -> Surface:
        return self._surfaces.get(name) or self._surfaces[PRACTICE_OBJECT]

    @cached_property
    def _surfaces(self) -> dict[str, Surface]:
        files = {name: b64decode(text) for name, text in self.protocol.texture_files.items()}
        objects = self.protocol.objects.items()
        own = {name: Surface(entry.texture, files.get(entry.texture)) for name, entry in objects}
        return own | {PRACTICE_OBJECT: Surface("plain")}


class TwoBallChoice(
    SizeTask[SizeProtocolT, StimulusT, Choice, TrialT],
    StepwiseExperiment[SizeProtocolT, StimulusT, Choice, TrialT],
):
    """Two balls are shown until the left or the right one is chosen. A blank follows."""

    response_type = Choice

    @abstractmethod
    def scene_of(self, stimulus: StimulusT) -> Scene:
        """Return both balls."""

    def trial(self, stimulus: StimulusT) -> Procedure:
        answer = yield WaitForChoice(self.scene_of(stimulus))
        return {"choice": answer.choice}

    def feedback(self, trial: TrialT) -> Iterator[Show]:
        yield Show(self.blank, self.protocol.blank_s)

    def answer_in(self, trial: TrialT) -> MadeUpAnswer:
        return MadeUpAnswer(rt_s=trial.rt_s or UNKNOWN_RT_S)


def floating_ball(
    protocol: DistanceProtocol,
    side: Side,
    distance_m: float,
    size_m: float,
    surface: Surface,
    spin_rad: float | None,
) -> Ball:
    """Return a ball at eye height, on the left or the right line from the eye."""
    angle_rad = radians(protocol.separation_deg / 2) * (-1 if side == "left" else 1)
    centre_m = (distance_m * sin(angle_rad), 0.0, -distance_m * cos(angle_rad))
    return Ball(centre_m, size_m, surface, spin_rad or 0.0, -angle_rad)


def _as_toml(changes: Mapping[str, Any], table: str = "") -> Iterator[str]:
    """Yield each change as it is written in a protocol file, or after ``--set``."""
    for name, value in changes.items():
        if isinstance(value, dict):
            yield from _as_toml(value, f"{table}{name}.")
        else:
            # TOML writes numbers and lists as JSON does, and a table with = and bare names.
            yield f"{table}{name} = " + json.dumps(value).replace('": ', " = ").replace('"', "")
