"""Which condition a new participant gets."""

from collections import Counter
from collections.abc import Callable, Sequence

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.protocol import Cell, Protocol
from belieflab.records import names
from belieflab.records.notes import Notes
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import Allocation, Header
from belieflab.study.allocation_list import LIST, free_rows, key_of
from belieflab.study.folder import Study


def allocate(
    study: Study,
    protocol: Protocol,
    participant: str,
    peers: Sequence[Header],
    notes: Notes,
    random: RandomStream,
    condition: str | None,
    warn: Callable[[str], None],
) -> tuple[Cell, Allocation]:
    """Assign a cell: the next free one of the allocation list, or outside a study the emptiest.

    A returning participant keeps their cell. Someone whose sessions are all excluded frees theirs.
    """
    _check_condition(protocol, condition)
    own = [_cell(peer) for peer in peers if names.same_person(peer.participant, participant)]
    if own and condition in (None, own[-1].condition):
        return own[-1], Allocation(by="earlier run")
    others = [
        peer
        for peer in peers
        if not notes.exclusion_of(peer) and not names.same_person(peer.participant, participant)
    ]
    settings, cells = study.settings(), {key_of(cell): cell for cell in protocol.cells()}
    if study.root and len(cells) > 1:
        filled = list({peer.participant.casefold(): _cell(peer) for peer in others}.values())
        free = free_rows(study.root / LIST, protocol, settings.seed, settings.pc, filled, warn)
        place = next(place for place in free if condition in (None, place.condition))
        due, cell = cells[free[0].key], cells[place.key]
        record = Allocation(by="list", list=place.list, place=place.place)
    else:
        due = choose_cell(protocol, participant, others, random.stream())
        cell = choose_cell(protocol, participant, others, random.stream(), condition)
        record = Allocation(by="fewest")
    if condition is not None:
        due = own[-1] if own else due
        record = record.model_copy(update={"by": "hand", "due_condition": due.condition})
    return cell, record


def choose_cell(
    protocol: Protocol,
    participant: str,
    peers: Sequence[Header],
    random: RandomStream,
    condition: str | None = None,
) -> Cell:
    """Draw among the emptiest cells of the emptiest condition. A returning person keeps theirs."""
    _check_condition(protocol, condition)
    cells = random.shuffled(c for c in protocol.cells() if condition in (None, c.condition))
    taken = {peer.participant: _cell(peer) for peer in peers}
    if taken.get(participant) in cells:
        return taken[participant]
    per_condition = Counter(cell.condition for cell in taken.values())
    filled = list(taken.values())
    return min(cells, key=lambda cell: (per_condition[cell.condition], filled.count(cell)))


def _check_condition(protocol: Protocol, condition: str | None) -> None:
    conditions = dict.fromkeys(cell.condition for cell in protocol.cells() if cell.condition)
    if condition is not None and condition not in conditions:
        hint = suggest(condition, conditions) if conditions else "This experiment has none."
        raise UserError(f"There is no condition '{condition}'. {hint}")


def _cell(header: Header) -> Cell:
    return Cell(condition=header.condition, counterbalance=header.counterbalance)
