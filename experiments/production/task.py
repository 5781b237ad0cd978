"""The records of any task in which a person produces a magnitude."""

from collections.abc import Sequence

from belieflab.records import columns
from belieflab.records.importing.kind import ImportKind, Values, check_same_unit, check_unsigned
from belieflab.records.kinds import TaskKind
from belieflab.records.schema import Trial


class ProductionTrial(Trial):
    """A target and the response to it, in any one positive unit."""

    target: float = columns.target("The magnitude to be produced, in the study's own unit.")
    response: float | None = columns.response(
        "The magnitude that was produced, in the same unit.", default=None
    )
    effort_spent: float | None = columns.column(
        "What the response took, such as work or force, in any one unit.", default=None
    )


class ProductionImport(ImportKind):
    stimulus = ("target",)
    response = "response"

    def check(self, rows: Sequence[Values]) -> None:
        check_unsigned(rows, "response")
        check_same_unit(rows, "response", per="target")


class Production(TaskKind):
    trial_type = ProductionTrial
    import_type = ProductionImport
