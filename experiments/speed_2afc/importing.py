"""Importing speed comparisons."""

from collections.abc import Sequence
from math import sqrt

from belieflab.experiments.speed_shared.importing import CONTRAST_LIMIT, SPEED_LIMIT
from belieflab.records.importing.kind import ImportKind, Values, check_plausible

_REVERSED_Z = 3


class SpeedComparisonImport(ImportKind):
    stimulus = ("ref_speed_deg_s", "ref_contrast", "test_speed_deg_s", "test_contrast")
    response = "test_faster"
    limits = dict.fromkeys(stimulus[::2], SPEED_LIMIT) | dict.fromkeys(
        stimulus[1::2], CONTRAST_LIMIT
    )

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
