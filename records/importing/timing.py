"""Importing timed presses, and speed comparisons."""

from collections.abc import Sequence
from math import sqrt
from typing import ClassVar

from belieflab.configs.timing import TimingProtocol
from belieflab.records.importing.kind import (
    ImportKind,
    ProtocolImport,
    Values,
    check_plausible,
    check_unsigned,
    typical,
)
from belieflab.records.importing.labels import PRACTICE_NAME
from belieflab.records.timing import timing_outcome

_CONTRAST = (1, "percent", 0.01)
_SPEED = (60, "minutes of arc per second, or pixels, which need your own factor", 1 / 60)
_LATENESS_LIMIT = 3
_REVERSED_Z = 3


class TimingImport(ProtocolImport[TimingProtocol]):
    name = "interception-timing"
    protocol_type = TimingProtocol
    stimulus = ("speed_deg_s", "contrast")
    response = "response_s"
    from_protocol: ClassVar = {"distance_deg": "layout.distance_deg"}
    limits = {"contrast": _CONTRAST, "speed_deg_s": _SPEED} | {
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


class SpeedComparisonImport(ImportKind):
    name = "speed-2afc"
    stimulus = ("ref_speed_deg_s", "ref_contrast", "test_speed_deg_s", "test_contrast")
    response = "test_faster"
    limits = dict.fromkeys(stimulus[::2], _SPEED) | dict.fromkeys(stimulus[1::2], _CONTRAST)
    chance_share = 0.98  # With one list of stimuli, a careful person repeats most answers.

    def check(self, rows: Sequence[Values]) -> None:
        check_plausible(rows, self.limits)
        right = [
            row["test_faster"] == (row["test_speed_deg_s"] > row["ref_speed_deg_s"])
            for row in rows
            if row["valid"] and row["test_speed_deg_s"] != row["ref_speed_deg_s"]
        ]
        wrong = len(right) - sum(right)
        if wrong - sum(right) > _REVERSED_Z * sqrt(len(right)):
            raise ValueError(
                f"test_faster picks the slower grating in {wrong} of {len(right)} trials, so it "
                "looks reversed. It must be 1 or true where the test seemed faster"
            )
