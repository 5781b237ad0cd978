"""Participant IDs, and every file name in a data folder."""

import re
import unicodedata
from itertools import count
from pathlib import Path, PureWindowsPath

from belieflab.configs.errors import UserError

HEADER = "session.json"
LOG = "events.jsonl"
TABLE = "trials.csv"
TABLE_PENDING = ".trials-pending"
QUALITY = "quality.html"
STREAMS = "streams"
LOCK = ".lock"
REPLACED = "replaced"
INCOMING = ".incoming"
NOTES = "notes-and-exclusions.csv"
WITHDRAWN = "withdrawn"
OUTPUTS = ".outputs"
MAX_ID_LENGTH = 40


def clean_participant_id(text: str) -> str:
    """Trim an ID, and refuse one that cannot name a folder on every system."""
    name = unicodedata.normalize("NFC", text.strip())
    if not name:
        raise UserError("The participant ID is empty. Give one such as P07.")
    if len(name) > MAX_ID_LENGTH:
        raise UserError(f"The participant ID {name!r:.50} is over {MAX_ID_LENGTH} characters long.")
    if not re.fullmatch(r"\w([\w .-]*\w)?", name):
        raise UserError(
            f"The participant ID {name!r} cannot name a folder. Use letters and digits, "
            "with hyphens, underscores, dots or spaces between them."
        )
    if PureWindowsPath(name).is_reserved():
        raise UserError(f"The participant ID {name!r} is reserved on Windows. Choose another.")
    return name


def known_spelling(data: Path, participant: str) -> str:
    """Spell an ID as the data folder already does: on Windows, P07 and p07 are one folder."""
    known = (folder.name.removeprefix("sub-") for folder in sorted(data.glob("sub-*")))
    return next((name for name in known if same_person(name, participant)), participant)


def same_person(first: str, second: str) -> bool:
    return first.casefold() == second.casefold()


def participant_folder(data: Path, participant: str) -> Path:
    return data / f"sub-{participant}"


def data_folder(session: Path) -> Path:
    """Return the folder whose notes speak of a session."""
    parent = session.parent if len(session.parts) > 2 else session.resolve().parent
    return parent.parent if parent.name.startswith("sub-") else parent


def replaced_folder(data: Path, session: Path) -> Path:
    """Return a free place, where no analysis looks, for a session that gives way to another."""
    places = (data / REPLACED / str(n) / session.parent.name / session.name for n in count(1))
    return next(place for place in places if not place.exists())


def withdrawal_file(data: Path, participant: str) -> Path:
    return data / WITHDRAWN / f"sub-{participant}.txt"


def withdrawn(data: Path) -> list[str]:
    """List the IDs of those who have withdrawn."""
    marks = (data / WITHDRAWN).glob("sub-*.txt")
    return sorted((mark.stem.removeprefix("sub-") for mark in marks), key=natural_order)


def has_withdrawn(data: Path, participant: str) -> bool:
    return any(same_person(name, participant) for name in withdrawn(data))


def session_folder(data: Path, participant: str, experiment: str, run: int) -> Path:
    return participant_folder(data, participant) / f"{experiment}_run-{run}"


def next_run(data: Path, participant: str, experiment: str) -> int:
    """Return the first run number whose folder holds no records."""
    run = 1
    while holds_records(session_folder(data, participant, experiment, run)):
        run += 1
    return run


def holds_records(folder: Path) -> bool:
    """Tell a session from the empty folder that a start which never got going can leave."""
    log = folder / LOG
    return (folder / HEADER).is_file() or (log.is_file() and log.stat().st_size > 0)


def find_sessions(path: Path) -> list[Path]:
    """List the sessions at a path: one session, a participant, a data folder or a study folder."""
    if path.name in (HEADER, LOG, TABLE):
        path = path.parent
    if holds_records(path):
        return [path]
    patterns = ("*_run-*", "sub-*/*", "data/sub-*/*")
    found = {folder for pattern in patterns for folder in path.glob(pattern)}
    return sorted(filter(holds_records, found), key=lambda folder: natural_order(str(folder)))


def natural_order(text: str) -> list[tuple[int, str]]:
    """Sort key that puts P2 before P10."""
    parts = re.split(r"([0-9]{1,18})", text)
    return [(int(part) if index % 2 else -1, part) for index, part in enumerate(parts)]


def stream_file(folder: Path, kind: str, sitting: int) -> Path:
    return folder / STREAMS / f"{kind}_sitting-{sitting}.csv"


def depth_file(folder: Path, sitting: int, number: int) -> Path:
    return folder / STREAMS / f"hands_sitting-{sitting}_{number}.npz"


def check_file(data: Path, experiment: str | None) -> Path:
    return data / "checks" / f"{experiment or 'screen'}.json"


def cut_line_file(folder: Path, byte: int) -> Path:
    return folder / f"events.cut-at-{byte}.txt"
