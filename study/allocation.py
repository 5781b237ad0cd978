"""Which condition a new participant gets, and whether their protocol is still the study's."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.loader import first_difference
from belieflab.configs.protocol import Cell, Protocol
from belieflab.configs.stored import stored_protocol
from belieflab.configs.texts import Texts
from belieflab.experiments.registry import experiment_of
from belieflab.experiments.runner import AnyExperiment
from belieflab.records import names, provenance
from belieflab.records.draws import Draws
from belieflab.records.notes import Notes
from belieflab.records.schema import Allocation, Header, Source
from belieflab.records.session import readable_headers
from belieflab.study.folder import Study
from belieflab.study.places import LIST, free_places, key_of


def read_headers(data: Path, experiment: str) -> tuple[list[Header], list[str]]:
    """Return an experiment's headers, and what could not be read.

    Someone else's damaged session must not hold up the participant in the chair.
    """
    headers, problems = readable_headers(data)
    return [header for header in headers.values() if header.experiment == experiment], problems


def new_header(
    protocol: Protocol, participant: str, run: int, source: Source, seed: int, cell: Cell
) -> Header:
    return Header(
        participant=participant,
        experiment=protocol.experiment,
        run=run,
        source=source,
        created=provenance.now(),
        versions=provenance.software_versions(),
        seed=seed,
        protocol=protocol.model_dump(mode="json"),
        **dict(cell),
    )


def trial_experiment(protocol: Protocol, texts: Texts | None = None) -> AnyExperiment:
    """Return a protocol's experiment for nobody in particular, to hold a rig against."""
    return experiment_of(new_header(protocol, "", 1, "pilot", 0, protocol.cells()[0]), texts)


def same_version(protocol: Protocol, headers: Sequence[Header], source: Source) -> list[Header]:
    """Return the earlier sessions that a new one joins, and refuse it if its protocol differs."""
    peers = [
        header
        for header in headers
        if header.source == source
        and not header.imported
        and header.protocol.get("version") == protocol.version
    ]
    for header in peers if source != "pilot" else ():
        earlier = stored_protocol(header.protocol)
        if change := first_difference(
            earlier.model_dump(mode="json"), protocol.model_dump(mode="json")
        ):
            raise UserError(
                f"The protocol has changed since {header.participant}'s session: {change}. Undo "
                f"the change, or give the protocol a version name other than '{protocol.version}'."
            )
    return peers


def allocate(
    study: Study,
    protocol: Protocol,
    participant: str,
    peers: Sequence[Header],
    notes: Notes,
    draws: Draws,
    condition: str | None,
    warn: Callable[[str], None],
) -> tuple[Cell, Allocation]:
    """Give a person the next free place on the study's list, or without a list the emptiest cell.

    A returning person keeps their cell. Someone whose sessions are all excluded fills none.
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
    if study.root and settings.seed is not None and len(cells) > 1:
        filled = list({peer.participant.casefold(): _cell(peer) for peer in others}.values())
        free = free_places(study.root / LIST, protocol, settings.seed, settings.pc, filled, warn)
        place = next(place for place in free if condition in (None, place.condition))
        due, cell = cells[free[0].key], cells[place.key]
        record = Allocation(by="list", list=place.list, place=place.place)
    else:
        due = choose_cell(protocol, participant, others, draws.stream())
        cell = choose_cell(protocol, participant, others, draws.stream(), condition)
        record = Allocation(by="fewest")
    if condition is not None:
        due = own[-1] if own else due
        record = record.model_copy(update={"by": "hand", "due_condition": due.condition})
    return cell, record


def choose_cell(
    protocol: Protocol,
    participant: str,
    peers: Sequence[Header],
    draws: Draws,
    condition: str | None = None,
) -> Cell:
    """Draw among the emptiest cells of the emptiest condition. A returning person keeps theirs."""
    _check_condition(protocol, condition)
    cells = draws.shuffled(c for c in protocol.cells() if condition in (None, c.condition))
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
