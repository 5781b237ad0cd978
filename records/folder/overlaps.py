"""Finding sessions that hold the same trials, under whatever ID and file name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from belieflab.records import identity, names
from belieflab.records.provenance import time_after
from belieflab.records.schema import Correction, Trial
from belieflab.records.session import Session

MIN_TRIALS_TO_MATCH = 10
"""Two people may have fewer identical trials than this by chance."""
_MEASURED_SHARE = 0.5
_CHOSEN_SHARE = 0.98  # With one list of stimuli, a careful person repeats most choices.


@dataclass(frozen=True)
class Overlap:
    """Another session with which a session has more trials in common than chance would give."""

    other: Session
    shared: int
    is_within: bool
    """Whether the other session has all of this one's trials, under the same numbers."""
    holds_other: bool
    """Whether this session has all of the other's trials, under the same numbers."""

    @property
    def is_equal(self) -> bool:
        return self.is_within and self.holds_other


class TrialIndex:
    """Looks up the sessions that a session overlaps, without comparing every pair."""

    def __init__(self, sessions: Iterable[Session] = ()) -> None:
        self._sessions: list[tuple[Session, int]] = []
        self._sessions_with: dict[int, list[int]] = defaultdict(list)
        for session in sessions:
            self.add(session)

    def add(self, session: Session) -> None:
        numbered, unnumbered = _fingerprints(session)
        for fingerprint in numbered | unnumbered:
            self._sessions_with[fingerprint].append(len(self._sessions))
        self._sessions.append((session, len(numbered)))

    def overlaps(self, session: Session) -> Iterator[Overlap]:
        numbered, unnumbered = _fingerprints(session)
        in_place, anywhere = (
            Counter(
                index
                for fingerprint in fingerprints
                for index in self._sessions_with.get(fingerprint, ())
            )
            for fingerprints in (numbered, unnumbered)
        )
        for index, shared in sorted((in_place | anywhere).items()):
            other, size = self._sessions[index]
            if shared > _chance_share(session) * min(size, len(numbered)):
                yield Overlap(
                    other, shared, in_place[index] == len(numbered), in_place[index] == size
                )


def trial_fingerprint(trial: Trial) -> int:
    """Return a hash of a trial's values, without its participant, run and source."""
    return hash(frozenset(identity.trial_content(trial.model_dump()).items()))


def unnumbered_fingerprint(trial: Trial) -> int:
    """Return a trial's fingerprint without its trial and attempt numbers too."""
    return trial_fingerprint(trial.model_copy(update={"trial": 0, "attempt": 0}))


def with_unrecorded_replacements(
    sessions: Sequence[Session], replaced: Sequence[Session]
) -> list[Session]:
    """Infer which imported session replaced which, since format 1 did not record that."""
    sessions = list(sessions)
    known = {key for session in sessions for key in session.header.lineage}
    unlinked = [old for old in replaced if old.header.imported and old.header.key not in known]
    imports = [session for session in sessions if unlinked and session.header.imported]
    index = TrialIndex(imports)
    successors: dict[str, list[str]] = defaultdict(list)
    for old in unlinked:
        alike = (
            one.other
            for one in index.overlaps(old)
            if one.shared >= MIN_TRIALS_TO_MATCH or one.is_equal or _same_owner(one.other, old)
        )
        renewed = (one for one in imports if _same_owner(one, old) and _same_table(one, old))
        if successor := next(alike, None) or next(renewed, None):
            successors[successor.header.key].append(old.header.key)
    for position, session in enumerate(sessions):
        if keys := successors.get(session.header.key):
            time = time_after([session.header.created], identity.created(session.header))
            link = Correction(time=time, replaces=tuple(sorted(set(keys))))
            header = identity.with_corrections(session.header, [link])
            sessions[position] = replace(session, header=header)
    return sessions


def _same_owner(first: Session, second: Session) -> bool:
    return names.same_person(first.header.participant, second.header.participant)


def _same_table(first: Session, second: Session) -> bool:
    tables = {
        (header.experiment, header.imported.file_name if header.imported else None)
        for header in (first.header, second.header)
    }
    return len(tables) == 1


def _chance_share(session: Session) -> float:
    """Return the share of trials that two sessions might have in common by chance."""
    roles = session.roles
    return _CHOSEN_SHARE if "choice" in roles and "response" not in roles else _MEASURED_SHARE


def _fingerprints(session: Session) -> tuple[set[int], set[int]]:
    """Return the fingerprints of a session's trials, with and without their numbers.

    Those without numbers identify a table even after it was sorted or lost a row. They are used
    only for measured responses, since choices repeat too often to identify a trial.
    """
    numbered = set(map(trial_fingerprint, session.trials))
    if _chance_share(session) > _MEASURED_SHARE:
        return numbered, set()
    counts = Counter(map(unnumbered_fingerprint, session.trials))
    return numbered, {fingerprint for fingerprint, count in counts.items() if count == 1}
