"""Which condition a new participant gets, and whether their protocol is still the study's."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.loader import first_difference
from belieflab.configs.protocol import Cell, Protocol
from belieflab.configs.stored import stored_protocol
from belieflab.experiments.registry import experiment_of
from belieflab.experiments.runner import AnyExperiment
from belieflab.records import names, provenance
from belieflab.records.draws import Draws
from belieflab.records.schema import Header, Source
from belieflab.records.session import read_header


def read_headers(data: Path, experiment: str) -> tuple[list[Header], list[str]]:
    """Return an experiment's headers, and what could not be read.

    Someone else's damaged session must not hold up the participant in the chair.
    """
    headers, problems = [], []
    for folder in names.find_sessions(data):
        try:
            headers.append(read_header(folder))
        except UserError as error:
            problems.append(str(error))
    return [header for header in headers if header.experiment == experiment], problems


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


def trial_experiment(protocol: Protocol) -> AnyExperiment:
    """Return a protocol's experiment for nobody in particular, to hold a rig against."""
    return experiment_of(new_header(protocol, "", 1, "pilot", 0, protocol.cells()[0]))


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


def choose_cell(
    protocol: Protocol,
    participant: str,
    peers: Sequence[Header],
    draws: Draws,
    condition: str | None = None,
) -> Cell:
    """Draw among the emptiest cells of the emptiest condition. A returning person keeps theirs."""
    cells = protocol.cells()
    conditions = dict.fromkeys(cell.condition for cell in cells if cell.condition)
    if condition is not None and condition not in conditions:
        hint = suggest(condition, conditions) if conditions else "This experiment has none."
        raise UserError(f"There is no condition '{condition}'. {hint}")
    cells = draws.shuffled(cell for cell in cells if condition in (None, cell.condition))
    taken = {
        peer.participant: Cell(condition=peer.condition, counterbalance=peer.counterbalance)
        for peer in peers
    }
    if taken.get(participant) in cells:
        return taken[participant]
    per_condition = Counter(cell.condition for cell in taken.values())
    filled = list(taken.values())
    return min(cells, key=lambda cell: (per_condition[cell.condition], filled.count(cell)))
