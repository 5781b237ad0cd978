"""Presenting steps to a person, frame by frame."""

from collections.abc import Iterable

from belieflab.configs.rig import Keys
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.frontends.canvas.geometry import Geometry
from belieflab.session.scenes.stimuli import Position
from belieflab.session.steps.appearance import Appearance
from belieflab.session.steps.attempt import Attempt
from belieflab.session.steps.key_steps import RESPONSE_KEY, LeadIn, TrialStep, WaitForHold
from belieflab.session.steps.mistakes import own_code
from belieflab.session.steps.mouse_steps import MouseStep, WaitForDrag
from belieflab.session.steps.results import KeyPress, MouseButton, MouseSample, StepResult

_NEARLY_WHOLE_FRAMES = 0.1
_DIGITS = 5
_ANSWER_FIELDS = ("key", "down_s", "up_s", "choice", "start")


class Presenter:
    """Presents the steps of one attempt, each straight after the last."""

    def __init__(self, loop: FrameLoop, appearance: Appearance) -> None:
        self._loop, self._appearance = loop, appearance
        self._owed_s = 0.0
        """What rounding to whole frames has taken from the steps so far."""
        self._still_listening = self._leading_in = False
        self._shown_s: float | None = None
        self.current: StepResult | None = None
        """The result of a step that has begun, and not ended."""
        loop.markers.take_over()

    def prepare(self, rehearsals: Iterable[Attempt]) -> None:
        """Load what these attempts showed and played, so that no frame waits for it."""
        loop, appearance = self._loop, self._appearance
        if loop.devices.headset is not None:
            return  # It needs a frame at each refresh, so its scenes are loaded before the sitting.
        for attempt in rehearsals:
            for step, result in zip(attempt.steps, attempt.results, strict=True):
                length_s = (result.end_s or 0.0) - result.onset_s
                for time_s in (length_s, length_s / 2, 0.0):
                    with own_code(appearance.source_file):
                        loop.frontend.prepare(appearance.scene(step, result, time_s))
                for cue in appearance.sounds(step):
                    loop.speaker.load(cue, cue.samples)
                if isinstance(step, MouseStep):
                    loop.mouse.poll()

    def present(self, step: TrialStep) -> StepResult:
        """Show a step until it is answered or its time is up."""
        if self._leading_in and not isinstance(step, LeadIn):
            self._loop.flips_s.clear()
            self._owed_s = 0.0
        self._leading_in = isinstance(step, LeadIn)
        result = StepResult(type(step).__name__, self._next_frame_s(), step.limit_s)
        if step.limit_s == 0:
            result.end_s, result.missed = result.onset_s, step.waits
            return result
        if not isinstance(step, MouseStep):
            return self._show_frames(step, result)
        mouse = self._loop.mouse
        if step.start is not None:
            mouse.move_to(tuple(self._geometry().to_px(step.start)))
        mouse.poll()  # A click that came before the step is no answer.
        result.path.append(MouseSample(0.0, *self._in_units(mouse.position_px)))
        mouse.hide_pointer(True)
        try:
            return self._show_frames(step, result)
        finally:
            mouse.hide_pointer(False)

    def _show_frames(self, step: TrialStep, result: StepResult) -> StepResult:
        loop, appearance = self._loop, self._appearance
        scene = appearance.scene(step, result, 0.0)
        for cue in appearance.sounds(step):
            loop.speaker.load(cue, cue.samples)
            loop.speaker.play(cue, max(self._next_frame_s() - loop.now(), 0.0))
        loop.markers.expect(lead_in=isinstance(step, LeadIn))
        result.onset_s = self._shown_s = loop.frame(scene)
        self.current = result
        # Keys are read after each frame, so those of a step's last frame arrive in the next step.
        since_s = float("-inf") if self._still_listening else result.onset_s
        due_s = None if step.limit_s is None else result.onset_s + self._rounded(step.limit_s)
        while True:
            self._listen(step, result)
            in_time = [press for press in result.keys if press.down_s >= since_s]
            was_down = result.down_s is not None
            with own_code(appearance.source_file):
                answered = step.is_answered(result, in_time)
            self._mark_response(step, result, was_down)
            result.end_s = self._next_frame_s()
            if answered or (due_s is not None and result.end_s > due_s - loop.frame_s / 2):
                break
            # Each frame is drawn for the moment at which it will appear.
            self._shown_s = loop.frame(
                appearance.scene(step, result, result.end_s - result.onset_s)
            )
        if result.path and (result.position is None or not answered):
            result.position = result.path[-1][1:]
        if answered:
            self._owed_s = 0.0
        elif step.waits:
            result.missed = True
            vars(result).update(dict.fromkeys(_ANSWER_FIELDS))  # Half an answer is none.
        self._still_listening, self.current = result.missed, None
        return result

    def _mark_response(self, step: TrialStep, result: StepResult, was_down: bool) -> None:
        """Mark the answer as soon as it begins, and its end where the step waits for that."""
        if result.down_s is None:
            return
        markers, number = self._loop.markers, step.option_of(result) + 1
        key = key_name(str(result.key), self._loop.keys)
        if not was_down:
            markers.mark("response", result.down_s, number, key)
        if result.up_s is not None and isinstance(step, WaitForHold | WaitForDrag):
            markers.mark("release", result.up_s, number, key)

    def _listen(self, step: TrialStep, result: StepResult) -> None:
        loop = self._loop
        names = {key_name(key, loop.keys): key for key in step.keys}
        for press in loop.presses:
            if press.key in (loop.keys.pause, loop.keys.quit):
                continue
            heard = KeyPress(names.get(press.key, press.key), press.down_s)
            if press.up_s is None:
                result.keys.append(heard)
            elif heard in result.keys:
                result.keys[result.keys.index(heard)] = heard._replace(up_s=press.up_s)
        if isinstance(step, MouseStep):
            events = loop.mouse.poll()
            time_s = round(loop.now() - result.onset_s, _DIGITS)
            result.path.append(MouseSample(time_s, *self._in_units(loop.mouse.position_px)))
            result.buttons += [
                MouseButton(event.button, event.down, time_s, self._in_units(event.position_px))
                for event in events
            ]

    def _rounded(self, duration_s: float) -> float:
        """Round to whole frames, and make up for earlier rounding.

        A duration that is whole frames already is kept, so that a flash always has the same length.
        """
        if (refresh_hz := self._loop.refresh_hz) is None:
            return duration_s
        wanted, owed = duration_s * refresh_hz, self._owed_s * refresh_hz
        frames = round(wanted)
        if abs(wanted - frames) > _NEARLY_WHOLE_FRAMES or abs(wanted + owed - frames) >= 1:
            frames = round(wanted + owed)
        frames = max(frames, 1)
        self._owed_s += duration_s - frames / refresh_hz
        return frames / refresh_hz

    def _next_frame_s(self) -> float:
        last_s = self._loop.now() if self._shown_s is None else self._shown_s
        return last_s + self._loop.frame_s

    def _geometry(self) -> Geometry:
        loop = self._loop
        return Geometry.of_screen(self._appearance.units, loop.window.size_px, loop.rig.screen)

    def _in_units(self, position_px: Position) -> Position:
        x, y = self._geometry().from_px(position_px).round(_DIGITS).tolist()
        return x, y


def key_name(key: str, keys: Keys) -> str:
    """Return the rig's key for ``{key}``, ``{left}`` and the like, and any other name as it is."""
    jobs = {f"{{{job}}}": name for job, name in keys} | {RESPONSE_KEY: keys.respond}
    return jobs.get(key, key)
