"""Whether the people of one ID on two PCs are one person, and who of them has withdrawn."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from belieflab.records import names
from belieflab.records.folder.withdrawals import Withdrawal, Withdrawals
from belieflab.records.session import Session
from belieflab.study.managing.merging.folders import MergedFolder
from belieflab.study.managing.merging.sessions import JoinedSession


@dataclass(frozen=True)
class SharedId:
    """An ID that may be one person's or two people's, which only the lab can know."""

    participant: str
    evidence: str

    @property
    def conflict(self) -> str:
        return (
            f"{self.evidence} Are they one person? If so, add --same-person "
            f"\"{self.participant}\". If not, give one of them a free ID with 'belieflab rename', "
            "on their own PC."
        )


IsOnePerson = Callable[[SharedId], bool]


def leave_out_withdrawn(
    here: MergedFolder,
    sources: Sequence[MergedFolder],
    is_one_person: IsOnePerson,
    conflicts: list[str],
) -> tuple[Withdrawals, list[str]]:
    """Take the withdrawn out of the sources. Return all withdrawals, and who was left out."""
    known = Withdrawals(mark for one in (here, *sources) for mark in one.withdrawals.marks)
    left_out = []
    for source in sources:
        for own in source.people():
            if (mark := _withdrawal_of(own, known)) is None:
                continue
            name = own[0].header.participant
            if not (_is_certain(own, mark) or is_one_person(doubt := _doubt(own, mark))):
                conflicts.append(doubt.conflict)
                continue
            keys = frozenset(key for session in own for key in session.header.lineage)
            known = Withdrawals([*known.marks, Withdrawal(mark.participant, keys)])
            left_out.append(
                f"{name} has withdrawn. Run 'belieflab withdraw' on {source.data} too, which "
                "still has their data."
            )
        source.sessions = [s for s in source.sessions if not known.of_keys(s.header.lineage)]
    for own in here.people():
        if mark := _withdrawal_of(own, known):
            conflicts.append(_still_here(own, mark))
    for home in here.data.glob(f"{names.REPLACED}/*/sub-*"):
        name = names.folder_owner(home)
        is_in_use = any(names.same_person(name, s.header.participant) for s in here.sessions)
        is_in_use |= any(names.same_person(name, s.header.recorded_as[0]) for s in here.sessions)
        if known.of_id(name) and not here.withdrawals.of_id(name) and not is_in_use:
            conflicts.append(f"{name} has withdrawn, and still has data here, in {home}. {_FIRST}")
    return known, left_out


def shared_ids(sessions: Sequence[JoinedSession]) -> Iterator[SharedId]:
    """Yield each ID that different PCs have used independently, perhaps for different people."""
    by_id: dict[str, list[JoinedSession]] = defaultdict(list)
    for session in sessions:
        if session.header.source != "pilot":
            by_id[session.header.participant.casefold()].append(session)
    for own in by_id.values():
        groups: list[tuple[set[tuple[MergedFolder, str]], list[JoinedSession]]] = []
        for session in own:
            homes = {
                (folder, copy.header.participant.casefold())
                for one in (session, *session.replaced)
                for folder, copy in one.copies.items()
            }
            members = [session]
            for linked in [group for group in groups if group[0] & homes]:
                groups.remove(linked)
                homes, members = homes | linked[0], linked[1] + members
            groups.append((homes, members))
        if len(groups) > 1:
            name = own[0].header.participant
            parts = (_describe([one.fullest for one in members]) for _, members in groups)
            yield SharedId(name, f"{name} has {', and '.join(parts)}.")


_FIRST = "A merge deletes nothing, so run 'belieflab withdraw' for them here first."


def _withdrawal_of(own: Sequence[Session], known: Withdrawals) -> Withdrawal | None:
    return next(filter(None, (known.of(session.header) for session in own)), None)


def _is_certain(own: Sequence[Session], mark: Withdrawal) -> bool:
    """Tell whether these sessions are surely those of the person who has withdrawn."""
    listed = [not mark.keys.isdisjoint(session.header.lineage) for session in own]
    if names.same_person(own[0].header.participant, mark.participant):
        return any(listed) or not mark.keys
    return all(listed)


def _doubt(own: Sequence[Session], mark: Withdrawal) -> SharedId:
    name = own[0].header.participant
    evidence = f"{mark.participant} has withdrawn, and {name} has {_describe(own)}."
    if not names.same_person(name, mark.participant):
        keys = sorted(key for session in own for key in session.header.lineage & mark.keys)
        evidence += (
            f" Some of that was {mark.participant}'s. If it was so only by mistake, delete the "
            f"lines of {', '.join(keys)} from their file in {names.WITHDRAWN}/, on every PC."
        )
    return SharedId(name, evidence)


def _still_here(own: Sequence[Session], mark: Withdrawal) -> str:
    name = own[0].header.participant
    if _is_certain(own, mark):
        return f"{name} has withdrawn, and still has data here. {_FIRST}"
    return (
        f"{_doubt(own, mark).evidence} Are they one person? If so, run 'belieflab withdraw' "
        f"for {name} here first. If not, give this one a free ID with 'belieflab rename'."
    )


def _describe(sessions: Sequence[Session]) -> str:
    done = (f"{s.header.experiment} of {s.header.created[:16].replace('T', ' ')}" for s in sessions)
    return f"{', '.join(done)} in {names.data_folder(sessions[0].folder)}"
