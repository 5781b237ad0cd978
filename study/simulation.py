"""Simulating a cohort, through the same runner and into the same files as people."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from belieflab.configs.errors import UserError
from belieflab.configs.factors import Levels, cell_label, crossed
from belieflab.configs.form import Form
from belieflab.configs.loader import first_difference
from belieflab.configs.protocol import Protocol
from belieflab.records import names
from belieflab.records.folder.locks import claim
from belieflab.records.kinds import stored_values
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import Header
from belieflab.records.session import read_header, read_session, readable_headers
from belieflab.records.writer import create_session, remake_table
from belieflab.session.finding import experiment_of, experiment_type
from belieflab.session.runner import Runner, check_same_columns
from belieflab.session.simulated import ObserverResponder
from belieflab.session.sitting import record_sitting
from belieflab.session.source_copies import changed_sources, store_sources
from belieflab.study import allocation
from belieflab.study.booking import Booking
from belieflab.study.design.cells import cell_of
from belieflab.study.design.effects import observer_at
from belieflab.study.design.form import store_simulated_answers
from belieflab.study.design.visits import visit_count
from belieflab.study.headers import new_header
from belieflab.study.simulated_lab import sit_in_lab


def simulate(
    protocol: Protocol,
    people: Sequence[Mapping[str, Any]],
    data: Path,
    seed: int = 0,
    devices: bool = False,
    form: Form | None = None,
) -> Iterator[Path]:
    """Simulate sim01, sim02, ... and yield each session's folder as it is finished.

    ``people`` holds each one's fixed parameters. The same call again finishes what was
    interrupted, and leaves the rest as it is. With ``devices`` they sit in the simulated lab.
    """
    if devices and not protocol.devices():
        raise UserError(
            f"This {protocol.experiment} protocol needs only a screen and keys, so there is no "
            "device to simulate. Leave out --devices."
        )
    check_traits(protocol, people)
    others = [h for h in readable_headers(data)[0].values() if h.experiment != protocol.experiment]
    for header, traits in zip(cohort(protocol, len(people), seed, others), people, strict=True):
        for visit in all_visits(header):
            folder = simulate_one(visit, data, traits, devices)
            if form:
                store_simulated_answers(form, folder, visit)
            yield folder


def cohort(
    protocol: Protocol, count: int, seed: int, others: Sequence[Header] = ()
) -> list[Header]:
    """Return the first visits of sim01, sim02, ... Any first n of them are balanced over the cells.

    People stay in the groups that ``others``, their sessions of other tasks, have put them in.
    """
    headers: list[Header] = []
    for number in range(1, count + 1):
        name = f"sim{number:02}"
        own = [one for one in others if one.participant == name and one.source == "simulated"]
        wish = allocation.CellWish(given=allocation.levels_so_far(protocol, own))
        random = RandomStream(seed, name, "cell")
        cell = allocation.choose_cell(protocol, name, headers, random, wish, seed)
        headers.append(new_header(protocol, name, 1, "simulated", seed, cell))
    return headers


def all_visits(header: Header) -> list[Header]:
    """Return the header of each visit of a simulated person, given one of them."""
    if not header.visit:
        return [header]
    task = experiment_type(header.experiment)
    protocol = task.protocol_type.model_validate(header.shared_protocol)
    name, seed, cell = header.participant, header.seed or 0, cell_of(header)
    visits = range(1, visit_count(header) + 1)
    return [new_header(protocol, name, visit, "simulated", seed, cell, visit) for visit in visits]


def true_traits(header: Header, traits: Mapping[str, Any], levels: Levels) -> dict[str, Any]:
    """Return a simulated person's parameters in a cell of the design, without simulating a trial.

    ``header`` is any of theirs, and gives the levels that ``levels`` does not name. Those may be
    any, even another group's: the result is then what this person would have been like there.
    """
    levels = header.levels | levels
    visit = max(all_visits(header), key=lambda one: len(one.levels.items() & levels.items()))
    bare = visit.model_copy(update={"levels": {}, "protocol": header.shared_protocol})
    return observer_at(experiment_of(bare).at_levels(levels), traits).model_dump()


def check_traits(protocol: Protocol, people: Sequence[Mapping[str, Any]]) -> None:
    """Refuse a mistake in the traits of any cell, before anybody is simulated."""
    if protocol.factors:
        [header] = cohort(protocol, 1, 0)
        for traits in {repr(one): one for one in people}.values():
            for levels in crossed(protocol.factors):
                true_traits(header, traits, levels)


def simulate_one(
    header: Header, data: Path, traits: Mapping[str, Any], devices: bool = False
) -> Path:
    experiment = experiment_of(header)
    # A worker may have outlived an edit of the task.
    if changed := changed_sources(type(experiment), header):
        raise UserError(
            f"This process has loaded another version of {changed[0]} than the one asked for. "
            "Start any Dask workers anew, and give the command again."
        )
    observer = observer_at(experiment, traits)
    by_cell = {
        cell_label(at_level.levels): observer_at(at_level, traits)
        for at_level in experiment.at_each_level()
        if at_level is not experiment
    }
    truth = {label: one.model_dump() for label, one in by_cell.items()}
    header = header.model_copy(
        update={"observer": observer.model_dump(), "observer_by_cell": truth}
    )
    runner = Runner(experiment)
    folder = names.session_folder(data, header.participant, header.experiment, header.run)
    with claim(folder):
        new = not names.holds_records(folder)
        if not new:
            _check_same_simulation(folder, header, devices)
        if devices and (new or not read_session(folder).finished):
            sit_in_lab(Booking(folder, header, new), experiment, observer, by_cell)
        elif new:
            create_session(folder, header)
        session = read_session(folder)
        if session.finished:
            remake_table(folder)
            return folder
        check_same_columns(experiment, session.header)
        for at_level in experiment.at_each_level():
            at_level.store_files(folder)
        store_sources(type(experiment), folder)
        if session.presented:
            runner = Runner(experiment, session.presented)
        with record_sitting(session) as (recorder, sitting):
            runner.run(ObserverResponder(experiment, observer, by_cell), recorder, sitting)
    return folder


def _check_same_simulation(folder: Path, header: Header, devices: bool) -> None:
    stored = read_header(folder)
    old, new = (
        own.model_dump(mode="json", include={"source", "seed"})
        | {
            "devices": with_devices,
            "protocol": stored_values(own.protocol),
        }
        | own.model_dump(mode="json", include={"levels", "observer", "observer_by_cell"})
        for own, with_devices in ((stored, stored.rig is not None), (header, devices))
    )
    change = first_difference(old, new)
    if not change and (changed := changed_sources(experiment_type(header.experiment), stored)):
        change = f"{changed[0]} has changed since"
    if change:
        raise UserError(
            f"{folder} holds a different session ({change}), and sessions are never overwritten. "
            "Choose another folder with --data."
        )
