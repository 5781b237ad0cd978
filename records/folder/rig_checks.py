"""Storing the result of ``belieflab check``, which later sittings copy into their logs."""

import json
import platform
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from belieflab.configs.rig import Rig
from belieflab.records import names, provenance
from belieflab.records.output import write_whole
from belieflab.records.schema import Record


class RigFinding(Record):
    check: str
    passed: bool
    text: str
    """What was measured, or else what is wrong and what to do."""


class CheckResult(Record):
    date: str
    rig: str
    computer: str
    """A study folder may be copied to another PC, which this check says nothing about."""
    findings: tuple[RigFinding, ...]


def save_check(
    data: Path, experiment: str | None, rig: Rig, findings: Sequence[RigFinding]
) -> Path:
    path = names.check_file(data, experiment)
    path.parent.mkdir(parents=True, exist_ok=True)
    result = CheckResult(
        date=provenance.now(), rig=rig.name, computer=platform.node(), findings=tuple(findings)
    )
    write_whole(path, json.dumps(result.model_dump(), indent=2).encode("utf-8"))
    return path


def saved_check(data: Path, experiment: str, rig: Rig) -> dict[str, Any] | None:
    """Return this rig's last check for an experiment, or else its last general one."""
    for path in (names.check_file(data, experiment), names.check_file(data, None)):
        try:
            result = CheckResult.model_validate_json(path.read_bytes())
        except (OSError, ValidationError):
            continue  # A missing or damaged result must not hold up a participant.
        if (result.rig, result.computer) == (rig.name, platform.node()):
            return result.model_dump(mode="json", exclude={"computer"})
    return None
