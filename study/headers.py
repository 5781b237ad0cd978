"""A new session's header, and whether its protocol is still that of the earlier ones."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.configs.protocol import Cell, Protocol
from belieflab.configs.texts import Texts
from belieflab.records import provenance
from belieflab.records.kinds import protocol_difference
from belieflab.records.schema import Header, Source, TaskDescription
from belieflab.records.session import readable_headers
from belieflab.session.finding import experiment_of, experiment_type
from belieflab.session.runner import AnyExperiment
from belieflab.session.source_copies import code_checksums


def read_headers(data: Path, experiment: str) -> tuple[list[Header], list[str]]:
    """Return an experiment's headers, and what could not be read.

    Someone else's damaged session must not hold up the participant in the chair.
    """
    headers, problems = readable_headers(data)
    return [header for header in headers.values() if header.experiment == experiment], problems


def new_header(
    protocol: Protocol, participant: str, run: int, source: Source, seed: int, cell: Cell
) -> Header:
    """Return a header with all that lets the session be read without its task."""
    header = _bare_header(protocol, participant, run, source, seed, cell)
    task, _ = _rehearsed(experiment_type(protocol.experiment), json.dumps(header.protocol))
    return header.model_copy(update={"task": task})


def remarks_on(protocol: Protocol) -> list[str]:
    """Return warnings about settings and steps that are allowed, but probably not intended."""
    values = json.dumps(protocol.model_dump(mode="json"))
    return protocol.remarks() + _rehearsed(experiment_type(protocol.experiment), values)[1]


@lru_cache(maxsize=16)
def _rehearsed(task: type[AnyExperiment], protocol_json: str) -> tuple[TaskDescription, list[str]]:
    """Return the task's description and remarks. They are cached, as they may take every trial."""
    experiment = trial_experiment(task.protocol_type.model_validate(json.loads(protocol_json)))
    return experiment.session_description(), experiment.remarks()


def _bare_header(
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
    """Return an experiment for a dummy participant, for checking a protocol, a rig or texts."""
    return experiment_of(_bare_header(protocol, "", 1, "pilot", 0, protocol.cells()[0]), texts)


def same_version(protocol: Protocol, headers: Sequence[Header], source: Source) -> list[Header]:
    """Return the earlier sessions that a new one joins, and refuse it if its protocol differs."""
    peers = [
        header
        for header in headers
        if header.source == source
        and not header.imported
        and header.protocol.get("version") == protocol.version
    ]
    code = code_checksums(experiment_type(protocol.experiment))
    for header in peers if source != "pilot" else ():
        if change := protocol_difference(header, protocol.model_dump(mode="json"), code):
            raise UserError(
                f"The protocol has changed since {header.participant}'s session: {change}. Undo "
                f"the change, or give the protocol a version name other than '{protocol.version}'."
            )
    return peers
