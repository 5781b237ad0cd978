"""Importing pushes of a real puck."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from belieflab.experiments.puck_haptic.protocol import PuckHapticProtocol
from belieflab.physics.sliding import Slide
from belieflab.records.importing.kind import (
    ProtocolImport,
    Values,
    check_plausible,
    check_same_unit,
    check_unsigned,
)

_SLIDE_RATIO = 20


class HapticImport(ProtocolImport[PuckHapticProtocol]):
    stimulus = ("distance_m",)
    labels = ("puck",)
    response = "release_speed_m_s"
    limits: ClassVar[Mapping[str, tuple[float, str, float]]] = {
        "release_speed_m_s": (15, "millimetres a second", 0.001),
        "distance_m": (15, "centimetres", 0.01),
        "mass_kg": (20, "grams", 0.001),
    }

    def known_labels(self) -> dict[str, list[str]]:
        return {"condition": list(self.settings.conditions)}

    def complete(self, values: Values) -> Values:
        mass_kg = values.get("mass_kg", self.settings.conditions.get(values.get("condition", "")))
        if mass_kg is None or mass_kg <= 0:
            raise ValueError(
                "the puck's mass is unknown. Name its column with --column mass_kg=NAME, or give "
                "it with --value mass_kg=0.25"
            )
        if not 0 < values.get("friction", 0) <= 1:
            raise ValueError(
                "mass beliefs need the table's friction coefficient, between 0 and 1. Give it with "
                "--value friction=0.2, or name its column with --column friction=NAME"
            )
        row = {
            "mass_kg": mass_kg,
            "puck": f"{mass_kg:g} kg",
            "gravity_m_s2": self.settings.gravity_m_s2,
        }
        if (speed_m_s := values.get("release_speed_m_s", 0)) > 0:
            slide_m = Slide(speed_m_s, values["friction"], (row | values)["gravity_m_s2"]).length_m
            row |= {
                "slide_m": slide_m,
                "error_m": values.get("slide_m", slide_m) - values["distance_m"],
            }
        return row

    def check(self, rows: Sequence[Values]) -> None:
        check_unsigned(rows, "release_speed_m_s")
        check_plausible(rows, self.limits)
        check_same_unit(rows, "slide_m", "distance_m", _SLIDE_RATIO)
