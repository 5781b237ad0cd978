"""What importing must know about a kind of trial."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any, ClassVar, Generic, TypeVar

from belieflab.configs.errors import UserError
from belieflab.configs.loader import load_settings, read_toml, split_pair
from belieflab.configs.protocol import Protocol

Values = dict[str, Any]
"""One row, under our column names."""

ProtocolT = TypeVar("ProtocolT", bound=Protocol)

SIGNED_SHARE = 0.2
UNIT_RATIO = 8


class ImportKind(ABC):
    name: ClassVar[str]
    stimulus: ClassVar[tuple[str, ...]]
    """A row without all of these is no trial."""
    response: ClassVar[str]
    """A trial whose response is missing, or a number that is not positive, is kept as invalid."""

    limits: ClassVar[Mapping[str, tuple[float, str, float]]] = {}
    """For a column: its largest believable value, the unit to suspect past it, and its factor."""
    chance_share: ClassVar[float] = 0.5
    """The share of trials that two of a person's sessions might have in common by chance."""

    from_protocol: ClassVar[Mapping[str, str]] = {}
    """The columns that results depend on and that the protocol can supply, with their settings."""

    def __init__(
        self,
        config: Path | None = None,
        overrides: Sequence[str] = (),
        study_protocol: Path | None = None,
    ) -> None:
        self.assumable: list[str] = []
        """The columns of ``from_protocol`` whose settings the user has not stated."""
        if config or overrides:
            raise UserError(f"'{self.name}' has no protocol, so --config and --set do not apply.")

    def protocol(self) -> dict[str, Any]:
        """Return the settings that are stored with each session."""
        return {"experiment": self.name, "version": "imported"}

    def known_labels(self) -> dict[str, list[str]]:
        """Return each column's known labels, which a table may number from 1."""
        return {}

    def complete(self, values: Values) -> Values:
        """Return the columns that a row lacks and that follow from the others."""
        return {}

    def impossible(self, values: Values) -> str | None:
        """Say why a row cannot be a real trial, as with 999 for "missing"."""
        over = (n for n, (limit, *_) in self.limits.items() if values.get(n, 0) > limit)
        return next((f"{name} is over {self.limits[name][0]:g}" for name in over), None)

    @abstractmethod
    def check(self, rows: Sequence[Values]) -> None:
        """Raise a ValueError that names the suspicion if one person's rows look mistaken."""


class ProtocolImport(ImportKind, Generic[ProtocolT]):
    """A kind that is one of our experiments. Its protocol supplies what the table does not say."""

    protocol_type: type[ProtocolT]

    def __init__(
        self,
        config: Path | None = None,
        overrides: Sequence[str] = (),
        study_protocol: Path | None = None,
    ) -> None:
        # Under a name of their own, imported trials are never pooled with recorded ones unasked.
        self.settings = load_settings(
            self.protocol_type,
            self.name,
            config or study_protocol,
            ("version=imported", *overrides),
        )
        # The study's own protocol says what the lab runs, not what another program's table holds.
        in_config = read_toml(config) if config else {}
        in_overrides = {split_pair(pair, "--set")[0] for pair in overrides}
        self.assumable = []
        for column, setting in self.from_protocol.items():
            section, key = setting.split(".")
            if key not in in_config.get(section, {}) and not {setting, section} & in_overrides:
                self.assumable.append(column)

    def protocol(self) -> dict[str, Any]:
        return self.settings.model_dump(mode="json")


def typical(rows: Sequence[Values], column: str, per: str | None = None) -> float | None:
    """Return the median of a column's positive values, or of their ratio to another column."""
    pairs = ((row.get(column) or 0, row.get(per) or 0 if per else 1) for row in rows)
    values = [value / unit for value, unit in pairs if value > 0 and unit > 0]
    return median(values) if values else None


def check_plausible(rows: Sequence[Values], limits: Mapping[str, tuple[float, str, float]]) -> None:
    """Suspect another unit where a column is typically past its limit."""
    for column, (limit, unit, factor) in limits.items():
        if (value := typical(rows, column) or 0) > limit:
            raise ValueError(
                f"{column} is typically {value:g}, which looks like {unit}. "
                f"If so, add --scale {column}={factor:g}"
            )


def check_unsigned(rows: Sequence[Values], column: str) -> None:
    """Suspect signed errors where many values are negative. One repeated code, like -1, is not."""
    values = [row[column] for row in rows if row.get(column)]
    negative = [value for value in values if value < 0]
    if len(set(negative)) > 2 and len(negative) >= SIGNED_SHARE * len(values):
        raise ValueError(
            f"{len(negative)} of {len(values)} values of {column} are negative, so they look like "
            f"signed errors. Name the column with the whole amount: --column {column}=..."
        )


def check_same_unit(
    rows: Sequence[Values], column: str, per: str, limit: float = UNIT_RATIO
) -> None:
    """Suspect different units where two columns that should be alike are far apart."""
    ratio = typical(rows, column, per)
    if ratio is not None and not 1 / limit < ratio < limit:
        raise ValueError(
            f"{column} is typically {ratio:.3g} times {per}, so they seem to have different "
            f"units, such as centimetres and metres. Convert with --scale {column}=FACTOR"
        )
