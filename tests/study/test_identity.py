"""Corrections follow their session, whatever becomes of its ID, its run and its folder."""

import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

from belieflab.configs.errors import UserError
from belieflab.records import load_collisions, load_trials
from belieflab.records.exporting.reading import load_export
from tests.support.commands import refusal, succeeds
from tests.support.desktop import logged
from tests.support.people import contents, sit, take_part
from tests.support.reader import Reader
from tests.support.tables import import_tables, table

NOTES = "notes-and-exclusions.csv"
RUN_1 = ["--experiment", "production", "--run", 1]
USERS = (["analyze", "data"], ["export", "--out", "bids"], ["replay", "data", "--verify"])


def merge_both_ways():
    succeeds("merge", "b", "--data", "a")
    succeeds("merge", "a", "--data", "b")
    assert load_trials("a", excluded=True).equals(load_trials("b", excluded=True))
    assert load_trials("a").equals(load_trials("b"))
    return load_trials("a")


def test_a_mistyped_id_is_renamed_while_unfinished_and_then_resumed_verified_and_exported():
    succeeds("init", ".")
    options = ["--skip-intro", "--seed", 5]
    Reader(trials=2).run(*options, participant="P70", prior=5)
    before = contents("data/sub-P70/puck-keyboard_run-1")
    assert "belieflab rename P07 P70" in succeeds("rename", "P70", "P07")
    folder = Path("data/sub-P07/puck-keyboard_run-1")
    assert all(contents(folder)[name] == before[name] for name in ("events.jsonl", "session.json"))
    assert "P70" not in (folder / "quality.html").read_text(encoding="utf-8")
    assert not Path("data/sub-P70").exists()
    status = succeeds("status")
    assert "P07, puck-keyboard run 1 was P70" in status
    assert "--participant P07 --resume" in status
    assert "corrected to P07" in Reader().run("--resume", participant="P70").text

    assert not Reader().run("--resume", "--skip-intro", participant="P07").failed
    assert "5 trials agree" in (verified := succeeds("replay", folder, "--verify"))
    assert "recorded as P70" in verified
    assert {trial["participant"] for trial in logged(folder, "trial")} == {"P70"}
    succeeds("export", "--out", "bids")
    assert list(load_export("bids").participant) == ["P07"] * 5
    assert not [name for name, data in contents("bids").items() if b"P70" in name.encode() + data]


def test_one_session_is_given_to_its_owner_and_back():
    take_part("P1")
    take_part("P2")
    take_part("P2", seed=2)
    succeeds("note", "P2", "second go", "--experiment", "puck-keyboard", "--run", 2)
    succeeds("exclude", "P2", "--reason", "dozed")
    before = load_trials("data", excluded=True)
    text = succeeds("rename", "P2", "p1", "--experiment", "puck-keyboard", "--run", 2)
    assert "now counts" in text
    assert load_trials("data").groupby(["participant", "run"]).size().to_dict() == {
        ("P1", 1): 16,
        ("P1", 2): 16,
    }
    assert "P1, puck-keyboard run 2: second go" in succeeds("status")
    (undo,) = (line.split()[1:] for line in text.splitlines() if "belieflab rename" in line)
    succeeds(*undo)
    assert load_trials("data", excluded=True).equals(before)
    assert set(load_trials("data").participant) == {"P1"}


def test_a_freed_id_starts_afresh_and_the_notes_go_with_the_person():
    take_part("P70")
    succeeds("exclude", "P70", "--reason", "dozed")
    succeeds("rename", "P70", "P07")
    take_part("P70", seed=2)
    assert set(load_trials("data").participant) == {"P70"}
    assert ",sub-P07,exclude," in Path("data", NOTES).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["rename", "P9", "P3"], "no participant 'P9'"),
        (["rename", "P1", "P1"], "already"),
        (["rename", "P1", "a/b"], "cannot name a folder"),
        (["rename", "P1", "P2"], "has withdrawn"),
        (["rename", "P1", "P3", "--run", 1], "needs --experiment"),
        (["exclude", "P1", "--reason", "x", "--phase", "feedbak"], "Did you mean 'feedback'"),
        (["exclude", "P1", "--reason", "x", "--trials", "1-2"], "Add --phase"),
        (["exclude", "P1", "--reason", "x", "--trials", "5-3"], "as in 12-20"),
        (["exclude", "P1", "--reason", "x", "--trials", "50"], "no trial"),
        (["exclude", "P1", "--reason", "x", "--phase", "prior", "--trials", "2-9"], "end at 3"),
    ],
)
def test_a_mistake_changes_nothing(arguments, expected):
    take_part("P1")
    take_part("P2")
    succeeds("withdraw", "P2", "--confirm", "P2")
    before = contents("data")
    assert expected in refusal(*arguments)
    assert contents("data") == before


def test_a_phase_and_some_trials_are_excluded_everywhere_and_come_back():
    folder = take_part("P1", trials=13)
    assert "3 valid trials" in succeeds("exclude", "P1", "--trials", "4-6", "--reason", "phone")
    sit(folder)
    succeeds("exclude", "P1", "--phase", "Collisions", "--reason", "fire alarm")
    trials = load_trials("data")
    assert list(trials.query("phase == 'feedback'").trial) == [1, 2, 3, 7, 8, 9]
    assert (len(trials), len(load_collisions("data"))) == (11, 0)
    assert len(load_trials("data", excluded=True)) == 16
    assert "5 trials excluded" in succeeds("status")
    assert "Excluded trials: 5" in succeeds("replay", folder, "--verify")
    assert "phase feedback, trials 4-6 is excluded" in succeeds("export", "--out", "bids")
    assert list(load_export("bids").press_s) == list(trials.press_s)
    assert len(pd.read_csv("bids/derivatives/tables/trials.csv")) == 11
    assert "as a whole" in refusal("include", "P1", "--trials", "5", "--reason", "x")
    succeeds("include", "P1", "--phase", "feedback", "--reason", "it was P2's phone")
    assert len(load_trials("data")) == 14


@pytest.mark.slow
def test_the_analysis_and_its_report_honour_excluded_trials():
    take_part("P1", "phases.feedback.trials=24")
    succeeds("exclude", "P1", "--trials", "11-14", "--reason", "phone")
    succeeds("analyze", "--only", "puck", "--set", "sampling.draws=200")
    page = Path("results/report.html").read_text(encoding="utf-8")
    for line in ("Valid trials: 27.", "Excluded, 4 trials: phone.", "excluded 4 further attempts"):
        assert line in page


def test_an_exclusion_stays_with_its_session_through_a_merge():
    import_tables(table("a.csv", P01=1), table("b.csv", P01=2), "--data", "a")
    import_tables("b.csv", "--data", "b")
    succeeds("exclude", "P01", *RUN_1, "--reason", "scale was off", "--data", "b")
    assert list(merge_both_ways().response) == list(pd.read_csv("a.csv").response)


def test_an_exclusion_stays_with_its_session_through_a_correction():
    import_tables(table("a.csv", P01=1), table("b.csv", P01=2))
    succeeds("exclude", "P01", *RUN_1, "--reason", "scale was off")
    import_tables(table("b.csv", P01=2, changed=1), table("a.csv", P01=1, changed=1), "--replace")
    assert list(load_trials("data").response) == list(pd.read_csv("b.csv").response)


def test_an_id_that_a_table_corrects_between_two_merges_is_one_person():
    import_tables(table("t.csv", P70=1), "--data", "a")
    succeeds("merge", "a", "--data", "b")
    succeeds("note", "P70", "left-handed", "--data", "b")
    import_tables(table("t.csv", P07=1), "--replace", "--data", "a")
    assert set(merge_both_ways().participant) == {"P07"}
    assert "P07: left-handed" in succeeds("status", "a")


def test_a_table_that_was_renamed_on_one_pc_and_mended_on_the_other_counts_once():
    import_tables(table("t.csv", P70=1), "--data", "a")
    import_tables(table("t.csv", P07=1), "--data", "b")
    succeeds("exclude", "P07", "--trials", "1-2", "--reason", "warming up", "--data", "b")
    assert "Correct the wrong ID" in refusal("merge", "b", "--data", "a")
    succeeds("rename", "P70", "P07", "--data", "a")
    import_tables(table("t.csv", P70=1, changed=1), "--replace", "--data", "a")
    assert list(merge_both_ways().response) == list(pd.read_csv("t.csv").response[2:])


def test_two_versions_of_a_table_on_two_pcs_are_a_conflict_that_its_remedy_ends():
    import_tables(table("t.csv", P01=1), "--data", "a")
    import_tables(table("t.csv", P01=1, changed=1), "--data", "b")
    assert "import the right one with --replace" in refusal("merge", "b", "--data", "a")
    import_tables("t.csv", "--replace", "--data", "a")
    assert list(merge_both_ways().response) == list(pd.read_csv("t.csv").response)


@pytest.mark.parametrize("by_hand", ["edited", "moved", "both"])
def test_an_id_that_was_changed_by_hand_is_refused_and_rename_settles_it(by_hand):
    header = take_part("P70") / "session.json"
    if by_hand != "moved":
        header.write_bytes(header.read_bytes().replace(b'"P70"', b'"P07"'))
    if by_hand != "edited":
        Path("data/sub-P70").rename("data/sub-P07")
    for command in USERS:
        assert 'belieflab rename "P70" "P07"' in refusal(*command)
    assert "belieflab rename" in succeeds("status")
    succeeds("rename", "P70", "P07")
    assert set(load_trials("data/sub-P07").participant) == {"P07"}
    succeeds("replay", "data", "--verify")


@pytest.mark.parametrize(
    "copy",
    [
        "sub-P1/puck-keyboard_run-1/events (conflicted copy).jsonl",
        "sub-P1/puck-keyboard_run-1/events.sync-conflict-20300101-ABC.jsonl",
        "sub-P1/puck-keyboard_run-1/session-LAB2.json",
        "notes-and-exclusions (conflicted copy 2030-01-01).csv",
    ],
)
def test_a_sync_tools_second_version_stops_everything_until_it_is_settled(copy):
    take_part("P1")
    Path("data", copy).touch()
    for command in (*USERS, ["merge", "data", "--data", "b"]):
        assert Path(copy).name in refusal(*command)
    assert Path(copy).name in succeeds("status")
    Path("data", copy).unlink()
    assert len(load_trials("data")) == 16


def test_a_folder_that_cannot_be_read_is_an_error_that_names_it(monkeypatch):
    def listdir(path, real=os.listdir):
        if Path(path).name == "sub-P2":
            raise PermissionError(13, "Permission denied", str(path))
        return real(path)

    take_part("P1")
    take_part("P2")
    monkeypatch.setattr(os, "listdir", listdir)  # File modes would not stop an administrator.
    others = (["status"], ["merge", "data", "--data", "b"], ["withdraw", "P1", "--confirm", "P1"])
    for command in (*USERS, *others):
        assert "sub-P2 cannot be read" in refusal(*command)
    with pytest.raises(UserError, match="sub-P2"):
        load_trials("data")
    take_part("P3")  # It must not hold up someone else's session.


def test_what_belieflab_did_not_put_there_is_named():
    take_part("P1")
    Path("data/old").mkdir()
    take_part("P2").parent.rename("data/old/sub-P2")
    for command in (["status"], ["export", "--out", "bids"], ["merge", "data", "--data", "b"]):
        assert f"did not put it there: {Path('data/old')}" in succeeds(*command)


def test_macos_files_among_the_streams_are_no_conflict():
    shutil.copytree(Path(__file__).parents[1] / "records/format-1", "a")
    shutil.copytree("a", "b")
    for pc, name in (("a", "._head_sitting-1.csv"), ("b", "._tracker_sitting-1.csv")):
        Path(pc, "sub-sim01/puck-haptic_run-1/streams", name).write_bytes(b"\0" * 40)
    assert "7 were there already" in succeeds("merge", "b", "--data", "a")


@pytest.mark.parametrize("first", ["a", "b"])
def test_a_note_that_was_edited_or_deleted_stays_so_on_both_pcs(first):
    take_part("P1", data="a")
    succeeds("note", "P1", "has epilepsy", "--data", "a")
    succeeds("exclude", "P1", "--reason", "dozed", "--data", "a")
    succeeds("merge", "a", "--data", "b")
    head, note, _ = Path("b", NOTES).read_text(encoding="utf-8").splitlines()
    Path("b", NOTES).write_text(f"{head}\n{note.replace('has epilepsy', 'no flicker')}", "utf-8")
    for pc in (first, "b" if first == "a" else "a"):
        succeeds("merge", "b" if pc == "a" else "a", "--data", pc)
    for pc in "ab":
        assert len(load_trials(pc)) == 16
        assert "P1: no flicker" in succeeds("status", pc)
        assert b"epilepsy" not in b"".join(contents(pc).values())


def test_an_id_that_is_corrected_in_the_notes_counts_as_typed():
    take_part("P1")
    take_part("P2")
    succeeds("exclude", "P1", "--reason", "dozed")
    Path("data", NOTES).write_bytes(Path("data", NOTES).read_bytes().replace(b"-P1", b"-P2"))
    assert set(load_trials("data").participant) == {"P1"}


def test_a_session_of_format_1_has_one_key_on_every_pc():
    shutil.copytree(Path(__file__).parents[1] / "records/format-1", "a")
    shutil.copytree("a", "b")
    assert "key" not in json.loads(Path("a/sub-sim01/moa_run-1/session.json").read_bytes())
    succeeds("rename", "sim01", "model", "--data", "a")
    succeeds("exclude", "sim01", "--experiment", "moa", "--run", 1, "--reason", "x", "--data", "b")
    trials = merge_both_ways()
    assert (set(trials.participant), trials.experiment.nunique()) == ({"model"}, 6)
    assert succeeds("replay", "b", "--verify").count("agrees with the log") == 7


@pytest.mark.parametrize("change", [lambda rows: rows[2:], lambda rows: rows.sort_values("target")])
def test_an_exclusion_never_slips_onto_other_trials(change):
    import_tables(table("t.csv", P01=1), "--data", "a")
    shutil.copytree("a", "b")
    some = ["P01", "--trials", "5-7", "--reason", "phone", "--data", "a"]
    succeeds("exclude", *some)
    change(pd.read_csv("t.csv")).to_csv("t.csv", index=False)
    assert "belieflab include" in import_tables("t.csv", "--replace", "--data", "a", run=refusal)
    import_tables("t.csv", "--replace", "--data", "b")
    for source, data in ("ab", "ba"):
        assert "belieflab include" in refusal("merge", source, "--data", data)
    succeeds("include", *some)
    assert list(merge_both_ways().response) == list(pd.read_csv("t.csv").response)


def test_a_trial_stays_excluded_when_its_own_value_is_corrected():
    import_tables(table("t.csv", P01=1))
    succeeds("exclude", "P01", "--trials", "1-2", "--reason", "warming up")
    import_tables(table("t.csv", P01=1, changed=1), "--replace")
    assert list(load_trials("data").response) == list(pd.read_csv("t.csv").response[2:])


@pytest.mark.parametrize(
    ("command", "expected"),
    [(["exclude", "P01", "--reason", "tired"], "include"), (["rename", "P01", "P05"], "renamed")],
)
def test_a_correction_does_not_join_runs_that_the_lab_has_set_apart(command, expected):
    import_tables(table("t.csv", P01=1))
    import_tables(table("t.csv", P01=1, trials=48), "--add")
    succeeds(*command, "--experiment", "production", "--run", 2)
    table("t.csv", P01=1, trials=48, changed=1)
    assert expected in import_tables("t.csv", "--replace", run=refusal)


def test_a_table_that_grew_otherwise_on_two_pcs_is_settled_by_replacing_it_on_one():
    for pc, trials in (("a", 30), ("b", 40)):
        import_tables(table("t.csv", P01=1), "--data", pc)
        import_tables(table("t.csv", P01=1, trials=trials), "--add", "--data", pc)
    assert "--replace" in refusal("merge", "b", "--data", "a")
    import_tables("t.csv", "--replace", "--data", "a")
    assert len(merge_both_ways()) == 40


def test_a_lost_file_of_notes_is_not_taken_for_their_deletion():
    take_part("P1", data="a")
    succeeds("exclude", "P1", "--reason", "dozed", "--data", "a")
    shutil.copytree("a", "b")
    Path("b", NOTES).unlink()
    for command in (["merge", "b", "--data", "a"], ["export", "b", "--out", "bids"]):
        assert "is missing" in refusal(*command)
    Path("b/.notes-history.json").unlink()
    assert merge_both_ways().empty
