"""How the tables of a task are imported: the required columns, and checks of their units."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any, ClassVar, Generic, TypeVar

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.loader import read_toml, split_pair
from belieflab.configs.protocol import Protocol
from belieflab.records.columns import Samples
from belieflab.records.kinds import TASKS, TaskKind, load_task

Values = dict[str, Any]
"""One row, under our column names."""

ProtocolT = TypeVar("ProtocolT", bound=Protocol)

SIGNED_SHARE = 0.2
UNIT_RATIO = 8


class ImportKind:
    """The rules for importing one task's tables. A task may subclass it."""

    stimulus: tuple[str, ...]
    """The columns of the stimulus. A row that lacks any of them is not a trial."""
    response: str
    """The column of the response. A trial without one is kept as invalid."""
    only_positive: ClassVar[bool] = True
    """Whether a stimulus or a response that is zero or negative counts as missing."""
    labels: ClassVar[tuple[str, ...]] = ()
    """Further columns of labels. Like the condition, they must be filled in and get one spelling.
    """

    limits: ClassVar[Mapping[str, tuple[float, str, float]]] = {}
    """By column: the largest plausible value, the unit that larger ones suggest, and its scale."""

    boolean_channels: ClassVar[tuple[str, ...]] = ()
    """The channels of a sample that are 1 or 0, and may also be given as true or false."""

    from_protocol: ClassVar[Mapping[str, str]] = {}
    """The columns that the protocol supplies if the table lacks them, each with its setting."""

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
            raise UserError(
                f"A '{self.name}' table needs no protocol, so --config and --set do not apply."
            )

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

    def cut_short(self, samples: Samples, lost: Samples) -> str | None:
        """Say why a trial does not count, given its ``lost`` samples, with NaN for empty cells."""
        return None

    def check(self, rows: Sequence[Values]) -> None:
        """Raise a ValueError if one person's rows look wrong, for example in their unit."""


class ProtocolImport(ImportKind, Generic[ProtocolT]):
    """The import of a task that can also be run. Its protocol supplies what the table lacks."""

    def __init__(
        self,
        task: type[TaskKind],
        config: Path | None = None,
        overrides: Sequence[str] = (),
        study_protocol: Path | None = None,
    ) -> None:
        super().__init__(task)
        # With their own version name, imported trials are pooled with recorded ones only on
        # request.
        self.settings: ProtocolT = task.load_protocol(
            config or study_protocol, ("version=imported", *overrides)
        )
        # A value from the study's protocol is only assumed: it may not hold for another program.
        in_config = read_toml(config) if config else {}
        in_overrides = {split_pair(pair, "--set")[0] for pair in overrides}
        for column, setting in self.from_protocol.items():
            section, key = setting.split(".")
            if key not in in_config.get(section, {}) and not {setting, section} & in_overrides:
                self.assumable.append(column)

    def protocol(self) -> dict[str, Any]:
        return self.settings.model_dump(mode="json")


class ImportByRoles(ProtocolImport[Protocol]):
    """The default import, which goes by the roles of the columns. Numbers may be negative."""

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
    """Raise a ValueError if a column's median is past its limit, which suggests another unit."""
    for column, (limit, unit, factor) in limits.items():
        if (value := typical(rows, column) or 0) > limit:
            raise ValueError(
                f"{column} is typically {value:g}, which looks like {unit}. "
                f"If so, add --scale {column}={factor:g}"
            )


def check_unsigned(rows: Sequence[Values], column: str) -> None:
    """Raise a ValueError if many values are negative, which suggests signed errors.

    One repeated negative value, such as -1, is taken as a code for a missing response.
    """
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
    """Raise a ValueError if two columns in the same unit typically differ by a large factor."""
    ratio = typical(rows, column, per)
    if ratio is not None and not 1 / limit < ratio < limit:
        raise ValueError(
            f"{column} is typically {ratio:.3g} times {per}, so they seem to have different "
            f"units, such as centimetres and metres. Convert with --scale {column}=FACTOR"
        )
