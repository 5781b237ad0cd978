"""What importing must know about a kind of trial."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any, ClassVar, Generic, TypeVar

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.loader import read_toml, split_pair
from belieflab.configs.protocol import Protocol
from belieflab.records.kinds import TASKS, TaskKind, load_task

Values = dict[str, Any]
"""One row, under our column names."""

ProtocolT = TypeVar("ProtocolT", bound=Protocol)

SIGNED_SHARE = 0.2
UNIT_RATIO = 8


class ImportKind:
    stimulus: tuple[str, ...]
    """A row without all of these is no trial."""
    response: str
    """A trial whose response is missing is kept as invalid."""
    only_positive: ClassVar[bool] = True
    """Whether a stimulus or a response that is zero or negative counts as missing."""
    labels: ClassVar[tuple[str, ...]] = ()
    """Columns that name a thing, and are checked and spelled alike as the condition is."""

    limits: ClassVar[Mapping[str, tuple[float, str, float]]] = {}
    """For a column: its largest believable value, the unit to suspect past it, and its factor."""

    from_protocol: ClassVar[Mapping[str, str]] = {}
    """The columns that results depend on and that the protocol can supply, with their settings."""

    def __init__(
        self,
        task: type[TaskKind],
        config: Path | None = None,
        overrides: Sequence[str] = (),
        study_protocol: Path | None = None,
    ) -> None:
        self.name, self.trial_type, self.description = (
            task.name,
            task.trial_type,
            task.description(),
        )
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

    def check(self, rows: Sequence[Values]) -> None:
        """Raise a ValueError that names the suspicion if one person's rows look mistaken."""


class ProtocolImport(ImportKind, Generic[ProtocolT]):
    """A kind that can be run too. Its protocol supplies what the table does not say."""

    def __init__(
        self,
        task: type[TaskKind],
        config: Path | None = None,
        overrides: Sequence[str] = (),
        study_protocol: Path | None = None,
    ) -> None:
        super().__init__(task)
        # Under a name of their own, imported trials are never pooled with recorded ones unasked.
        self.settings: ProtocolT = task.load_protocol(
            config or study_protocol, ("version=imported", *overrides)
        )
        # The study's own protocol says what the lab runs, not what another program's table holds.
        in_config = read_toml(config) if config else {}
        in_overrides = {split_pair(pair, "--set")[0] for pair in overrides}
        for column, setting in self.from_protocol.items():
            section, key = setting.split(".")
            if key not in in_config.get(section, {}) and not {setting, section} & in_overrides:
                self.assumable.append(column)

    def protocol(self) -> dict[str, Any]:
        return self.settings.model_dump(mode="json")


class ImportByRoles(ProtocolImport[Protocol]):
    """The import of a task that brings none of its own. Its numbers may have either sign."""

    only_positive = False

    def __init__(
        self,
        task: type[TaskKind],
        config: Path | None = None,
        overrides: Sequence[str] = (),
        study_protocol: Path | None = None,
    ) -> None:
        super().__init__(task, config, overrides, study_protocol)
        roles = self.description.roles
        self.stimulus = tuple(name for role, name in roles.items() if role in ("target", "level"))
        last_column = list(self.description.trial_columns)[-1]
        self.response = roles.get("response") or roles.get("choice") or last_column
        if self.response in (*self.stimulus, "dropped_frames"):
            self.response = "rt_s"

    def check(self, rows: Sequence[Values]) -> None:
        roles, columns = self.description.roles, self.description.columns
        if target := roles.get("target"):
            units = {
                (columns[n].type, columns[n].unit) for n in (target, self.response) if n in columns
            }
            if "response" in roles and len(units) == 1 and columns[target].type == "float":
                check_same_unit(rows, self.response, per=target)


def importer_for(
    name: str, config: Path | None, overrides: Sequence[str], study_protocol: Path | None
) -> ImportKind:
    if name not in (known := TASKS.names()):
        raise UserError(f"Tables cannot be imported as '{name}'. {suggest(name, known)}")
    task = load_task(name)
    return (task.import_type or ImportByRoles)(task, config, overrides, study_protocol)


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
