"""Identifying a session, and correcting its participant ID and run number.

An ID, a run number and a folder's name can all change, and two PCs can pick the same ones. A
session's key never changes. A new ID or run is stored as a correction beside the log.
"""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from belieflab.configs.errors import UserError
from belieflab.records import names
from belieflab.records.log import logged_trials
from belieflab.records.provenance import time_after
from belieflab.records.schema import Correction, Header

_CORRECTIONS = TypeAdapter(tuple[Correction, ...])
_NOT_CONTENT = {"line", "event", "crc", "participant", "run", "source"}


def new_key() -> str:
    return secrets.token_hex(10)


def imported_key(participant: str, trials: Iterable[Mapping[str, Any]]) -> str:
    """Return a key that follows from a table's values, so that every PC gives it the same one."""
    content = _digest([sorted(trial_content(trial).items()) for trial in trials])
    return f"{content}-{_digest(participant.casefold())[:6]}"


def content_part(key: str) -> str:
    """Return the part of an imported session's key that is a hash of its trials."""
    return key.partition("-")[0]


def id_part(key: str) -> str:
    """Return the part of an imported session's key that is a hash of the table's participant ID."""
    return key.partition("-")[2][:6]


def trial_content(trial: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values that identify a trial, rounded so that the file format cannot matter."""
    return {
        name: f"{round(value, 9):.9g}" if isinstance(value, float) else value
        for name, value in trial.items()
        if name not in _NOT_CONTENT and isinstance(value, str | int | float)
    }


def identify(header: Header, folder: Path) -> Header:
    """Add the session's key and its corrections to a header that was read from ``session.json``."""
    log = folder / names.LOG
    with closing(logged_trials(log)) as trials:
        first = next(trials, None)  # Trust its ID: unlike the header, it has a checksum.
    recorded = (first["participant"], first["run"]) if first else header.recorded_as
    key = header.key
    if not key and header.imported:  # Format 1 stored no keys.
        key = imported_key(recorded[0], logged_trials(log))
    elif not key:
        key = _digest([*recorded, header.experiment, header.source, header.created, header.seed])
    header = header.model_copy(update={"key": key, "recorded": recorded})
    return with_corrections(header, _read_corrections(folder))


def with_corrections(header: Header, more: Iterable[Correction]) -> Header:
    """Return a header with further corrections. All are applied in the order of their times."""
    ordered = sorted({*header.corrections, *more}, key=Correction.model_dump_json)
    participant, run = header.recorded_as
    for correction in ordered:
        participant, run = correction.participant or participant, correction.run or run
    update = {"participant": participant, "run": run, "corrections": tuple(ordered)}
    return header.model_copy(update=update | {"recorded": header.recorded_as})


def corrected(header: Header, **change: Any) -> Header:
    """Return a header with one more correction, which comes after all that it has."""
    time = time_after(one.time for one in header.corrections)
    return with_corrections(header, [Correction(time=time, **change)])


def corrections_bytes(header: Header) -> bytes:
    return _CORRECTIONS.dump_json(header.corrections, indent=2, exclude_defaults=True) + b"\n"


def id_history(header: Header) -> list[tuple[str, str, int]]:
    """List each time, ID and run that a session has had. The first entry's time is empty."""
    history = [("", *header.recorded_as)]
    for one in header.corrections:
        history.append((one.time, one.participant or history[-1][1], one.run or history[-1][2]))
    return history


def ids_of(header: Header) -> list[str]:
    """List every ID that a session has had, the earliest first."""
    return list(dict.fromkeys(participant for _, participant, _ in id_history(header)))


def changed_by_hand(header: Header, folder: Path) -> str | None:
    """Return a message if a session's ID was edited or its folder moved by hand, or else None.

    Either would split one person's data, or pool two people's.
    """
    stated = json.loads((folder / names.HEADER).read_bytes())["participant"]
    owner = names.folder_owner(folder.absolute().parent)
    named = names.run_of(folder)
    if not any(names.same_person(stated, name) for name in ids_of(header)):
        fault, meant = f"its {names.HEADER} was changed to say {stated}", stated
    elif owner and not names.same_person(owner, header.participant):
        fault, meant = f"it lies in the folder of {owner}", owner
    elif owner and named not in (None, (header.experiment, header.run)):
        fault, meant = "its folder has another run's name", "NEW-ID"
    else:
        return None
    return (
        f"{folder} holds {header.label}, but {fault}. That changes no ID. Undo it, or remove the "
        "folder if it is a copy. To correct the ID, give: belieflab rename "
        f'"{header.participant}" "{meant}" --experiment {header.experiment} --run {header.run}'
    )


def created(header: Header) -> datetime:
    return datetime.fromisoformat(header.created).astimezone()


def with_distinct_runs(headers: Sequence[Header]) -> list[Header]:
    """Renumber a person's runs of an experiment by date, if two have the same number."""
    groups: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, header in enumerate(headers):
        groups[header.participant.casefold(), header.experiment].append(index)
    result = list(headers)
    for indices in groups.values():
        if len({headers[index].run for index in indices}) < len(indices):
            indices.sort(key=lambda index: created(headers[index]))
            for run, index in enumerate(indices, 1):
                if headers[index].run != run:
                    result[index] = corrected(headers[index], run=run)
    return result


def _read_corrections(folder: Path) -> tuple[Correction, ...]:
    path = folder / names.CORRECTIONS
    if not path.exists():
        return ()
    try:
        corrections = _CORRECTIONS.validate_json(path.read_bytes())
        time_after(one.time for one in corrections)
    except (ValueError, TypeError) as error:
        raise UserError(
            f"{path} is damaged, so nobody can tell whose session this is. Restore it from a "
            "backup, or delete it and give 'belieflab rename' again."
        ) from error
    return corrections


def _digest(values: Any) -> str:
    return sha256(json.dumps(values).encode("ascii")).hexdigest()[:20]
