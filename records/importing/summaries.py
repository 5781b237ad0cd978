"""Rows that describe the other rows, and are no trials: units, totals, means and SDs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import fsum, isclose, sqrt
from statistics import fmean, median

from belieflab.records.importing.cells import LARGEST_NUMBER, CellReader
from belieflab.records.importing.columns import TableRow
from belieflab.records.sheets.numbers import NumberStyle, is_missing, is_number, parse_number

_WORDS = {"total", "totals", "sum", "mean", "average", "median", "sd", "std", "stdev"}
_WORDS |= {"summe", "gesamt", "mittelwert"}
_LABELS = ("participant", "condition", "phase")
_LAST_ROWS = 4
_MIN_ROWS = 5
_ROUNDING = 0.002

Statistics = dict[str, float]
"""A column's sum, mean, median and SD, by these names."""


def is_units_row(rows: Sequence[TableRow], measured: Sequence[str]) -> bool:
    """Tell whether the first row holds units or labels: words where the other rows have numbers."""
    first = rows[0].all_cells
    if is_missing(rows[0].cells[measured[0]]) or any(map(is_number, first)):
        return False
    if any(character.isdigit() for name in measured for character in rows[0].cells[name][:1]):
        return False
    return not any(
        cell == other and not is_missing(cell)
        for row in rows[1:]
        for cell, other in zip(first, row.all_cells, strict=True)
    )


def find_summaries(
    rows: Sequence[TableRow], reader: CellReader, response: str
) -> tuple[dict[int, str], list[int]]:
    """Return the reason for each line that is surely a summary, and the lines that may be one."""
    sure, doubtful = _labelled(rows, reader, response)
    rest = [row for row in rows if row.line not in sure and row.line not in doubtful]
    for row, has_gaps in _unlabelled(rest, reader.measured):
        if has_gaps:
            sure[row.line] = "the sums, means or SDs of the rows above"
        else:
            doubtful.add(row.line)
    return sure, sorted(doubtful)


def _labelled(
    rows: Sequence[TableRow], reader: CellReader, response: str
) -> tuple[dict[int, str], set[int]]:
    """Classify the rows that have a word such as "Mean", which could also be a condition's name.

    Return the certain summaries with their reasons, and the lines that are in doubt.
    """
    words = {row.line: found for row in rows if (found := _summary_word(row))}
    if not words:
        return {}, set()
    plain = [row for row in rows if row.line not in words]
    summing = _summing_lines(rows, plain, reader.measured)
    recurring = _recurring_lines(
        [row for row in rows if row.line in words and row.line not in summing],
        plain,
        words,
        reader.labels,
    )
    recurring_words = {words[line] for line in recurring}
    always_filled = _always_filled(plain)
    starts_with_number = bool(plain) and all(is_number(row.all_cells[0]) for row in plain)
    last_plain_line = {row.cells["participant"]: row.line for row in plain}
    sure, doubtful = {}, set()
    for before, row in zip([None, *rows], rows, strict=False):
        if row.line not in words:
            continue
        (index, word), cells = words[row.line], row.all_cells
        under = {name for name, cell in row.cells.items() if cell == word}
        # A trial may lack its response, and may have a word typed for one.
        has_gaps = sum(not cells[i] for i in always_filled) > (0 if row.cells[response] else 1)
        leads = not any(cells[:index]) or "participant" in under
        if any(reader.types[name] in (float, int) for name in under - {response}):
            sure[row.line] = f"a summary row ('{word}')"
        elif response in under or _has_next_trial_number(before, row):
            continue
        elif (index, word) in recurring_words:
            if leads and (has_gaps or (index == 0 and starts_with_number)):
                doubtful.add(row.line)
        elif row.line in summing or (leads and has_gaps):
            sure[row.line] = f"a summary row ('{word}')"
        elif leads and row.line > last_plain_line.get(row.cells["participant"], 0):
            doubtful.add(row.line)
    return sure, doubtful


def _summary_word(row: TableRow) -> tuple[int, str] | None:
    """Return the column and the text of the first cell that could name a summary."""
    cells = enumerate(row.all_cells)
    return next(((i, cell) for i, cell in cells if cell.casefold().rstrip(":") in _WORDS), None)


def _recurring_lines(
    labelled: Sequence[TableRow],
    plain: Sequence[TableRow],
    words: Mapping[int, tuple[int, str]],
    own_labels: Sequence[str],
) -> set[int]:
    """Return the lines whose summary word recurs so often that it is probably a label or an ID."""
    groups = defaultdict(list)
    for row in labelled:
        is_id = row.cells["participant"] == words[row.line][1]
        labels = () if is_id else tuple(map(row.cells.get, (*_LABELS, *own_labels)))
        groups[is_id, words[row.line], labels].append(row.line)
    sizes = Counter(row.cells["participant"] for row in plain).values()
    enough_for_a_person = max(2, min(sizes, default=0) // 2 + 1)
    return {
        line
        for (is_id, *_), lines in groups.items()
        if len(lines) >= (enough_for_a_person if is_id else 2)
        for line in lines
    }


def _has_next_trial_number(before: TableRow | None, row: TableRow) -> bool:
    """Whether a row has the next trial number, which no summary has."""
    if before is None or "trial" not in row.cells:
        return False
    previous, own = _number(before.cells["trial"]), _number(row.cells["trial"])
    return previous is not None and own == previous + 1


def _summing_lines(
    rows: Sequence[TableRow], plain: Sequence[TableRow], measured: Sequence[str]
) -> set[int]:
    """Return the labelled lines that are a statistic of the table, a person or a block."""

    def statistics(group: Sequence[TableRow]) -> list[Statistics]:
        return [_statistics(_number(row.cells[name]) for row in group) for name in measured]

    people = defaultdict(list)
    for row in plain:
        people[row.cells["participant"]].append(row)
    of_person = {person: statistics(own) for person, own in people.items()}
    of_table, plain_lines = statistics(plain), {row.line for row in plain}
    lines, scopes = set(), [of_table]
    block: list[TableRow] = []
    for row in rows:
        if row.line in plain_lines:
            block.append(row)
            continue
        if block:
            scopes = [of_table, of_person[block[-1].cells["participant"]], statistics(block)]
            block = []
        cells = [row.cells[name] for name in measured]
        if any(_shared_statistics(cells, scope) for scope in scopes):
            lines.add(row.line)
    return lines


def _unlabelled(
    rows: Sequence[TableRow], measured: Sequence[str]
) -> Iterator[tuple[TableRow, bool]]:
    """Yield each final row that is a statistic of the rows above, and whether it has gaps."""
    numbers = [[_number(row.cells[name]) for row in rows] for name in measured]
    for start in range(max(_MIN_ROWS, len(rows) - _LAST_ROWS), len(rows)):
        above = rows[:start]
        statistics = [_statistics(column[:start]) for column in numbers]
        varying = [name for name, own in zip(measured, statistics, strict=True) if own.get("sd")]
        statistics = [own for own in statistics if own.get("sd")]
        found = False
        for row in rows[start:]:
            cells = [row.cells[name] for name in varying]
            shared = _shared_statistics(cells, statistics) - {"median"}
            if sum(map(is_number, cells)) < 2:
                shared &= {"sum"}  # One number alone is too easily a mean by chance.
            if shared and not _has_value_of_its_own(row, above, shared):
                found = True
                yield row, not all(row.all_cells[index] for index in _always_filled(above))
            elif not found:
                break
        if found:
            return


def _has_value_of_its_own(row: TableRow, above: Sequence[TableRow], shared: set[str]) -> bool:
    """Whether any column that varies, such as a trial number or a time, shows a real trial."""
    columns = zip(*(other.all_cells for other in above), strict=True)
    for cell, column in zip(row.all_cells, columns, strict=True):
        if not cell or len(set(column)) == 1:
            continue
        if is_number(cell):
            if not _shared_statistics([cell], [_statistics(map(_number, column))]) & shared:
                return True
        elif cell in column:
            return True
    return False


def _always_filled(rows: Sequence[TableRow]) -> set[int]:
    filled = set(range(len(rows[0].all_cells))) if rows else set()
    for row in rows:
        filled -= {index for index, cell in enumerate(row.all_cells) if not cell}
    return filled


def _shared_statistics(cells: Sequence[str], columns: Sequence[Statistics]) -> set[str]:
    """Return the names of the statistics that each of the numbers is of its column."""
    matches = [
        {name for name, value in column.items() if isclose(number, value, rel_tol=_ROUNDING)}
        for number, column in zip(map(_number, cells), columns, strict=True)
        if number is not None
    ]
    return set.intersection(*matches) if matches else set()


def _statistics(numbers: Iterable[float | None]) -> Statistics:
    values = [number for number in numbers if number is not None]
    if len(values) < 2:
        return {}
    mean = fmean(values)
    squares = fsum((value - mean) ** 2 for value in values) if len(set(values)) > 1 else 0
    sd = sqrt(squares / (len(values) - 1))
    return {"sum": fsum(values), "mean": mean, "median": median(values), "sd": sd}


def _number(cell: str) -> float | None:
    try:
        number = parse_number(cell, NumberStyle(".,"))
    except ValueError:
        return None
    return number if number is not None and abs(number) <= LARGEST_NUMBER else None
