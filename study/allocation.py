"""Which condition, groups and orders a new participant gets."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.factors import Levels, varying
from belieflab.configs.protocol import Cell, Protocol
from belieflab.records import names
from belieflab.records.notes import Notes
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import Allocation, Header
from belieflab.study.allocation_list import LIST, free_rows, key_of
from belieflab.study.design.cells import cell_of, design_cells, in_balanced_order
from belieflab.study.folder import Study


@dataclass(frozen=True)
class CellWish:
    """What is settled about a participant's cell before they are allocated."""

    condition: str | None = None
    """One that was chosen by hand."""
    by_hand: Levels = field(default_factory=dict)
    given: Levels = field(default_factory=dict)
    """The levels that they bring along: observed ones, and those of their other sessions."""
    earlier: Cell | None = None
    """Their cell on the last visit, even if the protocol's version has changed since."""

    def fits(self, cell: Cell) -> bool:
        levels = self.given | self.by_hand
        return self.condition in (None, cell.condition) and levels.items() <= cell.levels.items()

    def without_overrides(self) -> "CellWish":
        return replace(self, condition=None, by_hand={})


def wish_for(
    protocol: Protocol, condition: str | None, levels: Mapping[str, str], own: Sequence[Header]
) -> CellWish:
    """Check what the experimenter asks for. ``own`` has the person's sessions of all tasks."""
    conditions = dict.fromkeys(cell.condition for cell in protocol.cells() if cell.condition)
    if condition is not None and condition not in conditions:
        hint = suggest(condition, conditions) if conditions else "This experiment has none."
        raise UserError(f"There is no condition '{condition}'. {hint}")
    between = varying(protocol.factors, "between")
    for name, level in levels.items():
        if name not in between:
            hint = suggest(name, between) if between else "This protocol has none."
            raise UserError(f"No factor '{name}' varies between people. {hint}")
        if level not in between[name].levels:
            raise UserError(
                f"{name} has no level '{level}'. {suggest(level, between[name].levels)}"
            )
    given = levels_so_far(protocol, own)
    given = {name: level for name, level in levels.items() if between[name].observed} | given
    for name, factor in between.items():
        if factor.observed and name not in given:
            raise UserError(
                f"'{name}' is observed, and not assigned. Say which level this participant has: "
                + " or ".join(f"--level {name}={level}" for level in factor.levels)
                + "."
            )
    by_hand = {name: level for name, level in levels.items() if given.get(name) != level}
    visits = [one for one in own if one.visit and one.experiment == protocol.experiment]
    earlier = cell_of(visits[-1]) if visits and varying(protocol.factors, "visit") else None
    if earlier and earlier not in design_cells(protocol):
        raise UserError(
            f"The protocol no longer has the condition, group or order of {visits[-1].label}. "
            "Name the protocol of that visit with --config."
        )
    return CellWish(condition, by_hand, given, earlier)


def levels_so_far(protocol: Protocol, own: Sequence[Header]) -> Levels:
    """Return a person's groups in any task, where this protocol has a factor of the same name."""
    between = varying(protocol.factors, "between")
    return {
        name: level
        for header in sorted(own, key=lambda header: header.created)
        for name, level in cell_of(header).levels.items()
        if name in between and level in between[name].levels
    }


def allocate(
    study: Study,
    protocol: Protocol,
    participant: str,
    peers: Sequence[Header],
    notes: Notes,
    random: RandomStream,
    wish: CellWish,
    warn: Callable[[str], None],
) -> tuple[Cell, Allocation]:
    """Assign a cell: the next free one of the allocation list, or outside a study the emptiest.

    A returning participant keeps their cell. Someone whose sessions are all excluded frees theirs.
    """
    own = [cell_of(peer) for peer in peers if names.same_person(peer.participant, participant)]
    earlier = wish.earlier or (own[-1] if own else None)
    if earlier and replace(wish, given={}).fits(earlier):
        return earlier, Allocation(by="earlier run")
    others = [
        peer
        for peer in peers
        if not notes.exclusion_of(peer) and not names.same_person(peer.participant, participant)
    ]
    settings, cells = study.settings(), {key_of(cell): cell for cell in design_cells(protocol)}
    wishes = wish.without_overrides(), wish
    if study.root and len(cells) > 1:
        filled = list({peer.participant.casefold(): cell_of(peer) for peer in others}.values())
        free = free_rows(study.root / LIST, protocol, settings.seed, settings.pc, filled, warn)
        first, place = (next(row for row in free if one.fits(cells[row.key])) for one in wishes)
        due, cell = cells[first.key], cells[place.key]
        record = Allocation(by="list", list=place.list, place=place.place)
    else:
        due, cell = (choose_cell(protocol, participant, others, random.stream(), w) for w in wishes)
        record = Allocation(by="fewest")
    if wish.condition is not None or wish.by_hand:
        due = earlier or due
        overridden = {
            "due_condition": due.condition if wish.condition else None,
            "due_levels": {name: due.levels[name] for name in wish.by_hand} or None,
        }
        record = record.model_copy(update={"by": "hand", **overridden})
    if earlier and wish.earlier:  # Another order of visits would repeat a level, and skip one.
        cell = cell.model_copy(update={"counterbalance": earlier.counterbalance})
    return cell, record


def choose_cell(
    protocol: Protocol,
    participant: str,
    peers: Sequence[Header],
    random: RandomStream,
    wish: CellWish | None = None,
    seed: int = 0,
) -> Cell:
    """Draw among the emptiest cells of the emptiest condition. A returning person keeps theirs.

    With factors, the emptiest cells are taken in a balanced order that follows from ``seed``.
    """
    cells = list(filter((wish or CellWish()).fits, design_cells(protocol)))
    taken = {peer.participant: cell_of(peer) for peer in peers}
    if taken.get(participant) in cells:
        return taken[participant]
    people = Counter(map(key_of, taken.values()))
    if protocol.factors:
        fewest = min(people[key_of(cell)] for cell in cells)
        free = {key_of(cell) for cell in cells if people[key_of(cell)] == fewest}
        in_order = in_balanced_order(protocol, RandomStream(seed, "allocation", fewest))
        return next(cell for cell in in_order if key_of(cell) in free)
    per_condition = Counter(cell.condition for cell in taken.values())
    return min(
        random.shuffled(cells),
        key=lambda cell: (per_condition[cell.condition], people[key_of(cell)]),
    )
