"""A study's factors, and the labels of its cells."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from belieflab.records.design.factors import factors_of
from belieflab.records.session import Session


@dataclass(frozen=True)
class Design:
    """The factors beside ``condition``. A cell is one level of each.

    A cell's label is its condition and then its levels, as in "light, group=trained, day=second".
    """

    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """In the order in which effects compare them."""
    within: tuple[str, ...] = ()
    """The factors of which a person meets several levels."""
    phases: tuple[str, ...] = ()

    @staticmethod
    def of(sessions: Sequence[Session]) -> "Design":
        factors = factors_of(sessions)
        levels = {name: factor.levels for name, factor in factors.items()}
        within = tuple(name for name, factor in factors.items() if factor.varies != "between")
        met = (dict.fromkeys(trial.phase for trial in session.trials) for session in sessions)
        phases = (phase for own in sorted(met, key=len, reverse=True) for phase in own if phase)
        return Design(levels, within, tuple(dict.fromkeys(phases)))

    def label(self, cell: Mapping[str, object]) -> str:
        """Name a cell. Factors that it lacks are left out."""
        parts = [text_of(cell.get("condition"))]
        parts += [f"{name}={level}" for name in self.levels if (level := text_of(cell.get(name)))]
        return ", ".join(filter(None, parts))

    def levels_of(self, label: object) -> dict[str, str]:
        """Undo `label`. What the label lacks is empty."""
        rest, found = text_of(label), {}
        for name, levels in reversed(self.levels.items()):
            ending = rf"(?:^|, ){re.escape(name)}=({'|'.join(map(re.escape, levels))})$"
            match = re.search(ending, rest)
            found[name], rest = (match[1], rest[: match.start()]) if match else ("", rest)
        return {"condition": rest} | dict(reversed(found.items()))

    def with_levels(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return ``condition`` and a column for each factor, from a table's labels."""
        labels = table["condition"].map(text_of)
        known = {label: self.levels_of(label) for label in labels.unique()}
        rows = [known[label] for label in labels]
        return pd.DataFrame(rows, table.index, ["condition", *self.levels], dtype=object)


def text_of(value: object) -> str:
    return "" if pd.isna(value) else str(value)
