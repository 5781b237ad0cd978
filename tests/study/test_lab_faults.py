"""What goes wrong on a lab's PC, met through the commands that a person gives."""

import errno
from pathlib import Path

import pandas as pd
import pytest

from belieflab.configs.errors import UserError
from belieflab.hardware import screen_checks
from belieflab.hardware.simulated.lab import Lab
from belieflab.records import load_trials
from belieflab.records.motion.streams import Streams
from belieflab.records.session import read_session
from belieflab.session.frame_loop import Stopped
from tests.support.commands import each, succeeds
from tests.support.desktop import logged
from tests.support.lab import quitting, sitting
from tests.support.reader import FOLDER, Reader


def fail_to_open(monkeypatch, wanted, error):
    """Let writing fail for some paths. File modes would not stop an administrator."""

    def guard(real):
        def guarded(path, *given, **options):
            if wanted(path, *given[:1]):
                raise OSError(error, errno.errorcode[error], str(path))
            return real(path, *given, **options)

        return guarded

    for name in ("open", "mkdir", "replace"):
        monkeypatch.setattr(Path, name, guard(getattr(Path, name)))


def test_a_read_only_folder_is_found_before_the_window_opens(monkeypatch):
    Path("data").mkdir()
    fail_to_open(monkeypatch, lambda path, *_: path.parts[0] == "data", errno.EACCES)
    reader = Reader()
    assert "Cannot write to" in reader.run().text
    assert reader.frames == 0


def test_a_disk_that_fills_under_the_streams_stops_with_every_trial_kept(monkeypatch):
    def add_flips(self, place, flips_s):
        def full(_):
            raise OSError(errno.ENOSPC, "No space left on device")

        if place[2] == 3:
            self._files["frames"].write = full
        add(self, place, flips_s)

    add = Streams.add_flips
    with monkeypatch.context() as patch:
        patch.setattr(Streams, "add_flips", add_flips)
        outcome = Reader().run("--skip-intro", prior=5)
    assert outcome.failed
    assert "No space left on device). 3 trials are saved" in outcome.text
    assert not Reader().run("--skip-intro", "--resume").failed
    assert list(load_trials(FOLDER).trial) == [1, 2, 3, 4, 5]
    succeeds("replay", FOLDER, "--verify")


def test_a_refusal_in_mid_sitting_says_what_is_saved_and_how_to_go_on(monkeypatch):
    def refuse(self, place, flips_s):
        if place[2] == 3:
            raise UserError("The room has moved.")

    monkeypatch.setattr(Streams, "add_flips", refuse)
    text = Reader().run("--skip-intro", prior=5).text
    assert "The room has moved. 3 trials are saved" in text
    assert "--resume" in text


def test_a_table_that_excel_opens_in_mid_session_stops_nothing(monkeypatch):
    def held(*paths):
        named = any(Path(str(path)).name == "trials.csv" for path in paths)
        return named and len(logged(FOLDER, "trial")) > 2

    with monkeypatch.context() as patch:
        fail_to_open(patch, held, errno.EACCES)
        outcome = Reader().run("--skip-intro", prior=5)
    assert not outcome.failed
    assert "trials.csv could not be written" in outcome.text
    assert (len(load_trials(FOLDER)), len(pd.read_csv(FOLDER / "trials.csv"))) == (5, 2)
    succeeds("tables")
    assert len(pd.read_csv(FOLDER / "trials.csv")) == 5


@pytest.mark.parametrize("name", ["a/b", "CON", ""])
def test_a_bad_id_is_refused_before_the_window_opens(name):
    reader = Reader()
    assert "participant ID" in reader.run(participant=name).text
    assert (reader.frames, Path("data").exists()) == (0, False)


def test_an_id_with_a_space_is_trimmed_and_a_second_run_leaves_the_first_alone():
    assert not Reader().run("--skip-intro", participant="P1 ").failed
    before = {path: path.read_bytes() for path in FOLDER.rglob("*.*")}
    assert not Reader().run("--skip-intro", "--new-run", participant="p1").failed
    assert {path: path.read_bytes() for path in FOLDER.rglob("*.*")} == before
    assert list(load_trials("data/sub-P1").run) == [1, 2]


def test_a_session_goes_on_though_its_protocol_file_is_now_changed_or_broken():
    succeeds("init", ".")
    Reader(trials=1).run("--skip-intro", prior=3)
    Path("protocols/puck-keyboard.toml").write_text("distance_m = [", encoding="utf-8")
    assert not Reader().run("--skip-intro", "--resume", prior=9).failed
    assert len(load_trials(FOLDER)) == 3


def test_a_refresh_rate_that_cannot_be_measured_is_refused_unless_waived(monkeypatch):
    monkeypatch.setattr(screen_checks, "measure_refresh", lambda _: None)
    assert "vertical sync" in Reader().run("--skip-intro").text
    assert not FOLDER.exists()
    Path("rig.toml").write_text("[screen]\ncheck_refresh = false", encoding="utf-8")
    assert not Reader().run("--skip-intro").failed
    assert read_session(FOLDER).sittings[0].checks["refresh_waived"]


def test_a_button_held_through_two_onsets_makes_one_choice():
    def held(_):
        yield 0.3
        lab.vr.pressed.add("trackpad/west")
        yield 9.0

    def still_held(_):
        yield 1.0
        lab.vr.pressed.clear()
        yield 0.5
        yield from quitting(lab)

    settings = ["display=vr", "practice_trials=0", "adaptation_s=0"]
    with Lab({"headset", "controller"}).running() as lab, pytest.raises(Stopped):
        sitting(lab, "s2afc", settings, {(1, 1): held, (2, 1): still_held})
    assert list(load_trials("data").choice) == ["left"]


def test_a_table_as_psychopy_writes_it_has_every_row_accounted_for():
    rows = [
        "target_s,key.rt,cue,trials.thisN,welcome.started,participant,",
        ",,,,0.02,P1,",
        *(f"{target},{target + 0.1},go,{n},,P1," for n, target in enumerate((1, 2, 3))),
        "2,0,watch,3,,P1,",
        ",,,,,P1,",
    ]
    Path("raw.csv").write_text("\n".join(rows), encoding="utf-8-sig")
    columns = each("--column", ["target=target_s", "response=key.rt"])
    text = succeeds("import", "raw.csv", "--as", "production", *columns)
    assert list(load_trials("data").query("valid").response) == [1.1, 2.1, 3.1]
    assert "1 of them invalid (response is zero or negative)" in text
    assert "2 rows left out: " in text
