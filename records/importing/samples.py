"""Tables with a row for each sample: gathering the rows of each trial."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import nan
from unicodedata import normalize

from belieflab.configs.errors import UserError
from belieflab.records.columns import Samples
from belieflab.records.importing.cells import TRUTH, CellReader
from belieflab.records.importing.columns import PRACTICE_COLUMN, TableRow
from belieflab.records.importing.kind import ImportKind
from belieflab.records.importing.request import Request
from belieflab.records.importing.summaries import is_units_row
from belieflab.records.sheets.sheet import Sheet

_TRIAL_ID = ("participant", "run", "condition", "phase", "trial", "attempt", PRACTICE_COLUMN)
_DIGITS = 6


def gather_samples(
    sheet: Sheet,
    rows: Sequence[TableRow],
    reader: CellReader,
    kind: ImportKind,
    request: Request,
    left_out: Counter[str],
) -> tuple[list[TableRow], dict[int, Samples], dict[int, str]]:
    """Return each trial's first row without the channels, and its samples by that row's line.

    The third result says, by the same line, why a trial that lacks its start or end is invalid.
    Time is the first channel. It is counted from each trial's first sample.
    """
    channels = list(kind.description.channels)
    if rows and is_units_row(rows, channels[:2]):
        left_out["units or labels under the header"] += 1
        rows = rows[1:]
    firsts: dict[tuple[str, ...], TableRow] = {}
    samples: dict[int, dict[float, tuple[float, ...]]] = defaultdict(dict)
    partial: dict[int, list[list[float]]] = defaultdict(list)
    measured = [n for n, name in enumerate(channels) if n and name not in kind.boolean_channels]
    for row in rows:
        try:
            values = [_value(name, row, reader, kind) for name in channels]
            if reader.value("trial", row.cells["trial"]) is None:
                if None in values:
                    left_out["no trial"] += 1
                    continue
                raise ValueError("the trial is empty. Fill it in on every row of a trial")
        except ValueError as error:
            raise UserError(f"{sheet.place(row.line)}: {error}.") from error
        names = (name for name in (*_TRIAL_ID, *request.factors) if name in row.cells)
        trial = tuple(normalize("NFC", row.cells[name]).casefold() for name in names)
        line = firsts.setdefault(trial, row).line
        own, sample = samples[line], tuple(value for value in values if value is not None)
        if len(sample) < len(channels):
            # A row with no measurement at all only pads its trial to the length of the others.
            if values[0] is not None and any(values[n] is not None for n in measured):
                partial[line].append([nan if value is None else value for value in values])
            left_out[f"no {channels[values.index(None)]}"] += 1
        elif sample[0] not in own:
            own[sample[0]] = sample
        elif own[sample[0]] == sample:
            left_out["the same sample again"] += 1
        else:
            raise UserError(
                f"{sheet.place(row.line)}: trial {row.cells['trial']} has {channels[0]} = "
                f"{sample[0]:g} twice. If trial numbers start again in each block, name the blocks "
                "with --column phase=NAME. Else save the times with more digits."
            )
    if not firsts:
        counts = "; ".join(f"{count}: {reason}" for reason, count in left_out.items())
        raise UserError(f"{sheet.path} has no trials. Rows left out: {counts or 'none'}.")
    trials = [
        replace(row, cells={name: cell for name, cell in row.cells.items() if name not in channels})
        for row in firsts.values()
    ]
    gathered = {line: _from_the_first(own) for line, own in samples.items() if own}
    cut_short = {}
    for line in gathered.keys() & partial.keys():
        first_s = min(samples[line])
        lost = tuple((time_s - first_s, *rest) for time_s, *rest in partial[line])
        if reason := kind.cut_short(gathered[line], lost):
            cut_short[line] = reason
    return trials, gathered, cut_short


def _value(name: str, row: TableRow, reader: CellReader, kind: ImportKind) -> float | None:
    if name in kind.boolean_channels and (word := row.cells[name].casefold()) in TRUTH:
        return float(TRUTH[word])
    return reader.value(name, row.cells[name])


def _from_the_first(by_time: dict[float, tuple[float, ...]]) -> Samples:
    """Rounding makes a table in millimetres give the same numbers as one in metres."""
    first_s = min(by_time)
    return tuple(
        tuple(round(value, _DIGITS) + 0.0 for value in (time_s - first_s, *rest))
        for time_s, *rest in sorted(by_time.values())
    )
