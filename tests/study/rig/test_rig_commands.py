"""Calibrating and checking in the simulated lab, and in a lab that has no devices."""

import socket
from pathlib import Path

import pytest

from belieflab.configs.errors import UserError
from belieflab.configs.loader import default_text
from belieflab.configs.rig import load_rig
from belieflab.hardware.simulated import gestures
from belieflab.hardware.simulated.lab import Lab
from belieflab.physics.optics import pose, rotation
from belieflab.records.folder.rig_checks import save_check, saved_check
from belieflab.session.setup import LocalDevices
from belieflab.session.simulated_responder import simulated_local_devices
from belieflab.study.folder import Study
from belieflab.study.rig.calibration import calibrate_tracked
from belieflab.study.rig.checking import check_rig
from belieflab.study.scaffolds.study_folder import init_study
from tests.support.commands import refusal
from tests.support.lab import HAPTIC, calibrations, quitting, rig_of, write_rig

RIG = Path("rig.toml")


@pytest.fixture
def lab():
    calibrations()
    with Lab(HAPTIC, friction=0.15).running() as started:
        text = default_text("rig").replace("22223", str(started.cameras.server.port))
        RIG.write_text(
            text.replace("# length_m", "length_m").replace("# height_m", "height_m"), "utf-8"
        )
        yield started


def calibrate(lab, part, script):
    def after_the_greeting():
        yield 0.2
        lab.keys.add("space")
        yield 0.05
        lab.keys.clear()
        yield 0.1
        yield from script
        yield from quitting(lab)

    lab.act(after_the_greeting())
    return calibrate_tracked(part, RIG, simulated_local_devices(lab))[1].calibration


def test_three_calibrations_are_saved_in_the_rig_file_beside_its_comments(lab):
    with pytest.raises(UserError, match="calibrate table"):
        calibrate(lab, "friction", gestures.sliding_gently(lab))
    calibrate(lab, "table", gestures.marking_the_table(lab))
    calibrate(lab, "alignment", gestures.touching_everywhere(lab))
    for _ in range(2):
        calibrate(lab, "friction", gestures.sliding_gently(lab))
    saved = load_rig(RIG).calibration
    assert saved.table.band_m == pytest.approx(0.4, abs=0.003)
    assert saved.alignment.probe_m == pytest.approx(gestures.PROBE_M, abs=0.005)
    assert saved.friction.friction == pytest.approx(0.15, rel=0.01)
    assert "# QTM's base port + 1" in RIG.read_text("utf-8")


def test_a_calibration_is_saved_before_steamvr_shuts_down(lab):
    calibration = calibrations().model_copy(update={"alignment": None})
    write_rig(lab.rig().model_copy(update={"calibration": calibration}))
    saved = []
    lab.vr.on_shutdown = lambda: saved.append(load_rig(RIG).calibration.alignment)
    assert [calibrate(lab, "alignment", gestures.touching_everywhere(lab)).alignment] == saved


def test_a_poor_or_an_abandoned_calibration_changes_nothing(lab):
    write_rig(rig_of(lab))
    before = RIG.read_bytes()

    def shaky():
        for wait_s in gestures.touching_everywhere(lab):
            if wait_s == 0.3:
                lab.vr.controller = (
                    pose(lab.random.normal(0, 0.01, 3), rotation(0, 0)) @ lab.vr.controller
                )
            yield wait_s

    with pytest.raises(UserError, match=r"touches disagree.*Nothing was saved"):
        calibrate(lab, "alignment", shaky())
    with pytest.raises(UserError, match="Nothing was saved, because it was ended"):
        calibrate(lab, "table", quitting(lab))
    assert RIG.read_bytes() == before


@pytest.mark.parametrize(
    ("fault", "value", "cause"),
    [
        ("noise_m", 0.001, "jitters by 1"),
        ("dropouts", 0.3, "aim more cameras"),
        ("rate_hz", 100, "streams 100"),
        ("table_to_room", pose((0, 0.8, 0), rotation(0, 0)), "calibrate table"),
    ],
)
def test_check_says_what_is_wrong_with_the_tracker_and_still_tests_the_rest(
    lab, fault, value, cause
):
    def pressing():
        while True:
            lab.keys ^= {"space"}
            lab.vr.pressed ^= {"trigger/click"}
            yield 0.1

    setattr(lab.cameras, fault, value)
    lab.act(pressing())
    protocol = Study(None).protocol("puck-haptic", None, ())
    findings = list(check_rig(rig_of(lab), protocol, Path("data"), simulated_local_devices(lab)))
    (failed,) = (finding for finding in findings if not finding.passed)
    assert (failed.check, len(findings)) == ("tracker", 9)
    assert cause in failed.text


@pytest.mark.parametrize(
    ("text", "cause"), [("Gut 日", "cannot show"), ("Gut {zahl}", "nothing can fill")]
)
def test_check_reads_the_proofs_of_the_studys_texts(text, cause):
    def texts_finding(language):
        protocol = Study(None).protocol("moa", None, ())
        findings = check_rig(load_rig(), protocol, Path("study/data"), LocalDevices(), language)
        return next(finding for finding in findings if finding.check == "texts")

    init_study(Path("study"))
    Path("study/texts/de.toml").write_text(f'[moa]\nwelcome = "{text}"', "utf-8")
    assert texts_finding(None).passed
    assert cause in texts_finding("de").text
    Path("study/texts/language.toml").write_text('language = "de"', "utf-8")
    assert not texts_finding(None).passed


@pytest.mark.parametrize("command", [["check"], ["run", "--participant", "P1"]])
def test_with_no_devices_all_that_are_missing_are_named(command, monkeypatch, tmp_path):
    monkeypatch.setenv("VR_PATHREG_OVERRIDE", str(tmp_path / "none.vrpath"))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        calibrations()
        with Lab(HAPTIC).running() as lab:
            rig = rig_of(lab)
        tracker = rig.tracker.model_copy(update={"port": unused.getsockname()[1]})
        camera = rig.camera.model_copy(update={"serial": "none such"})
        write_rig(rig.model_copy(update={"tracker": tracker, "camera": camera}))
        text = refusal(*command, "puck-haptic", "--rig", RIG)
    assert "SteamVR is not installed" in text
    assert "(QTM) does not answer" in text
    assert "depth camera" in refusal(*command, "hand-span", "--rig", RIG)
    assert not list(Path("data").glob("sub-*"))


def test_a_check_that_was_copied_from_another_pc_is_not_logged(monkeypatch):
    rig = load_rig()
    save_check(Path("data"), None, rig, [])
    assert set(saved_check(Path("data"), "moa", rig)) == {"date", "rig", "findings"}
    monkeypatch.setattr("platform.node", lambda: "another")
    assert saved_check(Path("data"), "moa", rig) is None
