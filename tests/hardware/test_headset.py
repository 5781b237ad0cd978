"""The real openvr bindings, with no runtime and with the simulated one."""

from contextlib import closing

import numpy as np
import pytest

from belieflab.configs.errors import UserError
from belieflab.hardware.headset import Headset
from belieflab.hardware.simulated.lab import Lab
from belieflab.hardware.simulated.steamvr import TANGENTS
from belieflab.physics.optics import pose


@pytest.fixture
def lab():
    with Lab({"headset"}).running() as started:
        yield started
        started.raise_failure()


@pytest.fixture
def headset(lab):
    with closing(Headset(lab.now, controller_needed=True)) as opened:
        opened.wait()
        yield opened


def wait_a_second(headset):
    for _ in range(10):
        headset.wait()


def test_valves_own_loader_without_steamvr(monkeypatch, tmp_path):
    monkeypatch.setenv("VR_PATHREG_OVERRIDE", str(tmp_path / "none.vrpath"))
    with pytest.raises(UserError, match="SteamVR is not installed"):
        Headset(lambda: 0.0)


def test_steamvr_without_a_headset(lab):
    lab.vr.present = False
    with pytest.raises(UserError, match="finds no headset"):
        Headset(lab.now)


def test_each_eye_has_the_runtimes_frustum_and_follows_the_ipd(lab, headset):
    assert headset.head == pytest.approx(lab.vr.head, abs=1e-6)
    for eye, (left, right, bottom, top) in zip(headset.eyes(np.eye(4)), TANGENTS, strict=True):
        for corner, expected in (((left, bottom), (-1, -1)), ((right, top), (1, 1))):
            clip = eye.projection @ (*corner, -1, 1)
            assert clip[:2] / clip[3] == pytest.approx(expected, abs=1e-6)
    lab.vr.ipd_m = 0.07
    lab.vr.events.append(105)
    headset.wait()
    assert [eye.eye_to_world[0, 3] for eye in headset.eyes(np.eye(4))] == pytest.approx(
        [-0.035, 0.035]
    )


@pytest.mark.parametrize(
    ("kind", "hand", "pad", "pause"),
    [
        ("vive_controller", "left", "trackpad", "application_menu"),
        ("vive_controller", "right", "trackpad", "application_menu"),
        ("knuckles", "left", "thumbstick", "b"),
        ("knuckles", "right", "thumbstick", "b"),
        ("oculus_touch", "left", "joystick", "y"),
        ("oculus_touch", "right", "joystick", "b"),
        ("holographic_controller", "left", "trackpad", "application_menu"),
        ("holographic_controller", "right", "trackpad", "application_menu"),
    ],
)
def test_each_controllers_buttons_go_through_the_manifest(lab, headset, kind, hand, pad, pause):
    lab.vr.input.controller_type, lab.vr.input.hand = kind, hand
    buttons = ("trigger/click", f"{pad}/west", f"{pad}/east", f"{pause}/click")
    for button, job in zip(buttons, ("respond", "left", "right", "pause"), strict=True):
        check_one_press(lab, headset, button, job)


def check_one_press(lab, headset, button, job):
    presses = []
    for pressed in ({button}, {button}, set(), set()):
        lab.vr.pressed = pressed
        headset.wait()
        presses += headset.presses
    assert [(press.key, press.duration_s) for press in presses] == [
        (job, None),
        (job, pytest.approx(0.2)),
    ]


@pytest.mark.parametrize(
    ("state", "value", "cause"),
    [
        ("head", None, "not tracked"),
        ("focused", False, "another VR"),
        ("controller", None, "no VR controller"),
    ],
)
def test_trouble_comes_and_goes(lab, headset, state, value, cause):
    before = getattr(lab.vr, state)
    setattr(lab.vr, state, value)
    wait_a_second(headset)
    assert cause in headset.fault().reason
    setattr(lab.vr, state, before)
    headset.wait()
    assert headset.fault() is None


def test_a_dashboard_that_was_open_before_the_start_is_a_fault(lab):
    lab.vr.dashboard_open = True
    with closing(Headset(lab.now)) as headset:
        headset.wait()
        assert "dashboard" in str(headset.fault())
        lab.vr.dashboard_open = False
        headset.wait()
        assert headset.fault() is None


def test_actions_that_have_no_data_yet_are_only_inactive(lab):
    lab.vr.input.loading_s = 0.45
    with closing(Headset(lab.now, controller_needed=True)) as headset:
        wait_a_second(headset)
        assert headset.fault() is None
        check_one_press(lab, headset, "trigger/click", "respond")


def test_a_controller_without_bindings_is_not_said_to_be_off(lab, headset):
    lab.vr.input.controller_type = "gamepad"
    wait_a_second(headset)
    assert "(gamepad) has no bindings" in headset.fault().reason


@pytest.mark.parametrize("pauses", [True, False])
def test_standby_is_a_fault_if_it_stops_the_frames(lab, headset, pauses):
    lab.vr.settings["power", "pauseCompositorOnStandby"] = pauses
    lab.vr.put_down_s = lab.now() - 4.5
    wait_a_second(headset)
    assert ("standby" in str(headset.fault())) == pauses
    lab.vr.put_down_s = None
    headset.wait()
    assert headset.fault() is None


def test_the_settings_of_other_python_programs_are_not_ours(lab):
    lab.vr.settings["system.generated.python.exe", "worldScale"] = 1.5
    with closing(Headset(lab.now)) as headset:
        left, right = (eye.eye_to_world[0, 3] for eye in headset.eyes(np.eye(4)))
        assert right - left == pytest.approx(0.064)
    assert not lab.vr.manifests


def test_a_world_that_steamvr_scales_is_refused(lab):
    lab.vr.settings["belieflab.session", "worldScale"] = 1.2
    with pytest.raises(UserError, match="scales the world to 120%"):
        Headset(lab.now)
    assert not lab.vr.connected


def test_the_ipd_is_that_of_the_eyes_that_are_drawn(lab):
    lab.vr.eye_to_head = lambda eye: pose((0.068 * (eye - 0.5), 0, 0), np.eye(3))
    with closing(Headset(lab.now)) as headset:
        assert headset.ipd_m == pytest.approx(0.068)


@pytest.mark.parametrize("event", [801, 804, 808, None])
def test_a_moved_origin_is_noticed_with_or_without_an_event(lab, headset, event):
    wait_a_second(headset)
    assert not headset.origin_moved
    if event:
        lab.vr.events.append(event)
    else:
        lab.vr.origin = pose((0.004, 0, 0), np.eye(3))
    wait_a_second(headset)
    assert headset.origin_moved


def test_only_frames_dropped_since_the_start_are_counted(lab):
    lab.vr.repeated_frames = 100
    with closing(Headset(lab.now)) as headset:
        headset.wait()
        lab.vr.repeated_frames += 3
        wait_a_second(headset)
        assert headset.dropped_frames == 3
