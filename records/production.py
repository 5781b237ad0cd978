"""The records of any task in which a person produces a magnitude."""

from belieflab.records.schema import Trial


class ProductionTrial(Trial):
    """A target and the response to it, in any one positive unit."""

    target: float
    response: float | None = None
