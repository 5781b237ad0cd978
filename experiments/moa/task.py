"""Method of adjustment: one ball is moved to the other's distance (Neupärtl 2022, 3.2.3)."""

from collections.abc import Mapping
from itertools import permutations
from math import pi
from typing import Any

from belieflab.experiments.moa.importing import MoaImport
from belieflab.experiments.moa.methods import method_sentences
from belieflab.experiments.moa.observer import MoaObserver
from belieflab.experiments.moa.protocol import MoaProtocol
from belieflab.experiments.moa.quality import MoaChecks
from belieflab.experiments.moa.records import Adjusted, MoaStimulus, MoaTrial
from belieflab.experiments.size_shared.observer import draw_beliefs
from belieflab.experiments.size_shared.procedure import (
    BACKDROP,
    SIDES,
    UNKNOWN_RT_S,
    SizeTask,
    floating_ball,
)
from belieflab.experiments.size_shared.protocol import PRACTICE_OBJECT
from belieflab.experiments.size_shared.records import other_side
from belieflab.records.motion.recording import Recording
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import MAIN
from belieflab.session.adjusting import Adjuster, value_on
from belieflab.session.experiment import Observer, Schedule
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.scenes.scene import Clip, Scene
from belieflab.session.scenes.world import World


class Moa(SizeTask[MoaProtocol, MoaStimulus, Adjusted, MoaTrial]):
    protocol_type = MoaProtocol
    response_type = Adjusted
    trial_type = MoaTrial
    import_type = MoaImport
    quality_type = MoaChecks

    def main_trials(self) -> Schedule:
        roles = list(permutations(self.protocol.objects, 2)) * self.protocol.trials_per_role
        for trial, (fixed, moved) in enumerate(self.random.stream("order").shuffled(roles), 1):
            stimulus = self._stimulus(fixed, moved, self.random.stream(MAIN, trial))
            yield from self.main_trial(trial, len(roles), stimulus)

    def practice_stimulus(self, random: RandomStream) -> MoaStimulus:
        return self._stimulus(PRACTICE_OBJECT, PRACTICE_OBJECT, random)

    def collect(self, stimulus: MoaStimulus, loop: FrameLoop) -> Adjusted:
        protocol, keys, start_m = self.protocol, loop.keys, stimulus.start_distance_m
        assert start_m
        onset_s = loop.frame(Scene(BACKDROP, world=self._world(stimulus, start_m)))
        directions = {keys.farther: 1, keys.nearer: -1}
        ball = Adjuster(start_m, protocol.range_m, directions, protocol.adjustment, onset_s)
        while True:
            for press in loop.presses_since(onset_s):
                if press.key == keys.respond and press.down_s - onset_s >= protocol.min_answer_s:
                    path = ball.path_until(press.down_s)
                    # The path's second knot is the first move, or else this confirmation.
                    return Adjusted(
                        onset_s=onset_s, rt_s=path[1][0], final_distance_m=path[-1][1], path=path
                    )
                ball.feed(press)
            loop.frame(Scene(BACKDROP, world=self._world(stimulus, ball.value_at(loop.now()))))

    def judge(self, stimulus: MoaStimulus, response: Adjusted) -> dict[str, Any]:
        assert response.path
        final_m = response.path[-1][1]
        return {"final_distance_m": final_m, "at_limit": final_m in self.protocol.range_m}

    def trial_clip(self, trial: MoaTrial, recording: Recording | None = None) -> Clip:
        start_m = trial.start_distance_m or trial.fixed_distance_m
        final_m = trial.final_distance_m if trial.valid else None
        path = trial.path or ((0.0, start_m), (UNKNOWN_RT_S, final_m or start_m))
        return Clip(
            path[-1][0], lambda t: Scene(BACKDROP, world=self._world(trial, value_on(path, t)))
        )

    def outcome_clip(self, trial: MoaTrial) -> Clip:
        return Clip.still(self.blank, self.protocol.blank_s)

    def method_text(self) -> str:
        return " ".join(method_sentences(self.protocol))

    def draw_observer(self, traits: Mapping[str, Any], random: RandomStream) -> Observer:
        return MoaObserver(
            **draw_beliefs(traits, self.protocol, random), range_m=self.protocol.range_m
        )

    def describe(self, trial: MoaTrial) -> str:
        return (
            f"{trial.fixed_object} at {trial.fixed_distance_m:.2f} m · "
            f"{trial.moved_object} moved to {trial.final_distance_m:.2f} m"
        )

    def widest_world(self) -> World:
        protocol = self.protocol
        ball = floating_ball(
            protocol, "left", protocol.range_m[0], protocol.largest_m, self.surface(""), 0.0
        )
        return World(BACKDROP, (ball,))

    def _stimulus(self, fixed: str, moved: str, random: RandomStream) -> MoaStimulus:
        return MoaStimulus(
            fixed_object=fixed,
            moved_object=moved,
            fixed_size_m=self.protocol.diameter_m(fixed),
            moved_size_m=self.protocol.diameter_m(moved),
            fixed_distance_m=random.uniform(*self.protocol.start_m),
            start_distance_m=random.uniform(*self.protocol.start_m),
            moved_side=random.choice(SIDES),
            spin_rad=random.uniform(0, 2 * pi),
        )

    def _world(self, stimulus: MoaStimulus, moved_m: float) -> World:
        s, side = stimulus, stimulus.moved_side or "right"
        moved = (side, moved_m, s.moved_size_m, self.surface(s.moved_object))
        fixed = (other_side(side), s.fixed_distance_m, s.fixed_size_m, self.surface(s.fixed_object))
        return World(
            BACKDROP, tuple(floating_ball(self.protocol, *b, s.spin_rad) for b in (moved, fixed))
        )
