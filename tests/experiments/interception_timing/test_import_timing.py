"""Importing timed presses and speed comparisons."""

from pathlib import Path

import pytest

from belieflab.records import load_trials
from tests.support.commands import refusal, simulated_task, succeeds

PRESSES = "participant;phase;speed_deg_s;contrast;response_s\n"
COMPARISONS = (
    "participant,ref_speed_deg_s,ref_contrast,test_speed_deg_s,test_contrast,test_faster\n"
)


def table(text, kind="interception-timing"):
    Path("t.csv").write_text(text, "utf-8")
    return ["import", "t.csv", "--as", kind, "--data", "data"]


def test_presses_get_their_errors_and_training_is_marked():
    rows = "A;Practice 1;4;0,3;2,5\nA;test;4;0,1;3,1\nA;test;8;0,8;\nA;test;8;0,3;999\n"
    succeeds(*table(PRESSES + rows), "--set", "layout.distance_deg=12")
    trials = load_trials("data")
    assert trials.training.tolist() == [True, False, False, False]
    assert trials.feedback.tolist() == [True, False, False, True]
    assert trials.valid.tolist() == [True, True, False, False]
    assert trials.error_s[:2].tolist() == pytest.approx([-0.5, 0.1])
    succeeds("replay", "data", "--verify")


def test_our_own_table_comes_back_as_it_was():
    (folder,) = simulated_task("interception-timing", "first", ["phases.main.repeats=1"])
    succeeds(*table((folder / "trials.csv").read_text("utf-8")))
    columns = ["phase", "trial", "training", "feedback", "response_s", "error_deg", "source"]
    assert load_trials("data")[columns].equals(load_trials(folder)[columns])


@pytest.mark.parametrize(
    ("row", "suspicion"),
    [
        ("A;main;4;30;2,{}", "--scale contrast=0.01"),
        ("A;main;4;0,3;260{}", "--scale response_s=0.001"),
        ("A;main;4;0,3;-0,{}", "signed errors"),
        ("A;main;4;0,3;0,3{}", "layout.distance_deg"),
    ],
)
def test_presses_in_other_terms_stop_the_import(row, suspicion):
    assert suspicion in refusal(*table(PRESSES + "\n".join(map(row.format, range(1, 6)))))


def test_comparisons_keep_a_no_as_an_answer_and_refuse_reversed_ones():
    rows = [f"A,4,0.5,{speed},0.1,{int(speed > 4)}" for speed in (2, 3, 5, 6, 7) * 4]
    reversed_rows = [row[:-1] + str(1 - int(row[-1])) for row in rows]
    assert "reversed" in refusal(*table(COMPARISONS + "\n".join(reversed_rows), "speed-2afc"))
    text = succeeds(*table(COMPARISONS + "\n".join([*rows, "A,4,0.5,-1,0.1,0"]), "speed-2afc"))
    assert "1 row left out: test_speed_deg_s is zero or negative" in text
    trials = load_trials("data")
    assert (trials.valid.sum(), trials.test_faster.sum()) == (20, 12)
