"""The records of any task in which a person produces a magnitude."""

from belieflab.records import columns
from belieflab.records.schema import Trial


class ProductionTrial(Trial):
    """A target and the response to it, in any one positive unit."""

    target: float = columns.target("What was to be produced.")
    response: float | None = columns.response("What was produced.", default=None)
