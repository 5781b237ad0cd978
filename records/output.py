"""Writing files safely: whole or not at all, and with users' text kept as text."""

import csv
import io
import json
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any


def partial_file(path: Path) -> Path:
    """Return where a file lies while it is being written."""
    return path.with_name(f".{path.name}.partial")


def make_writable(path: Path) -> None:
    """Clear a file's read-only mark, with which Windows would neither replace nor delete it."""
    if path.is_file() and not (mode := path.stat().st_mode) & stat.S_IWRITE:
        path.chmod(mode | stat.S_IWRITE)


def write_whole(path: Path, content: bytes) -> None:
    """Write a file atomically, so that a crash leaves either the old one or the new one."""
    partial = partial_file(path)
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        make_writable(path)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    # A new name is durable once its folder is synced. Windows cannot open folders, and need not.
    with suppress(OSError):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def csv_cell(value: Any) -> str:
    """Format a value for CSV. Text that a spreadsheet would run as a formula gets an apostrophe."""
    if value is None or value != value:
        return ""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    return json.dumps(value) if isinstance(value, tuple | list | dict) else str(value)


def csv_bytes(rows: Iterable[Iterable[Any]]) -> bytes:
    """Return rows as comma-separated UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows(map(csv_cell, row) for row in rows)
    return text.getvalue().encode("utf-8")


def delete_file(path: Path) -> None:
    """Delete a file if it is there, even one that is marked read-only."""
    try:
        path.unlink(missing_ok=True)
    except PermissionError:
        make_writable(path)
        path.unlink()
