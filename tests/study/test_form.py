"""The participant form: asking, refusing, correcting, and where its answers may go."""

import io
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from belieflab.records import load_participants
from belieflab.records.folder.locks import claim
from belieflab.records.writer import create_session
from belieflab.study.design.form import store_answers
from tests.support.bids import validator_errors
from tests.support.commands import SHORT, each, refusal, succeeds
from tests.support.people import contents, sit

SECRET = "a fear of pucks"
REMARKS = '\n[form.remarks]\ntype = "text"\nquestion = "Anything else?"\noptional = true\n'
ANSWERS = ["consent=yes", "age=24", "handedness=Left", "vision=2", f"remarks={SECRET}"]


@pytest.fixture(autouse=True)
def _study(monkeypatch):
    """A study with the form that ``init`` offers, and a model in place of the window."""
    Path("lab").mkdir()
    monkeypatch.chdir("lab")
    succeeds("init", ".", "--task", "puck-keyboard")
    start, form = Path("study.toml").read_text(encoding="utf-8").split("#\n# [form.consent]")
    form = re.sub("(?m)^# ?", "", form)
    Path("study.toml").write_text(f"{start}[form.consent]{form}{REMARKS}", encoding="utf-8")

    def hold_sitting(booking, *_):
        with claim(booking.folder):
            create_session(booking.folder, booking.header)
            store_answers(booking.folder, booking.answers)
        sit(booking.folder)

    monkeypatch.setattr("belieflab.study.running.hold_sitting", hold_sitting)
    monkeypatch.setattr("belieflab.cli.run._report_quality", lambda _: "")


def run(participant, answers=ANSWERS):
    options = [*each("--set", SHORT), *each("--answer", answers)]
    return "run", "puck-keyboard", "--participant", participant, *options


def type_in(monkeypatch, *lines):
    monkeypatch.setattr("belieflab.cli.run.can_ask", lambda: True)
    monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))


def answers(data="data"):
    return load_participants(data).set_index("participant").to_dict("index")


def test_the_form_is_asked_once_and_again_where_an_answer_cannot_be(monkeypatch):
    type_in(monkeypatch, "", "maybe", "YES", "24 years", "240", "24,5", "24", "3", " Normal ", "")
    assert succeeds(*run("P1", [])).count("Type a whole number from 18 up to 99") == 3
    expected = {
        "consent": True,
        "age": 24,
        "handedness": "either",
        "vision": "normal",
        "remarks": None,
    }
    assert answers() == {"P1": expected}
    assert "How old" not in succeeds(*run("P1", []), "--new-run")
    assert "Check the ID" in refusal(*run("P1", ["age=31"]), "--new-run")


def test_a_refusal_stores_nothing_and_nothing_else_is_asked(monkeypatch):
    assert "--answer consent=... --answer age=..." in refusal(*run("P1", []))
    assert "nothing is stored" in refusal(*run("P1", ["consent=no", *ANSWERS[1:]]))
    type_in(monkeypatch, "no")
    assert "How old" not in refusal(*run("P1", []))
    assert list(Path("data").iterdir()) == []


def test_a_pilots_answers_do_not_count_for_the_real_participant():
    succeeds(*run("P1"), "--pilot")
    assert "The participant form comes first" in refusal(*run("P1", []), "--new-run")


def test_answers_follow_a_renaming_and_corrections_from_two_pcs_meet():
    succeeds(*run("P1"))
    shutil.copytree(".", "../second")
    succeeds("form", "P1", "age=42", "vision=normal", "--data", "../second/data")
    succeeds("rename", "P1", "P7")
    assert re.search(r"handedness +right", succeeds("form", "p7", "handedness=right", "age=43"))
    assert "withdraw" in refusal("form", "P7", "consent=no")
    assert "Did you mean 'age'" in refusal("form", "P7", "agge=4")
    succeeds("merge", "../second")
    succeeds("merge", ".", "--data", "../second/data")
    expected = {
        "consent": True,
        "age": 43,
        "handedness": "right",
        "vision": "normal",
        "remarks": SECRET,
    }
    assert answers() == answers("../second/data") == {"P7": expected}


def test_answers_of_someone_imported_outlast_a_corrected_table():
    for last, options in ((3, []), (4, ["--replace"])):
        Path("t.csv").write_text(
            f"participant,target,response\nP1,1,2\nP1,2,{last}", encoding="utf-8"
        )
        succeeds("import", "t.csv", "--as", "production", *options)
        if not options:
            assert "P1: consent, age" in succeeds("status")
            succeeds("form", "P1", "age=30")
    assert answers() == {"P1": {"age": 30}}


@pytest.mark.slow
def test_an_export_has_only_shared_fields_and_a_withdrawal_leaves_no_answer():
    succeeds(*run("P1"))
    succeeds(*run("P1"), "--new-run")
    succeeds(*run("P2", ["consent=ja", "age=77", "handedness=right", "vision=1"]))
    succeeds("exclude", "P1", "--experiment", "puck-keyboard", "--run", 1, "--reason", "asleep")
    succeeds("export", "--out", "shared")
    assert validator_errors("shared") == []
    people = pd.read_csv("shared/participants.tsv", sep="\t")
    assert people.iloc[:, 3:].to_dict("list") == {"handedness": ["left", "right"]}
    tidy = pd.read_csv("shared/derivatives/tables/trials.csv")
    assert set(zip(tidy.participant, tidy.handedness, strict=True)) == {
        ("P1", "left"),
        ("P2", "right"),
    }
    assert not re.search(rb"fear|\bage\b|vision|consent", b"".join(contents("shared").values()))

    assert "their answers" in succeeds("withdraw", "P1", "--confirm", "P1")
    assert SECRET.encode() not in b"".join(contents(".").values())
    assert list(answers()) == ["P2"]


def test_simulated_people_get_simulated_answers():
    command = ["simulate", "puck-keyboard", "--participants", 4, *each("--set", SHORT)]
    succeeds(*command)
    first = load_participants("data")
    assert first.age.between(18, 99).all()
    assert first.age.nunique() > 1
    assert set(first.remarks) == {"simulated"}
    succeeds(*command)
    assert load_participants("data").equals(first)


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ('phase]\ntype = "text"', "'phase' is in use"),
        ('x]\ntype = "choice"\nchoices = ["a", "A"]', "two or more different"),
        ('x]\ntype = "consent"\noptional = true', "must be given"),
        ('x]\ntype = "text"\nmin = 1', "'min' does not apply"),
    ],
)
def test_a_mistake_in_the_form_is_named(field, words):
    Path("study.toml").write_text(f'[form.{field}\nquestion = "Why?"', encoding="utf-8")
    assert words in refusal(*run("P1", []))
