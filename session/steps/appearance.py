"""From what a step was given to the scene of each of its frames."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from belieflab.session.scenes import stimuli
from belieflab.session.scenes.scene import BLACK, WHITE, Scene, TextFigure
from belieflab.session.scenes.sounds import Cue, Sound, Tone
from belieflab.session.scenes.stimuli import Canvas, Position, ReadFile, Stimulus, Units
from belieflab.session.scenes.visual_field import VisualField
from belieflab.session.scenes.world import Colour
from belieflab.session.steps.key_steps import TrialStep
from belieflab.session.steps.mistakes import call_by_name, own_code, parameters_of
from belieflab.session.steps.mouse_steps import MouseStep
from belieflab.session.steps.results import StepResult

MEAN_GREY = "mean grey"
"""The background whose luminance is halfway between the calibrated screen's black and white."""

_LIGHT_LEVELS = 3 * 140
_POINTER_RADIUS = {"height": 0.006, "deg": 0.25}
_TYPED_HEIGHT, _TYPED_Y = 0.06, -0.25


@dataclass(frozen=True)
class Appearance:
    """All that decides how one trial's steps look and sound."""

    background: Colour | None
    """None is the mean grey."""
    units: Units
    seed: int
    read_file: ReadFile
    source_file: Path

    def scene(self, step: TrialStep, result: StepResult, time_s: float) -> Scene:
        """Return the frame at a time since the step's onset, given what has happened by then."""
        inputs = step.inputs(result, time_s)
        with own_code(self.source_file):
            parts = [*_resolved(step.scene, inputs), *step.extras(inputs)]
            base = next((part for part in parts if isinstance(part, Scene)), self._blank())
            shown = [part for part in parts if isinstance(part, Stimulus)]
            if base.field is None and any(isinstance(one, stimuli.Grating) for one in shown):
                raise ValueError("a Grating needs background = MEAN_GREY in its task")
        light = base.field is not None or sum(base.background) > _LIGHT_LEVELS
        ink, paper = (BLACK, WHITE) if light else (WHITE, BLACK)
        if isinstance(step, MouseStep) and step.cursor:
            shown += self._pointer(inputs["mouse"], ink, paper)
        if "typed" in inputs and not _asks_for("typed", step.scene):
            base = base.plus(TextFigure(f"{inputs['typed']}_", _TYPED_HEIGHT, ink), y=_TYPED_Y)
        if not shown:
            return base
        time_s = time_s if any(map(stimuli.moves_by_itself, shown)) else 0.0
        canvas = Canvas(tuple(shown), self.units, ink, time_s, self.seed, self.read_file)
        return replace(base, canvas=canvas)

    def sounds(self, step: TrialStep) -> list[Cue]:
        """Return those that begin with the step."""
        parts = _flattened(step.scene)
        return [Cue(part, self.read_file) for part in parts if isinstance(part, Sound | Tone)]

    def _blank(self) -> Scene:
        return Scene(field=VisualField()) if self.background is None else Scene(self.background)

    def _pointer(self, position: Position, ink: Colour, paper: Colour) -> list[Stimulus]:
        radius = _POINTER_RADIUS[self.units]
        rim = stimuli.Disc(1.4 * radius, paper, at=position)
        return [rim, stimuli.Disc(radius, ink, at=position)]


def may_change(step: TrialStep) -> bool:
    """Tell whether a function decides what each frame of a step shows."""
    return any(map(callable, _flattened(step.scene)))


def _flattened(scene: Any) -> Iterator[Any]:
    if isinstance(scene, list | tuple):
        for part in scene:
            yield from _flattened(part)
    elif scene is not None:
        yield scene


def _resolved(scene: Any, inputs: Mapping[str, Any], in_function: bool = False) -> Iterator[Any]:
    for part in _flattened(scene):
        if isinstance(part, Stimulus | Scene):
            yield part
        elif isinstance(part, Sound | Tone):
            if in_function:
                raise ValueError(
                    "a sound begins with its step, so no function can return it. Put it beside "
                    "the function, as in [draw, Tone(440)]"
                )
        elif callable(part) and not isinstance(part, type):
            yield from _resolved(_call(part, inputs), inputs, in_function=True)
        else:
            raise ValueError(
                f"a scene holds {part!r:.40}, which is no stimulus. Words go in Text(...), and the "
                "name of a file in Picture(...) or Sound(...)"
            )


def _call(function: Any, inputs: Mapping[str, Any]) -> Any:
    for name, parameter in parameters_of(function).items():
        if name not in (*inputs, "t") and parameter.default is parameter.empty:
            raise ValueError(
                f"a function in a scene asks for '{name}', but this step gives only "
                f"{', '.join(inputs)}. For the mouse, use TrackMouse, WaitForClick or WaitForDrag"
            )
    return call_by_name(function, {"t": inputs["time_s"], **inputs})


def _asks_for(name: str, scene: Any) -> bool:
    return any(callable(part) and name in parameters_of(part) for part in _flattened(scene))
