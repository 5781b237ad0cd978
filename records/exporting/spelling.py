"""BIDS labels, and the bytes of its TSV tables and JSON sidecars."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable
from itertools import count
from typing import Any

from belieflab.records.output import csv_cell

MISSING = "n/a"
PARTICIPANTS = "participants.tsv"
TYPES_KEY = "ColumnTypes"
"""The sidecar's entry for the column types, with which a table is read back without its task."""


def task_label(experiment: str) -> str:
    return experiment.replace("-", "")


def subject_labels(participants: Iterable[str]) -> dict[str, str]:
    """Give each ID a BIDS label of letters and digits that is unique even if case is ignored."""
    plain = {
        name: re.sub(r"[^0-9a-zA-Z]", "", unicodedata.normalize("NFKD", name))
        for name in participants
    }
    labels: dict[str, str] = {}
    for name in sorted(plain, key=lambda name: plain[name] != name):  # Valid IDs first.
        taken = {label.casefold() for label in labels.values()}
        tries = (plain[name] if n == 1 else f"{plain[name]}x{n}" for n in count(1))
        labels[name] = next(one for one in tries if one and one.casefold() not in taken)
    return {name: f"sub-{labels[name]}" for name in plain}


def tsv_bytes(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_cell, r) for r in rows)
    return text.getvalue().encode("utf-8")


def json_bytes(values: dict[str, Any]) -> bytes:
    return json.dumps(values, indent=2, ensure_ascii=False, allow_nan=False).encode("utf-8") + b"\n"


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and (value == MISSING or value.startswith("'")):
        return f"'{value}"  # So that a reader can take one leading apostrophe off any text.
    return csv_cell(value) or MISSING
