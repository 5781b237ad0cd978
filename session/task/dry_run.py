"""Going through a whole session with made-up answers, to find mistakes before anyone sits down."""

from math import floor
from typing import TYPE_CHECKING

from belieflab.configs.errors import UserError
from belieflab.configs.rig import Rig, Screen
from belieflab.session.experiment import PlannedTrial
from belieflab.session.frontends.canvas.geometry import Geometry
from belieflab.session.frontends.canvas.sprites import open_picture
from belieflab.session.frontends.field_view import curve_of
from belieflab.session.frontends.lettering import missing_letter
from belieflab.session.scenes.scene import Scene
from belieflab.session.scenes.sounds import Cue, Sound
from belieflab.session.scenes.stimuli import Grating, Picture, PsychoPyStimulus, Stimulus, Text
from belieflab.session.steps.appearance import Appearance
from belieflab.session.steps.attempt import Attempt, not_repeatable
from belieflab.session.steps.key_steps import ANY_KEY
from belieflab.session.steps.presenter import key_name
from belieflab.session.task.adapting import AdaptiveLevels
from belieflab.session.task.slips import check_yields

if TYPE_CHECKING:
    from belieflab.session.task.task import Task

_REPEATED_TRIALS = 5
_MIN_PX_PER_CYCLE = 4
_LONG_SHOW_S, _LONG_LIMIT_S = 30, 300
_ANY_RATE_HZ = 48_000


class DryRun:
    """Making one rehearses every trial, and notes the stimuli, sounds and keys that it met."""

    def __init__(self, task: "Task") -> None:
        self._task = task
        self.stimuli: set[Stimulus] = set()
        self.sounds: set[Cue] = set()
        self.keys: set[str] = set()
        self.attempts: list[tuple[Attempt, Appearance]] = []
        """The rehearsals of the trials, and of what follows them."""
        self.psychopy_scenes: dict[object, Scene] = {}
        """One for each kind of PsychoPy stimulus, which can be tried only in the window."""
        self._on_mean_grey = False
        check_yields(type(task))
        outline = task.outline()
        if outline != task.outline():
            raise not_repeatable(task.name, "its stimuli differ from one time to the next")
        for number, planned in enumerate(s for s in outline if isinstance(s, PlannedTrial)):
            course = self._rehearse(planned, keep=True)
            if number < _REPEATED_TRIALS and course != self._rehearse(planned, keep=False):
                raise not_repeatable(task.name, "its steps differ from one time to the next")
        self.levels = AdaptiveLevels(task)
        if task.adaptive is not None:
            self._rehearse_limits()
        used = [*self.stimuli, *(cue.sound for cue in self.sounds)]
        for file in sorted({one.file for one in used if isinstance(one, Picture | Sound)}):
            task.check_file(file)

    def remarks(self) -> list[str]:
        """Point out a time that looks like milliseconds."""
        long = [
            step
            for attempt, _ in self.attempts
            for step in attempt.steps
            if (step.limit_s or 0.0) > (_LONG_LIMIT_S if step.waits else _LONG_SHOW_S)
        ]
        return [
            f"A {type(step).__name__} step of {self._task.name} is given {step.limit_s:g} s. Times "
            f"are in seconds: for {step.limit_s:g} ms, write {(step.limit_s or 0.0) / 1000:g}."
            for step in long[:1]
        ]

    @property
    def named_keys(self) -> frozenset[str]:
        return frozenset(key for key in self.keys if key != ANY_KEY and key[:1] != "{")

    def check_rig(self, rig: Rig) -> None:
        """Refuse what could not be shown, played or answered as it is meant."""
        task, screen = self._task, rig.screen
        for key in sorted(self.keys):
            name = key_name(key, rig.keys)
            if name in (rig.keys.pause, rig.keys.quit):
                raise UserError(
                    f"{task.name} asks for the key '{name}', with which the rig pauses or quits. "
                    "Choose another in the task, or under [keys] in the rig file."
                )
            if name.startswith("{"):
                raise UserError(
                    f"{task.name} asks for the key {name}, which the rig does not have."
                )
        geometry = Geometry.of_screen(task.units, (screen.width_px, screen.height_px), screen)
        if self._on_mean_grey:
            screen.half_tangents()
            curve_of(screen)
        for file in sorted({one.file for one in self.stimuli if isinstance(one, Picture)}):
            open_picture(file, task.read_file)
        for cue in self.sounds:
            cue.samples(_ANY_RATE_HZ)
        for stimulus in self.stimuli:
            if isinstance(stimulus, Grating):
                self._check_grating(stimulus, geometry, screen)
            elif isinstance(stimulus, Text) and (letter := missing_letter(stimulus.text)):
                raise UserError(
                    f"{task.name} shows the character U+{ord(letter):04X}, which the font lacks. "
                    "Show it as a picture, or as a PsychoPyStimulus with a font of your own."
                )

    def _rehearse_limits(self) -> None:
        """Try the lowest and the highest level of each adaptive track, which anyone may reach."""
        for end in (0, 1):
            self.levels = AdaptiveLevels(self._task, end)
            for step in self._task.schedule(self.levels):
                first = self.levels.first_trials
                if isinstance(step, PlannedTrial) and (step.phase, step.trial) in first:
                    self._rehearse(step, keep=True)

    def _rehearse(self, planned: PlannedTrial, keep: bool) -> list[object]:
        """Return all that must be the same each time."""
        task, course = self._task, list[object]()
        appearance = task.appearance_of(planned.stimulus)
        for attempt in task.expected_attempts(planned.stimulus):
            if keep:
                self.attempts.append((attempt, appearance))
            course += [attempt.columns, *self._look_at(attempt, appearance)]
        return course

    def _look_at(self, attempt: Attempt, appearance: Appearance) -> list[object]:
        seen: list[object] = []
        for step, result in zip(attempt.steps, attempt.results, strict=True):
            self.keys.update(step.keys)
            self.sounds.update(sounds := appearance.sounds(step))
            seen += [step.limit_s, sounds]
            for time_s in (0.0, (result.end_s or 0.0) - result.onset_s):
                scene = appearance.scene(step, result, time_s)
                for stimulus in scene.canvas.stimuli if scene.canvas else ():
                    self.stimuli.add(stimulus)
                    if isinstance(stimulus, PsychoPyStimulus):
                        kind = getattr(stimulus.make, "__code__", stimulus.make)
                        self.psychopy_scenes.setdefault(kind, scene)
                self._on_mean_grey |= scene.field is not None
                seen.append(scene.canvas)
        return seen

    def _check_grating(self, grating: Grating, geometry: Geometry, screen: Screen) -> None:
        name = self._task.name
        if (most := curve_of(screen).max_contrast()) < grating.contrast:
            raise UserError(
                f"This screen reaches a contrast of {floor(100 * most) / 100:g}, and {name} asks "
                f"for {grating.contrast:g}. Lower that."
            )
        if grating.frequency * _MIN_PX_PER_CYCLE > geometry.length_px(1.0):
            raise UserError(
                f"A grating of {name} has {geometry.length_px(1.0) / grating.frequency:.1f} pixels "
                f"a cycle, and needs {_MIN_PX_PER_CYCLE}. Lower its frequency, or seat the "
                "participant further away."
            )
        if (flicker_hz := abs(grating.speed) * grating.frequency) >= screen.refresh_hz / 2:
            raise UserError(
                f"A grating of {name} passes at {flicker_hz:.0f} Hz, and at {screen.refresh_hz:g} "
                "frames a second would seem to move backward. Lower its speed or its frequency."
            )
