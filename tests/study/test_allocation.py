import csv
import shutil
from collections import Counter
from pathlib import Path

import pytest

from belieflab.configs.errors import UserError
from belieflab.records.session import read_header
from belieflab.study import allocation_list as entries
from tests.support.commands import refusal, succeeds
from tests.support.people import enrol, take_part

LIST = Path("allocation.csv")


def edit(path, old, new):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new), encoding="utf-8")


def listed(path=LIST, experiment="puck-keyboard"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["experiment"] == experiment]
    return [(row["condition"], row["counterbalance"]) for row in rows]


def cell(participant, *overrides, **options):
    header = enrol(participant, *overrides, **options).header
    turns = " ".join(f"{name}={turn}" for name, turn in header.counterbalance.items())
    return header.condition, turns


@pytest.fixture
def study():
    succeeds("init", ".")
    return listed()


def test_each_block_holds_each_cell_once_and_each_study_has_its_own_list(study):
    assert len(study) == 48
    assert all(len(set(study[start : start + 8])) == 8 for start in range(0, 48, 8))
    assert all(study[n][0] != study[n + 1][0] for n in range(0, 48, 2))
    assert len({tuple(study[start : start + 8]) for start in range(0, 48, 8)}) > 1
    succeeds("init", "other")
    assert listed("other/allocation.csv") != study


def test_people_follow_the_list_and_pilots_and_second_runs_take_no_place(study):
    given = []
    for number in range(10):
        enrol(f"try{number}", source="pilot")
        given.append(cell(f"P{number}"))
        assert cell("P0") == study[0]
    assert given == study[:10]
    assert read_header(Path("data/sub-P9/puck-keyboard_run-1")).allocation.place == 10


@pytest.mark.parametrize(
    "how", [("exclude", "--reason", "asleep"), ("withdraw", "--confirm", "P1")]
)
def test_the_place_of_someone_who_drops_out_is_refilled_next(study, how):
    for number in range(3):
        enrol(f"P{number}")
    succeeds(how[0], "P1", *how[1:])
    assert [cell("P3"), cell("P4")] == [study[1], study[3]]


def test_a_person_with_one_run_left_keeps_their_place(study):
    enrol("P0")
    enrol("P0")
    succeeds("exclude", "P0", "--experiment", "puck-keyboard", "--run", 1, "--reason", "fire alarm")
    assert cell("P1") == study[1]


def test_an_override_is_logged_and_the_list_makes_up_for_it(study):
    due, other = study[0][0], study[1][0]
    assert cell("P0", condition=other) == study[1]
    assert f"chosen by hand, where {due} was due" in succeeds("status")
    assert [cell("P1"), cell("P2")] == [study[0], study[2]]


def test_two_pcs_that_never_meet_fill_a_block_between_them():
    succeeds("init", "a")
    shutil.copytree("a", "b")
    edit("b/study.toml", "pc = 1", "pc = 2")
    given = [cell(f"{pc}{n}", data=f"{pc}/data") for pc in "ab" for n in range(4)]
    assert len(set(given)) == 8
    succeeds("merge", "b", "--data", "a")
    assert cell("next", data="a/data") == listed("a/allocation.csv")[8]


def test_a_protocol_edited_after_init_gets_the_same_new_list_on_both_pcs():
    succeeds("init", "a")
    edit("a/protocols/puck-haptic.toml", "heavy = 0.35", "heavy = 0.35\nmiddle = 0.3")
    shutil.copytree("a", "b")
    notes = []
    given = [
        [cell(f"P{n}", task="puck-haptic", data=f"{pc}/data", warn=notes.append) for n in range(6)]
        for pc in "ab"
    ]
    assert given[0] == given[1] == listed("a/allocation.csv", "puck-haptic")[48:54]
    assert Counter(name for name, _ in given[0]) == {"light": 2, "middle": 2, "heavy": 2}
    assert len(notes) == 2
    assert "list 2 of puck-haptic was drawn" in notes[0]


def test_a_list_that_runs_out_or_is_lost_goes_on_as_it_would_have(study):
    LIST.write_bytes(b"".join(LIST.read_bytes().splitlines(keepends=True)[:9]))
    assert [cell(f"P{n}") for n in range(9)] == study[:9]
    LIST.unlink()
    assert cell("P9") == study[9]
    assert listed() == study


def test_a_list_that_excel_holds_open_holds_nobody_up(study, monkeypatch):
    def locked(*_):
        raise PermissionError

    LIST.unlink()
    monkeypatch.setattr(entries, "write_list", locked)
    assert cell("P0") == study[0]


def test_a_list_that_a_german_excel_sorted_and_saved_gives_the_same_order(study):
    head, *rows = LIST.read_text(encoding="utf-8-sig").replace(",", ";").splitlines()
    LIST.write_bytes("\r\n".join(["Zuteilung für Raum 2", head, *rows[::-1]]).encode("cp1252"))
    assert [cell(f"P{n}") for n in range(3)] == study[:3]


def test_an_unbalanced_list_is_refused_with_its_remedy(study):
    lines = LIST.read_bytes().splitlines(keepends=True)
    lines.remove([line for line in lines if line.startswith(b"puck-keyboard")][11])
    LIST.write_bytes(b"".join(lines))
    with pytest.raises(UserError, match=r"block 2 of list 1 .* not balanced.* delete the file"):
        enrol("P0")


def test_tasks_keep_the_studys_order_unless_that_is_overridden(study):
    edit("study.toml", "order = []", 'order = ["s2afc", "moa"]')
    take_part("P1", task="s2afc", source="pilot")
    take_part("P1", task="s2afc", trials=2)
    assert "s2afc comes before moa" in refusal("run", "moa", "--participant", "P1")
    take_part("P2", task="s2afc")
    assert enrol("P2", task="moa").header.allocation.skipped_tasks == ()
    enrol("P1", task="moa", out_of_order=True)
    text = succeeds("status")
    assert "P1, moa run 1: it began before s2afc" in text
    assert "P1: s2afc, moa\n  P2: moa" in text


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("order = []", 'order = ["s2fac"]', "Did you mean 's2afc'"), ("pc = 1", "pc = 3", "pc: ")],
)
def test_a_mistake_in_the_studys_file_is_named(study, old, new, expected):
    edit("study.toml", old, new)
    assert expected in refusal("run", "moa", "--participant", "P1")
