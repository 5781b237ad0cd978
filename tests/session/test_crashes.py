"""Whatever ends a session, its finished trials stay, and resuming gives the unbroken session."""

import errno
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from belieflab.records import load_collisions, load_trials
from belieflab.records.random_stream import RandomStream
from belieflab.records.session import read_session
from belieflab.records.writer import Recorder
from belieflab.session.finding import experiment_of
from belieflab.session.runner import Runner
from belieflab.session.simulated import ObserverResponder
from belieflab.session.sitting import record_sitting
from belieflab.session.verify import verify
from tests.support.commands import EXPERIMENTS, SHORT, simulated

ROOT = Path(__file__).resolve().parents[2]
needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="the kills need fork")
WITH_VOIDS = [*SHORT, "timing.max_press_s=1.4"]


def content(folder):
    tables = (load_trials(folder), load_collisions(folder))
    return [table.drop(columns=["sitting", "onset_s"]).to_csv() for table in tables]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = simulated(tmp_path_factory.mktemp("unbroken"), WITH_VOIDS)[0]
    assert not load_trials(folder).valid.all()
    return folder


def cut_copy(folder, data, size):
    copy = shutil.copytree(folder, Path(data) / folder.parent.name / folder.name)
    os.truncate(copy / "events.jsonl", size)
    return copy


@settings(max_examples=120)
@given(line=st.integers(0, 99), byte=st.integers(-3, 700), zeros=st.sampled_from([0, 0, 64]))
@example(line=0, byte=0, zeros=0)
@example(line=5, byte=-1, zeros=0)
@example(line=-1, byte=0, zeros=0)
def test_the_log_may_be_cut_at_any_byte(unbroken, line, byte, zeros):
    lines = (unbroken / "events.jsonl").read_bytes().splitlines(keepends=True)
    whole = b"".join(lines)
    size = min(max(0, len(b"".join(lines[: line % len(lines)])) + byte), len(whole) - 2)
    with tempfile.TemporaryDirectory() as data:
        folder = cut_copy(unbroken, data, size)
        os.truncate(folder / "events.jsonl", size + zeros)  # A power cut can leave zeros.
        kept = [one for one in whole[:size].split(b"\n") if one.endswith(b'"}')]
        assert len(load_trials(folder)) == sum(b'"event": "trial"' in one for one in kept)
        assert not read_session(folder).finished

        simulated(Path(data), WITH_VOIDS)
        assert content(folder) == content(unbroken)
        assert "unfinished" not in verify(folder)
        assert (folder / "events.jsonl").read_bytes().startswith(b"\n".join(kept))
        aside = b"".join(path.read_bytes() for path in folder.glob("events.cut-*"))
        assert aside.rstrip(b"\0") == whole[:size].removeprefix(b"\n".join(kept)).lstrip(b"\n")


def kills(count, before=""):
    """In a process of its own, as one with threads must not fork."""
    program = f"{before}\nfrom benchmarks.kills import main\nmain()"
    command = [sys.executable, "-c", program, "--kills", str(count), "--seed", "1"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


@needs_fork
def test_processes_of_every_experiment_killed_at_random_moments_lose_nothing():
    done = kills(2 * len(EXPERIMENTS))
    assert done.returncode == 0, done.stderr
    assert all(f"2 {task}" in done.stdout for task in EXPERIMENTS)


HOLDING_BACK = """
from benchmarks import kills
from belieflab.records.writer import Recorder
kills.TASKS = {"d2afc": ["trials_per_pair=15"]}
append, held = Recorder.append, []
def late(self, event):
    held.append(event)
    while len(held) > (event.event == "trial") * 3:
        append(self, held.pop(0))
Recorder.append = late
"""


@needs_fork
def test_the_witness_notices_a_log_that_holds_trials_back():
    done = kills(12, HOLDING_BACK)
    assert done.returncode != 0
    assert re.search(r"Finished trials lost: [1-9]", done.stdout), done.stderr


class Witness(ObserverResponder):
    def __init__(self, folder):
        experiment = experiment_of(read_session(folder).header)
        super().__init__(
            experiment, experiment.draw_observer({}, RandomStream(0, "sim01", "observer"))
        )
        self.pages_read = []

    def read(self, instructions):
        self.pages_read.append((instructions.role, instructions.title))


def go_on(folder, responder):
    session = read_session(folder)
    with record_sitting(session) as (recorder, sitting):
        Runner(experiment_of(session.header), session.presented).run(responder, recorder, sitting)


def test_a_new_sitting_repeats_the_welcome_and_the_current_instructions(unbroken):
    folder = cut_copy(
        unbroken, "data", (unbroken / "events.jsonl").read_bytes().index(b'"trial": 6')
    )
    go_on(folder, witness := Witness(folder))
    assert [title for _, title in witness.pages_read[1:3]] == ["Part 2 of 4", "Part 3 of 4"]
    assert witness.pages_read[0][0] == "welcome"


def test_each_trial_is_synced_before_the_next_begins(unbroken, monkeypatch):
    folder = cut_copy(unbroken, "data", 0)
    log, synced, unsynced = folder / "events.jsonl", [0], []
    session, witness = read_session(folder), Witness(folder)
    recorder, answer = Recorder(session, durable=True), witness.answer
    monkeypatch.setattr(os, "fsync", lambda file: synced.append(os.fstat(file).st_size))
    witness.answer = lambda *step: unsynced.append(log.stat().st_size - synced[-1]) or answer(*step)
    Runner(experiment_of(session.header)).run(witness, recorder, 1)
    assert unsynced == [0] * len(load_trials(folder))
    assert len((folder / "trials.csv").read_bytes().splitlines()) == 1 + len(unsynced)
    recorder.close()


def test_a_disk_that_fills_in_mid_line_keeps_all_earlier_trials(unbroken):
    folder = cut_copy(unbroken, "data", 0)
    session = read_session(folder)

    def sit():
        with record_sitting(session) as (recorder, sitting):
            file, room = recorder._log._file, [2500]

            def write(data):
                if room[0] == 0:
                    room[0] = 10**6  # Space comes back just in time for the closing line.
                    raise OSError(errno.ENOSPC, "No space left on device")
                room[0] -= (written := os.write(file.fileno(), data[: room[0]]))
                return written

            file.write = write
            Runner(experiment_of(session.header)).run(Witness(folder), recorder, sitting)

    with pytest.raises(OSError, match="No space"):
        sit()
    assert read_session(folder).cut
    assert len(load_trials(folder)) >= 3
    simulated(Path("data"), WITH_VOIDS)
    assert content(folder) == content(unbroken)
