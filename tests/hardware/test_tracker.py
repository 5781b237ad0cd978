"""The real qtm-rt against the simulated server, on loopback."""

import socket
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from belieflab.configs.errors import UserError
from belieflab.configs.rig import load_rig
from belieflab.hardware.simulated.qtm_export import read_export
from belieflab.hardware.simulated.qtm_server import QtmServer
from belieflab.hardware.tracker import Tracker

HERE = (100.0, 200.0, 300.0, *np.eye(3).ravel(), 0.5)


class Clock:
    time_s = 0.0

    def __call__(self):
        return self.time_s


def settings(server, **changes):
    return load_rig().tracker.model_copy(update={"port": server.port} | changes)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture
def server():
    with closing(QtmServer(["wand", "Puck"])) as started:
        started.send([(0.0, 0, [None, HERE])])
        yield started


@pytest.mark.parametrize("up_axis", ["+X", "-X", "+Y", "-Y", "+Z", "-Z"])
def test_a_real_export_arrives_with_its_positions_rotations_and_lost_frames(shared_data, up_axis):
    export = read_export(shared_data / "qualisys_swing_6D.tsv")
    raw = np.loadtxt(shared_data / "qualisys_swing_6D.tsv", skiprows=11).reshape(-1, 3, 16)
    markers_m = (
        np.loadtxt(shared_data / "qualisys_swing_3D.tsv", skiprows=10).reshape(-1, 14, 3) / 1000
    )
    up = np.eye(3)["XYZ".index(up_axis[1])] * int(f"{up_axis[0]}1")
    lost_in_all = 0
    for index, name in enumerate(export.bodies):
        with closing(QtmServer(export.bodies, up_axis)) as server:
            server.send(export.frames[:1])
            with closing(Tracker(settings(server, body=name), Clock())) as tracker:
                server.send(export.frames[1:])
                eventually(lambda: tracker.latest.frame == 904)
                samples = tracker.take()
        seen = np.array([sample.pose is not None for sample in samples])
        assert list(seen) == list(raw[:, index, 6] != -1)
        assert [sample.tracker_s for sample in samples] == pytest.approx(
            np.arange(904) / 256, abs=1e-6
        )
        lost_in_all += (~seen).sum()
        poses = np.array([sample.pose for sample in samples if sample.pose]).reshape(-1, 3, 4)
        theirs_m = raw[seen, index, :3] / 1000
        assert poses[:, 1, 3] == pytest.approx(theirs_m @ up, abs=1e-6)
        to_ours = np.linalg.lstsq(theirs_m, poses[:, :, 3], rcond=None)[0]
        assert to_ours @ to_ours.T == pytest.approx(np.eye(3), abs=1e-4)
        assert np.linalg.det(to_ours) == pytest.approx(1, abs=1e-4)
        # Under the right rotations, the markers of the other file stand still in the body.
        own_m = markers_m[seen, 5 + 3 * index : 8 + 3 * index]
        in_body_m = (own_m @ to_ours - poses[:, None, :, 3]) @ poses[:, :, :3]
        assert in_body_m[own_m.any(axis=2).all(axis=1)].std(axis=0).max() < 0.002
    assert lost_in_all == 7


def test_a_newer_export_with_frame_numbers_and_named_columns():
    header = "Frame\tTime\tmy puck X\tY\tZ\tRoll\tPitch\tYaw\tResidual\t" + "\t".join(
        f"Rot[{i}]" for i in range(9)
    )
    rows = ["1\t0\t1\t2\t3\t0\t0\t0\t0.4\t1\t0\t0\t0\t1\t0\t0\t0\t1", "2\t0.01" + "\t0" * 16]
    Path("a.tsv").write_text(
        "\n".join(["FREQUENCY\t100", "BODY_NAMES\tmy puck", header, *rows]), "utf-8"
    )
    frames = read_export(Path("a.tsv")).frames
    assert frames == [(0.0, 1, [[1, 2, 3, *np.eye(3).ravel(), 0.4]]), (0.01, 2, [None])]
    Path("a.tsv").write_text(
        "\n".join(["FREQUENCY\t100", "BODY_NAMES\ta\tb", header, *rows]), "utf-8"
    )
    with pytest.raises(UserError, match="line 4: it has 18 values"):
        read_export(Path("a.tsv"))


def test_a_closed_port_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        with pytest.raises(UserError, match=f"QTM. does not answer at 127.0.0.1:{port}"):
            Tracker(load_rig().tracker.model_copy(update={"port": port}), Clock())


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("silent", "does not answer"),
        ("hangs up", "does not answer"),
        ("full", "Max number of clients reached"),
        ("idle", "sends no frames"),
        ("from file", "playing a file"),
    ],
)
def test_each_fault_at_the_start_is_named_and_leaves_no_link_open(server, fault, cause):
    server.fault = fault
    with pytest.raises(UserError, match=cause):
        Tracker(settings(server), Clock())
    eventually(lambda: server.clients == 0)


def test_an_older_qtm_is_asked_for_lower_protocols_until_it_agrees(server):
    server.fault = "old version"
    with closing(Tracker(settings(server), Clock())) as tracker:
        assert tracker.latest.pose[3::4] == pytest.approx((0.1, 0.3, -0.2))
        assert tracker.about["protocol"] == "1.19"


def test_real_time_6dof_that_is_off_is_named_unless_the_body_comes_anyway(server):
    server.tracks_bodies = False
    Tracker(settings(server), Clock()).close()  # The last frame still has the puck.
    server.send([(1.0, 1, [None, HERE])])
    with pytest.raises(UserError, match="Calculate 6DOF"):
        Tracker(settings(server), Clock()).close()


def test_a_clock_that_is_slow_to_start_is_not_taken_for_a_silent_tracker(server):
    started = threading.Event()

    def clock():
        if not started.is_set():
            time.sleep(2.6)
            started.set()
        return 0.0

    with closing(Tracker(settings(server), clock)) as tracker:
        assert tracker.fault() is None


def test_an_unknown_or_a_smoothed_body_is_refused(server):
    with pytest.raises(UserError, match="Did you mean 'Puck'"):
        Tracker(settings(server, body="pucks"), Clock())
    server.smoothing = "High stability"
    with pytest.raises(UserError, match="smooths"):
        Tracker(settings(server), Clock())


@pytest.mark.parametrize("fault", ["silent", "idle", "dropped"])
def test_a_failing_link_is_noticed_and_made_again(server, fault):
    clock = Clock()
    with closing(Tracker(settings(server), clock)) as tracker:
        assert tracker.fault() is None
        server.fault = "hangs up" if fault == "dropped" else fault
        if fault == "dropped":
            server.drop_links()
        else:
            clock.time_s += 3
        eventually(tracker.fault)
        assert "QTM" in tracker.fault().reason
        time.sleep(0.3)
        server.fault = None
        eventually(lambda: server.send([(9.0, 1, [None, HERE])]) and tracker.fault() is None)
        eventually(lambda: tracker.latest.tracker_s == 9 and server.clients == 1)


def test_when_the_bodies_are_reordered_it_is_still_the_puck(server):
    with closing(Tracker(settings(server), Clock())) as tracker:
        server.change_bodies(["Puck", "wand"])
        wand = (0.0, 0.0, 0.0, *HERE[3:])
        eventually(lambda: server.send([(1.0, 1, [HERE, wand])]) and tracker.latest.frame == 1)
        assert {sample.pose[3] for sample in tracker.take() if sample.pose} == {0.1}
