"""Importing keyboard shots."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from belieflab.experiments.puck_keyboard.protocol import PuckKeyboardProtocol
from belieflab.experiments.puck_keyboard.records import PuckStimulus, slide_of
from belieflab.records.importing.kind import (
    ProtocolImport,
    Values,
    check_plausible,
    check_same_unit,
    check_unsigned,
    typical,
)

_PHYSICS_TOLERANCE = 0.05
_UNSEEN_SLIDE_RATIO = 50


class PuckImport(ProtocolImport[PuckKeyboardProtocol]):
    stimulus = ("distance_m",)
    labels = ("puck",)
    response = "press_s"
    from_protocol: ClassVar = {"force_n": "physics.force_n", "friction": "physics.friction"}
    limits: ClassVar = {
        "press_s": (30, "milliseconds", 0.001),
        "distance_m": (50, "centimetres", 0.01),
        "mass_kg": (100, "grams", 0.001),
    }

    @cached_property
    def _feedback(self) -> dict[str, bool]:
        return {phase.name: phase.feedback for phase in self.settings.phases}

    def known_labels(self) -> dict[str, list[str]]:
        return {"phase": list(self._feedback), "condition": list(self.settings.conditions)}

    def complete(self, values: Values) -> Values:
        for column in ("mass_kg", "force_n", "friction", "gravity_m_s2"):
            if values.get(column, 1) <= 0:
                raise ValueError(f"{column} is {values[column]:g}. Make it positive, or empty")
        row = dict(self.settings.physics) | {
            "feedback": self._feedback.get(values.get("phase", ""))
        }
        if "mass_kg" in values:
            row["puck"] = f"{values['mass_kg']:g} kg"
        if slide := slide_of(_stimulus(row | values), values.get("press_s")):
            row |= {"release_speed_m_s": slide.speed_m_s, "slide_m": slide.length_m}
        if (slide_m := (row | values).get("slide_m")) is not None:
            row["error_m"] = slide_m - values["distance_m"]
        return row

    def impossible(self, values: Values) -> str | None:
        if values.get("press_s", 0) > (limit_s := self.settings.timing.max_press_s):
            return f"press_s is over timing.max_press_s, {limit_s:g}"
        return super().impossible(values)

    def check(self, rows: Sequence[Values]) -> None:
        check_unsigned(rows, "press_s")
        check_unsigned(rows, "slide_m")
        check_plausible(rows, self.limits)
        slides = [
            {"slide_m": row["slide_m"], "expected_m": slide.length_m}
            for row in rows
            if (slide := slide_of(_stimulus(row), row.get("press_s")))
        ]
        ratio = typical(slides, "slide_m", per="expected_m")
        if ratio is None:
            check_same_unit(rows, "slide_m", "distance_m", _UNSEEN_SLIDE_RATIO)
        elif abs(ratio - 1) > _PHYSICS_TOLERANCE:
            raise ValueError(
                f"the slides are {ratio:.3g} times what a force of {rows[0]['force_n']:g} N and a "
                f"friction of {rows[0]['friction']:g} give, so mass beliefs would be wrong. Check "
                "the units (--scale slide_m=0.01 converts centimetres), or give your task's "
                "values with --set physics.force_n=... --set physics.friction=..."
            )


def _stimulus(row: Values) -> PuckStimulus:
    return PuckStimulus(**{name: row[name] for name in PuckStimulus.model_fields if name in row})
