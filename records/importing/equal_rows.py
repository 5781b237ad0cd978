"""Rows that equal an earlier row in every column: copies, or trials that came out the same."""

from collections.abc import Mapping, Sequence

from belieflab.records.importing.columns import TableRow
from belieflab.records.importing.kind import Values
from belieflab.records.importing.request import Treatment

_TRIAL_ID = ("participant", "run", "phase", "trial", "attempt")
# This many consecutive measurements do not repeat in the same order by chance.
_COPIED_STRETCH = 10


def copied_lines(
    rows: Sequence[TableRow],
    trials: Mapping[int, Values],
    is_measured: bool,
    treatment: Treatment | None,
) -> list[int]:
    """Return the lines that are copies of earlier ones, or raise a ValueError if that is unclear.

    ``is_measured`` says that the response is a continuous amount. Unlike those, choices often
    repeat.
    """
    first_lines: dict[str, int] = {}
    originals = {
        row.line: first
        for row in rows
        if (first := first_lines.setdefault(row.whole, row.line)) != row.line
    }
    if treatment is not None:
        return list(originals) if treatment == "drop" else []
    numbered = [line for line in originals if "trial" in trials[line]]
    if numbered:
        trial_ids = [tuple(map(trials[line].get, _TRIAL_ID)) for line in first_lines.values()]
        if is_measured and len(set(trial_ids)) == len(trial_ids):
            return numbered
        # Trial numbers may start again in each block, where the table has no column for blocks.
        raise _ambiguous_repeat(numbered[0], originals)
    stretch = 0
    for line, original in originals.items():
        stretch = stretch + 1 if originals.get(line - 1) == original - 1 else 1
        if is_measured and stretch == _COPIED_STRETCH:
            raise _ambiguous_repeat(line - stretch + 1, originals)
    return []


def _ambiguous_repeat(line: int, originals: Mapping[int, int]) -> ValueError:
    return ValueError(
        f"row {line} equals row {originals[line]} in every column ({len(originals)} such in all). "
        "Add --repeats keep if these are trials of their own, or --repeats drop if they are copies"
    )
