import io
import shutil
import sys
from pathlib import Path

import pytest

from belieflab.records import load_trials, provenance
from belieflab.study.managing.merging import merge as merging
from tests.support.commands import belieflab, refusal, succeeds
from tests.support.people import contents, sit, take_part

MERGE = ["merge", "b", "--data", "a"]
FIXTURES = Path(__file__).parents[1] / "records/format-1"


def test_a_merge_copies_every_byte_and_a_repeat_changes_nothing():
    shutil.copytree(FIXTURES, "b")
    take_part("P1", data="a")
    before, source = contents("a"), contents("b")
    assert "Copied 7 sessions" in succeeds(*MERGE, "b")
    assert contents("a") == before | source
    assert "Copied 0 sessions into a; 7 were there already" in succeeds(*MERGE)
    assert (contents("a"), contents("b")) == (before | source, source)


def test_a_session_that_went_on_since_the_last_merge_is_brought_up_to_date():
    folder = take_part("P1", data="b", trials=4)
    with (folder / "events.jsonl").open("ab") as log:
        log.write(b'{"line": 7, "ev')
    succeeds(*MERGE)
    shutil.copytree("b", "old")
    sit(folder)
    assert "Updated P1" in succeeds(*MERGE)
    assert contents("a/sub-P1") == contents("b/sub-P1")
    assert contents("a/replaced/1") == contents("old")
    succeeds("merge", "old", "--data", "a")
    assert len(load_trials("a")) == 16


def test_one_id_on_two_pcs_is_asked_about_before_anything_is_copied():
    take_part("P1", data="a")
    take_part("A0", data="b")
    take_part("p1", data="b", task="moa")
    succeeds("exclude", "P1", "--reason", "dozed", "--data", "b")
    before = contents("a")
    assert "Are they one person?" in refusal(*MERGE)
    assert "Are they one person?" in refusal("merge", "a", "b", "--data", "c")
    assert (contents("a"), Path("c").exists()) == (before, False)

    succeeds("rename", "P1", "P1b", "--data", "b")
    succeeds(*MERGE)
    assert set(load_trials("a").participant) == {"A0", "P1"}


@pytest.mark.parametrize(("answer", "sessions"), [("y", 2), ("n", 1)])
def test_at_a_terminal_the_question_is_put_to_the_user(monkeypatch, answer, sessions):
    take_part("P1", data="a")
    take_part("P1", data="b", task="moa")
    typed = io.StringIO(f"{answer}\n")
    typed.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", typed)
    assert "Are they one person?" in belieflab(*MERGE).text
    assert load_trials("a").experiment.nunique() == sessions


def test_one_persons_runs_from_two_pcs_are_counted_by_date_on_both(monkeypatch):
    take_part("P1", data="a")
    monkeypatch.setattr(provenance, "now", lambda: "2020-01-01T10:00:00+00:00")
    earlier = load_trials(take_part("P1", data="b", seed=2))
    succeeds(*MERGE, "--same-person", "p1")
    succeeds("merge", "a", "--data", "b")
    assert load_trials("a").equals(load_trials("b"))
    assert load_trials("a/sub-P1/puck-keyboard_run-1").equals(earlier)
    assert succeeds("replay", "a", "--verify").count("agrees with the log") == 2


def test_someone_elses_withdrawal_under_the_same_id_is_asked_about():
    take_part("P1", data="a")
    take_part("P1", data="b", seed=2)
    succeeds("withdraw", "P1", "--confirm", "P1", "--data", "a")
    assert "Are they one person?" in refusal(*MERGE)
    assert "Are they one person?" in refusal("merge", "a", "--data", "b")
    assert "Left out: P1 has withdrawn" in succeeds(
        "merge", "a", "b", "--data", "c", "--same-person", "P1"
    )
    succeeds("rename", "P1", "P2", "--data", "b")
    succeeds(*MERGE)
    succeeds("merge", "a", "--data", "b")
    assert set(load_trials("a").participant) == set(load_trials("b").participant) == {"P2"}


def test_a_session_that_was_resumed_on_both_pcs_is_a_conflict():
    folder = take_part("P1", data="b", trials=4)
    succeeds(*MERGE)
    sit(folder, 2, instructions_shown=True)
    sit(Path("a/sub-P1/puck-keyboard_run-1"))
    assert "went on differently" in refusal(*MERGE)


def test_a_damaged_copy_never_replaces_a_whole_one_and_a_whole_one_mends_it():
    log = take_part("P1", data="b") / "events.jsonl"
    succeeds(*MERGE)
    log.write_bytes(log.read_bytes().replace(b'"trial": 2', b'"trial": 3', 1))
    succeeds(*MERGE)
    succeeds("merge", "a", "--data", "b")
    assert len(load_trials("a")) == len(load_trials("b")) == 16


def test_a_pilot_under_the_same_id_keeps_its_exclusion_to_itself():
    take_part("me", data="a")
    take_part("me", data="b", source="pilot")
    scope = ["--experiment", "puck-keyboard", "--run", 1]
    succeeds("exclude", "me", *scope, "--reason", "only a try", "--data", "b")
    succeeds(*MERGE)
    assert set(load_trials("a").source) == {"human"}
    assert set(load_trials("a", excluded=True).source) == {"human", "pilot"}


def test_one_person_in_two_spellings_stays_one():
    take_part("P1", data="a")
    take_part("p1", data="b", task="moa")
    succeeds(*MERGE, "--same-person", "P1")
    assert [path.name for path in Path("a").glob("sub-*")] == ["sub-P1"]
    assert load_trials("a").participant.nunique() == 1


def test_a_table_that_both_pcs_imported_counts_once():
    for name, response in (("x", 1.1), ("y", 1.2)):
        table = f"participant,target,response\nP1,1,{response}\n"
        Path(f"{name}.csv").write_text(table, encoding="utf-8")
    for data, order in (("a", "xy"), ("b", "yx")):
        for name in order:
            succeeds("import", f"{name}.csv", "--as", "production", "--add", "--data", data)
    succeeds(*MERGE)
    assert list(load_trials("a").response) == [1.1, 1.2]


def test_exclusions_travel_and_an_old_one_does_not_come_back():
    take_part("P1", data="a")
    take_part("P2", data="b")
    succeeds("exclude", "P2", "--reason", "dozed", "--data", "b")
    succeeds(*MERGE)
    assert set(load_trials("a").participant) == {"P1"}
    succeeds("include", "P2", "--reason", "did not", "--data", "a")
    succeeds(*MERGE)
    succeeds("merge", "a", "--data", "b")
    assert len(load_trials("a")) == len(load_trials("b")) == 32


def test_a_withdrawal_elsewhere_is_passed_on_but_a_merge_deletes_nothing():
    take_part("P1", data="b")
    succeeds(*MERGE)
    succeeds("withdraw", "P1", "--confirm", "P1", "--data", "b")
    assert "still has data here" in refusal(*MERGE)
    assert len(load_trials("a")) == 16
    succeeds("merge", "a", "b", "--data", "c")
    assert list(contents("c")) == ["withdrawn/sub-P1.txt"]


def test_two_protocols_under_one_name_are_pointed_out():
    take_part("P1", data="a")
    take_part("P2", "physics.force_n=4", data="b")
    assert "although its version is still '1': physics.force_n" in succeeds(*MERGE)


@pytest.mark.parametrize("fault", ["full disk", "wrong bytes"])
def test_a_copy_that_fails_leaves_no_half_session(monkeypatch, fault):
    def failing(path, content):
        if path.name == "trials.csv" and fault == "full disk":
            raise OSError(28, "No space left on device")
        path.write_bytes(content[:-300] if path.name == "events.jsonl" else content)

    take_part("P1", data="b")
    with monkeypatch.context() as patch:
        patch.setattr(merging, "write_whole", failing)
        refusal(*MERGE)
    assert not Path("a").exists()
    succeeds(*MERGE)
    assert contents("a") == contents("b")


def test_a_wrong_source_is_named():
    take_part("P1", data="a")
    assert "no folder b" in refusal(*MERGE)
    Path("b").mkdir()
    assert "holds no sessions" in refusal(*MERGE)
    assert "the folder to merge into" in refusal("merge", "a", "--data", "a")
