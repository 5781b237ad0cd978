"""Markers through the real pyserial, into a pseudo-terminal."""

import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
import serial

from belieflab.configs.devices import MarkerSettings
from belieflab.configs.rig import load_rig
from belieflab.hardware.markers.trigger_box import TriggerBox
from belieflab.hardware.simulated.lab import Lab
from belieflab.records.session import read_session
from belieflab.session.finding import experiment_type
from belieflab.session.simulated_responder import simulated_local_devices
from belieflab.session.task import Disc
from belieflab.study.monitoring.quality import assess
from belieflab.study.monitoring.view import View
from belieflab.study.rig.checking import check_rig
from tests.support.bids import validator_errors
from tests.support.commands import each, succeeds
from tests.support.lab import HAPTIC, rig_of, sitting
from tests.support.markers import (
    TASK,
    TRIAL_CODES,
    TRIAL_LABELS,
    Box,
    Unhurried,
    answering,
    ask_for_markers,
    with_resets,
)
from tests.support.own_tasks import Participant, folder_of, write_task

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")


@pytest.fixture
def box(monkeypatch):
    with closing(Box()) as plugged_in:
        ask_for_markers(monkeypatch, plugged_in.settings)
        yield plugged_in


@pytest.fixture
def task(monkeypatch):
    return write_task(TASK, monkeypatch)


def run(task, script, *options):
    outcome = (person := Unhurried(script)).run(task, *options)
    assert not outcome.failed, outcome.text
    return read_session(folder_of(task)), person


def with_box(rig, box):
    return rig.model_copy(update={"markers": MarkerSettings(serial_port=box.port, pulse_s=0.001)})


def times_of(session, label):
    return [marker.time_s for marker in session.markers if marker.label == label]


def test_without_a_word_in_the_rig_nothing_is_opened_or_logged(task, monkeypatch):
    monkeypatch.setitem(sys.modules, "pylsl", None)
    monkeypatch.delattr(serial.Serial, "open")
    assert not Participant(answering()).run(task).failed
    assert read_session(folder_of(task)).markers == []


@pytest.mark.slow
def test_each_onset_and_response_is_a_pulse_in_the_log_and_in_the_export(task, box):
    session, person = run(task, answering())
    box.unplug()
    assert box.received == with_resets([100, *TRIAL_CODES * 3, 101])
    assert [marker.label for marker in session.markers] == ["start", *TRIAL_LABELS * 3, "end"]
    assert times_of(session, "onset/1") == [trial.onset_s for trial in session.trials]
    seen = [
        now.time_s
        for before, now in zip(person.frames, person.frames[1:], strict=False)
        if Disc in set(map(type, now.stimuli)) - set(map(type, before.stimuli))
    ]
    assert times_of(session, "onset/2") == pytest.approx(seen)
    for down_s, up_s in zip(*(times_of(session, f"{n}/1") for n in ("response", "release"))):  # noqa: B905
        assert up_s - down_s == pytest.approx(0.2)
    succeeds("replay", folder_of(task), "--verify")

    succeeds("exclude", "P1", "--phase", "main", "--trials", "2-2", "--reason", "a sneeze")
    succeeds("export", "--out", "bids")
    assert validator_errors("bids") == []
    events = pd.read_csv(
        "bids/sub-P1/beh/sub-P1_task-flash_acq-sitting1_run-1_events.tsv", sep="\t"
    )
    assert list(events.value) == [100, *TRIAL_CODES * 2, 101]
    assert list(events.number) == [*range(1, 11), *range(20, 30)]
    trials = pd.read_csv("bids/sub-P1/beh/sub-P1_task-flash_run-1_beh.tsv", sep="\t")
    onsets = events.query("trial_type == 'onset/1'")
    assert onsets[["onset", "trial"]].to_numpy().tolist() == (
        trials[["onset_s", "trial"]].to_numpy().tolist()
    )
    assert list(events.query("trial_type == 'response/2'").key) == ["j", "j"]


def test_a_pause_is_marked_and_the_next_attempt_counts_its_steps_afresh(task, box):
    def script(person):
        yield from person.see(Disc)
        yield from person.tap("p", seconds=0.02)
        yield from answering()(person)

    session, _ = run(task, script, "--set", "trials=1")
    cut_short = [*TRIAL_LABELS[:3], "pause", "resume"]
    assert [marker.label for marker in session.markers[1:-1]] == cut_short + TRIAL_LABELS
    assert [marker.attempt for marker in session.markers[1:-1]] == [1] * 5 + [2] * 9


def test_a_box_that_is_unplugged_costs_no_trial_and_is_used_again_when_it_is_back(task, box):
    def meddle(trial):
        time.sleep(0.05)
        if trial == 1:
            box.unplug()
        if trial == 3:
            box.plug_in()
            time.sleep(0.8)

    session, _ = run(task, answering(meddle))
    box.unplug()
    assert [trial.valid for trial in session.trials] == [True] * 3
    assert [marker.serial_sent for marker in session.markers] == (
        [True] * 3 + [False] * 18 + [True] * 8
    )
    sent = [marker.code for marker in session.markers if marker.serial_sent]
    assert [byte for byte in box.received if byte] == sent
    item = next(item for item in assess(session).items if "marker" in item.text)
    assert "did not take 18" in item.text
    view = View(session, [], None, private=False)
    for marker in session.markers[:5]:
        view.take(marker, 0.0)
    (line,) = view._marker_lines()
    assert line.alarm
    assert "2 of them lost; the trigger box does not answer" in line.text


def test_a_port_that_hangs_holds_up_no_frame_and_sends_no_stale_pulse(box, monkeypatch):
    with closing(TriggerBox(MarkerSettings(serial_port=box.port), time.monotonic)) as ours:
        freed, write = threading.Event(), serial.Serial.write
        monkeypatch.setattr(serial.Serial, "write", lambda *a: freed.wait(10) and write(*a))
        first, stale = ours.send(1), ours.send(2)
        time.sleep(0.4)
        assert not first.done()
        freed.set()
        assert stale.result(10) is None
    box.unplug()
    assert 2 not in box.received


def test_pulses_and_the_gaps_between_them_last_as_long_as_the_rig_says(box):
    settings = MarkerSettings(serial_port=box.port, pulse_s=0.02)
    with closing(TriggerBox(settings, time.monotonic)) as ours:
        first, second = ours.send(7), ours.send(7)
    box.unplug()
    assert box.received == with_resets([7, 7])
    assert box.arrivals[2][1] - first.result() >= 0.02
    assert second.result() - first.result() >= 0.04


def test_a_missing_box_is_named_before_anything_is_recorded(task, box):
    box.unplug()
    outcome = Participant(answering()).run(task)
    assert outcome.failed
    assert f"The trigger box on {box.port} did not open" in outcome.text
    assert not list(Path("data").rglob("events.jsonl"))


def test_check_pulses_each_line_and_fails_without_the_box(box):
    def finding():
        with Lab(()).running() as lab:
            found = check_rig(
                with_box(load_rig(), box), None, Path("data"), simulated_local_devices(lab)
            )
            return next(one for one in found if one.check == "trigger box")

    assert finding().passed
    box.unplug()
    assert box.received == with_resets([1, 2, 4, 8, 16, 32, 64, 128])
    assert not finding().passed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "devices", "settings"),
    [
        ("puck-haptic", HAPTIC, ["practice_trials=0", "trials=1"]),
        ("hand-span", {"camera"}, ["frames=5"]),
    ],
)
def test_tasks_with_devices_are_marked_at_their_logged_times(box, name, devices, settings):
    with Lab(devices).running() as lab:
        session = read_session(sitting(lab, name, settings, rig=with_box(rig_of(lab), box)))
    assert session.trials
    assert times_of(session, "onset/1") == [trial.onset_s for trial in session.trials]
    assert times_of(session, "response/1") == pytest.approx(
        [trial.onset_s + trial.rt_s for trial in session.trials]
    )
    box.unplug()
    assert box.received == with_resets(marker.code for marker in session.markers)


@pytest.mark.slow
def test_the_grey_that_follows_a_page_shifts_no_code_and_hears_no_key(box):
    task = experiment_type("speed-2afc")

    def script(person):
        while True:
            yield from person.tap("space", "left")

    few = ["practice_trials=0", "repeats=1", "ref_speeds_deg_s=[3]", "contrast_pairs=[[0.8,0.8]]"]
    session, _ = run(
        task, script, "--skip-intro", *each("--set", [*few, "adaptation_s=0.5", "motion_s=0.2"])
    )
    assert len(times_of(session, "lead-in")) == 1
    assert times_of(session, "onset/1") == pytest.approx([one.onset_s for one in session.trials])
    assert len(times_of(session, "response/1")) == len(session.trials) > 0
