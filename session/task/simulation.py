"""A task's simulated participant, and the answers that lie behind simulated or imported columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import exp
from typing import Any

import numpy as np
from pydantic import create_model

from belieflab.configs.loader import validate
from belieflab.configs.settings import Settings
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import Response
from belieflab.session.steps.mistakes import parameters_of
from belieflab.session.steps.results import MadeUpAnswer

_FAR_OFF = 1e3
_CLOSE = 1e-9


class TaskRandom(RandomStream):
    """The ``random`` that a task is given: a random stream with two more of NumPy's methods."""

    @classmethod
    def of(cls, stream: RandomStream) -> "TaskRandom":
        return cls(*stream._key)

    def lognormal(self, mean: float = 0.0, sigma: float = 1.0) -> float:
        """Draw a value whose logarithm has this mean and standard deviation."""
        return exp(self.normal(mean, sigma))

    def integers(self, low: int, high: int | None = None) -> int:
        """Draw a whole number from ``low`` to below ``high``, or from 0 to below ``low``."""
        low, high = (0, low) if high is None else (low, high)
        return low + int(self.uniform(0, high - low))


@dataclass(frozen=True)
class TaskObserver:
    parameters: dict[str, Any]
    simulate: Callable[[Any, TaskRandom, dict[str, Any]], Response]

    def respond(self, phase: str, stimulus: Any, random: RandomStream) -> Response:
        return self.simulate(stimulus, TaskRandom.of(random), self.parameters)

    def model_dump(self) -> dict[str, Any]:
        return dict(self.parameters)


def observer_parameters(
    simulate: Callable[..., Any] | None, taken: Mapping[str, Any], traits: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the keyword parameters of ``simulate``, with the values that ``--observer`` gives."""
    fields: dict[str, Any] = {
        name: (_type_of(parameter.default), parameter.default)
        for name, parameter in (parameters_of(simulate) if simulate else {}).items()
        if parameter.default is not parameter.empty and name not in taken
    }
    model = create_model("Observer", __base__=Settings, **fields)
    return validate(model, traits, "--observer").model_dump(mode="json")


def guess(random: TaskRandom) -> MadeUpAnswer:
    """Return the answer of someone who pays no attention to the stimulus."""
    position = (random.uniform(-0.4, 0.4), random.uniform(-0.4, 0.4))
    rt_s, amount = random.log_normal(0.6, 0.2), random.log_normal(0.5, 0.3)
    return MadeUpAnswer(random.integers(2520), rt_s, amount, position)


def answer_behind(
    logged: Mapping[str, Any],
    rehearsed: list[MadeUpAnswer],
    columns_after: Callable[[MadeUpAnswer], Mapping[str, Any] | None],
) -> MadeUpAnswer:
    """Find the answer with which the procedure returns the columns that are nearest the logged.

    Each key or target is tried, and the times, the number and the position by least squares.
    """
    from scipy.optimize import least_squares

    def errors(answer: MadeUpAnswer) -> list[float]:
        if (columns := columns_after(answer)) is None:
            return [_FAR_OFF] * len(logged)
        return [_error(columns.get(name, value), value) for name, value in logged.items()]

    def fitted(start: MadeUpAnswer) -> MadeUpAnswer:
        def moved(values: Any) -> MadeUpAnswer:
            rt_s, amount, x, y = map(float, values)
            return replace(start, rt_s=abs(rt_s), amount=amount, position=(x, y))

        if np.linalg.norm(errors(start)) < _CLOSE:
            return start
        first = [start.rt_s, start.amount, *start.position]
        return moved(least_squares(lambda v: errors(moved(v)), first, max_nfev=40).x)

    return min(map(fitted, rehearsed), key=lambda answer: float(np.linalg.norm(errors(answer))))


def _error(made: Any, logged: Any) -> float:
    if type(logged) in (float, int) and isinstance(made, float | int):
        return float(made - logged)
    if isinstance(logged, tuple) and isinstance(made, tuple | list):
        return float(np.linalg.norm(list(map(_error, made, logged))))
    return float(made != logged)


def _type_of(default: Any) -> Any:
    if isinstance(default, bool | str | float):
        return type(default)
    return int | float if isinstance(default, int) else Any
