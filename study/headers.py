"""A new session's header, and whether its protocol is still that of the earlier ones."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.configs.factors import Levels
from belieflab.configs.protocol import Cell, Protocol
from belieflab.configs.texts import Texts
from belieflab.records import provenance
from belieflab.records.columns import SessionFactor
from belieflab.records.kinds import protocol_difference
from belieflab.records.schema import Header, Source, TaskDescription
from belieflab.records.session import readable_headers
from belieflab.session.design.levels import distinct_levels, settings_at
from belieflab.session.finding import experiment_of, experiment_type
from belieflab.session.runner import AnyExperiment
from belieflab.session.source_copies import code_checksums
from belieflab.study.design.cells import visits_of
from belieflab.study.design.describing import design_sentences


def read_headers(data: Path, experiment: str) -> tuple[list[Header], list[str]]:
    """Return an experiment's headers, and what could not be read.

    Someone else's damaged session must not hold up the participant in the chair.
    """
    headers, problems = readable_headers(data)
    return [header for header in headers.values() if header.experiment == experiment], problems


def new_header(
    protocol: Protocol,
    participant: str,
    run: int,
    source: Source,
    seed: int,
    cell: Cell,
    visit: int = 1,
) -> Header:
    """Return a header with all that lets the session be read without its task."""
    header = _bare_header(protocol, participant, run, source, seed, cell)
    task, _ = _rehearsed(experiment_type(protocol.experiment), json.dumps(header.protocol))
    if not (factors := protocol.factors):
        return header.model_copy(update={"task": task})
    stored = {n: SessionFactor(varies=f.varies, levels=tuple(f.levels)) for n, f in factors.items()}
    procedure = " ".join([task.procedure or "", *design_sentences(factors)]).strip()
    visits = visits_of(factors, cell)
    given = cell.levels | visits[visit - 1]
    levels = {name: given[name] for name in factors if name in given}
    own = _checked_settings(protocol, levels).model_dump(mode="json")
    return header.model_copy(
        update={
            "task": task.with_factors(stored).model_copy(update={"procedure": procedure}),
            "levels": levels,
            "visit": visit if len(visits) > 1 else None,
            "protocol": own,
            "protocol_before_levels": None if own == header.protocol else header.protocol,
        }
    )


def remarks_on(protocol: Protocol) -> list[str]:
    """Return warnings about settings and steps that are allowed, but probably not intended."""
    task, remarks = experiment_type(protocol.experiment), []
    for own in settings_of_all_levels(protocol):
        remarks += own.remarks() + _rehearsed(task, json.dumps(own.model_dump(mode="json")))[1]
    return list(dict.fromkeys(remarks))


def settings_of_all_levels(protocol: Protocol) -> list[Protocol]:
    """Return each set of settings that some trial of some participant has."""
    return [_checked_settings(protocol, levels) for levels in distinct_levels(protocol.factors)]


def _checked_settings(protocol: Protocol, levels: Levels) -> Protocol:
    values = settings_at(protocol.model_dump(mode="json"), levels)
    return type(protocol).model_validate(values) if levels else protocol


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
        condition=cell.condition,
        counterbalance=cell.counterbalance,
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
