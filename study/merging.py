"""Joining the data of several PCs. Sources are only read, and a conflict stops it all."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.records import names
from belieflab.records.data_lock import hold_data, set_aside
from belieflab.records.notes import Note, editing_notes, read_notes, standing_exclusions
from belieflab.records.output import write_whole
from belieflab.records.session import Session, read_session, readable_headers
from belieflab.records.writer import claim, remake_table_if_due


@dataclass
class Merge:
    """What a merge will do. Nothing is written while this is worked out."""

    data: Path
    copies: dict[Path, Session] = field(default_factory=dict)
    """For each folder here, the session that it gets."""
    continued: set[Path] = field(default_factory=set)
    """Those of the folders that hold an earlier state of that session."""
    repeats: int = 0
    notes: list[Note] = field(default_factory=list)
    withdrawals: dict[str, Path] = field(default_factory=dict)
    pilots_left: list[Session] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def plan_merge(sources: Sequence[Path], data: Path) -> Merge:
    """Decide what becomes of each session and note, or refuse with every conflict."""
    merge, conflicts = Merge(data), []
    found = [folder for source in sources for folder in _sessions_in(source, data)]
    roots = list(dict.fromkeys([*sources, *map(names.data_folder, found)]))
    here = readable_headers(data)[0]
    for root in roots:
        for name in names.withdrawn(root):
            if any(names.same_person(name, header.participant) for header in here.values()) or (
                _has_leftovers(data, name)
            ):
                conflicts.append(
                    f"{name} has withdrawn in {root}, and still has data here. A merge deletes "
                    f"nothing, so run 'belieflab withdraw' for {name} here first."
                )
            elif not names.has_withdrawn(data, name):
                merge.withdrawals[name] = names.withdrawal_file(root, name)
    gone = {name.casefold() for name in (*names.withdrawn(data), *merge.withdrawals)}

    sessions = [read_session(folder, skip_damaged=True) for folder in dict.fromkeys(found)]
    # A pilot must not take the folder that a real session from the next source needs.
    for session in sorted(sessions, key=lambda one: one.header.source == "pilot"):
        name = session.header.participant
        if name.casefold() in gone:
            merge.left_out.append(
                f"{name} has withdrawn. Run 'belieflab withdraw' on "
                f"{names.data_folder(session.folder)} too, which still has their data."
            )
        elif conflict := _place(session, merge):
            conflicts.append(conflict)
    if conflicts:
        raise UserError("Nothing was merged, because of conflicts:\n- " + "\n- ".join(conflicts))

    headers = [*here.values(), *(session.header for session in merge.copies.values())]
    known = read_notes(data).entries
    for root in roots:
        # What was said of a pilot that stays behind is not about the run of that number here.
        behind = [s.header for s in merge.pilots_left if names.data_folder(s.folder) == root]
        for note in read_notes(root).entries:
            wanted = not note.participant or any(map(note.covers, headers))
            stays = note.participant.casefold() in gone or (
                note.run and any(map(note.covers, behind))
            )
            if wanted and not stays and note not in (*known, *merge.notes):
                merge.notes.append(note)
    standing_exclusions([*known, *merge.notes], data / names.NOTES)
    merge.left_out = list(dict.fromkeys(merge.left_out))
    return merge


def carry_out(merge: Merge, progress: Callable[[Iterable[Path], str, int], Iterable[Path]]) -> None:
    """Copy what is new. A session appears whole or not at all, so a broken merge is just rerun."""
    data = merge.data
    data.mkdir(parents=True, exist_ok=True)
    for name, mark in merge.withdrawals.items():
        (data / names.WITHDRAWN).mkdir(exist_ok=True)
        write_whole(names.withdrawal_file(data, name), mark.read_bytes())
    # Notes before sessions, or a broken merge would leave people without their exclusions.
    with editing_notes(data) as entries:
        entries += [note for note in merge.notes if note not in entries]
    if merge.copies:
        with hold_data(data):
            for folder in progress(merge.copies, "Copying sessions", len(merge.copies)):
                _copy(merge.copies[folder], folder, data, folder in merge.continued)
            shutil.rmtree(data / names.INCOMING)


def _sessions_in(source: Path, data: Path) -> list[Path]:
    if not source.is_dir():
        raise UserError(f"There is no folder {source}. Check the name, and that the disk is there.")
    if source.resolve() == data.resolve():
        raise UserError(
            f"{source} is the folder to merge into. Name the other PC's folder as the source."
        )
    found = names.find_sessions(source)
    if not found and not names.withdrawn(source):
        raise UserError(f"{source} holds no sessions. Name the other PC's study or data folder.")
    return found


def _has_leftovers(data: Path, participant: str) -> bool:
    homes = (*data.glob("sub-*"), *data.glob(f"{names.REPLACED}/*/sub-*"))
    return any(names.same_person(home.name, f"sub-{participant}") for home in homes)


def _place(new: Session, merge: Merge) -> str | None:
    """Enter a session into the plan, or return its conflict."""
    header, data = new.header, merge.data
    name = names.clean_participant_id(header.participant)
    planned = (folder.parent.name.removeprefix("sub-") for folder in merge.copies)
    name = next((n for n in planned if names.same_person(n, name)), None) or name
    folder = names.session_folder(
        data, names.known_spelling(data, name), header.experiment, header.run
    )
    if header.imported and _imported_before(new, folder, merge):
        merge.repeats += 1
        return None
    old = merge.copies.get(folder)
    if old is None and names.holds_records(folder):
        old = read_session(folder, skip_damaged=True)
    if old is None:
        merge.copies[folder] = new
    elif _continues(old, new):
        merge.repeats += 1
    elif _continues(new, old):
        merge.copies[folder] = new
        merge.continued |= {folder} if names.holds_records(folder) else set()
    elif header.source == "pilot":
        merge.pilots_left.append(new)
        merge.left_out.append(f"The pilot {new.folder}: another session has its ID and run here.")
    else:
        return _conflict(old, new)
    return None


def _continues(later: Session, earlier: Session) -> bool:
    """Tell whether one copy of a session holds all that another does. Its files only ever grow."""
    if later.header != earlier.header:
        return False
    sizes = [
        {path.name: path.stat().st_size for path in one.folder.glob(f"{names.STREAMS}/*_sitting-*")}
        for one in (later, earlier)
    ]
    if any(sizes[0].get(name, -1) < size for name, size in sizes[1].items()):
        return False
    if later.damage:
        logs = [(one.folder / names.LOG).read_bytes() for one in (later, earlier)]
        return logs[0].startswith(logs[1])
    if earlier.damage:
        return all(event in later.events for event in earlier.events)
    return later.events[: len(earlier.events)] == earlier.events


def _imported_before(new: Session, folder: Path, merge: Merge) -> bool:
    """One table may have been imported on both PCs, as any run, and corrected here since."""
    homes = (folder.parent, *merge.data.glob(f"{names.REPLACED}/*/{folder.parent.name}"))
    stored = (f for home in homes for f in home.glob(f"{new.header.experiment}_run-*"))
    own = [
        *map(partial(read_session, skip_damaged=True), filter(names.holds_records, stored)),
        *(session for place, session in merge.copies.items() if place.parent == folder.parent),
    ]
    wanted, *held = (
        [trial.model_dump(exclude={"participant", "run", "source"}) for trial in session.trials]
        for session in (new, *own)
    )
    return wanted in held


def _conflict(old: Session, new: Session) -> str:
    both = f"{new.folder} and {old.folder}"
    if old.header.source == "pilot":
        return (
            f"{old.folder} is a pilot in the place of {new.folder}. Move the pilot's folder away."
        )
    if old.damage or new.damage:
        return (
            f"{both} differ, and {(new.damage or old.damage)[0]}. Copy that session again from "
            "the PC that recorded it, or move it away."
        )
    if old.header == new.header:
        return (
            f"{both} began as one session, and went on differently on two PCs. Move the one that "
            "should not count out of its data folder."
        )
    return (
        f"{both} are different sessions under one ID, begun at {new.header.created} and "
        f"{old.header.created}. Move one out of its data folder. To keep its trials, import its "
        f"{names.TABLE} under a free ID: see 'Conflicts' in the manual's page on managing a study."
    )


def _copy(session: Session, folder: Path, data: Path, continued: bool) -> None:
    staged = data / names.INCOMING / folder.parent.name / folder.name
    if staged.exists():
        shutil.rmtree(staged)
    for path in sorted(session.folder.rglob("*")):
        if path.is_file() and path.name != names.LOCK:
            copy = staged / path.relative_to(session.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            write_whole(copy, path.read_bytes())
    if not _continues(read_session(staged, skip_damaged=True), session):
        raise UserError(
            f"The copy of {session.folder} differs from it. Let that session end if it is "
            "running, check the disk, and merge again."
        )
    with claim(folder):  # Refuses a session that is running here, and clears an empty folder.
        pass
    if continued:
        if not _continues(session, read_session(folder, skip_damaged=True)):
            raise UserError(f"{folder} has changed during the merge. Merge again.")
        set_aside(folder, data)
    folder.parent.mkdir(exist_ok=True)
    staged.rename(folder)
    remake_table_if_due(folder)
