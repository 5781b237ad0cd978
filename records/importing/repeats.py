"""What a table has to do with the sessions that are there, so that no trial counts twice."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from belieflab.configs.errors import UserError
from belieflab.records.schema import ImportOrigin, Trial

Mode = Literal["new", "replace", "add"]
Key = tuple[Any, ...]
# Fewer equal trials than this under two IDs may be chance.
_TELLING_TRIALS = 10


@dataclass(frozen=True, eq=False)
class Batch:
    """One participant's trials: of a stored session, or on their way in."""

    participant: str
    trials: list[Trial]
    origin: ImportOrigin | None
    folder: Path | None = None
    damage: str | None = None
    """Where its log is damaged, so that trials may be missing here."""

    @property
    def person(self) -> str:
        return self.participant.casefold()

    @cached_property
    def keys(self) -> frozenset[Key]:
        return frozenset(map(_key, self.trials))

    @property
    def table(self) -> str | None:
        """Two sheets of a workbook are two tables, and so are two selections of a file's rows."""
        if self.origin is None:
            return None
        options = self.origin.options
        rows = [f"{column}={value}" for column, value in sorted(options["where"].items())]
        return " ".join(filter(None, (self.origin.file_name, options["sheet"], *rows)))

    @property
    def file(self) -> tuple[str | None, str | None]:
        """Tells apart the many files that are called data.csv."""
        return self.table, self.origin.sha256 if self.origin else None


def check_comparable(stored: Sequence[Batch], incoming: Sequence[Batch]) -> None:
    """Refuse a damaged session whose lost trials may be among those that are coming in."""
    for old in (old for old in stored if old.damage):
        repeated = bool(old.keys) and any(old.keys <= new.keys for new in incoming)
        if repeated or any(new.person == old.person for new in incoming):
            raise UserError(
                f"{old.damage}. This table may hold the same trials, which must not count twice. "
                "Restore the file from a backup, or move that session out of the data folder."
            )


def outdated(stored: Sequence[Batch], incoming: Sequence[Batch], mode: Mode) -> list[Batch]:
    """Return the sessions that the tables replace, or refuse if the user has yet to decide."""
    if mode == "add":
        return []
    coming = {(new.person, new.keys) for new in incoming}
    news = coming - {(old.person, old.keys) for old in stored}
    differing = [old for old in stored if (old.person, old.keys) not in coming]

    same_table = {(new.person, new.table) for new in incoming}
    corrected = [old for old in stored if (old.person, old.table) in same_table]
    files = {old.file for old in corrected}
    new_contents = {keys for _, keys in news if len(keys) >= _TELLING_TRIALS}
    certain = [old for old in differing if old.file in files or old.keys in new_contents]
    unexplained = {person for person, _ in news} - {old.person for old in corrected}
    likely = [old for old in differing if old.person in unexplained and old not in certain]
    clashing = certain + likely
    if mode == "new" and news and clashing:
        old = clashing[0]
        how = (
            "has the same trials under another ID"
            if old.keys in new_contents
            else "differs from it"
        )
        raise UserError(
            f"{old.participant} is there already, from {old.table or 'a recorded session'}, and "
            f"this table {how}. Use --replace if it is a correction, or --add for further trials."
        )
    sources = Counter(person for person, _ in {(old.person, old.file) for old in likely})
    for old in clashing if mode == "replace" else ():
        if old.origin is None or sources[old.person] > 1:
            raise UserError(
                f"--replace cannot tell which table of {old.participant} this one corrects, and "
                "never replaces a recorded session. Give the file the name of the one that it "
                "corrects, or use --add."
            )
    return clashing if mode == "replace" else []


def fresh_trials(new: Batch, own: Sequence[Batch], chance_share: float) -> list[Trial]:
    """Leave out the trials of a person's session that the table holds whole, or is a part of.

    Two sessions may share ``chance_share`` of their trials by chance. More, but not all, is a
    correction, whose old and new values must not both count.
    """
    known: set[Key] = set()
    for old in own:
        shared, most = old.keys & new.keys, min(len(old.keys), len(new.keys))
        if len(shared) == most:
            known |= shared
        elif len(shared) > chance_share * most and new.keys not in (one.keys for one in own):
            raise UserError(
                f"{len(shared)} of {new.participant}'s {len(new.trials)} trials in {new.table} are "
                "there already and others differ, so this looks like a correction. Use --replace."
            )
    return [trial for trial in new.trials if _key(trial) not in known]


def _key(trial: Trial) -> Key:
    """Return what makes a trial the same one, however the file that held it was saved."""
    values = trial.model_dump(
        exclude={"participant", "run", "source", "path", "phases_rad"}
    ).values()
    return tuple(f"{round(v, 9):.9g}" if isinstance(v, float) else v for v in values)
