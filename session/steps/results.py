"""What happened in one step of a trial. From that, the log can go through the trial again."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from belieflab.session.scenes.stimuli import Position


class KeyPress(NamedTuple):
    """A key that went down. ``up_s`` is known if it came up within the step."""

    key: str
    down_s: float
    up_s: float | None = None


class MouseSample(NamedTuple):
    """Where the mouse was, in the task's units, at a time since the step's onset."""

    time_s: float
    x: float
    y: float


class MouseButton(NamedTuple):
    """A button that went down or came up, at a time since the step's onset."""

    button: str
    down: bool
    time_s: float
    position: Position


@dataclass
class StepResult:
    """What a ``yield`` returns. Times are seconds since the start of the sitting.

    It is false if the response was missed. What does not apply to the step is None.

    Attributes
    ----------
    onset_s
        When the step's first frame appeared.
    missed
        Whether the time ran out without a response.
    key, down_s, up_s
        The key or mouse button that answered, and when it went down and came up.
    rt_s, held_s
        From the onset to its going down, and from then to its coming up.
    choice, number
        The meaning of the key or the name of the clicked target, and the typed number.
    position, x, y, start, path
        Where the mouse ended, where a drag began, and a sample ``(time_s, x, y)`` for each frame.
    keys
        All keys that went down during the step.

    Examples
    --------
    >>> press = StepResult("WaitForKey", onset_s=2.0, key="space", down_s=2.5)
    >>> bool(press), press.rt_s
    (True, 0.5)
    """

    step: str
    """The step's class."""
    onset_s: float
    """When its first frame appeared."""
    limit_s: float | None = None
    """The duration or the time limit that was asked for."""
    end_s: float | None = None
    """When the frame after its last was due."""
    missed: bool = False
    key: str | None = None
    """The key or the mouse button that answered."""
    down_s: float | None = None
    """When that went down."""
    up_s: float | None = None
    choice: Any = None
    number: float | None = None
    position: Position | None = None
    """Of the click, of the drag's end, or of the mouse at the end of the step."""
    start: Position | None = None
    """Where a drag began."""
    keys: list[KeyPress] = field(default_factory=list)
    """All keys that went down, whether or not they answered."""
    path: list[MouseSample] = field(default_factory=list)
    buttons: list[MouseButton] = field(default_factory=list)

    def __bool__(self) -> bool:
        return not self.missed

    @property
    def rt_s(self) -> float | None:
        """From the step's onset to the key or button going down."""
        return None if self.down_s is None else self.down_s - self.onset_s

    @property
    def held_s(self) -> float | None:
        return None if self.down_s is None or self.up_s is None else self.up_s - self.down_s

    @property
    def x(self) -> float | None:
        return None if self.position is None else self.position[0]

    @property
    def y(self) -> float | None:
        return None if self.position is None else self.position[1]

    def path_until(self, time_s: float) -> list[MouseSample]:
        """Return the mouse's samples up to a time since the onset, and at least the first."""
        return self.path[: bisect_right(self.path, time_s, key=lambda one: one.time_s) or 1]

    def logged(self) -> dict[str, Any]:
        """Return the plain values that the log keeps: all but those that are empty."""
        empty = vars(StepResult(self.step, self.onset_s))
        values = {name: value for name, value in vars(self).items() if value != empty[name]}
        return {"step": self.step, "onset_s": self.onset_s} | values

    @staticmethod
    def from_log(values: dict[str, Any]) -> "StepResult":
        result = StepResult(**values)
        result.keys = [KeyPress(*press) for press in result.keys]
        result.path = [MouseSample(*sample) for sample in result.path]
        result.buttons = [MouseButton(b, down, s, (x, y)) for b, down, s, (x, y) in result.buttons]
        for name in ("position", "start"):
            if values.get(name):
                setattr(result, name, tuple(values[name]))
        return result


@dataclass(frozen=True)
class MadeUpAnswer:
    """A response that nobody gave: for a rehearsal, and for trials whose steps were not logged."""

    option: int = 0
    """Which of a step's keys or targets, counted round and round."""
    rt_s: float = 0.6
    amount: float = 0.5
    """How long a key was held, or the number that was typed."""
    position: Position = (0.1, 0.05)
    missed: bool = False
    """Counts only where a miss is allowed."""
    missed_after_s: float | None = None
    """How long the missed step was shown, where that is known. Otherwise it is its time limit."""
