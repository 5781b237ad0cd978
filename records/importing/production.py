"""Importing targets and responses."""

from collections.abc import Sequence

from belieflab.records.importing.kind import ImportKind, Values, check_same_unit, check_unsigned


class ProductionImport(ImportKind):
    name = "production"
    stimulus = ("target",)
    response = "response"

    def check(self, rows: Sequence[Values]) -> None:
        check_unsigned(rows, "response")
        check_same_unit(rows, "response", per="target")
