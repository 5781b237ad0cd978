"""D-2AFC: which of two balls is closer? (Neupärtl 2022, section 3.2.3)."""

from collections.abc import Mapping
from itertools import combinations_with_replacement
from math import pi
from typing import Any

from belieflab.experiments.d2afc.importing import D2afcImport
from belieflab.experiments.d2afc.methods import method_sentences
from belieflab.experiments.d2afc.observer import D2afcObserver
from belieflab.experiments.d2afc.protocol import D2afcProtocol, Standard
from belieflab.experiments.d2afc.quality import D2afcChecks
from belieflab.experiments.d2afc.records import D2afcStimulus, D2afcTrial
from belieflab.experiments.size_shared.observer import draw_beliefs
from belieflab.experiments.size_shared.orders import limited_normal
from belieflab.experiments.size_shared.procedure import (
    BACKDROP,
    TwoBallChoice,
    floating_ball,
)
from belieflab.experiments.size_shared.protocol import PRACTICE_OBJECT
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import MAIN
from belieflab.session.experiment import Observer, Schedule
from belieflab.session.scenes.scene import Scene
from belieflab.session.scenes.world import World


class D2afc(TwoBallChoice[D2afcProtocol, D2afcStimulus, D2afcTrial]):
    protocol_type = D2afcProtocol
    trial_type = D2afcTrial
    import_type = D2afcImport
    quality_type = D2afcChecks

    def main_trials(self) -> Schedule:
        protocol = self.protocol
        plan = [
            (pair, protocol.standards[repeat % len(protocol.standards)])
            for pair in combinations_with_replacement(protocol.objects, 2)
            for repeat in range(protocol.trials_per_pair)
        ]
        for trial, (pair, standard) in enumerate(self.random.stream("order").shuffled(plan), 1):
            stimulus = self._stimulus(pair, standard, self.random.stream(MAIN, trial))
            yield from self.main_trial(trial, len(plan), stimulus)

    def practice_stimulus(self, random: RandomStream) -> D2afcStimulus:
        pair = (PRACTICE_OBJECT, PRACTICE_OBJECT)
        return self._stimulus(pair, random.choice(self.protocol.standards), random)

    def scene_of(self, stimulus: D2afcStimulus) -> Scene:
        s = stimulus
        left = (s.left_distance_m, s.left_size_m, self.surface(s.left_object), s.spin_rad)
        right = (s.right_distance_m, s.right_size_m, self.surface(s.right_object), s.spin_rad)
        balls = (
            floating_ball(self.protocol, "left", *left),
            floating_ball(self.protocol, "right", *right),
        )
        return Scene(BACKDROP, world=World(BACKDROP, balls))

    def method_text(self) -> str:
        return " ".join(method_sentences(self.protocol))

    def draw_observer(self, traits: Mapping[str, Any], random: RandomStream) -> Observer:
        return D2afcObserver(**draw_beliefs(traits, self.protocol, random))

    def describe(self, trial: D2afcTrial) -> str:
        distances = f"{trial.left_distance_m:.2f} m and {trial.right_distance_m:.2f} m"
        return f"{distances} · chose {trial.choice}"

    def widest_world(self) -> World:
        protocol = self.protocol
        ball = floating_ball(
            protocol, "left", protocol.nearest_m, protocol.largest_m, self.surface(""), 0.0
        )
        return World(BACKDROP, (ball,))

    def _stimulus(
        self, pair: tuple[str, str], standard: Standard, random: RandomStream
    ) -> D2afcStimulus:
        protocol = self.protocol
        sd_m = standard.sd_same_m if pair[0] == pair[1] else standard.sd_different_m
        limits_sd = (protocol.min_difference_m / sd_m, protocol.max_difference_sd)
        other_m = limited_normal(standard.distance_m, sd_m, limits_sd, random)
        left, right = random.shuffled(pair)
        left_m, right_m = random.shuffled((standard.distance_m, other_m))
        return D2afcStimulus(
            left_object=left,
            right_object=right,
            left_size_m=protocol.diameter_m(left),
            right_size_m=protocol.diameter_m(right),
            left_distance_m=left_m,
            right_distance_m=right_m,
            spin_rad=random.uniform(0, 2 * pi),
        )
