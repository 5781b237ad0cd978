"""Importing a table again, or a corrected one."""

from pathlib import Path

import pytest

from belieflab.records import load_trials
from tests.support.commands import refusal, succeeds

HEAD = "participant,distance_m,press_s\n"
ROWS = [
    ["participant", "phase", "trial", "puck", "mass_kg", "distance_m", "press_s"],
    ["07", "feedback", "1", "grün", "1.5", "2.125", "0.75"],
    ["07", "feedback", "2", "grün", "1.5", "4", "1.5"],
    ["08", "feedback", "1", "grün", "2", "1.25", "1.234"],
]


def text_of(rows=ROWS, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def write(content, name="shots.csv", encoding="utf-8"):
    Path(name).write_bytes(content.encode(encoding))
    return name


def imported(name, *options, data="data", kind="puck-keyboard"):
    succeeds("import", name, "--as", kind, "--data", data, *options)
    return load_trials(data)


def test_nothing_is_counted_twice():
    first = imported(write(text_of()))
    assert imported("shots.csv").equals(first)
    assert imported(write(text_of(separator=";"), "copy.csv")).equals(first)
    longer = text_of([*ROWS, ["07", "feedback", "3", "grün", "1.5", "3", "1"]])
    assert "--replace" in refusal("import", write(longer), "--as", "puck-keyboard")
    assert load_trials("data").equals(first)
    assert len(imported("shots.csv", "--add")) == 4
    assert len(imported("shots.csv", "--add")) == 4


def test_a_corrected_table_replaces_the_old_which_is_kept_aside():
    imported(write(text_of()))
    trials = imported(write(text_of().replace("0.75", "0.8").replace("08,", "09,")), "--replace")
    assert list(trials.participant) == ["07", "07", "09"]
    assert trials.press_s[0] == 0.8
    assert list(load_trials("data/replaced/1").press_s) == [0.75, 1.5, 1.234]


def test_a_corrected_id_is_not_counted_beside_the_wrong_one():
    imported(write(text_of()))
    name = write(text_of().replace("08,", "09,"))
    assert "--replace" in refusal("import", name, "--as", "puck-keyboard")


def test_replace_leaves_a_persons_other_tables_alone():
    imported(write(HEAD + "a,2,1\n", "monday.csv"))
    imported(write(HEAD + "a,3,2\n", "tuesday.csv"), "--add")
    assert list(imported(write(HEAD + "a,3,2.5\n", "tuesday.csv"), "--replace").press_s) == [1, 2.5]
    name = write(HEAD + "a,4,1\n", "which.csv")
    assert "cannot tell" in refusal("import", name, "--as", "puck-keyboard", "--replace")


def test_replacing_one_selection_of_rows_leaves_the_others_alone():
    content = "day," + HEAD + "1,a,2,1\n2,a,3,2\n1,b,4,3\n"
    imported(write(content), "--where", "day=1")
    imported("shots.csv", "--where", "day=2", "--add")
    trials = imported(write(content.replace("3,2\n", "3,2.5\n")), "--where", "day=2", "--replace")
    assert list(trials.press_s) == [1, 2.5, 3]


def twelve(participant="a", last=0.9):
    rows = [(1 + n / 3, 0.5 + n**2 / 150) for n in range(11)] + [(2.0, last)]
    return HEAD + "".join(f"{participant},{distance},{press}\n" for distance, press in rows)


def test_replace_spares_another_persons_file_of_the_same_name():
    imported(write(twelve("a", 0.7), "data.csv"))
    imported(write(twelve("z"), "data.csv"))
    trials = imported(write(twelve("z", 0.8), "data.csv"), "--replace")
    assert list(trials.groupby("participant").press_s.last()) == [0.7, 0.8]


def test_the_same_trials_under_a_new_id_are_a_correction():
    imported(write(twelve("A1")))
    name = write(twelve("A01"), "fixed.csv")
    assert "under another ID" in refusal("import", name, "--as", "puck-keyboard")
    assert set(imported(name, "--replace").participant) == {"A01"}
    assert not Path("data/sub-A1").exists()


@pytest.mark.parametrize("file", ["events.jsonl", "session.json"])
def test_a_damaged_session_stops_only_a_table_that_may_repeat_it(file):
    imported(write(twelve("a"), "a.csv"))
    damaged = Path("data/sub-a/puck-keyboard_run-1", file)
    damaged.write_bytes(b"?" + damaged.read_bytes()[1:])
    as_shots = ["--as", "puck-keyboard", "--data", "data"]
    assert str(damaged) in succeeds("import", write(HEAD + "b,2,1\n", "b.csv"), *as_shots)
    assert list(load_trials("data/sub-b").press_s) == [1]
    assert "backup" in refusal("import", write(HEAD + "A,2,1\n"), *as_shots, "--add")
    if file == "events.jsonl":
        assert "count twice" in refusal("import", write(twelve("c")), *as_shots)
    assert len(list(Path("data").glob("sub-*/*"))) == 2
    damaged.write_bytes(b"?\n")
    succeeds("import", write(HEAD + "d,5,2\n", "d.csv"), *as_shots)


def test_a_correction_cannot_be_added():
    imported(write(twelve()))
    text = refusal("import", write(twelve(last=0.8)), "--as", "puck-keyboard", "--add")
    assert "looks like a correction" in text
