"""The cells over which participants are balanced: conditions, groups and orders, all crossed."""

from collections.abc import Sequence
from itertools import product
from math import lcm
from typing import Any

from belieflab.configs.factors import Factors, Levels, crossed, orders, varying
from belieflab.configs.protocol import Cell, Protocol
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import Header
from belieflab.session.design.schedule import BLOCK_ORDER

VISIT_ORDER = "visits"


def design_cells(protocol: Protocol) -> list[Cell]:
    """Cross the task's own cells with the groups, and with the orders of visits and blocks."""
    factors = protocol.factors
    counts = {
        VISIT_ORDER: len(orders(factors, "visit")),
        BLOCK_ORDER: len(orders(factors, "block")),
    }
    rows = {name: range(count) for name, count in counts.items() if count > 1}
    return [
        Cell(
            condition=cell.condition,
            counterbalance=cell.counterbalance | dict(zip(rows, chosen, strict=True)),
            levels=levels,
        )
        for cell in protocol.cells()
        for levels in crossed(varying(factors, "between"))
        for chosen in product(*rows.values())
    ]


def cell_of(header: Header) -> Cell:
    factors = header.task.factors if header.task else {}
    levels = {name: one for name, one in header.levels.items() if factors[name].varies == "between"}
    return Cell(condition=header.condition, counterbalance=header.counterbalance, levels=levels)


def visits_of(factors: Factors, cell: Cell) -> list[Levels]:
    """Return the levels of each visit of someone in a cell. Without such factors there is one."""
    return orders(factors, "visit")[cell.counterbalance.get(VISIT_ORDER, 0)]


def in_balanced_order(protocol: Protocol, random: RandomStream) -> list[Cell]:
    """Return each cell once, so that any first or last n of them are balanced.

    The groups, which cross the condition and the factors between people, take turns in rounds of
    random order. Each group goes through the orders and the counterbalancing from its own start.
    So counts differ by one at most: between groups, between the levels of each factor, and within
    each group between the values of each thing that is counterbalanced.
    """
    cells, between = design_cells(protocol), varying(protocol.factors, "between")
    groups: list[list[Any]] = [list(dict.fromkeys(cell.condition for cell in cells))]
    groups += [list(factor.levels) for factor in between.values()]
    sizes = {
        name: 1 + max(c.counterbalance[name] for c in cells) for name in cells[0].counterbalance
    }
    starts = _diagonals([random.shuffled(values) for values in groups])
    ordered = []
    for turns in _diagonals([range(size) for size in sizes.values()]):
        for group in _diagonals([random.shuffled(values) for values in groups]):
            counterbalance = {
                name: (turn + starts.index(group) * size // len(starts)) % size
                for (name, size), turn in zip(sizes.items(), turns, strict=True)
            }
            levels = dict(zip(between, group[1:], strict=True))
            ordered.append(Cell(condition=group[0], counterbalance=counterbalance, levels=levels))
    return ordered


def _diagonals(lists: Sequence[Sequence[Any]]) -> list[tuple[Any, ...]]:
    """List all combinations, so that each list's values come round in turn."""
    rows: list[tuple[Any, ...]] = [()]
    for values in lists:
        period = lcm(len(rows), len(values))  # After that, the same pairs would come again.
        rows = [
            (*rows[index % len(rows)], values[(index + index // period) % len(values)])
            for index in range(len(rows) * len(values))
        ]
    return rows
