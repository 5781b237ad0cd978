"""Importing choices of the closer ball."""

from belieflab.experiments.size_shared.importing import SizeImport
from belieflab.records.importing.kind import Values


class D2afcImport(SizeImport):
    stimulus = ("left_object", "right_object", "left_distance_m", "right_distance_m")
    response = "choice"

    def complete(self, values: Values) -> Values:
        return self._sizes(values, "left", "right")
