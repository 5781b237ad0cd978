"""Importing timed presses."""

from collections.abc import Sequence
from typing import ClassVar

from belieflab.experiments.interception_timing.protocol import TimingProtocol
from belieflab.experiments.interception_timing.records import timing_outcome
from belieflab.experiments.speed_shared.importing import CONTRAST_LIMIT, SPEED_LIMIT
from belieflab.records.importing.kind import (
    ProtocolImport,
    Values,
    check_plausible,
    check_unsigned,
    typical,
)
from belieflab.records.importing.labels import PRACTICE_NAME

_LATENESS_LIMIT = 3


class TimingImport(ProtocolImport[TimingProtocol]):
    stimulus = ("speed_deg_s", "contrast")
    response = "response_s"
    from_protocol: ClassVar = {"distance_deg": "layout.distance_deg"}
    limits = {"contrast": CONTRAST_LIMIT, "speed_deg_s": SPEED_LIMIT} | {
        "response_s": (60, "milliseconds", 0.001)
    }

    def known_labels(self) -> dict[str, list[str]]:
        return {"phase": [phase.name for phase in self.settings.phases]}

    def complete(self, values: Values) -> Values:
        layout, name = self.settings.layout, values.get("phase", "")
        if (distance_deg := values.get("distance_deg", layout.distance_deg)) <= 0:
            raise ValueError(f"distance_deg is {distance_deg:g}. Make it positive, or empty")
        phase = next((phase for phase in self.settings.phases if phase.name == name), None)
        fed = phase.feedback_contrasts if phase else self.settings.feedback_contrasts
        row: Values = {
            "distance_deg": distance_deg,
            "training": phase.training if phase else bool(PRACTICE_NAME.fullmatch(name)),
            "feedback": round(values["contrast"], 6) in fed,
        }
        if (response_s := values.get("response_s", 0)) > 0:
            row |= timing_outcome(
                values["speed_deg_s"], distance_deg, response_s, layout.ring_radius_deg
            )
        return row

    def impossible(self, values: Values) -> str | None:
        if values.get("response_s", 0) > (limit_s := self.settings.timing.max_response_s):
            return f"response_s is over timing.max_response_s, {limit_s:g}"
        return super().impossible(values)

    def check(self, rows: Sequence[Values]) -> None:
        check_unsigned(rows, "response_s")
        check_plausible(rows, self.limits)
        timed = [row | {"arrival_s": row["distance_deg"] / row["speed_deg_s"]} for row in rows]
        ratio = typical(timed, "response_s", per="arrival_s") or 1
        if not 1 / _LATENESS_LIMIT < ratio < _LATENESS_LIMIT:
            raise ValueError(
                f"the presses typically take {ratio:.3g} times as long as the grating needs for "
                f"{rows[0]['distance_deg']:g} degrees. Check that response_s is in seconds from "
                "its vanishing, or give your task's distance with --set layout.distance_deg=..."
            )
