"""The marker files of withdrawn participants, which hold only the ID and the sessions' keys."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from belieflab.records import names
from belieflab.records.schema import Header

_TEXT = (
    "This participant withdrew. This file keeps merge, import and run from bringing them back.\n"
)


@dataclass(frozen=True)
class Withdrawal:
    participant: str
    keys: frozenset[str]
    """The keys of their deleted sessions. Format 1 stored none."""

    def file_bytes(self) -> bytes:
        return (_TEXT + "".join(f"session {key}\n" for key in sorted(self.keys))).encode("ascii")


class Withdrawals:
    """All known withdrawals. Several with the same ID are merged into one."""

    def __init__(self, marks: Iterable[Withdrawal] = ()) -> None:
        self._by_id: dict[str, Withdrawal] = {}
        for mark in marks:
            old = self.of_id(mark.participant) or mark
            self._by_id[mark.participant.casefold()] = Withdrawal(
                old.participant, old.keys | mark.keys
            )
        self.marks = list(self._by_id.values())
        self._by_key = {key: mark for mark in self.marks for key in mark.keys}

    def of_id(self, participant: str) -> Withdrawal | None:
        return self._by_id.get(participant.casefold())

    def of_keys(self, keys: Iterable[str]) -> Withdrawal | None:
        return next((self._by_key[key] for key in sorted(keys) if key in self._by_key), None)

    def of(self, header: Header) -> Withdrawal | None:
        """Return the withdrawal that a session falls under, by its key or else by its ID."""
        return self.of_keys(header.lineage) or self.of_id(header.participant)


def read_withdrawals(data: Path) -> Withdrawals:
    folder = data / names.WITHDRAWN
    paths = (
        [path for path in folder.iterdir() if path.match("sub-*.txt")] if folder.is_dir() else []
    )
    paths.sort(key=lambda path: names.natural_order(path.name))
    return Withdrawals(
        Withdrawal(
            names.folder_owner(path.with_suffix("")),
            frozenset(map(bytes.decode, re.findall(rb"session ([0-9a-f-]+)", path.read_bytes()))),
        )
        for path in paths
    )
