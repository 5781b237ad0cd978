"""``allocation.csv``: a random list of a design's cells, in blocks that hold each cell once.

The file does not record who got which row. The nth participant in a cell takes that cell's row in
block n, so the sessions alone determine which rows are free, on any PC and after any merge.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby, zip_longest
from math import ceil
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.configs.factors import cell_label
from belieflab.configs.protocol import Cell, Protocol
from belieflab.records.random_stream import RandomStream
from belieflab.records.sheets.lists import read_list, whole_number, write_list
from belieflab.study.design.cells import design_cells, in_balanced_order

LIST = "allocation.csv"
_COLUMNS = ("experiment", "list", "block", "place", "condition", "counterbalance")
_FIRST_LIST_LENGTH = 48
_REDRAW = "Undo the change, or delete the file: it is then drawn again as it first was."

Key = tuple[str, str, str]


@dataclass(frozen=True)
class AllocationRow:
    experiment: str
    list: int
    """The list's number. A protocol whose cells change gets a new list."""
    block: int
    place: int
    condition: str
    counterbalance: str
    levels: str

    @property
    def key(self) -> Key:
        return self.condition, self.counterbalance, self.levels

    def cells(self) -> dict[str, object]:
        """Return the row for the file, which has the column of levels only if a list needs it."""
        return {name: cell for name, cell in asdict(self).items() if cell or name in _COLUMNS}


def key_of(cell: Cell) -> Key:
    """Return a cell's condition, counterbalancing and levels, as the list writes them."""
    turns = " ".join(f"{name}={turn}" for name, turn in sorted(cell.counterbalance.items()))
    return cell.condition or "", turns, cell_label(dict(sorted(cell.levels.items())))


def write_first_lists(path: Path, protocols: Iterable[Protocol], seed: int) -> None:
    entries = [
        place
        for protocol in protocols
        if len(design_cells(protocol)) > 1
        for place in _draw(protocol, seed, 1, range(1, _first_blocks(protocol) + 1))
    ]
    write_list(path, _COLUMNS, [place.cells() for place in entries])


def free_rows(
    path: Path,
    protocol: Protocol,
    seed: int,
    pc: int,
    filled: Sequence[Cell],
    warn: Callable[[str], None],
) -> list[AllocationRow]:
    """Return the free rows of the list, in the order in which this PC assigns them.

    The first PC goes through each block from its start, and the second from its end. So even
    without a merge, they fill a block between them before any cell is assigned twice.
    """
    people = Counter(map(key_of, filled))
    entries = _list_for(path, protocol, seed, max(people.values(), default=0) + 1, warn)
    free = (place for place in entries if place.block > people[place.key])
    return sorted(free, key=lambda one: (one.block, one.place if pc == 1 else -one.place))


def _list_for(
    path: Path, protocol: Protocol, seed: int, blocks: int, warn: Callable[[str], None]
) -> list[AllocationRow]:
    """Return the list for a protocol's cells. Draw and save as much of it as the file lacks."""
    lists: dict[int, list[AllocationRow]] = defaultdict(list)
    try:
        rows = read_list(path, _COLUMNS)
        for line, row in rows.items():
            where = f"{path}, line {line}"
            number, block, place = (whole_number(row, name, where) for name in _COLUMNS[1:4])
            if row["experiment"].casefold() == protocol.experiment:
                cell = row["condition"], row["counterbalance"], row.get("levels", "")
                lists[number].append(
                    AllocationRow(protocol.experiment, number, block, place, *cell)
                )
        for entries in lists.values():
            _check_blocks(entries, path)
    except UserError as error:
        raise UserError(f"{error} {_REDRAW}") from error

    wanted = set(map(key_of, design_cells(protocol)))
    fitting = (n for n, entries in lists.items() if {place.key for place in entries} == wanted)
    number = max(fitting, default=max(lists, default=0) + 1)
    entries = lists[number]
    have = len(entries) // len(wanted)
    if have >= blocks:
        return entries
    if not entries:
        warn(
            f"{path} had no list for this protocol's cells, so list "
            f"{number} of {protocol.experiment} was drawn from the study's seed."
        )
    more = _draw(protocol, seed, number, range(have + 1, max(blocks, _first_blocks(protocol)) + 1))
    try:
        write_list(path, _COLUMNS, [*rows.values(), *(place.cells() for place in more)])
    except OSError:
        warn(f"{path} could not be written. The next session will draw the same, and try again.")
    return entries + more


def _check_blocks(entries: Sequence[AllocationRow], path: Path) -> None:
    name = f"list {entries[0].list} of {entries[0].experiment}"
    if twice := [n for n, count in Counter(one.place for one in entries).items() if count > 1]:
        raise UserError(f"In {path}, {name} has place {twice[0]} twice.")
    blocks: dict[int, list[Key]] = defaultdict(list)
    for place in entries:
        blocks[place.block].append(place.key)
    cells = sorted(set(blocks[entries[0].block]))
    for number in range(1, len(blocks) + 1):
        if sorted(blocks[number]) != cells:
            raise UserError(
                f"In {path}, block {number} of {name} does not hold the same cells as block "
                f"{entries[0].block}, each once, so the list is not balanced."
            )


def _first_blocks(protocol: Protocol) -> int:
    return ceil(_FIRST_LIST_LENGTH / len(design_cells(protocol)))


def _draw(protocol: Protocol, seed: int, number: int, blocks: range) -> list[AllocationRow]:
    """Draw blocks of the list. Conditions alternate in rounds, so any first n rows are balanced."""
    keys = sorted(map(key_of, design_cells(protocol)))
    by_condition = [list(own) for _, own in groupby(keys, lambda key: key[0])]
    entries = []
    for block in blocks:
        random = RandomStream(seed, protocol.experiment, "allocation", block)
        if protocol.factors:
            order = list(map(key_of, in_balanced_order(protocol, random)))
        else:
            rounds = zip_longest(*map(random.shuffled, by_condition))
            order = [key for one in rounds for key in random.shuffled(filter(None, one))]
        for place, key in enumerate(order, (block - 1) * len(keys) + 1):
            entries.append(AllocationRow(protocol.experiment, number, block, place, *key))
    return entries
