"""The part of a session that may leave the lab: no dates, free text or addresses."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from belieflab.records.columns import Column
from belieflab.records.schema import MARKED_INVALID, SESSION_COLUMNS, Event, Trial
from belieflab.records.session import Session

# The names in a protocol that are also labels in the trials. Any other text is left out.
_LABEL_SETTINGS = {"experiment", "display", "name", "language", "varies", "order"}
_RIG_SETTINGS = ("screen", "puck", "table", "calibration")
_IMPORTERS_REASON = re.compile(
    r"(\w+) is (missing or infinite|zero or negative|over (\w+\.max_\w+_s, )?[\d.]+)"
)


def shareable_rows(
    session: Session, events: Sequence[Event], columns: Mapping[str, Column]
) -> list[dict[str, Any]]:
    """Return trials or passive trials, with the columns that say whose they are."""
    about = session.header.model_dump(include=set(SESSION_COLUMNS))
    in_order, rows = [*SESSION_COLUMNS, *columns], []
    for event in events:
        values = about | event.model_dump(include=set(columns))
        if session.header.imported:  # Someone may have typed these into the table.
            values |= {name: None for name, column in columns.items() if column.type == "file"}
            if isinstance(event, Trial) and event.void_reason:
                ours = _IMPORTERS_REASON.fullmatch(event.void_reason)
                if not (ours and ours[1] in values):
                    values["void_reason"] = MARKED_INVALID
        rows.append({name: _printable(values.get(name)) for name in in_order})
    return rows


def _printable(value: Any) -> Any:
    return re.sub(r"[\x00-\x1f]", " ", value) if isinstance(value, str) else value


def shareable_details(session: Session) -> dict[str, Any]:
    """Return what a reader needs to know of a session beside its trials."""
    header = session.header
    details: dict[str, Any] = {
        "Source": header.source,
        "Finished": session.finished,
        "Condition": header.condition,
        "FactorLevels": header.levels,
        "Visit": header.visit,
        "Counterbalance": header.counterbalance,
        "Allocation": header.allocation.model_dump(exclude_none=True)
        if header.allocation
        else None,
        "AssumedProtocol" if header.imported else "Protocol": _without_text(
            header.protocol | {"taken_in_by_levels": {}}, session.task.label_settings
        ),
        "SimulatedParameters": header.observer,
        "SimulatedParametersByCell": header.observer_by_cell,
        "DamagedLinesLeftOut": len(session.damage) or None,
        "SoftwareVersions": f"belieflab {header.versions.get('belieflab', '')}".strip(),
        "Sittings": [
            _without_text(
                {"sitting": sitting.sitting, "instructions_shown": sitting.instructions_shown}
                | {name: (sitting.rig or {}).get(name) for name in _RIG_SETTINGS}
                | {name: sitting.checks.get(name) for name in ("refresh_hz", "refresh_waived")}
                | {"language": sitting.language}
                | {"code_changed": True if sitting.changed_task else None}
            )
            for sitting in session.sittings
        ],
        "ComprehensionCheck": [
            answer.model_dump(include={"number", "attempt", "right"})
            for answer in session.check_answers
        ],
    }
    return {name: value for name, value in details.items() if value not in (None, {}, [])}


def _without_text(value: Any, labels: Collection[str] = (), setting: str = "") -> Any:
    """Remove free text from settings, and keep numbers and labels.

    This goes by the type of each value, so it also covers settings that are added later.
    """
    if isinstance(value, dict):
        kept = {name: _without_text(inner, labels, name) for name, inner in value.items()}
        return {name: inner for name, inner in kept.items() if inner not in (None, {})}
    if isinstance(value, list):
        return [_without_text(inner, labels, setting) for inner in value]
    is_label = setting in _LABEL_SETTINGS or setting in labels
    return None if isinstance(value, str) and not is_label else value
