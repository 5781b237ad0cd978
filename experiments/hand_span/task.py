"""Hand span: an imagined ball between the palms (Neupärtl 2022, section 3.4.4).

Only the experimenter sees the screen. They ask for a ball, and press a key once the pose is held.
"""

from collections.abc import Mapping
from dataclasses import astuple
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from belieflab.experiments.hand_span.depth_view import depth_scene
from belieflab.experiments.hand_span.importing import HandSpanImport
from belieflab.experiments.hand_span.methods import method_sentences
from belieflab.experiments.hand_span.observer import SpanObserver
from belieflab.experiments.hand_span.protocol import HandSpanProtocol
from belieflab.experiments.hand_span.quality import SpanChecks
from belieflab.experiments.hand_span.records import HandSpanTrial, Span, SpanStimulus
from belieflab.experiments.size_shared.observer import draw_beliefs
from belieflab.experiments.size_shared.procedure import ObjectsTask
from belieflab.physics.palms import Intrinsics, NoPalms, Palms, find_palms
from belieflab.records.motion.recording import Recording
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import MAIN
from belieflab.session.experiment import Observer, PlannedTrial, Schedule
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.scenes.scene import Clip, Scene, page

if TYPE_CHECKING:
    from belieflab.session.simulated_responder import SimulatedDeviceUser

_REPLAY_S = 1.5
_DEPTH_UNIT_M = 1e-4
_UNSEEN, _MOVED = "both palms were seen in only", "the hands moved"


class HandSpan(ObjectsTask[HandSpanProtocol, SpanStimulus, Span, HandSpanTrial]):
    protocol_type = HandSpanProtocol
    response_type = Span
    trial_type = HandSpanTrial
    import_type = HandSpanImport
    quality_type = SpanChecks
    advice: ClassVar = {_UNSEEN: "void_unseen", _MOVED: "void_moved"}

    def schedule(self) -> Schedule:
        objects = self.protocol.objects
        yield self.instructions_from("welcome", "welcome_title", "welcome")
        rounds = (
            self.random.stream("order", n).shuffled(objects) for n in range(self.protocol.rounds)
        )
        for trial, name in enumerate((name for order in rounds for name in order), 1):
            yield PlannedTrial(
                MAIN, trial, SpanStimulus(object=name, true_size_m=objects[name].diameter_m)
            )

    def collect(self, stimulus: SpanStimulus, loop: FrameLoop) -> Span:
        camera, protocol = loop.devices.camera, self.protocol
        title = loop.wording.say("ask", object=stimulus.object)
        assert camera and loop.streams
        onset_s = loop.frame(scene := page(title, "", ""))
        pressed_s: float | None = None
        taken: list[tuple[Palms, dict[str, Any]]] = []
        while len(taken) < protocol.frames:
            if pressed_s is None and (press := loop.released(loop.keys.respond, onset_s)):
                pressed_s = press.down_s
            if pressed_s is not None and loop.now() - pressed_s > protocol.max_capture_s:
                reason = f"{_UNSEEN} {len(taken)} frames"
                return Span(onset_s=onset_s, rt_s=pressed_s - onset_s, void_reason=reason)
            if (frame := camera.read()) is not None:
                palms, status = _look(frame.depth_m, frame.lens)
                hint = loop.wording.say("hold")
                if pressed_s is not None:
                    hint = loop.wording.say("measuring")
                    taken += [(palms, _hand_region(frame.depth_m, palms))] if palms else []
                scene = depth_scene(frame.depth_m, palms, title, status, hint)
                lens = frame.lens
            loop.frame(scene)
        assert pressed_s is not None
        gaps_m = [round(palms.gap_m, 5) for palms, _ in taken]
        shown, region = taken[np.argsort(gaps_m)[len(gaps_m) // 2]]
        return Span(
            onset_s=onset_s,
            rt_s=pressed_s - onset_s,
            span_m=float(np.median(gaps_m)),
            frames_m=tuple(gaps_m),
            hand_distance_m=round(shown.distance_m, 4),
            depth_file=loop.streams.save_depth(**region, lens=astuple(lens), ends_px=shown.ends_px),
        )

    def judge(self, stimulus: SpanStimulus, response: Span) -> dict[str, Any]:
        low_m, high_m = np.quantile(response.frames_m or [0.0], [0.1, 0.9])
        moved = high_m - low_m > self.protocol.max_spread_m
        return {"void_reason": _MOVED} if moved else {}

    def trial_clip(self, trial: HandSpanTrial, recording: Recording | None = None) -> Clip:
        if recording is None or (name := trial.depth_file) is None:
            span = "" if trial.span_m is None else f"{100 * trial.span_m:.1f} cm"
            return Clip.still(page(trial.object, span, "No depth was stored."), _REPLAY_S)

        @cache
        def scene() -> Scene:
            stored = recording.depth(name)
            depth_m = stored["depth"] * stored["unit_m"]
            first, second = map(tuple, stored["ends_px"])
            palms = Palms(trial.span_m or 0.0, 0.0, (first, second), depth_m > 0)
            return depth_scene(depth_m, palms, trial.object, f"{100 * palms.gap_m:.1f} cm", "")

        return Clip(_REPLAY_S, lambda _: scene())

    def outcome_clip(self, trial: HandSpanTrial) -> Clip:
        return Clip.still(page(self.texts("saved_title"), self.texts("saved"), ""), 1.0)

    def method_text(self) -> str:
        return " ".join(method_sentences(self.protocol))

    def draw_observer(self, traits: Mapping[str, Any], random: RandomStream) -> Observer:
        return SpanObserver(**draw_beliefs(traits, self.protocol, random))

    def simulated_device_user(self, observer: Any) -> "SimulatedDeviceUser":
        # The simulated lab is slow to import, and no real session needs it.
        from belieflab.experiments.hand_span.simulated_devices import SimulatedPoser

        return SimulatedPoser()

    def describe(self, trial: HandSpanTrial) -> str:
        return f"{trial.object} · {100 * (trial.span_m or 0):.1f} cm"


def _look(depth_m: Any, lens: Intrinsics) -> tuple[Palms | None, str]:
    try:
        palms = find_palms(depth_m, lens)
    except NoPalms as failure:
        return None, str(failure).capitalize()
    return palms, f"{100 * palms.gap_m:.1f} cm"


def _hand_region(depth_m: Any, palms: Palms) -> dict[str, Any]:
    """Keep the hands' own pixels and no others: a face behind them is never stored."""
    depth = np.where(palms.hands, np.round(depth_m / _DEPTH_UNIT_M), 0).astype(np.uint16)
    return {"depth": depth, "unit_m": _DEPTH_UNIT_M}
