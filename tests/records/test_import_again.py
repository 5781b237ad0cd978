"""Importing a table again, or a corrected one."""

from pathlib import Path

import pandas as pd
import pytest

from belieflab.records import load_trials
from belieflab.records.session import read_header
from tests.support.commands import refusal, succeeds
from tests.support.tables import import_tables, table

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


@pytest.mark.parametrize("mode", [[], ["--add"], ["--replace"]])
@pytest.mark.parametrize("changed", [0, 1])
def test_a_copy_under_another_name_never_counts_twice(mode, changed):
    names = table("P07.csv", x=1), table("P07 - Copy.csv", x=1, changed=changed)
    for name in names:
        pd.read_csv(name).drop(columns="participant").to_csv(name, index=False)
    options = ["--from-name", "{participant}.csv", *mode]
    assert "under another ID" in import_tables(*names, *options, run=refusal)
    assert not Path("data").exists()


def test_two_people_who_answered_alike_can_be_told_to_be_two():
    import_tables(table("a.csv", P1=1), table("b.csv", P2=1), "--distinct")
    assert len(load_trials("data")) == 48


def test_a_table_that_was_sorted_or_lost_a_row_is_known_again():
    import_tables(table("t.csv", P1=1))
    pd.read_csv("t.csv").sort_values("target")[1:].to_csv("sorted.csv", index=False)
    assert "looks like a correction" in import_tables("sorted.csv", "--add", run=refusal)


@pytest.mark.parametrize("fix", [{"changed": 1}, {"scale": 1.5}])
def test_replace_takes_only_the_table_that_is_corrected(fix):
    import_tables(table("day1/data.csv", P1=1))
    import_tables(table("day2/data.csv", P1=2), "--add")
    assert "replaces P1, production run 2" in import_tables(
        table("fix/data.csv", P1=2, **fix), "--replace"
    )
    expected = pd.concat(map(pd.read_csv, ("day1/data.csv", "fix/data.csv")))
    assert list(load_trials("data").response) == list(expected.response)


def test_a_correction_of_one_person_leaves_the_others_of_that_table():
    import_tables(table("data.csv", P1=1, P2=2, P3=3))
    import_tables(table("data.csv", P2=2, changed=1), "--replace")
    assert dict(load_trials("data").participant.value_counts()) == {"P1": 24, "P2": 24, "P3": 24}
    assert set(load_trials("data/replaced/1").participant) == {"P2"}


def test_a_correction_that_shares_nothing_needs_its_run():
    import_tables(table("day1/data.csv", P1=1), table("day2/data.csv", P1=2))
    assert "--run" in import_tables(table("fix/data.csv", P1=3), "--replace", run=refusal)
    import_tables("fix/data.csv", "--replace", "--run", 1)
    expected = pd.concat(map(pd.read_csv, ("fix/data.csv", "day2/data.csv")))
    assert list(load_trials("data").response) == list(expected.response)


def test_a_correction_of_both_the_id_and_all_values_is_not_guessed_at():
    import_tables(table("t.csv", P70=1))
    assert "rename" in import_tables(table("t.csv", P07=1, scale=2), "--replace", run=refusal)


def test_a_table_still_has_the_id_that_was_renamed():
    import_tables(table("t.csv", P70=1))
    succeeds("rename", "P70", "P07")
    assert "24 were there already" in import_tables("t.csv")
    import_tables(table("t.csv", P70=1, trials=30), "--add")
    assert list(load_trials("data").participant) == ["P07"] * 30


@pytest.mark.parametrize("names", [["P01_*.csv"], ["P01_10.csv", "P01_2.csv"]])
def test_tables_are_taken_in_natural_order(names):
    table("P01_10.csv", P01=10)
    table("P01_2.csv", P01=2)
    import_tables(*names)
    assert list(load_trials("data").query("run == 1").target) == list(
        pd.read_csv("P01_2.csv").target
    )


def test_the_same_trials_replace_themselves_once_their_physics_is_stated():
    imported(write(twelve()))
    stated = ["--replace", "--set", "physics.force_n=3", "--set", "physics.friction=0.04"]
    assert len(imported("shots.csv", *stated)) == 12
    assert read_header(Path("data/sub-a/puck-keyboard_run-1")).imported.options["assumed"] == {}
    assert "nothing to replace" in succeeds("import", "shots.csv", "--as", "puck-keyboard", *stated)
