"""The part of a session that may leave the lab: no dates, free text or addresses."""

import re
from typing import Any

from belieflab.records.exporting.codebook import described
from belieflab.records.schema import MARKED_INVALID, Event, Trial
from belieflab.records.session import Session

# The names in a protocol that are also labels in the trials. Any other text is left out.
_LABEL_SETTINGS = {"experiment", "display", "name", "pucks", "collide_with", "design", "colour"}
_LABEL_SETTINGS |= {"language"}  # A code, such as "de".
_RIG_SETTINGS = ("screen", "puck", "table", "calibration")
_IMPORTERS_REASON = re.compile(
    r"(\w+) is (missing or infinite|zero or negative|over (timing\.max_\w+_s, )?[\d.]+)"
)


def shareable_row(session: Session, event: Event) -> dict[str, Any]:
    """Return a trial or a collision, with the columns that say whose it is."""
    about = session.header.model_dump(
        include={"participant", "experiment", "run", "condition", "source"}
    )
    values = about | event.model_dump()
    if isinstance(event, Trial) and event.void_reason and session.header.imported:
        ours = _IMPORTERS_REASON.fullmatch(event.void_reason)
        if not (ours and ours[1] in values):  # Someone typed it into the table.
            values["void_reason"] = MARKED_INVALID
    if session.header.imported and "depth_file" in values:
        values["depth_file"] = None
    return {
        name: re.sub(r"[\x00-\x1f]", " ", value) if isinstance(value, str) else value
        for name, value in ((name, values[name]) for name in described(values))
    }


def shareable_details(session: Session) -> dict[str, Any]:
    """Return what a reader needs to know of a session beside its trials."""
    header = session.header
    details: dict[str, Any] = {
        "Source": header.source,
        "Finished": session.finished,
        "Condition": header.condition,
        "Counterbalance": header.counterbalance,
        "Allocation": header.allocation and header.allocation.model_dump(exclude_none=True),
        "AssumedProtocol" if header.imported else "Protocol": _without_text(header.protocol),
        "SimulatedParameters": header.observer,
        "DamagedLinesLeftOut": len(session.damage) or None,
        "SoftwareVersions": f"belieflab {header.versions.get('belieflab', '')}".strip(),
        "Sittings": [
            _without_text(
                {"sitting": sitting.sitting, "instructions_shown": sitting.instructions_shown}
                | {name: (sitting.rig or {}).get(name) for name in _RIG_SETTINGS}
                | {name: sitting.checks.get(name) for name in ("refresh_hz", "refresh_waived")}
                | {"language": sitting.language}
            )
            for sitting in session.sittings
        ],
        "ComprehensionCheck": [
            answer.model_dump(include={"number", "attempt", "right"})
            for answer in session.check_answers
        ],
    }
    return {name: value for name, value in details.items() if value not in (None, {}, [])}


def _without_text(value: Any, setting: str = "") -> Any:
    """Keep numbers and labels. Going by type, this holds for settings that are added later too."""
    if isinstance(value, dict):
        kept = {name: _without_text(inner, name) for name, inner in value.items()}
        return {name: inner for name, inner in kept.items() if inner not in (None, {})}
    if isinstance(value, list):
        return [_without_text(inner, setting) for inner in value]
    return None if isinstance(value, str) and setting not in _LABEL_SETTINGS else value
