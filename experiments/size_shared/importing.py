"""What the imports of the size-belief tasks share."""

from collections.abc import Sequence

from belieflab.configs.errors import suggest
from belieflab.experiments.size_shared.protocol import ObjectsProtocol
from belieflab.records.importing.kind import ProtocolImport, Values, check_plausible

_BALLS = (
    *((f"{side}_size_m", f"{side}_distance_m") for side in ("left", "right", "fixed")),
    ("moved_size_m", "final_distance_m"),
)
_SIZES = ("current_m", "proposal_m", "true_size_m", "span_m", *(size for size, _ in _BALLS))
_DISTANCES = ("start_distance_m", *(distance for _, distance in _BALLS))


class SizeImport(ProtocolImport[ObjectsProtocol]):
    limits = dict.fromkeys(_SIZES, (1.5, "centimetres", 0.01)) | dict.fromkeys(
        _DISTANCES, (20, "centimetres", 0.01)
    )

    def known_labels(self) -> dict[str, list[str]]:
        columns = (name for name in self.stimulus if name.endswith("object"))
        return {name: list(self.settings.objects) for name in columns}

    def _true_size(self, values: Values) -> Values:
        entry = self.settings.objects.get(values["object"])
        return {"true_size_m": entry.diameter_m if entry else None}

    def _sizes(self, values: Values, *roles: str) -> Values:
        """Look up the size of each ball that the table gives none for."""
        sizes = {}
        for role in roles:
            name, column = values[f"{role}_object"], f"{role}_size_m"
            if column not in values and name not in self.settings.objects:
                raise ValueError(
                    f"the size of '{name}' is unknown. {suggest(name, self.settings.objects)} Or "
                    f"give a protocol that has it with --config, or a column {column}"
                )
            sizes[column] = values.get(column) or self.settings.objects[name].diameter_m
            if values.get(column, 1) <= 0:
                raise ValueError(f"{column} is {values[column]:g}. Make it positive, or empty")
        return sizes

    def check(self, rows: Sequence[Values]) -> None:
        check_plausible(rows, self.limits)
        for row in (row for row in rows if row["valid"]):
            for size, distance in _BALLS:
                if size in row and row[distance] <= row[size] / 2:
                    raise ValueError(
                        f"a {distance} of {row[distance]:g} puts the eye inside the ball"
                    )
