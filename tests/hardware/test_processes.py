"""The processes beside the frames: really spawned, and really killed."""

import os
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from multiprocessing import active_children
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from belieflab.configs.rig import load_rig
from belieflab.hardware.processes import ComputingProcess
from belieflab.hardware.simulated.qtm_server import QtmServer
from belieflab.hardware.tracker import Tracker
from belieflab.hardware.window import clock
from belieflab.study.monitoring import terminal

HERE = (100.0, 200.0, 300.0, *np.eye(3).ravel(), 0.5)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def kill(name):
    (child,) = (child for child in active_children() if child.name == name)
    child.kill()
    child.join()


def test_the_trackers_process_loses_nothing_while_frames_stall_and_restarts_after_a_crash():
    with closing(QtmServer(["puck"])) as server:
        server.send([(0.0, 0, [HERE])])
        settings = load_rig().tracker.model_copy(update={"port": server.port})
        with closing(Tracker(settings, clock, own_process=True)) as tracker:
            samples, sent_s = [], clock()
            tracker.on_sample = samples.append
            server.send([(n / 300, n, [HERE]) for n in range(1, 4001)])  # More than a pipe holds.
            time.sleep(1.0)
            woke_s = clock()
            assert tracker.fault() is None
            eventually(lambda: tracker.latest.frame == 4000)
            assert [sample.frame for sample in samples if sample.frame] == list(range(1, 4001))
            assert sent_s - 0.1 < samples[0].received_s < woke_s

            kill("tracker")
            assert "has ended" in tracker.fault().reason
            tracker.retry()
            assert tracker.fault() is not None
            eventually(lambda: server.send([(20.0, 4001, [HERE])]) and tracker.fault() is None)
    assert "tracker" not in [child.name for child in active_children()]


def test_a_computation_is_done_here_once_its_process_has_crashed():
    with closing(ComputingProcess([os.getpid])) as process:
        assert process.call(os.getpid) != os.getpid()
        kill("computing")
        assert [process.call(os.getpid) for _ in range(2)] == [os.getpid()] * 2
        with pytest.raises(ZeroDivisionError):
            process.call(partial(divmod, 1, 0))


def test_a_busy_worker_ends_when_its_parent_is_killed():
    program = (
        "import functools, os, time\n"
        "from belieflab.hardware.processes import ComputingProcess\n"
        "process = ComputingProcess([])\n"
        "pid = process.call(os.getpid)\n"
        "process._worker.pipe.send(functools.partial(time.sleep, 100))\n"
        "print(os.getpid(), pid, flush=True)\n"
        "time.sleep(100)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as started:
        parent, worker = (psutil.Process(int(pid)) for pid in started.stdout.readline().split())
        parent.kill()

    def ended():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(ended)


def test_the_view_is_drawn_by_a_process(capfd, monkeypatch):
    monkeypatch.setattr(terminal, "own_stderr", None)  # So this process cannot draw.
    line = SimpleNamespace(label="Progress", text="3 of 4 trials", alarm=False)
    view = SimpleNamespace(share_done=0.75, lines=lambda _: [line])
    with (
        closing(terminal.Terminal()) as own,
        own.showing(lambda: view, SimpleNamespace(), own_process=True),
    ):
        pass
    assert "3 of 4 trials" in capfd.readouterr().err
