"""Markers into a real LSL inlet. Only test_lsl.py runs these, where they reach no network."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from belieflab.configs.devices import MarkerSettings
from belieflab.configs.rig import load_rig
from belieflab.hardware.simulated.lab import Lab
from belieflab.records.session import read_session
from belieflab.session.simulated_responder import simulated_local_devices
from belieflab.study.rig.checking import check_rig
from tests.support.commands import each, phase_sizes
from tests.support.desktop import SIZE_PX, logged
from tests.support.markers import TASK, Box, Unhurried, answering, ask_for_markers, with_resets
from tests.support.own_tasks import folder_of, write_task

RECORDER = """
import json, pylsl
(stream,) = pylsl.resolve_byprop("name", "belieflab-lab")
inlet = pylsl.StreamInlet(stream, recover=False)
with open("recorded", "a", buffering=1) as file:
    while True:
        (value,), stamp_s = inlet.pull_sample()
        print(json.dumps([value, stamp_s]), file=file)
"""
TELL_THE_ZERO = """
import pathlib, time
time.perf_counter = lambda real=time.perf_counter: real() + 1000
from belieflab.session.frame_loop import FrameLoop
close = FrameLoop.close
FrameLoop.close = lambda loop: [pathlib.Path("zero").write_text(repr(loop.zero_s)), close(loop)]
"""


@pytest.fixture(autouse=True)
def _no_network():
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    assert "ResolveScope = machine" in Path(os.environ["LSLAPICFG"]).read_text(encoding="utf-8")


@contextmanager
def recorder():
    with subprocess.Popen([sys.executable, "-c", RECORDER], stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def recorded():
    return list(map(json.loads, Path("recorded").read_text(encoding="utf-8").splitlines()))


class Patient(Unhurried):
    def next_frame(self):
        if self.frames and "Waiting for the recorder" in self.frames[-1].words:
            time.sleep(0.02)
        super().next_frame()


def test_the_inlet_gets_every_marker_of_a_real_session_with_the_logs_times(desktop):
    folder = Path("data/sub-P1/puck-keyboard_run-1")
    settings = [*phase_sizes(feedback=2), "physics.friction=0.5", "timing.score_s=0.3"]
    command = ["run", "puck-keyboard", "--participant", "P1", "--pilot", "--skip-intro"]
    with closing(Box()) as box, recorder():
        screen = f"width_px = {SIZE_PX[0]}\nheight_px = {SIZE_PX[1]}"
        rig = f"[screen]\n{screen}\n[markers]\nlsl = true\n{box.settings}"
        Path("rig.toml").write_text(rig, encoding="utf-8")
        options = [*each("--set", settings), "--rig", "rig.toml"]
        with desktop.start(*command, *options, before=TELL_THE_ZERO) as sitting:
            sitting.turn_page()
            for onsets in (1, 2):
                sitting.wait_until(lambda: box.received.count(1) == onsets, "onset")  # noqa: B023
                desktop.hold(0.4)
            status, output = sitting.finish()
    assert status == 0, output
    labels, stamps_s = zip(*recorded(), strict=True)
    one_trial = ("onset/1", "response/1", "release/1", "feedback/1", "feedback/2")
    assert labels == ("start", *one_trial * 2, "end")
    assert box.received == with_resets([100, *[1, 71, 81, 51, 52] * 2, 101])
    markers = read_session(folder).markers
    assert [(m.label, m.lsl_s, m.lost) for m in markers] == [(*one, False) for one in recorded()]

    # On Linux, LSL reads the same clock as the frames, so the session's was put 1000 s ahead.
    zero_s = float(Path("zero").read_text(encoding="utf-8")) - 1000
    times_s = [stamp_s - zero_s for stamp_s in stamps_s]
    assert times_s == pytest.approx([marker.time_s for marker in markers], abs=1e-3)
    for first, trial in zip((1, 6), logged(folder, "trial"), strict=True):
        down_s = trial["onset_s"] + trial["rt_s"]
        expected_s = [trial["onset_s"], down_s, down_s + trial["press_s"]]
        assert times_s[first : first + 3] == pytest.approx(expected_s, abs=1e-3)


def test_a_recorder_that_is_killed_costs_no_trial(monkeypatch):
    task = write_task(TASK, monkeypatch)
    ask_for_markers(monkeypatch, 'lsl = true\nlsl_format = "code"')
    with recorder() as process:

        def meddle(trial):
            if trial == 2:
                time.sleep(0.3)
                process.kill()
                process.wait()

        outcome = Patient(answering(meddle)).run(task)
    assert not outcome.failed, outcome.text
    session = read_session(folder_of(task))
    assert [trial.valid for trial in session.trials] == [True] * 3
    assert [code for code, _ in recorded()][:9] == [marker.code for marker in session.markers[:9]]
    assert not any(marker.lost for marker in session.markers[:9])
    assert session.markers[-1].lost


def test_a_session_waits_for_a_recorder_until_the_experimenter_waives_it(monkeypatch):
    class Experimenter(Unhurried):
        waited = 0

        def next_frame(self):
            super().next_frame()
            if self.frames and "Waiting for the recorder" in self.frames[-1].words:
                self.waited += 1
                self.keys |= {"f9"} if self.waited == 50 else set()

    task = write_task(TASK, monkeypatch)
    ask_for_markers(monkeypatch, "lsl = true")
    outcome = (person := Experimenter(answering())).run(task, "--set", "trials=1")
    assert not outcome.failed, outcome.text
    assert person.waited > 50
    assert {marker.lsl_connected for marker in read_session(folder_of(task)).markers} == {False}


def test_check_passes_only_with_a_recorder(monkeypatch):
    def finding(frame_s):
        rig = load_rig().model_copy(update={"markers": MarkerSettings(lsl=True)})
        with Lab(()).running() as lab:
            next_frame = lab.next_frame
            monkeypatch.setattr(lab, "next_frame", lambda: [time.sleep(frame_s), next_frame()])
            monkeypatch.setattr("belieflab.session.checks.full_checks.PATIENCE_S", 0.0)
            found = check_rig(rig, None, Path("data"), simulated_local_devices(lab))
            return next(one for one in found if one.check == "LSL markers")

    assert "No program opened the stream 'belieflab-lab'" in finding(0.0).text
    with recorder():
        assert finding(0.03).passed
    assert [label for label, _ in recorded()] == [f"test/{2**line}" for line in range(8)]
