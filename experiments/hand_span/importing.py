"""Importing hand spans."""

from belieflab.experiments.size_shared.importing import SizeImport
from belieflab.records.importing.kind import Values


class HandSpanImport(SizeImport):
    stimulus = ("object",)
    response = "span_m"

    def complete(self, values: Values) -> Values:
        return self._true_size(values)
