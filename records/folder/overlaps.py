"""Finding sessions that hold the same trials, under whatever ID and file name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from belieflab.records import identity, names
from belieflab.records.provenance import time_after
from belieflab.records.schema import Correction, Trial
from belieflab.records.session import Session

TELLING_TRIALS = 10
"""Fewer equal trials than this under two IDs may be chance."""
_MEASURED_SHARE = 0.5
_CHOSEN_SHARE = 0.98  # With one list of stimuli, a careful person repeats most choices.


@dataclass(frozen=True)
class Overlap:
    """More trials in common with another session than chance would give."""

    other: Session
    shared: int
    is_within: bool
    """Whether the other session has every one of these trials, in the same place."""
    holds_other: bool

    @property
    def is_equal(self) -> bool:
        return self.is_within and self.holds_other


class TrialIndex:
    """Looks up the sessions that a session overlaps, without comparing every pair."""

    def __init__(self, sessions: Iterable[Session] = ()) -> None:
        self._sessions: list[tuple[Session, int]] = []
        self._holders: dict[int, list[int]] = defaultdict(list)
        for session in sessions:
            self.add(session)

    def add(self, session: Session) -> None:
        placed, unplaced = _marks(session)
        for mark in placed | unplaced:
            self._holders[mark].append(len(self._sessions))
        self._sessions.append((session, len(placed)))

    def overlaps(self, session: Session) -> Iterator[Overlap]:
        placed, unplaced = _marks(session)
        in_place, anywhere = (
            Counter(index for mark in marks for index in self._holders.get(mark, ()))
            for marks in (placed, unplaced)
        )
        for index, shared in sorted((in_place | anywhere).items()):
            other, size = self._sessions[index]
            if shared > _chance_share(session) * min(size, len(placed)):
                yield Overlap(
                    other, shared, in_place[index] == len(placed), in_place[index] == size
                )


def mark_of(trial: Trial) -> int:
    return hash(frozenset(identity.trial_content(trial.model_dump()).items()))


def unnumbered_mark_of(trial: Trial) -> int:
    return mark_of(trial.model_copy(update={"trial": 0, "attempt": 0}))


def with_unrecorded_replacements(
    sessions: Sequence[Session], replaced: Sequence[Session]
) -> list[Session]:
    """Work out which import took the place of which, since format 1 did not record it."""
    sessions = list(sessions)
    known = {key for session in sessions for key in session.header.lineage}
    orphans = [old for old in replaced if old.header.imported and old.header.key not in known]
    imports = [session for session in sessions if orphans and session.header.imported]
    index = TrialIndex(imports)
    heirs: dict[str, list[str]] = defaultdict(list)
    for old in orphans:
        alike = (
            one.other
            for one in index.overlaps(old)
            if one.shared >= TELLING_TRIALS or one.is_equal or _same_owner(one.other, old)
        )
        renewed = (one for one in imports if _same_owner(one, old) and _same_table(one, old))
        if heir := next(alike, None) or next(renewed, None):
            heirs[heir.header.key].append(old.header.key)
    for position, session in enumerate(sessions):
        if keys := heirs.get(session.header.key):
            time = time_after([session.header.created], identity.created(session.header))
            link = Correction(time=time, replaces=tuple(sorted(set(keys))))
            header = identity.with_corrections(session.header, [link])
            sessions[position] = replace(session, header=header)
    return sessions


def _same_owner(first: Session, second: Session) -> bool:
    return names.same_person(first.header.participant, second.header.participant)


def _same_table(first: Session, second: Session) -> bool:
    tables = {
        (header.experiment, header.imported and header.imported.file_name)
        for header in (first.header, second.header)
    }
    return len(tables) == 1


def _chance_share(session: Session) -> float:
    """Return the share of trials that two sessions might have in common by chance."""
    roles = session.roles
    return _CHOSEN_SHARE if "choice" in roles and "response" not in roles else _MEASURED_SHARE


def _marks(session: Session) -> tuple[set[int], set[int]]:
    """Mark each trial with its number. A measured response tells its trial without that too.

    So a table is known again after it was sorted, or after a row was taken out.
    """
    placed = set(map(mark_of, session.trials))
    if _chance_share(session) > _MEASURED_SHARE:
        return placed, set()
    counts = Counter(map(unnumbered_mark_of, session.trials))
    return placed, {mark for mark, count in counts.items() if count == 1}
