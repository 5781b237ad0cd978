"""Simulated people whose traits differ by level.

``--observer noise=0.1`` holds everywhere, and ``group.trained.noise=0.05`` at one level. With
``*=`` or ``+=`` in place of ``=``, each person's own value is changed, so people stay different.
"""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.factors import Factors, Levels, cell_label, dotted
from belieflab.configs.loader import assign
from belieflab.records.random_stream import RandomStream
from belieflab.session.experiment import Observer
from belieflab.session.runner import AnyExperiment

_OPTION = "--observer"


@dataclass(frozen=True)
class TraitSetting:
    """One pair of ``--observer``."""

    levels: Levels
    key: str
    operation: str
    """One of "*" and "+", or empty for a fixed value."""
    value: Any

    def change(self, random: RandomStream) -> float:
        """Return one person's factor or summand. A pair [typical, SD] lets it vary over people."""
        typical, sd = self.value if isinstance(self.value, list | tuple) else (self.value, 0.0)
        random = random.stream("effect", cell_label(self.levels), self.key)
        draw = random.log_normal if self.operation == "*" else random.normal
        return draw(typical, sd) if sd else typical


def observer_at(experiment: AnyExperiment, traits: Mapping[str, Any]) -> Observer:
    """Draw an experiment's simulated participant, as they are at its levels.

    The draws depend on neither task, visit nor level, so one person keeps their traits in all.
    """
    header = experiment.header

    def drawn(fixed: Mapping[str, Any]) -> Observer:
        return experiment.draw_observer(
            fixed, RandomStream(header.seed, header.participant, "observer")
        )

    settings = [
        setting
        for setting in trait_settings(traits, experiment.protocol.factors)
        if setting.levels.items() <= header.levels.items()
    ]
    fixed: dict[str, Any] = {}
    for setting in (one for one in settings if not one.operation):
        assign(fixed, setting.key, deepcopy(setting.value), _OPTION)
    observer = drawn(fixed)
    replaced: dict[str, Any] = {}
    for setting in (one for one in settings if one.operation):
        parameters = observer.model_dump() | replaced
        name, *inner = setting.key.split(".")
        if name not in parameters:
            raise UserError(
                f"In {_OPTION}: there is no parameter '{name}'. {suggest(name, parameters)}"
            )
        change = setting.change(RandomStream(header.seed, header.participant))
        changed = _changed(parameters[name], inner, setting, change)
        # Fix a trait where there is one, so that its limits hold and what rests on it follows.
        is_trait = False
        with suppress(UserError):
            is_trait = drawn(fixed | {name: parameters[name]}).model_dump() == observer.model_dump()
        if is_trait:
            observer = drawn(fixed := fixed | {name: changed})
        else:
            replaced[name] = changed
    if not replaced:
        return observer
    assert isinstance(observer, BaseModel)
    return observer.model_copy(update=replaced)


def trait_settings(traits: Mapping[str, Any], factors: Factors) -> list[TraitSetting]:
    """Read ``--observer``. Settings for more levels come later, and so override the others."""
    settings = []
    for whole, value in dotted(traits):
        key, levels = whole, {}
        while (name := key.partition(".")[0]) in factors and name not in levels and "." in key:
            rest, known = key.removeprefix(f"{name}."), factors[name].levels
            fitting = [level for level in known if rest.startswith(f"{level}.")]
            if not fitting:
                raise UserError(
                    f"In {_OPTION} {whole}: a level and then a parameter must follow '{name}'. "
                    + suggest(rest.partition(".")[0], known)
                )
            levels[name] = max(fitting, key=len)
            key = rest.removeprefix(f"{levels[name]}.")
        operation = key[-1] if key.endswith(("*", "+")) else ""
        if operation:
            _check_change(whole, operation, value)
        in_order = {name: levels[name] for name in factors if name in levels}
        settings.append(TraitSetting(in_order, key.rstrip("*+ "), operation, value))
    return sorted(settings, key=lambda setting: len(setting.levels))


def _check_change(key: str, operation: str, value: Any) -> None:
    numbers = list(value) if isinstance(value, list | tuple) else [value, 0]
    are_numbers = len(numbers) == 2 and all(
        type(one) is not bool and isinstance(one, int | float) for one in numbers
    )
    if not are_numbers or numbers[1] < 0 or (operation == "*" and numbers[0] <= 0):
        raise UserError(
            f"In {_OPTION} {key}={value!s:.40}: give a number, or [number, SD over people]. A "
            "factor must be positive."
        )


def _changed(value: Any, inner: list[str], setting: TraitSetting, change: float) -> Any:
    """Change a number, or all those of a table, or those under one of its entries."""
    if isinstance(value, dict):
        if not inner:
            return {name: _changed(one, [], setting, change) for name, one in value.items()}
        if inner[0] not in value:
            raise UserError(
                f"In {_OPTION} {setting.key}: there is no '{inner[0]}'. {suggest(inner[0], value)}"
            )
        return value | {inner[0]: _changed(value[inner[0]], inner[1:], setting, change)}
    if inner or isinstance(value, bool) or not isinstance(value, int | float):
        raise UserError(
            f"In {_OPTION}: {setting.key} is no number, so {setting.operation}= cannot change it."
        )
    return value * change if setting.operation == "*" else value + change
