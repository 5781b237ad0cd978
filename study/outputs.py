"""Where results and exports of a data folder lie, so that a withdrawal can find them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from belieflab.records import names
from belieflab.records.output import write_whole
from belieflab.records.session import Session


def remember_output(sessions: Sequence[Session], out: Path) -> None:
    """Note a folder that is about to hold something of these people."""
    people = (session for session in sessions if session.header.source != "simulated")
    for data in {names.data_folder(session.folder) for session in people}:
        known = remembered_outputs(data)
        with suppress(OSError):  # A read-only copy of the data can still be analysed.
            if out.resolve() not in known:
                lines = "".join(f"{folder}\n" for folder in (*known, out.resolve()))
                write_whole(data / names.OUTPUTS, lines.encode("utf-8"))


def remembered_outputs(data: Path) -> list[Path]:
    path = data / names.OUTPUTS
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    return [Path(line) for line in text.splitlines() if line]
