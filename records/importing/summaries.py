"""Rows that sum up the rows above them, and are no trials."""

from collections.abc import Mapping, Sequence
from math import fsum, isclose
from statistics import fmean, stdev

from belieflab.records.importing.kind import Values

_WORDS = {"total", "totals", "sum", "mean", "average", "median", "summe", "gesamt", "mittelwert"}
_LAST_ROWS = 4
_MIN_ROWS = 5
_ROUNDING = 0.002


def is_summary_word(cell: str) -> bool:
    return cell.casefold().rstrip(":") in _WORDS


def unlabelled_summaries(rows: Mapping[int, Values], columns: Sequence[str]) -> list[int]:
    """Return the lines at a table's foot whose numbers are the sums, means or SDs of the rest."""
    lines = list(rows)
    numbered = [name for name in columns if isinstance(rows[lines[0]].get(name), float)]
    for start in range(max(_MIN_ROWS, len(lines) - _LAST_ROWS), len(lines)):
        if rows[lines[start]].get("trial") == rows[lines[start - 1]].get("trial", -2) + 1:
            continue
        above = {n: [rows[line][n] for line in lines[:start] if n in rows[line]] for n in numbered}
        if _sums_up(rows[lines[start]], above):
            return [line for line in lines[start:] if _sums_up(rows[line], above)]
    return []


def _sums_up(row: Values, above: Mapping[str, list[float]]) -> bool:
    given = [name for name, values in above.items() if name in row and len(set(values)) > 1]
    # One number alone is too easily a mean by chance.
    measures = (fsum, fmean, stdev) if len(given) > 1 else (fsum,) * len(given)
    return any(
        all(isclose(row[name], measure(above[name]), rel_tol=_ROUNDING) for name in given)
        for measure in measures
    )
