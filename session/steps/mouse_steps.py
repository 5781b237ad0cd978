"""The steps of a trial that listen to the mouse. Each logs a sample of it for each frame."""

from collections.abc import Callable, Mapping
from typing import Any

from belieflab.session.scenes.stimuli import Position, Stimulus
from belieflab.session.steps.key_steps import TrialStep, plain_choice
from belieflab.session.steps.mistakes import call_by_name
from belieflab.session.steps.results import (
    KeyPress,
    MadeUpAnswer,
    MouseButton,
    MouseSample,
    StepResult,
)

Targets = Mapping[Any, Stimulus]
_MADE_UP_SAMPLES = 30


class MouseStep(TrialStep):
    """``start`` puts the mouse somewhere first. ``cursor`` says whether a pointer is drawn."""

    def __init__(
        self,
        scene: Any,
        limit_s: float | None,
        allow_miss: bool,
        start: Position | None,
        cursor: bool,
    ) -> None:
        super().__init__(scene, limit_s, allow_miss)
        self.start = None if start is None else (float(start[0]), float(start[1]))
        self.cursor = cursor

    def inputs(self, result: StepResult, time_s: float) -> dict[str, Any]:
        path = result.path_until(time_s)
        mouse = path[-1][1:] if path else self.start or (0.0, 0.0)
        return {"time_s": time_s, "mouse": mouse, "path": path}

    def _move(self, result: StepResult, to: Position, until_s: float) -> None:
        """Make up a straight movement, from where the path ends."""
        from_s, *here = result.path[-1] if result.path else (0.0, *(self.start or (0.0, 0.0)))
        for share in (sample / _MADE_UP_SAMPLES for sample in range(_MADE_UP_SAMPLES + 1)):
            x, y = (old + share * (new - old) for old, new in zip(here, to, strict=True))
            result.path.append(MouseSample(from_s + share * (until_s - from_s), x, y))
        result.position, result.end_s = to, result.onset_s + until_s


class WaitForClick(MouseStep):
    """Show a scene until a click. The result has ``position``, ``x``, ``y``, ``rt_s`` and ``path``.

    Parameters
    ----------
    scene
        As for `Show`. A function in it can ask for ``mouse``, the position, and ``path``.
    on
        Stimuli by their names. They are drawn too. Only a click on one of them counts, and the
        result has its name as ``choice``.
    start
        Where the mouse is put first.
    cursor
        Whether a pointer is drawn.
    button
        "left", "middle", "right" or "any".
    timeout_s, allow_miss
        As for `WaitForKey`.

    Examples
    --------
    >>> WaitForClick([], start=(0, -0.3), timeout_s=3).start
    (0.0, -0.3)
    """

    def __init__(
        self,
        scene: Any = (),
        on: Targets | None = None,
        *,
        start: Position | None = None,
        cursor: bool = True,
        button: str = "left",
        timeout_s: float | None = None,
        allow_miss: bool = False,
    ) -> None:
        super().__init__(scene, timeout_s, allow_miss, start, cursor)
        if button not in ("left", "middle", "right", "any"):
            raise ValueError(f"a button is 'left', 'middle', 'right' or 'any': got {button!r}")
        if not isinstance(on, Mapping | None):
            raise ValueError('give each target with its name, as in on={"start": Disc(0.02)}')
        self._targets = {plain_choice(name): one for name, one in (on or {}).items()}
        self._button = button
        for target in self._targets.values():
            target.contains((0.0, 0.0))  # One without an area is refused now, and not at the click.

    @property
    def option_count(self) -> int:
        return len(self._targets) or 1

    def option_of(self, result: StepResult) -> int:
        return list(self._targets).index(result.choice) if self._targets else 0

    def is_answered(self, result: StepResult, presses: list[KeyPress]) -> bool:
        for click in result.buttons:
            if click.down and self._button in (click.button, "any"):
                hit = [name for name, one in self._targets.items() if one.contains(click.position)]
                if hit or not self._targets:
                    self._take(result, click, hit[-1] if hit else None)
                    return True
        return False

    def make_up(self, result: StepResult, answer: MadeUpAnswer) -> None:
        name, position = None, answer.position
        if self._targets:
            name = list(self._targets)[answer.option % len(self._targets)]
            position = self._targets[name].at
        self._move(result, position, answer.rt_s)
        self._take(result, MouseButton(self._button, True, answer.rt_s, position), name)

    def extras(self, inputs: Mapping[str, Any]) -> list[Any]:
        return list(self._targets.values())

    def in_words(self) -> str:
        return "the mouse was clicked"

    def _take(self, result: StepResult, click: MouseButton, name: Any) -> None:
        result.key, result.down_s = click.button, result.onset_s + click.time_s
        result.position, result.choice = click.position, name


class WaitForDrag(WaitForClick):
    """Show a scene until a mouse button has gone down and come up again.

    The result has ``start``, where it went down, ``position``, where it came up, and ``path``.

    Parameters
    ----------
    scene
        As for `WaitForClick`. A function in it can also ask for ``dragged_from``, which is None
        until the button goes down.
    on
        Stimuli by their names, on which a drag may begin. They are drawn until it does.
    start, cursor, button, timeout_s, allow_miss
        As for `WaitForClick`.

    Examples
    --------
    >>> from belieflab.session.task import Disc
    >>> WaitForDrag([], on={"handle": Disc(0.03)}, timeout_s=10).limit_s
    10.0
    """

    def is_answered(self, result: StepResult, presses: list[KeyPress]) -> bool:
        if not super().is_answered(result, presses):
            return False
        result.start = result.position
        down = MouseButton(str(result.key), True, 0.0, result.start or (0.0, 0.0))
        index = next(i for i, one in enumerate(result.buttons) if one._replace(time_s=0.0) == down)
        for up in result.buttons[index:]:
            if up.button == result.key and not up.down:
                result.up_s, result.position = result.onset_s + up.time_s, up.position
                return True
        return False

    def make_up(self, result: StepResult, answer: MadeUpAnswer) -> None:
        super().make_up(
            result, MadeUpAnswer(answer.option, answer.rt_s, 0.0, self.start or (0.0, 0.0))
        )
        result.start = result.position
        self._move(result, answer.position, answer.rt_s + abs(answer.amount))
        result.up_s = result.end_s

    def inputs(self, result: StepResult, time_s: float) -> dict[str, Any]:
        begun = result.rt_s is not None and result.rt_s <= time_s
        return super().inputs(result, time_s) | {"dragged_from": result.start if begun else None}

    def extras(self, inputs: Mapping[str, Any]) -> list[Any]:
        return [] if inputs["dragged_from"] else super().extras(inputs)

    def in_words(self) -> str:
        return "the mouse was dragged"


class TrackMouse(MouseStep):
    """Follow the mouse for a time, or until something is true. The result has ``path``.

    Parameters
    ----------
    scene, start, cursor
        As for `WaitForClick`.
    duration_s
        How long the step lasts. With ``until`` it is the time limit.
    until
        A function that can ask for ``mouse``, ``path`` and ``time_s``, and says whether to stop.
        The result's ``rt_s`` is when it first did.
    allow_miss
        As for `WaitForKey`.

    Examples
    --------
    >>> step = TrackMouse([], 5, until=lambda mouse: mouse[1] > 0.3)
    """

    def __init__(
        self,
        scene: Any = (),
        duration_s: float | None = None,
        *,
        until: Callable[..., bool] | None = None,
        start: Position | None = None,
        cursor: bool = True,
        allow_miss: bool = False,
    ) -> None:
        if duration_s is None and until is None:
            raise ValueError("TrackMouse would never end. Give it duration_s or until")
        super().__init__(scene, duration_s, allow_miss, start, cursor)
        self._until, self.waits = until, until is not None

    def is_answered(self, result: StepResult, presses: list[KeyPress]) -> bool:
        time_s = result.path[-1].time_s
        if self._until is not None and call_by_name(self._until, self.inputs(result, time_s)):
            result.down_s = result.onset_s + time_s
            return True
        return False

    def make_up(self, result: StepResult, answer: MadeUpAnswer) -> None:
        self._move(result, answer.position, answer.rt_s if self.waits else self.limit_s or 0.0)
        if self.waits:
            result.down_s = result.end_s

    def in_words(self) -> str:
        return "the mouse had reached its goal"
