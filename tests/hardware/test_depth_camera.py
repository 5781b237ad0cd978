"""The real pyrealsense2, with a software device and with recordings."""

import sys
import time
from contextlib import closing
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest

from belieflab.configs.errors import UserError
from belieflab.configs.rig import load_rig
from belieflab.hardware.depth_camera import DepthCamera
from belieflab.hardware.simulated.hands import HandPose
from belieflab.hardware.simulated.lab import Lab
from belieflab.physics.palms import palm_gap

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="pyrealsense2 has no macOS wheel")


def settings(**changes):
    return load_rig().camera.model_copy(update=changes)


def gap(frame):
    return palm_gap(frame.depth_m, *astuple(frame.lens))


@pytest.fixture
def lab():
    with Lab({"camera"}).running() as started:
        yield started


def test_frames_come_in_metres_with_the_cameras_own_scale_and_lens(lab):
    lab.camera.show(HandPose(0.13))
    with closing(DepthCamera(settings(), lab.now)) as camera:
        frame = camera.read()
    assert np.median(frame.depth_m[:20, 100:]) == pytest.approx(1.8, abs=0.02)
    assert gap(frame) == pytest.approx(0.13, abs=0.003)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"serial": "123"}, "one of: 000000000435"),
        ({"width_px": 1234}, "did not start"),
        ({"recording": "none.db3"}, "no depth recording"),
        ({"recording": "text.bag"}, "RealSense recording with depth"),
    ],
)
def test_wrong_settings_are_named(lab, changes, cause):
    Path("text.bag").write_text("no recording", "utf-8")
    with pytest.raises(UserError, match=cause):
        DepthCamera(settings(**changes), lab.now)


def test_a_missing_camera_is_named(lab):
    lab.camera.plugged_in = False
    with pytest.raises(UserError, match="No depth camera"):
        DepthCamera(settings(), lab.now)


def test_an_unplugged_camera_holds_up_no_frame(lab):
    with closing(DepthCamera(settings(), lab.now)) as camera:
        camera.read()
        lab.camera.plugged_in = False
        lab.time_s += 2
        assert camera.read() is None
        assert "sends no frames" in camera.fault().reason
        assert lab.camera.blocked_s == 0
        lab.camera.plugged_in = True
        camera.retry()
        assert camera.read() is not None


def test_what_the_viewer_left_in_the_camera_is_set_back_and_reported(lab):
    lab.camera.options = {"visual_preset": 3, "emitter_enabled": 0, "enable_auto_exposure": 0}
    lab.camera.show(HandPose(0.13))
    with closing(DepthCamera(settings(), lab.now)) as camera:
        assert gap(camera.read()) == pytest.approx(0.13, abs=0.003)
        assert camera.options == dict.fromkeys(lab.camera.options, 1)


def test_a_slow_reader_gets_every_frame_of_a_recording_and_then_its_end(lab):
    import pyrealsense2 as rs

    pipeline, config = rs.pipeline(rs.context("")), rs.config()
    config.enable_stream(rs.stream.depth)
    config.enable_record_to_file("hands.db3")
    lab.camera.stalled = True
    pipeline.start(config)
    time.sleep(0.3)
    lab.camera.stalled = False
    gaps_m = np.linspace(0.06, 0.24, 36)
    for number, gap_m in enumerate(gaps_m):
        lab.camera.show(HandPose(gap_m))
        lab.camera.send(number / 30)
        pipeline.wait_for_frames()
    pipeline.stop()
    del pipeline, config
    with closing(DepthCamera(settings(recording="hands.db3"), time.monotonic)) as camera:
        time.sleep(0.3)
        held = list(iter(lambda: camera.read(1100), None))
        assert "has ended" in camera.fault().reason
        camera.retry()
        assert gap(camera.read()) == gap(held[0])
    assert list(map(gap, held)) == pytest.approx(gaps_m, abs=0.003)


def test_the_real_frame_opens_and_has_no_hands(shared_data):
    recording = str(shared_data / "d435_single_frame.bag")
    with closing(DepthCamera(settings(recording=recording), time.monotonic)) as camera:
        frame = camera.read()
    assert (frame.depth_m == 0).mean() == pytest.approx(0.067, abs=0.001)
    assert frame.lens.fx == pytest.approx(390.43, abs=0.01)
    with pytest.raises(ValueError, match="no hands"):
        gap(frame)
