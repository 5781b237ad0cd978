"""Importing adjusted distances."""

from collections.abc import Sequence

from belieflab.experiments.size_shared.importing import SizeImport
from belieflab.records.importing.kind import Values, check_same_unit, check_unsigned


class MoaImport(SizeImport):
    stimulus = ("fixed_object", "moved_object", "fixed_distance_m")
    response = "final_distance_m"

    def complete(self, values: Values) -> Values:
        return self._sizes(values, "fixed", "moved")

    def check(self, rows: Sequence[Values]) -> None:
        check_unsigned(rows, "final_distance_m")
        super().check(rows)
        check_same_unit(rows, "final_distance_m", per="fixed_distance_m")
