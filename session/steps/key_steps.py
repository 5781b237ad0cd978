"""The steps of a trial that show something, and those that wait for the keyboard."""

from collections.abc import Iterable, Mapping
from math import isfinite
from typing import Any

from belieflab.session.steps.results import KeyPress, MadeUpAnswer, StepResult

ANY_KEY = "any"
RESPONSE_KEY, LEFT_KEY, RIGHT_KEY = "{key}", "{left}", "{right}"
_ENTER, _DECIMAL = ("return", "num_enter"), ("comma", "period", "num_decimal")
_MINUS, _ERASE = ("minus", "num_subtract"), ("backspace", "delete")
_MAX_TYPED = 12
_TYPING_S = 0.15
_ROUNDING_S = 1e-9


class TrialStep:
    """One stretch of a trial. A subclass says what answers it.

    ``scene`` is a stimulus, a sound, a function that returns stimuli, or a list of those.
    When ``limit_s`` is up without an answer, the attempt is void, unless ``allow_miss``.
    """

    waits = True
    """Whether the end of the time is a miss."""
    keys: tuple[str, ...] = ()
    """Those that it listens to."""

    def __init__(self, scene: Any, limit_s: float | None, allow_miss: bool = False) -> None:
        if limit_s is not None and not (isfinite(limit_s) and limit_s > -_ROUNDING_S):
            raise ValueError(f"{type(self).__name__} needs a time of 0 s or more: got {limit_s:g}")
        self.scene, self.allow_miss = scene, allow_miss
        self.limit_s = None if limit_s is None else max(float(limit_s), 0.0)

    @property
    def option_count(self) -> int:
        return len(self.keys) or 1

    def option_of(self, result: StepResult) -> int:
        """Return which of the keys or targets answered, from 0."""
        return self.keys.index(result.key) if result.key in self.keys else 0

    def is_answered(self, result: StepResult, presses: list[KeyPress]) -> bool:
        """Write the answer into the result, if there is one. ``presses`` are those in time."""
        return False

    def make_up(self, result: StepResult, answer: MadeUpAnswer) -> None:
        """Fill in a result as if someone had given this answer."""
        result.end_s = result.onset_s + (self.limit_s or 0.0)

    def inputs(self, result: StepResult, time_s: float) -> dict[str, Any]:
        """Return what a function in the scene can ask for, at a time since the onset."""
        return {"time_s": time_s}

    def extras(self, inputs: Mapping[str, Any]) -> list[Any]:
        """Return what the step draws over its scene."""
        return []

    def in_words(self) -> str:
        """Say what ends the step, for the methods text."""
        return ""


class Show(TrialStep):
    """Show a scene for a time, in whole frames.

    Parameters
    ----------
    scene
        A stimulus, a sound, a function that returns stimuli, or a list of those. [] is blank.
    duration_s
        It is rounded to whole frames, and the next step makes up for the rounding.

    Examples
    --------
    >>> Show([], 0.5).limit_s
    0.5
    """

    waits = False

    def __init__(self, scene: Any, duration_s: float) -> None:
        super().__init__(scene, float(duration_s))


class LeadIn(Show):
    """Like `Show`, but before the stimulus: the trial's onset and its logged frames begin later."""


class WaitForKey(TrialStep):
    """Show a scene until a key goes down. The result has ``key``, ``down_s`` and ``rt_s``.

    Parameters
    ----------
    scene
        As for `Show`.
    keys
        PsychoPy's name of a key, a list of names, or "any". The default is the rig's response key.
    timeout_s
        Without it, there is no time limit.
    allow_miss
        Whether the trial goes on when the time is up, with a result that is false.

    Examples
    --------
    >>> WaitForKey([], keys=["f", "j"], timeout_s=2).keys
    ('f', 'j')
    """

    def __init__(
        self,
        scene: Any = (),
        keys: str | Iterable[str] = RESPONSE_KEY,
        *,
        timeout_s: float | None = None,
        allow_miss: bool = False,
    ) -> None:
        super().__init__(scene, timeout_s, allow_miss)
        if not isinstance(keys, Iterable) or not keys:
            raise ValueError(f"the keys must be named, but got {keys!r}. A time is timeout_s=...")
        self.keys = tuple(str(key).lower() for key in ([keys] if isinstance(keys, str) else keys))

    def is_answered(self, result: StepResult, presses: list[KeyPress]) -> bool:
        for press in presses:
            if press.key in self.keys or ANY_KEY in self.keys:
                result.key, result.down_s, result.up_s = press
                return True
        return False

    def make_up(self, result: StepResult, answer: MadeUpAnswer) -> None:
        result.key = self.keys[answer.option % len(self.keys)]
        result.down_s = result.end_s = result.onset_s + answer.rt_s

    def in_words(self) -> str:
        return "a key was pressed"


class WaitForHold(WaitForKey):
    """Show a scene until a key has gone down and come up again.

    The result has ``key``, ``down_s``, ``rt_s``, ``up_s`` and ``held_s``.

    Parameters
    ----------
    scene
        As for `Show`. A function in it can ask for ``held_s``, the time so far.
    keys, timeout_s, allow_miss
        As for `WaitForKey`. The key must come up within the time limit.

    Examples
    --------
    >>> WaitForHold([], "space", timeout_s=5).keys
    ('space',)
    """

    def is_answered(self, result: StepResult, presses: list[KeyPress]) -> bool:
        return super().is_answered(result, presses) and result.up_s is not None

    def make_up(self, result: StepResult, answer: MadeUpAnswer) -> None:
        super().make_up(result, answer)
        result.up_s = result.end_s = result.onset_s + answer.rt_s + abs(answer.amount)

    def inputs(self, result: StepResult, time_s: float) -> dict[str, Any]:
        held_s = 0.0 if result.rt_s is None else max(time_s - result.rt_s, 0.0)
        return {"time_s": time_s, "held_s": held_s}

    def in_words(self) -> str:
        return "a key was held down and released"


class WaitForChoice(WaitForKey):
    """Show a scene until one of some keys goes down. The result has its meaning as ``choice``.

    Parameters
    ----------
    scene
        As for `Show`.
    options
        A word, a number, True or False for each key. By default the rig's left and right keys mean
        "left" and "right".
    timeout_s, allow_miss
        As for `WaitForKey`.

    Examples
    --------
    >>> WaitForChoice([], {"f": "old", "j": "new"}).keys
    ('f', 'j')
    """

    def __init__(
        self,
        scene: Any = (),
        options: Mapping[str, str | float | bool] | None = None,
        *,
        timeout_s: float | None = None,
        allow_miss: bool = False,
    ) -> None:
        options = options or {LEFT_KEY: "left", RIGHT_KEY: "right"}
        if not isinstance(options, Mapping):
            raise ValueError('give each key with its meaning, as in {"f": "old", "j": "new"}')
        super().__init__(scene, options, timeout_s=timeout_s, allow_miss=allow_miss)
        self._meanings = dict(zip(self.keys, map(plain_choice, options.values()), strict=True))

    def is_answered(self, result: StepResult, presses: list[KeyPress]) -> bool:
        if answered := super().is_answered(result, presses):
            result.choice = self._meanings.get(str(result.key), self._meanings.get(ANY_KEY))
        return answered

    def make_up(self, result: StepResult, answer: MadeUpAnswer) -> None:
        super().make_up(result, answer)
        result.choice = self._meanings[str(result.key)]

    def in_words(self) -> str:
        return f"one of {len(self.keys)} keys was pressed"


class WaitForNumber(TrialStep):
    """Show a scene while a number is typed, until Enter. The result has ``number`` and ``rt_s``.

    Backspace erases, and a comma is a decimal mark as a point is.

    Parameters
    ----------
    scene
        As for `Show`. The digits are shown below the centre, unless a function in the scene asks
        for ``typed`` and shows them itself.
    lowest, highest
        Enter does nothing while the number is outside these limits.
    whole
        Whether only a whole number is accepted.
    timeout_s, allow_miss
        As for `WaitForKey`.

    Examples
    --------
    >>> WaitForNumber([], lowest=0, highest=100, timeout_s=10).limit_s
    10.0
    """

    def __init__(
        self,
        scene: Any = (),
        *,
        lowest: float = float("-inf"),
        highest: float = float("inf"),
        whole: bool = False,
        timeout_s: float | None = None,
        allow_miss: bool = False,
    ) -> None:
        super().__init__(scene, timeout_s, allow_miss)
        if lowest > highest:
            raise ValueError(f"no number is from {lowest:g} to {highest:g}")
        self._lowest, self._highest, self._whole = lowest, highest, whole

    def is_answered(self, result: StepResult, presses: list[KeyPress]) -> bool:
        for index, press in enumerate(presses):
            if press.key in _ENTER and (number := self._accepted(presses[:index])) is not None:
                result.key, result.down_s, result.number = press.key, press.down_s, number
                return True
        return False

    def make_up(self, result: StepResult, answer: MadeUpAnswer) -> None:
        wanted = round(answer.amount) if self._whole else answer.amount
        result.number = number = float(min(max(wanted, self._lowest), self._highest))
        names = {".": "period", "-": "minus"}
        keys = [names.get(letter, letter) for letter in f"{number:.6f}".rstrip("0").rstrip(".")]
        result.key = _ENTER[0]
        result.down_s = result.end_s = result.onset_s + answer.rt_s
        every_s = min(_TYPING_S, answer.rt_s / (len(keys) + 2))
        for left, key in zip(range(len(keys) + 1, 1, -1), keys, strict=True):
            result.keys.append(KeyPress(key, result.down_s - left * every_s))

    def inputs(self, result: StepResult, time_s: float) -> dict[str, Any]:
        so_far = [press for press in result.keys if 0 <= press.down_s - result.onset_s <= time_s]
        return {"time_s": time_s, "typed": typed_text(so_far)}

    def in_words(self) -> str:
        return "a number was typed"

    def _accepted(self, presses: list[KeyPress]) -> float | None:
        if not (text := typed_text(presses)).strip("-.,"):
            return None
        number = float(text.replace(",", "."))
        fits = self._lowest <= number <= self._highest and (number.is_integer() or not self._whole)
        return number if fits else None


def typed_text(presses: Iterable[KeyPress]) -> str:
    """Return the number that these keys have written so far."""
    text = ""
    for key, *_ in presses:
        if key in _ERASE:
            text = text[:-1]
        elif key in _MINUS and not text:
            text = "-"
        elif key in _DECIMAL and not {".", ","} & set(text):
            text += "," if key == "comma" else "."
        elif (digit := key.removeprefix("num_")).isdigit() and len(text) < _MAX_TYPED:
            text += digit
    return text


def plain_choice(meaning: Any) -> Any:
    """Refuse what would not come back from the log as it went in."""
    if not isinstance(meaning, str | int | float | None):
        raise ValueError(f"a choice must be a word, a number, True or False: got {meaning!r:.40}")
    return meaning
