"""Starting and stopping with a headset, against what SteamVR is known to do."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from belieflab.configs.texts import load_texts, shipped_texts, texts_file
from belieflab.hardware.simulated.lab import Lab
from belieflab.hardware.simulated.local_devices import UnseenWindow
from belieflab.session.scenes.scene import Scene
from belieflab.session.setup import Needs, bare_frame_loop
from belieflab.session.simulated_responder import simulated_local_devices
from belieflab.session.streaming import streaming
from belieflab.study.folder import Study
from belieflab.study.rig.checking import check_rig

SEATED = frozenset({"headset", "controller"})


@pytest.fixture
def lab():
    with Lab(SEATED).running() as started:
        yield started


def frame_loop(lab, **needs):
    return bare_frame_loop(lab.rig(), Needs(SEATED, **needs), simulated_local_devices(lab))


def failed_checks(lab, settings=("display=vr",)):
    def pressing():
        while True:
            lab.keys ^= {"space"}
            lab.vr.pressed ^= {"trigger/click"}
            yield 0.1

    lab.act(pressing())
    protocol = Study(None).protocol("s2afc", None, settings)
    findings = check_rig(lab.rig(), protocol, Path("data"), simulated_local_devices(lab))
    return {finding.check: finding.text for finding in findings if not finding.passed}


def test_check_waits_for_steamvr_home_to_hand_over_but_not_for_ever(lab):
    lab.vr.handover_s = 3.0
    assert failed_checks(lab) == {}
    lab.vr.handover_s = 11.0
    assert "Another VR program" in failed_checks(lab)["headset"]


def test_a_sitting_begins_once_focus_pose_and_buttons_are_there(lab):
    lab.vr.handover_s, lab.vr.input.loading_s = 1.0, 2.0
    with frame_loop(lab) as loop:
        loop.pauses_for_faults = False
        loop.frame(Scene())
        assert 2.0 <= lab.now() < 2.5
        head = loop.frontend.vr_to_world @ lab.vr.head
        assert head[[0, 2], 3] == pytest.approx(0, abs=0.01)


def test_check_reads_the_power_settings(lab):
    lab.vr.settings["power", "pauseCompositorOnStandby"] = True
    (text,) = failed_checks(lab).values()
    assert "lain still for 5 s" in text


def test_check_covers_the_devices_of_every_visit(lab):
    lab.vr.present = False
    levels = "{screen={display='screen'}, vr={display='vr'}}"
    failed = failed_checks(lab, [f"factors.day={{varies='visit', levels={levels}}}"])
    assert "finds no headset" in failed["headset"]
    assert "refresh rate" in failed  # The simulated window has none, but it has been tested.


def test_steamvr_shuts_down_before_the_window_closes(lab, monkeypatch):
    order = []
    lab.vr.on_shutdown = lambda: order.append("SteamVR")
    monkeypatch.setattr(UnseenWindow, "close", lambda _: order.append("window"))
    with frame_loop(lab) as loop:
        loop.frame(Scene())
    assert order == ["SteamVR", "window"]


def test_threads_wait_for_a_time_that_windows_does_not_round_to_nothing(lab):
    with frame_loop(lab):
        assert round(1e6 * sys.getswitchinterval()) // 1000 == 1


@pytest.mark.parametrize(
    ("kind", "language", "expected"),
    [
        ("vive_controller", "en", "the left of the trackpad, the menu button"),
        ("knuckles", "en", "the stick to the left, the B button"),
        ("oculus_touch", "de", "den Stick nach links, die Taste B oder Y"),
    ],
)
def test_pages_name_the_buttons_of_the_controller_in_hand(lab, kind, language, expected):
    lab.vr.input.controller_type = kind
    with frame_loop(lab, texts=shipped_texts("s2afc", language)) as loop:
        assert loop.wording.fill("{left}, {pause}") == expected


def test_a_translation_that_names_only_one_controllers_buttons_serves_for_all(lab):
    lines = texts_file("en", ["s2afc"]).replace("the menu button", "le menu").splitlines()
    kept = [line for line in lines if not line.startswith(("index_", "quest_"))]
    Path("fr.toml").write_text("\n".join(kept), "utf-8")
    lab.vr.input.controller_type = "knuckles"
    with frame_loop(lab, texts=load_texts("s2afc", "fr", Path("fr.toml"))) as loop:
        assert loop.wording.fill("{pause}") == "le menu"


@pytest.mark.parametrize("extra_frames", [0, 2])
def test_a_logged_head_is_where_the_head_was_at_the_logged_time(lab, extra_frames):
    def walking():
        while True:
            lab.vr.head = np.eye(4)
            lab.vr.head[0, 3] = lab.now()
            yield 0.0

    lab.vr.head_velocity_m_s[0], lab.vr.extra_predicted_frames = 1.0, extra_frames
    lab.act(walking())
    with frame_loop(lab, vr_to_world=np.eye(4)) as loop, streaming(loop, Path(), 1):
        for _ in range(5):
            loop.frame(Scene())
    head = pd.read_csv("streams/head_sitting-1.csv")
    assert (head.x_m - loop.zero_s - head.time_s).min() > 0.02
    assert list(head.x_m) == pytest.approx(list(head.pose_s + loop.zero_s), abs=1e-4)
