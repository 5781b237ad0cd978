import csv
import json
import shutil
from pathlib import Path

import pytest

from belieflab.configs.errors import UserError
from belieflab.records import load_collisions, load_trials, names
from belieflab.records.folder.locks import claim
from tests.support.commands import SHORT, each, refusal, simulated, succeeds

EVERY_TRIAL = (
    "participant experiment run sitting display condition phase trial attempt valid source"
)
PUCK = "puck mass_kg distance_m press_s release_speed_m_s slide_m error_m force_n friction"


@pytest.fixture
def folder():
    return simulated(Path("data"))[0]


def edit_lines(path, change):
    lines = path.read_bytes().splitlines(keepends=True)
    change(lines)
    path.write_bytes(b"".join(lines))


def test_trials_come_from_the_log_with_the_shared_columns(folder):
    (folder / "trials.csv").unlink()
    trials = load_trials("data")
    assert {*EVERY_TRIAL.split(), "onset_s", "rt_s", *PUCK.split()} <= set(trials)
    assert len(trials) == 16
    assert trials.equals(load_trials(folder))
    assert trials.equals(load_trials(folder.parent))
    assert trials.loc[trials.phase == "prior", ["mass_kg", "slide_m"]].isna().all(axis=None)
    assert list(load_collisions("data").number) == [1, 2, 3, 4]


def test_a_session_without_trials_has_the_same_columns(folder):
    columns = list(load_trials(folder))
    (folder / "events.jsonl").write_bytes(b"")
    assert list(load_trials(folder)) == columns


@pytest.mark.parametrize(
    "change",
    [
        lambda lines: lines.__setitem__(2, lines[2][:40] + b"\n"),
        lambda lines: lines.__setitem__(2, lines[2].replace(b'"force_n": 3', b'"force_n": 4')),
        lambda lines: lines.__setitem__(2, b"\xff\x00\x00\n"),
        lambda lines: lines.__setitem__(2, b"[1]\n"),
        lambda lines: lines.pop(2),
    ],
    ids=["cut", "one digit", "binary", "other JSON", "deleted"],
)
def test_damage_is_named_by_file_and_line(folder, change):
    edit_lines(folder / "events.jsonl", change)
    with pytest.raises(UserError, match=r"events\.jsonl, line 3"):
        load_trials(folder)
    with pytest.warns(UserWarning, match="line 3"):
        assert len(load_trials(folder, skip_damaged=True)) == 15


def test_a_repeated_line_never_counts_twice(folder):
    edit_lines(folder / "events.jsonl", lambda lines: lines.insert(2, lines[2]))
    with pytest.warns(UserWarning, match="line 4"):
        assert len(load_trials(folder, skip_damaged=True)) == 16


def test_windows_line_ends_are_no_damage(folder):
    log = folder / "events.jsonl"
    log.write_bytes(log.read_bytes().replace(b"\n", b"\r\n"))
    assert len(load_trials(folder)) == 16


def test_a_newer_format_is_refused(folder):
    header = json.loads((folder / "session.json").read_bytes())
    (folder / "session.json").write_text(json.dumps(header | {"format_version": 99}), "utf-8")
    with pytest.raises(UserError, match="newer belieflab"):
        load_trials(folder)


@pytest.mark.parametrize("name", ["session.json", "events.jsonl"])
def test_a_missing_file_is_named(folder, name):
    (folder / name).unlink()
    with pytest.raises(UserError, match=f"{name} is missing"):
        load_trials("data")


def test_a_copied_session_is_not_counted_twice(folder):
    shutil.copytree(folder, folder.with_name(f"{folder.name} - Copy"))
    with pytest.raises(UserError, match="count twice"):
        load_trials("data")


def test_a_session_in_use_is_refused(folder):
    with claim(folder):
        text = refusal("simulate", "puck-keyboard", "--participants", 1, *each("--set", SHORT))
    assert "open in another belieflab" in text


def test_a_table_that_cannot_be_written_is_made_later():
    table = Path("data/sub-sim01/puck-keyboard_run-1/trials.csv")
    table.mkdir(parents=True)  # Like a file that Excel holds, this cannot be opened or replaced.
    simulated(Path("data"))
    assert len(load_trials("data")) == 16
    assert "cannot be written" in refusal("tables", "data")
    table.rmdir()
    assert "made again" in succeeds("replay", table.parent, "--verify")
    assert len(table.read_bytes().splitlines()) == 17


def test_a_label_that_looks_like_a_formula_stays_text():
    folder = simulated(Path("data"), [*SHORT, "phases.prior.name==1+1"])[0]
    with (folder / "trials.csv").open(encoding="utf-8") as file:
        assert next(csv.DictReader(file))["phase"] == "'=1+1"
    assert load_trials(folder).phase[0] == "=1+1"
    succeeds("replay", folder, "--verify")


@pytest.mark.parametrize(
    ("given", "clean"), [("07 ", "07"), ("Mu\u0308ller", "Müller"), ("a.1", "a.1")]
)
def test_ids_are_trimmed(given, clean):
    assert names.clean_participant_id(given) == clean


@pytest.mark.parametrize(
    "given", ["", " ", "a/b", "a\\b", "..", "CON", "nul.x", "a:b", "=1", "x" * 41]
)
def test_ids_that_cannot_name_a_folder_are_refused(given):
    with pytest.raises(UserError, match="participant ID"):
        names.clean_participant_id(given)
