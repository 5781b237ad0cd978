"""Practice, assumed physics, and data that nothing can be fitted to."""

import json
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from belieflab.analysis.practice import is_practice
from belieflab.analysis.timing import analyze_timing
from belieflab.records import load_trials
from tests.support.commands import belieflab, refusal, simulated, succeeds
from tests.support.people import take_part

AGAINST_TRUTH = (
    "the truth by",
    "nearest the truth",
    "truly",
    "Truly",
    "True mass<",
    "Right belief",
)
AGAINST_TRUTH += ("its true mass", "puck's true mass", "against the true", "stopped this far")


def results_text():
    files = [Path("results/report.html"), *Path("results/figures").glob("*")]
    return unescape("".join(path.read_text(encoding="utf-8") for path in files))


def import_as_format_1(*options):
    """Format 1 did not record what an import assumed."""
    succeeds("import", "force6.csv", "--as", "puck-keyboard", *options)
    for path in Path("data").rglob("session.json"):
        header = json.loads(path.read_bytes())
        header["imported"]["options"].pop("assumed", None)
        path.write_text(json.dumps(header), encoding="utf-8")


@pytest.fixture
def _pushed_with_6_n():
    """Simulated shots of someone whose beliefs are right, in a task with twice the usual force."""
    random = np.random.default_rng(1)
    distance_m = random.uniform(1, 5, 60)
    press_s = 2 * np.sqrt(2 * 0.04 * 9.81 * distance_m) / 6 * random.lognormal(0, 0.1, 60)
    shots = {"participant": "P01", "phase": "feedback", "puck": "dots", "mass_kg": 2}
    pd.DataFrame(shots | {"distance_m": distance_m, "press_s": press_s}).to_csv("force6.csv")


@pytest.mark.slow
@pytest.mark.usefixtures("_pushed_with_6_n")
@pytest.mark.parametrize("format_1", [False, True])
def test_nothing_is_set_against_the_true_masses_on_an_assumed_force(format_1):
    if format_1:
        import_as_format_1()
    else:
        succeeds("import", "force6.csv", "--as", "puck-keyboard")
    terminal = succeeds("analyze")
    for text in (terminal, results_text()):
        assert "assumed a force of 3 N and a friction of 0.04" in text
        assert [words for words in AGAINST_TRUTH if words in text] == []
    statistics = pd.read_csv("results/statistics.csv")
    assert not statistics.statistic.str.contains("error").any()
    assert set(statistics.analysis) == {"puck"}


@pytest.mark.slow
@pytest.mark.usefixtures("_pushed_with_6_n")
def test_with_the_force_given_right_beliefs_are_right():
    import_as_format_1("--value", "force_n=6", "--value", "friction=0.04")
    terminal = succeeds("analyze", "--only", "puck")
    assert "assumed" not in terminal
    assert "(truly 2)" in results_text()
    masses = pd.read_csv("results/estimates.csv").query("parameter == 'mass_kg'")["mean"]
    assert list(masses) == pytest.approx([2, 2], rel=0.05)


@pytest.mark.slow
def test_nor_is_learning_from_collisions_judged_on_an_assumed_force():
    sizes = {"prior": 0, "feedback": 32, "no-feedback": 16, "collisions": 16}
    simulated("made", [f"phases.{name}.trials={n}" for name, n in sizes.items()])
    columns = ["participant", "condition", "phase", "puck", "mass_kg", "distance_m", "press_s"]
    load_trials("made")[columns].to_csv("force6.csv", index=False)
    import_as_format_1()
    text = succeeds("analyze", "--only", "collisions") + results_text()
    assert "from an ideal observer's" in text
    assert [words for words in AGAINST_TRUTH if words in text] == []
    statistics = pd.read_csv("results/statistics.csv").statistic
    assert not statistics.str.contains("error|closer|transfer").any()


@pytest.mark.parametrize(
    ("experiment", "phase", "training", "expected"),
    [
        ("puck-keyboard", "Training 1", None, False),
        ("puck-keyboard", "Warm-up", None, True),
        ("puck-haptic", "training", None, True),
        ("production", "post-training", None, False),
        ("production", None, None, False),
        ("speed-2afc", "main", True, False),
        ("interception-timing", "first", True, True),
        ("interception-timing", "training", False, False),
    ],
)
def test_what_is_practice(experiment, phase, training, expected):
    trials = pd.DataFrame([{"experiment": experiment, "phase": phase, "training": training}])
    assert list(is_practice(trials)) == [expected]


def test_the_analysis_and_the_tidy_table_take_the_same_keyboard_phases():
    take_part("P1", "phases.prior.name=practice", "phases.feedback.name=training")
    assert "P1: 3 practice trials" in belieflab("analyze", "--only", "puck").text
    assert "P1: 3 practice trials" in results_text()
    succeeds("export", "--out", "bids")
    tidy = set(pd.read_csv("bids/derivatives/tables/trials.csv").phase)
    assert tidy == {"training", "no-feedback", "collisions"}
    assert set(pd.read_csv("results/statistics.csv").phase) & {"practice", "training"} == {
        "training"
    }


def test_practice_is_left_out_of_speed_comparisons_too():
    head = (
        "participant,phase,ref_speed_deg_s,ref_contrast,test_speed_deg_s,test_contrast,test_faster"
    )
    rows = [f"A,{phase},4,0.5,{3 + n},0.1,{n}" for phase in ("practice", "main") for n in (0, 1)]
    Path("t.csv").write_text("\n".join([head, *rows]), encoding="utf-8")
    succeeds("import", "t.csv", "--as", "speed-2afc")
    result = analyze_timing(load_trials("data"))
    assert "A: 2 practice trials." in result.left_out
    assert len(result.people[0].comparisons) == 2


def test_too_few_shots_end_in_an_error_but_still_give_plain_statistics():
    errors_m = load_trials(take_part("P1")).query("phase == 'feedback'").error_m
    assert "Error: Nothing could be fitted" in refusal("analyze")
    found = pd.read_csv("results/statistics.csv").set_index(["statistic", "phase"]).value
    assert found["mean_abs_error_m"]["feedback"] == pytest.approx(errors_m.abs().mean())
    assert "Pucks stopped this far" in results_text()


def test_so_do_too_few_productions():
    rows = "".join(f"\nA,{target},{target - 0.1 * (6 - target)}" for target in range(1, 6))
    Path("t.csv").write_text(f"participant,target,response{rows}", encoding="utf-8")
    succeeds("import", "t.csv", "--as", "production")
    assert "Error: Nothing could be fitted" in refusal("analyze")
    found = pd.read_csv("results/statistics.csv").set_index("statistic").value
    assert found["mean_error_with_wild"] == pytest.approx(-0.3)
    assert "only 5 valid trials" in results_text()
