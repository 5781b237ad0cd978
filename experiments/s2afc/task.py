"""S-2AFC: choices between two sizes drive Markov chains (Neupärtl 2022, section 3.2.3)."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import atan2, pi
from typing import TYPE_CHECKING, Any

from belieflab.configs.rig import Rig
from belieflab.experiments.s2afc.importing import S2afcImport
from belieflab.experiments.s2afc.methods import method_sentences
from belieflab.experiments.s2afc.observer import S2afcObserver
from belieflab.experiments.s2afc.protocol import S2afcProtocol
from belieflab.experiments.s2afc.quality import ChainChecks
from belieflab.experiments.s2afc.records import S2afcStimulus, S2afcTrial
from belieflab.experiments.s2afc.room import TABLE_HEIGHT_M, desk_things, office
from belieflab.experiments.size_shared.observer import draw_beliefs
from belieflab.experiments.size_shared.orders import limited_normal, order_without_repeats
from belieflab.experiments.size_shared.procedure import SIDES, TwoBallChoice
from belieflab.experiments.size_shared.protocol import PRACTICE_OBJECT
from belieflab.experiments.size_shared.records import Choice
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import MAIN
from belieflab.session.experiment import Instructions, Observer, PlannedTrial, Schedule
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.frontends.headset import HeadsetFrontend
from belieflab.session.scenes.scene import BLACK, Clip, Scene, page
from belieflab.session.scenes.world import Ball, World

if TYPE_CHECKING:
    from belieflab.session.simulated_responder import SimulatedDeviceUser

_PRACTICE_SIZES_M = (0.05, 0.2)
_GAZE_ABOVE_TABLE_M = 0.16
_SEATED_EYE_M = (0.85, 1.5)
_LARGE_BELIEF = 1.4


class S2afc(TwoBallChoice[S2afcProtocol, S2afcStimulus, S2afcTrial]):
    protocol_type = S2afcProtocol
    trial_type = S2afcTrial
    import_type = S2afcImport
    quality_type = ChainChecks
    settings_for_devices = ("display=vr",)
    blank = Scene(BLACK, dark=True)
    must_be_seen = "the largest balls and the things on the table"

    def adaptation(self) -> list[Instructions]:
        if self.protocol.display != "vr" or not self.protocol.adaptation_s:
            return []
        room = Clip.still(Scene(world=self.surroundings(None)), self.protocol.adaptation_s)
        told = self.instructions_from(
            "adaptation", "adaptation_title", "adaptation", seconds=f"{room.duration_s:g}"
        )
        return [replace(told, clip=room)]

    def main_trials(self) -> Schedule:
        protocol = self.protocol
        states_m = {
            (name, chain): self.random.stream("start", name, chain).uniform(*start_m)
            for name, entry in protocol.objects.items()
            for chain, start_m in enumerate(entry.chain_starts_m, 1)
        }
        order = self._chain_order()
        for trial, (name, chain) in enumerate(order, 1):
            random, entry = self.random.stream(MAIN, trial), protocol.objects[name]
            stimulus = S2afcStimulus(
                object=name,
                true_size_m=entry.diameter_m,
                chain=chain,
                current_m=states_m[name, chain],
                proposal_side=random.choice(SIDES),
                spin_rad=random.uniform(0, 2 * pi),
                proposal_m=limited_normal(
                    states_m[name, chain], entry.step_m, protocol.step_limits_sd, random, self._fits
                ),
            )
            answered = yield from self.main_trial(trial, len(order), stimulus)
            assert answered.chosen_m
            states_m[name, chain] = answered.chosen_m

    def any_answer(self, planned: PlannedTrial) -> S2afcTrial:
        shown = dict(planned.stimulus)
        return S2afcTrial.model_construct(**shown, chosen_m=shown["current_m"])

    def practice_stimulus(self, random: RandomStream) -> S2afcStimulus:
        return S2afcStimulus(
            object=PRACTICE_OBJECT,
            current_m=random.uniform(*_PRACTICE_SIZES_M),
            proposal_m=random.uniform(*_PRACTICE_SIZES_M),
            proposal_side=random.choice(SIDES),
        )

    def scene_of(self, stimulus: S2afcStimulus) -> Scene:
        return Scene(world=self._world(stimulus))

    def judge(self, stimulus: S2afcStimulus, response: Choice) -> dict[str, Any]:
        taken = response.choice == stimulus.proposal_side
        return {"chosen_m": stimulus.proposal_m if taken else stimulus.current_m}

    def method_text(self) -> str:
        return " ".join(method_sentences(self.protocol))

    def draw_observer(self, traits: Mapping[str, Any], random: RandomStream) -> Observer:
        return S2afcObserver(**draw_beliefs(traits, self.protocol, random))

    def simulated_device_user(self, observer: Any) -> "SimulatedDeviceUser":
        # The simulated lab is slow to import, and no real session needs it.
        from belieflab.experiments.s2afc.simulated_devices import SimulatedChooser

        return SimulatedChooser()

    def describe(self, trial: S2afcTrial) -> str:
        sizes = f"{100 * trial.current_m:.1f} or {100 * trial.proposal_m:.1f} cm"
        return f"{trial.object} · {sizes} · chose {100 * (trial.chosen_m or 0):.1f}"

    def widest_world(self) -> World:
        starts_m = [high for o in self.protocol.objects.values() for _, high in o.chain_starts_m]
        size_m = max(_LARGE_BELIEF * self.protocol.largest_m, *starts_m)
        return self._world(S2afcStimulus(object="", current_m=size_m, proposal_m=size_m))

    def reaches(self) -> Iterator[tuple[float, float]]:
        """The things on the table give the balls their scale. A tilted view crops some anyway."""
        yield from super().reaches()
        if self.protocol.view == "level":
            world = self.widest_world()
            for corner_m in (corner for thing in desk_things() for corner in thing.corners_m()):
                x, y, z = world.seen_from_seat(corner_m)
                yield abs(x / z), abs(y / z)

    def surroundings(self, rig: Rig | None) -> World:
        return replace(self.widest_world(), balls=())

    def align(self, loop: FrameLoop) -> dict[str, Any]:
        """The balls' distance and the table's height are real only from the intended seat."""
        headset, frontend = loop.devices.headset, loop.frontend
        assert headset and isinstance(frontend, HeadsetFrontend)
        wording = loop.wording
        body = wording.say("seat")
        while True:
            frontend.recentre()
            loop.wait_to_go_on(page(wording.say("seat_title"), body, wording.go_on_hint))
            if headset.head is not None:
                height_m = float(headset.head[1, 3])
                if _SEATED_EYE_M[0] <= height_m <= _SEATED_EYE_M[1]:
                    frontend.recentre()
                    return {"eye_height_m": round(height_m, 3)}
                doubt = wording.say("not_seated", height=round(100 * height_m))
                body = f"{doubt}\n\n{wording.say('seat')}"

    def _fits(self, size_m: float) -> bool:
        return self.protocol.size_m[0] <= size_m <= self.protocol.size_m[1]

    def _chain_order(self) -> list[tuple[str, int]]:
        """Never the same object twice running, nor the same chain as that object's last."""
        chains = {}
        for name, entry in self.protocol.objects.items():
            numbers = range(1, len(entry.chain_starts_m) + 1)
            counts = dict.fromkeys(numbers, self.protocol.trials_per_chain)
            chains[name] = order_without_repeats(counts, self.random.stream("chains", name))
        totals = {name: len(order) for name, order in chains.items()}
        objects = order_without_repeats(totals, self.random.stream("objects"))
        return [(name, chains[name].pop()) for name in objects]

    def _world(self, stimulus: S2afcStimulus) -> World:
        table, surface = self.protocol.table, self.surface(stimulus.object)
        back_m = self.protocol.seat_back_m
        ahead_m = table.distance_m + back_m
        tilt_rad = atan2(table.eye_above_m - _GAZE_ABOVE_TABLE_M, ahead_m)
        proposal_x = -1 if stimulus.proposal_side == "left" else 1
        balls = []
        for sign, size_m in ((proposal_x, stimulus.proposal_m), (-proposal_x, stimulus.current_m)):
            x_m = sign * (table.gap_m + size_m) / 2
            centre_m = (x_m, TABLE_HEIGHT_M + size_m / 2, -table.distance_m)
            heading_rad = -atan2(x_m, ahead_m)
            balls.append(Ball(centre_m, size_m, surface, stimulus.spin_rad or 0.0, heading_rad))
        return World(
            background=BLACK,
            balls=tuple(balls),
            furnishing=office(),
            seat_m=(0.0, TABLE_HEIGHT_M + table.eye_above_m, back_m),
            gaze_down_rad=tilt_rad if self.protocol.view == "tilted" else 0.0,
        )
