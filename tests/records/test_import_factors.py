from pathlib import Path

import pytest

from belieflab.records import load_participants, load_trials
from belieflab.records.design.factors import factors_of
from belieflab.records.exporting.reading import load_export
from belieflab.records.session import read_sessions
from belieflab.session.replay import session_clips
from tests.support.commands import each, refusal, succeeds

FACTORS = each("--factor", ["group=condition", "day=run", "hand=Hand", "dose=Dose"])


def table(name="table.csv", people=("P1", "P2"), runs=(1, 2), edit=str):
    lines = ["participant,condition,run,Hand,Dose,target,response"]
    for person in people:
        for run in runs:
            for trial in range(12):
                group, target = {"P1": "trained", "P2": "control"}[person], 1 + trial / 10
                response = target + int(person[1]) / 50 + run / 700
                hand, dose = "right" if trial < 6 else "left", ("10", "2.0", "0.2E1")[trial % 3]
                lines.append(f"{person},{group},{run},{hand},{dose},{target},{response}")
    Path(name).write_text(edit("\n".join(lines) + "\n"), encoding="utf-8")
    return "import", name, "--as", "production"


def found(factors):
    return {name: (one.varies, *one.levels) for name, one in factors.items()}


def test_an_import_works_out_how_each_factor_varies():
    text = succeeds(*table(), *FACTORS)
    assert "group varies between people, with the levels trained and control." in text
    for session in read_sessions(Path("data")):
        assert found(session.factors) == {
            "group": ("between", "trained", "control"),
            "day": ("visit", "1", "2"),
            "hand": ("block", "right", "left"),
            "dose": ("trial", "2", "10"),
        }
    trials = load_trials("data")
    assert trials.groupby(["group", "day", "hand", "dose"]).size().tolist() == [2, 4] * 8
    assert trials["condition"].isna().all()
    assert load_participants("data").empty

    assert "12 were there already" in succeeds(*table(), *FACTORS)
    assert len(load_trials("data")) == 48
    succeeds("replay", "data", "--verify")
    succeeds("export", "--out", "shared")
    columns = ["participant", "group", "day", "hand", "dose"]
    assert load_export("shared")[columns].equals(trials[columns])
    codebook = Path("shared/derivatives/tables/codebook.csv").read_text(encoding="utf-8")
    assert "A factor that varies between people. trained: Level 1 of 2." in codebook


def test_tables_that_come_one_by_one_make_one_design():
    options = ["--factor", "day=day", "--factor", "group=condition", "--from-name", "*_{day}.csv"]
    succeeds(*table("a_pre.csv", runs=[1]), *options)
    second = table("a_post.csv", runs=[2], edit=lambda text: text.replace("control", "Control"))
    assert "day varies within people" in succeeds(*second, *options, "--add")
    assert found(factors_of(read_sessions(Path("data")))) == {
        "day": ("visit", "pre", "post"),
        "group": ("between", "trained", "control"),
    }


def test_a_factor_of_the_protocol_is_read_unasked():
    rows = (f"P1,{hand},{1 + n},{0.5 + n / 9}" for n, hand in enumerate(["left", "right"] * 3))
    Path("t.csv").write_text("\n".join(["participant,Hand,distance_m,press_s", *rows]), "utf-8")
    declared = each("--set", ["factors.hand.varies=trial", "factors.hand.levels=[left, right]"])
    succeeds("import", "t.csv", "--as", "puck-keyboard", *declared)
    assert load_trials("data")["hand"].tolist() == ["left", "right"] * 3
    assert len(session_clips(read_sessions(Path("data"))[0])) == 6


def test_a_corrected_level_replaces_the_stored_one():
    slip = table(edit=lambda text: text.replace("trained", "traned", 1))
    assert "Only line 2 has the group 'traned'" in succeeds(*slip, *FACTORS)
    corrected = table(edit=lambda text: text.replace("control", "placebo"))
    assert "--replace" in refusal(*corrected, *FACTORS)
    succeeds(*corrected, *FACTORS, "--replace")
    assert load_trials("data")["group"].value_counts().to_dict() == {"trained": 24, "placebo": 24}


@pytest.mark.parametrize(
    ("factor", "words"),
    [
        ("phase=Hand", "'phase' is in use"),
        ("my hand=Hand", "cannot be called 'my hand'"),
        ("hand=Hnad", "Did you mean 'Hand'"),
        ("dose=Dose", "line 2 has no dose"),
    ],
)
def test_a_factor_that_cannot_be_is_refused(factor, words):
    command = table(edit=lambda text: text.replace("right,10", "right,#DIV/0!"))
    assert words in refusal(*command, "--factor", factor)
    assert not Path("data").exists()
