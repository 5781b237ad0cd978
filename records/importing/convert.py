"""From a table's text to each participant's checked trials."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from belieflab.configs.errors import UserError
from belieflab.records.importing.columns import TextRow, open_table
from belieflab.records.importing.kind import ImportKind, Values
from belieflab.records.importing.labels import check_labels_filled, number_trials, resolve_labels
from belieflab.records.importing.numbers import decimal_marks, is_missing, parse_number
from belieflab.records.importing.request import Request
from belieflab.records.importing.summaries import is_summary_word, unlabelled_summaries
from belieflab.records.kinds import TRIAL_TYPES
from belieflab.records.names import clean_participant_id
from belieflab.records.schema import MARKED_INVALID, Trial

_TRUTH = dict.fromkeys(("true", "1", "1.0", "yes", "y", "wahr", "ja"), True) | dict.fromkeys(
    ("false", "0", "0.0", "no", "n", "falsch", "nein"), False
)


@dataclass
class Table:
    """What one file holds."""

    path: Path
    sessions: list[list[Trial]] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    assumed: dict[str, float] = field(default_factory=dict)
    """The columns that neither the table nor the user gave, with the protocol's values."""


def read_table(path: Path, kind: ImportKind, request: Request) -> Table:
    """Read and check a file. Every row becomes a trial, or is counted with its reason."""
    table = Table(path)
    sheet, texts = open_table(path, kind, request, table.left_out)
    reader = _RowReader(kind, request, texts, sheet.typed_numbers)
    rows: dict[int, Values] = {}
    for line, cells in texts:
        with _naming(f"{path}, line {line}"):
            if line == texts[0][0] and reader.has_only_words(cells):
                table.left_out["units or labels under the header"] += 1
            elif reason := reader.why_no_trial(cells):
                table.left_out[reason] += 1
            else:
                rows[line] = reader.read(cells)
    if not rows:
        counts = "; ".join(f"{count}: {reason}" for reason, count in table.left_out.items())
        raise UserError(f"{path} has no trials. Rows left out: {counts or 'none'}.")
    for line in unlabelled_summaries(rows, (*kind.stimulus, kind.response)):
        table.left_out[f"line {line} sums up the rows above it"] += 1
        del rows[line]
    with _naming(str(path)):
        check_labels_filled(rows)
        phase_order = resolve_labels(list(rows.values()), kind.known_labels(), table.notes)
    sessions: dict[tuple[Any, ...], list[Values]] = defaultdict(list)
    for line, values in rows.items():
        with _naming(f"{path}, line {line}"):
            derived = kind.complete(values)
            table.assumed |= {name: derived[name] for name in kind.assumable if name not in values}
            values = derived | values | _validity(values, kind)
        sessions[values["participant"], values.get("run"), values["source"]].append(values)
    for (participant, *_), own in sessions.items():
        with _naming(f"{path}, participant {participant}"):
            kind.check(own)
        numbered = number_trials(own, phase_order, table.left_out, table.notes)
        fixed: Values = {"experiment": kind.name, "run": 1}
        table.sessions.append([TRIAL_TYPES[kind.name](**row | fixed) for row in numbered])
    return table


class _RowReader:
    """Gives cells the types of their columns."""

    def __init__(
        self, kind: ImportKind, request: Request, rows: list[TextRow], typed: bool
    ) -> None:
        self._kind = kind
        fields = TRIAL_TYPES[kind.name].model_fields
        self._types = {
            name: (get_args(field.annotation) or (field.annotation,))[0]
            for name, field in fields.items()
        }
        numeric = [name for name in (rows[0][1] if rows else ()) if self._types[name] is float]
        own = {name: decimal_marks(cells[name] for _, cells in rows) for name in numeric}
        anywhere: set[str] = set().union(*own.values())
        self._marks = {name: (own[name] or anywhere) | ({"."} if typed else set()) for name in own}
        self._scales = {name: _scale(name, text, numeric) for name, text in request.scales.items()}

    def has_only_words(self, cells: dict[str, str]) -> bool:
        names = (*self._kind.stimulus, self._kind.response)
        measured = [cells[name] for name in names if self._types[name] is float]
        return not is_missing(measured[0]) and not any(map(str.isdigit, "".join(measured)))

    def why_no_trial(self, cells: dict[str, str]) -> str | None:
        if any(
            is_summary_word(text) for name, text in cells.items() if self._types[name] is not str
        ):
            return "a summary row"
        for name in self._kind.stimulus:
            value = self._value(name, cells[name])
            if value is None:
                return f"no {name}"
            if isinstance(value, float) and value <= 0:
                return f"{name} is zero or negative"
        return None

    def read(self, cells: dict[str, str]) -> Values:
        if not cells["participant"]:
            raise ValueError("the participant is empty. Fill it in on every row")
        values = {name: self._value(name, text) for name, text in cells.items()}
        values["participant"] = clean_participant_id(cells["participant"])
        # What was simulated or a pilot stays so, whatever file it has passed through.
        source = cells.get("source", "").lower()
        values["source"] = source if source in ("simulated", "pilot") else "imported"
        return {name: value for name, value in values.items() if value is not None}

    def _value(self, name: str, text: str) -> Any:
        wanted = self._types[name]
        if get_origin(wanted) is Literal and not is_missing(text):
            named = [word for word in get_args(wanted) if text.lower() in (word, word[0])]
            if not named:
                raise ValueError(
                    f"{name} must be {' or '.join(get_args(wanted))}, but is {text!r:.40}"
                )
            return named[0]
        if wanted not in (float, int, bool) and get_origin(wanted) is not Literal:
            return None if text.casefold() in ("", "na", "n/a", "nan") else text
        if is_missing(text):
            return None
        try:
            if wanted is bool:
                return _TRUTH[text.casefold()]
            number = parse_number(text, self._marks.get(name, set()))
        except KeyError:
            raise ValueError(f"{name} must be true or false, but is {text!r:.40}") from None
        except ValueError as error:
            raise ValueError(f"in {name}, {error}") from None
        if number is None or wanted is float:
            return number and number * self._scales.get(name, 1.0)
        if not number.is_integer() or abs(number) > 1e9:
            raise ValueError(f"{name} must be a whole number, but is {text!r:.40}")
        return int(number)


def _scale(name: str, text: str, numeric: list[str]) -> float:
    with _naming(f"--scale {name}"):
        factor = parse_number(text, {".", ","})
        if name not in numeric or factor is None or factor <= 0:
            raise ValueError(f"give a positive factor for one of {', '.join(numeric)}")
    return factor


def _validity(values: Values, kind: ImportKind) -> Values:
    response = kind.response
    reason = values.get("void_reason") or kind.impossible(values)
    if not values.get("valid", True):
        reason = reason or MARKED_INVALID
    elif response not in values:
        reason = f"{response} is missing or infinite"
    elif isinstance(values[response], float) and values[response] <= 0:
        reason = f"{response} is zero or negative"
    return {"valid": reason is None, "void_reason": reason}


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise UserError(f"{place}: {error}" + "." * (not str(error).endswith("."))) from error
