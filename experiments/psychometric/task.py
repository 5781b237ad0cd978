"""The records of any task in which a person makes a choice about a stimulus's level."""

from belieflab.records import columns
from belieflab.records.importing.kind import ImportKind
from belieflab.records.kinds import TaskKind
from belieflab.records.schema import Trial


class LevelAndChoice(Trial):
    """The level of a stimulus, and one of two answers."""

    level: float = columns.level("The stimulus's level, in the study's own unit.", by=["item"])
    choice: str | None = columns.choice("The answer, or whether it was right.", default=None)
    item: str | None = columns.column(
        "What was judged, if there were several things. Each has its own function.", default=None
    )


class LevelAndChoiceImport(ImportKind):
    stimulus = ("level",)
    response = "choice"
    only_positive = False


class PsychometricTable(TaskKind):
    trial_type = LevelAndChoice
    import_type = LevelAndChoiceImport
