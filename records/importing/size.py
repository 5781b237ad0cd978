"""Importing the size-belief tasks."""

from collections.abc import Sequence
from math import isclose

from belieflab.configs.errors import suggest
from belieflab.configs.size import (
    D2afcProtocol,
    HandSpanProtocol,
    MoaProtocol,
    ObjectsProtocol,
    S2afcProtocol,
)
from belieflab.records.importing.kind import (
    ProtocolImport,
    Values,
    check_plausible,
    check_same_unit,
    check_unsigned,
)

_ROUNDING_M = 0.00051
_EQUAL_SHARE = 0.05
_BALLS = (
    *((f"{side}_size_m", f"{side}_distance_m") for side in ("left", "right", "fixed")),
    ("moved_size_m", "final_distance_m"),
)
_SIZES = ("current_m", "proposal_m", "true_size_m", "span_m", *(size for size, _ in _BALLS))
_DISTANCES = ("start_distance_m", *(distance for _, distance in _BALLS))


class _SizeImport(ProtocolImport[ObjectsProtocol]):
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


class S2afcImport(_SizeImport):
    name = "s2afc"
    protocol_type = S2afcProtocol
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


class HandSpanImport(_SizeImport):
    name = "hand-span"
    protocol_type = HandSpanProtocol
    stimulus = ("object",)
    response = "span_m"

    def complete(self, values: Values) -> Values:
        return self._true_size(values)


class MoaImport(_SizeImport):
    name = "moa"
    protocol_type = MoaProtocol
    stimulus = ("fixed_object", "moved_object", "fixed_distance_m")
    response = "final_distance_m"

    def complete(self, values: Values) -> Values:
        return self._sizes(values, "fixed", "moved")

    def check(self, rows: Sequence[Values]) -> None:
        check_unsigned(rows, "final_distance_m")
        super().check(rows)
        check_same_unit(rows, "final_distance_m", per="fixed_distance_m")


class D2afcImport(_SizeImport):
    name = "d2afc"
    protocol_type = D2afcProtocol
    stimulus = ("left_object", "right_object", "left_distance_m", "right_distance_m")
    response = "choice"
    chance_share = 0.98  # With one list of stimuli, a careful person repeats most answers.

    def complete(self, values: Values) -> Values:
        return self._sizes(values, "left", "right")
