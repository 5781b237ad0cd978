"""The options of ``belieflab import`` that say how to read a table."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from belieflab.configs.errors import UserError

Treatment = Literal["keep", "drop"]


@dataclass(frozen=True)
class Request:
    columns: Mapping[str, str] = field(default_factory=dict)
    """The table's name for each of our columns."""
    factors: Mapping[str, str] = field(default_factory=dict)
    """The table's column for each factor of the design."""
    where: Mapping[str, str | list[str]] = field(default_factory=dict)
    """The value that a row must have in one of the table's columns, or the values it may have."""
    values: Mapping[str, str] = field(default_factory=dict)
    """One value for all rows, for one of our columns."""
    scales: Mapping[str, str] = field(default_factory=dict)
    """The factor that turns one of our columns into its unit."""
    from_name: str | None = None
    sheet: str | None = None
    separator: str | None = None
    """The character between cells, where the table leaves it in doubt."""
    decimal: str | None = None
    """The decimal mark, a point or a comma. The other then marks thousands."""
    repeats: Treatment | None = None
    """What to do with rows that equal an earlier one in every column."""
    summaries: Treatment | None = None
    """What to do with rows that may be trials, or else totals or means of other rows."""

    def constants(self, path: Path) -> dict[str, str]:
        """Return the values that hold for a whole file: those given, and those in its name."""
        if self.from_name is None:
            return dict(self.values)
        pattern = self.from_name.replace("\\", "/")
        parts = re.split(r"(\{\w+\}|\*)", pattern)
        expression = "".join(
            re.escape(part) if index % 2 == 0 else "[^/]*" if part == "*" else "([^/]+?)"
            for index, part in enumerate(parts)
        )
        name = "/".join(path.resolve().parts[-1 - pattern.count("/") :])
        found = re.fullmatch(expression, name, re.IGNORECASE)
        if not found:
            raise UserError(
                f"The name {name} does not fit --from-name {self.from_name}. In the pattern, "
                "{participant} stands for the ID and * for anything."
            )
        columns = [part[1:-1] for part in parts[1::2] if part != "*"]
        return dict(zip(columns, found.groups(), strict=True)) | dict(self.values)
