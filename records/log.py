"""The bytes of ``events.jsonl``: one numbered, checksummed JSON object a line."""

import json
import os
import re
import zlib
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from belieflab.records.schema import Event

_CHECKED = re.compile(rb'(\{.*), "crc": "([0-9a-f]{8})"\}', re.DOTALL)


@dataclass
class LogContents:
    events: list[Event] = field(default_factory=list)
    damage: list[str] = field(default_factory=list)
    """Each damaged or missing line, named by file and line."""
    cut: bytes = b""
    """An incomplete last line, as a crash leaves it."""


def encode_line(number: int, event: Event) -> bytes:
    """Return an event's line. Its checksum covers all that stands before it."""
    values = {"line": number, "event": event.event} | event.model_dump(mode="json")
    body = json.dumps(values, allow_nan=False).encode("ascii")[:-1]
    return b'%s, "crc": "%08x"}\n' % (body, zlib.crc32(body))


def read_log(path: Path, types: Mapping[str, type[Event]]) -> LogContents:
    """Read every whole event, and say which lines are not."""
    contents = LogContents()
    expected: int | None = 1
    with path.open("rb") as file:
        for position, line in enumerate(file, 1):
            if line.endswith(b"\n") and not line.strip():
                continue
            try:
                number, event = _decode_line(line, types)
            except ValueError as error:
                if line.endswith(b"\n"):
                    contents.damage.append(f"{path}, line {position} is damaged: {error}")
                else:
                    contents.cut = line
                expected = None
                continue
            if expected is not None and number != expected:
                contents.damage.append(
                    f"{path}, line {position} was written as line {number}, "
                    "so lines have been lost, repeated or moved"
                )
            expected = number + 1
            contents.events.append(event)
    return contents


def logged_trials(path: Path) -> Generator[dict[str, Any], None, None]:
    """Yield the values of each undamaged trial line, reading no further than is asked for."""
    with path.open("rb") as file:
        for line in file:
            if b'"event": "trial"' in line[:60] and _is_unchanged(line):
                yield json.loads(line)


def logged_events(path: Path) -> Generator[tuple[str, dict[str, Any]], None, None]:
    """Yield the event's name and the values of each undamaged line."""
    with path.open("rb") as file:
        for line in file:
            if (checked := _CHECKED.fullmatch(line.strip())) and _is_unchanged(checked[0]):
                values = json.loads(line)
                del values["line"], values["crc"]
                yield values.pop("event"), values


def _is_unchanged(line: bytes) -> bool:
    checked = _CHECKED.search(line)
    return checked is not None and zlib.crc32(checked[1]) == int(checked[2], 16)


def _decode_line(line: bytes, types: Mapping[str, type[Event]]) -> tuple[int, Event]:
    try:
        values = json.loads(line)
        number, event_type = values.pop("line"), types[values.pop("event")]
        del values["crc"]
        event = event_type.model_validate(values)
    except (ValueError, LookupError, AttributeError, TypeError) as error:
        raise ValueError("it is not a whole event") from error
    if not _is_unchanged(line):
        what = f"{values['phase']} trial {values['trial']}" if "trial" in values else "it"
        raise ValueError(f"{what} has changed since it was written")
    return number, event


class LogWriter:
    """Appends events, unbuffered: once ``append`` returns, a killed process loses nothing."""

    def __init__(self, path: Path, lines: int) -> None:
        self._file = path.open("ab", buffering=0)
        self._lines = lines
        self.torn = False
        """Whether a write was interrupted. An incomplete line is harmless only as the last one."""

    def append(self, event: Event) -> None:
        if self.torn:
            raise OSError("an earlier write to the log failed")
        rest = encode_line(self._lines + 1, event)
        self.torn = True
        while rest:
            rest = rest[self._file.write(rest) :]
        self._lines += 1
        self.torn = False

    def sync(self) -> None:
        """Wait until everything is on the disk, so that it also survives a power cut."""
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()
