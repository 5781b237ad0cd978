"""Which sessions count after a merge, and in which state."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from belieflab.records import identity, names
from belieflab.records.folder.overlaps import MIN_TRIALS_TO_MATCH, TrialIndex
from belieflab.records.folder.survey import is_session_file
from belieflab.records.schema import Correction, Header
from belieflab.records.session import Session, relabelled
from belieflab.study.managing.merging.folders import MergedFolder


@dataclass(eq=False)
class JoinedSession:
    """One session, with the copies that the folders have of it."""

    header: Header
    """The header with the corrections of all copies."""
    fullest: Session
    """The most complete copy."""
    copies: dict[MergedFolder, Session]
    replaced: list["JoinedSession"] = field(default_factory=list)
    """The sessions that this one replaces, and that still counted in some folder."""

    def shares_a_folder_with(self, other: "JoinedSession") -> bool:
        """Tell whether one data folder holds both, which shows that the lab wants to keep both."""
        return not self.copies.keys().isdisjoint(other.copies)

    @property
    def last_replacement(self) -> str:
        return max((one.time for one in self.header.corrections if one.replaces), default="")

    def take_place_of(self, other: "JoinedSession") -> None:
        corrections = list(other.header.corrections)
        if other.header.key not in self.header.lineage:
            time = self.last_replacement
            corrections.append(Correction(time=time, replaces=(other.header.key,)))
        self.header = identity.with_corrections(self.header, corrections)
        self.replaced += [other, *other.replaced]


def join_sessions(folders: Sequence[MergedFolder], conflicts: list[str]) -> list[JoinedSession]:
    """Return the sessions that count. The first folder is the one that is merged into."""
    by_key: dict[str, JoinedSession] = {}
    for folder in folders:
        for copy in folder.sessions:
            joined = by_key.setdefault(copy.header.key, JoinedSession(copy.header, copy, {}))
            joined.copies.setdefault(folder, copy)
            joined.header = identity.with_corrections(joined.header, copy.header.corrections)
            if continues(joined.fullest, copy):
                continue
            if continues(copy, joined.fullest):
                joined.fullest = copy
            else:
                conflicts.append(_divergence_conflict(joined.fullest, copy))
    counting = _without_duplicates(_without_replaced(list(by_key.values())), conflicts)
    _agree_on_runs(counting)
    return counting


def continues(later: Session, earlier: Session) -> bool:
    """Tell whether one copy of a session holds all that another does. Its files only ever grow."""
    if later is earlier or (later.header.imported and not (later.damage or later.cut)):
        return True
    sizes = [
        {
            p.name: p.stat().st_size
            for p in one.folder.glob(f"{names.STREAMS}/*")
            if is_session_file(p)
        }
        for one in (later, earlier)
    ]
    if any(sizes[0].get(name, -1) < size for name, size in sizes[1].items()):
        return False
    if later.damage:
        logs = [(one.folder / names.LOG).read_bytes() for one in (later, earlier)]
        return logs[0].startswith(logs[1])
    long, short = (relabelled(one.events, "", 0) for one in (later, earlier))
    if earlier.damage:
        return all(event in long for event in short)
    return long[: len(short)] == short


def _without_replaced(sessions: list[JoinedSession]) -> list[JoinedSession]:
    """Of the imports that go back to one table, the latest correction counts."""
    successors: dict[str, list[JoinedSession]] = defaultdict(list)
    counting = set()
    for session in sorted(sessions, key=lambda one: one.last_replacement, reverse=True):
        related = (
            successor for key in sorted(session.header.lineage) for successor in successors[key]
        )
        winner = next(
            (
                h
                for h in related
                if session.header.key in h.header.lineage or not h.shares_a_folder_with(session)
            ),
            None,
        )
        if winner:
            winner.take_place_of(session)
        else:
            counting.add(winner := session)
        for key in session.header.lineage:
            successors[key].append(winner)
    return [session for session in sessions if session in counting]


def _without_duplicates(sessions: list[JoinedSession], conflicts: list[str]) -> list[JoinedSession]:
    """Drop an import or a simulation that two PCs have each made. Other overlaps are conflicts."""
    index = TrialIndex()
    counting: dict[str, JoinedSession] = {}
    for session in sorted(sessions, key=lambda one: one.last_replacement, reverse=True):
        for overlap in index.overlaps(session.fullest):
            other = counting[overlap.other.header.key]
            headers = session.header, other.header
            same_id = names.same_person(*(header.participant for header in headers))
            recorded = [h.source != "simulated" and not h.imported for h in headers]
            if all(recorded) or other.shares_a_folder_with(session):
                continue
            first, second = (set(map(identity.content_part, h.lineage)) for h in headers)
            is_corrected = first & second or (overlap.is_within and other.last_replacement)
            if same_id and (overlap.is_equal or is_corrected) and not any(recorded):
                other.header = identity.corrected(other.header, replaces=(session.header.key,))
                other.take_place_of(session)
                break
            if same_id or overlap.shared >= MIN_TRIALS_TO_MATCH:
                conflicts.append(_duplicate_conflict(session, other, overlap.shared, same_id))
        else:
            index.add(session.fullest)
            counting[session.header.key] = session
    return [session for session in sessions if session.header.key in counting]


def _agree_on_runs(sessions: list[JoinedSession]) -> None:
    """Give the sessions distinct run numbers, and record a correction where the PCs disagree."""
    numbered = identity.with_distinct_runs([session.header for session in sessions])
    for session, header in zip(sessions, numbered, strict=True):
        if len(set(_runs(session, header))) > 1:
            header = identity.corrected(header, run=header.run)
        session.header = header


def _runs(session: JoinedSession, header: Header) -> Iterator[int]:
    for copy in session.copies.values():
        yield identity.with_corrections(copy.header, header.corrections).run


def _divergence_conflict(first: Session, second: Session) -> str:
    both = f"{second.folder} and {first.folder}"
    if damage := second.damage or first.damage:
        return (
            f"{both} differ, and {damage[0]}. Copy that session again from the PC that recorded "
            "it, or move it away."
        )
    return (
        f"{both} began as one session, and went on differently on two PCs. Move the one that "
        "should not count out of its data folder."
    )


def _duplicate_conflict(
    first: JoinedSession, second: JoinedSession, shared: int, same_id: bool
) -> str:
    remedy = "Correct the wrong ID with 'belieflab rename', on the PC that has it."
    if same_id:
        remedy = "On the PC that has the wrong table, import the right one with --replace."
    return (
        f"{first.fullest.folder} and {second.fullest.folder} have {shared} trials in common, "
        f"which must not count twice. {remedy}"
    )
