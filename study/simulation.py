"""Simulating a cohort, through the same runner and into the same files as people."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from belieflab.configs.errors import UserError
from belieflab.configs.loader import first_difference
from belieflab.configs.protocol import Protocol
from belieflab.records import names
from belieflab.records.folder.locks import claim
from belieflab.records.kinds import stored_values
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import Header
from belieflab.records.session import read_header, read_session
from belieflab.records.writer import create_session, remake_table
from belieflab.session.finding import experiment_of, experiment_type
from belieflab.session.runner import Runner, check_same_columns
from belieflab.session.simulated import ObserverResponder
from belieflab.session.sitting import record_sitting
from belieflab.session.source_copies import changed_sources, store_sources
from belieflab.study import allocation
from belieflab.study.booking import Booking
from belieflab.study.headers import new_header
from belieflab.study.simulated_lab import sit_in_lab


def simulate(
    protocol: Protocol,
    people: Sequence[Mapping[str, Any]],
    data: Path,
    seed: int = 0,
    devices: bool = False,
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
    for header, traits in zip(cohort(protocol, len(people), seed), people, strict=True):
        yield simulate_one(header, data, traits, devices)


def cohort(protocol: Protocol, count: int, seed: int) -> list[Header]:
    """Return the headers of sim01, sim02, ... Any first n of them are balanced over the cells."""
    headers: list[Header] = []
    for number in range(1, count + 1):
        name = f"sim{number:02}"
        cell = allocation.choose_cell(protocol, name, headers, RandomStream(seed, name, "cell"))
        headers.append(new_header(protocol, name, 1, "simulated", seed, cell))
    return headers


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
    # Not keyed by experiment, so that one seed gives the same people in all of them.
    observer = experiment.draw_observer(
        traits, RandomStream(header.seed, header.participant, "observer")
    )
    header = header.model_copy(update={"observer": observer.model_dump()})
    runner = Runner(experiment)
    folder = names.session_folder(data, header.participant, header.experiment, header.run)
    with claim(folder):
        new = not names.holds_records(folder)
        if not new:
            _check_same_simulation(folder, header, devices)
        if devices and (new or not read_session(folder).finished):
            sit_in_lab(Booking(folder, header, new), experiment, observer)
        elif new:
            create_session(folder, header)
        session = read_session(folder)
        if session.finished:
            remake_table(folder)
            return folder
        check_same_columns(experiment, session.header)
        experiment.store_files(folder)
        store_sources(type(experiment), folder)
        if session.presented:
            runner = Runner(experiment, session.presented)
        with record_sitting(session) as (recorder, sitting):
            runner.run(ObserverResponder(experiment, observer), recorder, sitting)
    return folder


def _check_same_simulation(folder: Path, header: Header, devices: bool) -> None:
    stored = read_header(folder)
    old, new = (
        own.model_dump(mode="json", include={"source", "seed"})
        | {
            "devices": with_devices,
            "protocol": stored_values(own.protocol),
        }
        | own.model_dump(mode="json", include={"observer"})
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
