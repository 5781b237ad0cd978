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
    ("button", "job"),
    [
        ("trigger/click", "respond"),
        ("trackpad/west", "left"),
        ("trackpad/east", "right"),
        ("application_menu/click", "pause"),
    ],
)
def test_a_button_goes_through_the_manifest_to_one_press(lab, headset, button, job):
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
        ("controller", None, "controller"),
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


def test_an_open_dashboard_is_trouble(lab, headset):
    for event, expected in ((502, True), (503, False)):
        lab.vr.events.append(event)
        headset.wait()
        assert (headset.fault() is not None) == expected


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
