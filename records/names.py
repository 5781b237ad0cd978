"""Participant IDs, and every file name in a data folder."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from belieflab.configs.errors import UserError

HEADER = "session.json"
LOG = "events.jsonl"
CORRECTIONS = "corrections.json"
FORM = "form.json"
TABLE = "trials.csv"
TABLE_PENDING = ".trials-pending"
QUALITY = "quality.html"
STREAMS = "streams"
FILES = "files"
SOURCE = "source"
SESSION_FOLDERS = (STREAMS, FILES, SOURCE)
LOCK = ".lock"
REPLACED = "replaced"
INCOMING = ".incoming"
NOTES = "notes-and-exclusions.csv"
NOTES_HISTORY = ".notes-history.json"
CHECKS = "checks"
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
    known = map(folder_owner, sorted(data.glob("sub-*")))
    return next((name for name in known if same_person(name, participant)), participant)


def same_person(first: str, second: str) -> bool:
    return first.casefold() == second.casefold()


def mention_of(ids: Iterable[str]) -> re.Pattern[str]:
    """Match any of the IDs as a whole word, so that P1 is not found in P10."""
    return re.compile(rf"(?<![^\W_])({'|'.join(map(re.escape, ids))})(?![^\W_])", re.IGNORECASE)


def participant_folder(data: Path, participant: str) -> Path:
    return data / f"sub-{participant}"


def folder_owner(folder: Path) -> str:
    """Return the ID that a participant's folder is named after, or else an empty text."""
    name = folder.name if folder.name.startswith("sub-") else ""
    return unicodedata.normalize("NFC", name.removeprefix("sub-"))


def data_folder(session: Path) -> Path:
    """Return the data folder that a session's folder lies in."""
    parent = session.parent if len(session.parts) > 2 else session.resolve().parent
    return parent.parent if parent.name.startswith("sub-") else parent


def withdrawal_file(data: Path, participant: str) -> Path:
    return data / WITHDRAWN / f"sub-{participant}.txt"


def session_folder(data: Path, participant: str, experiment: str, run: int) -> Path:
    return participant_folder(data, participant) / f"{experiment}_run-{run}"


def run_of(folder: Path) -> tuple[str, int] | None:
    """Return the experiment and the run that a session's folder is named after."""
    found = re.fullmatch(r"(.+)_run-([0-9]{1,9})", folder.name)
    return (found[1], int(found[2])) if found else None


def next_run(data: Path, participant: str, experiment: str) -> int:
    """Return the number after that of a participant's last run."""
    folders = participant_folder(data, participant).glob("*_run-*")
    runs = filter(None, map(run_of, filter(holds_records, folders)))
    return 1 + max((run for name, run in runs if name == experiment), default=0)


def holds_records(folder: Path) -> bool:
    """Tell whether a folder holds a session, and is not just left over from a failed start."""
    log = folder / LOG
    if (folder / HEADER).is_file() or (log.is_file() and log.stat().st_size > 0):
        return True
    return run_of(folder) is not None and (folder / TABLE).is_file()


def is_hidden_file(path: Path) -> bool:
    """Tell whether a file is hidden, or is one that the system or an open spreadsheet has left."""
    return path.name.startswith((".", "~$")) or path.name.lower() in ("thumbs.db", "desktop.ini")


def natural_order(text: str) -> list[tuple[int, str]]:
    """Sort key that puts P2 before P10."""
    parts = re.split(r"([0-9]{1,18})", text)
    return [(int(part) if index % 2 else -1, part) for index, part in enumerate(parts)]


def stream_file(folder: Path, kind: str, sitting: int) -> Path:
    return folder / STREAMS / f"{kind}_sitting-{sitting}.csv"


def depth_file(folder: Path, sitting: int, number: int) -> Path:
    return folder / STREAMS / f"hands_sitting-{sitting}_{number}.npz"


def source_copy(folder: Path, name: str, sha256: str) -> Path:
    """Return the place of a copy of a task's source file. Its ending keeps it from being run."""
    return folder / SOURCE / f"{Path(name).stem}.{sha256[:8]}.py.txt"


def check_file(data: Path, experiment: str | None) -> Path:
    return data / CHECKS / f"{experiment or 'screen'}.json"


def cut_line_file(folder: Path, byte: int) -> Path:
    return folder / f"events.cut-at-{byte}.txt"
