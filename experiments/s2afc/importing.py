"""Importing choices between two sizes."""

from collections.abc import Sequence
from math import isclose

from belieflab.experiments.size_shared.importing import SizeImport
from belieflab.records.importing.kind import Values

_ROUNDING_M = 0.00051
_EQUAL_SHARE = 0.05


class S2afcImport(SizeImport):
    stimulus = ("object", "current_m", "proposal_m")
    response = "chosen_m"

    def complete(self, values: Values) -> Values:
        chosen_m, shown = values.get("chosen_m", 0), (values["current_m"], values["proposal_m"])
        if chosen_m > 0 and not any(
            isclose(chosen_m, size_m, abs_tol=_ROUNDING_M) for size_m in shown
        ):
            raise ValueError(f"chosen_m is {chosen_m:g}, which is neither of the sizes shown")
        return self._true_size(values)

    def check(self, rows: Sequence[Values]) -> None:
        super().check(rows)
        equal = sum(row["current_m"] == row["proposal_m"] for row in rows)
        if equal > max(1, _EQUAL_SHARE * len(rows)):
            raise ValueError(
                f"current_m equals proposal_m in {equal} of {len(rows)} trials, so it looks like "
                "the chain's state after the choice. It must be the state before it"
            )
