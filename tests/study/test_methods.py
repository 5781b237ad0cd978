import re
from dataclasses import replace
from pathlib import Path

import pytest

from belieflab.configs.rig import load_rig
from belieflab.records.session import read_session, read_sessions
from belieflab.study.writing_up.methods import methods_paragraphs
from tests.support.commands import EXPERIMENTS, simulated_task, succeeds
from tests.support.people import SHORT_TASKS, enrol, sit, take_part

FIXTURES = Path(__file__).parents[1] / "records/format-1/sub-sim01"
CHANGED = {
    "puck-keyboard": (["physics.force_n=3.5", "phases.prior.trials=7"], "applied 3.5 N"),
    "puck-haptic": (["trials=3", "practice_trials=2", "distance_m=[0.4, 2]"], "0.4 to 2 m"),
    "s2afc": (["trials_per_chain=2", "table.gap_m=0.15"], "15 cm apart"),
    "moa": (["trials_per_role=2", "separation_deg=25"], "25° apart"),
    "d2afc": (["trials_per_pair=2", "objects.tennis.diameter_m=0.07"], "tennis (7 cm)"),
    "hand-span": (["rounds=2", "frames=9"], "over 9 frames"),
    "interception-timing": (["phases.main.repeats=1", "timing.motion_s=0.8"], "for 0.8 s"),
    "reproduction": (["trials=2", "practice_trials=1", "feedback_s=0.8"], "0.8 s"),
    "speed-2afc": (["repeats=1", "motion_s=0.8"], "for 0.8 s"),
    "interception-walk": (["repeats=1", "target.directions_deg=100"], "at 100° from"),
}


@pytest.mark.parametrize("task", EXPERIMENTS)
def test_the_paragraph_has_the_logged_values_and_the_trials_that_were_run(task):
    overrides, expected = CHANGED[task]
    session = read_session(simulated_task(task, "data", overrides)[0])
    ((_, text),) = methods_paragraphs([session], [])
    assert expected in text
    assert "1 simulated participant" in text
    told = text.partition("In all")[2] or text
    counts = map(int, re.findall(r"(\d+) (?:practice )?trials?\b", told))
    total = 2 * 3 if task == "hand-span" else sum(counts)
    total *= 4 if task == "reproduction" else 1  # It tells of one combination of levels.
    assert total == sum(trial.valid for trial in session.trials)


def test_it_tells_of_the_screen_and_of_what_went_otherwise_than_planned():
    rig = load_rig().model_dump(mode="json")
    rig["screen"] |= {"width_m": 0.6, "height_m": 0.34, "eye_distance_m": 0.5, "refresh_hz": 144}
    folder = enrol("P1", *SHORT_TASKS["puck-keyboard"], condition="light-to-heavy").folder
    sit(folder, 3, rig=rig, instructions_shown=True, texts={"language": "de"})
    sit(folder, 3, rig=rig)
    ((_, text),) = methods_paragraphs([read_session(folder)], [])
    assert "1920 × 1080 pixels at 144 Hz (60 × 34 cm, seen from 50 cm)" in text
    for phrase in (
        "by the experimenter",
        "unfinished",
        "in German",
        "one sitting",
        "without instructions",
    ):
        assert phrase in text


def test_it_names_the_devices_of_a_stored_session():
    session = read_session(FIXTURES / "puck-haptic_run-1")
    session = replace(session, header=session.header.model_copy(update={"source": "human"}))
    ((_, text),) = methods_paragraphs([session], [])
    assert "at 90 Hz, a Qualisys tracker at 300 Hz" in text


def test_protocols_are_told_apart_and_an_imports_assumed_one_is_not_told_as_fact():
    folder = take_part("P1")
    take_part("P2", "version=2", "physics.force_n=4")
    succeeds("import", folder / "trials.csv", "--as", "puck-keyboard", "--data", "other")
    sessions = read_sessions(Path("data")) + read_sessions(Path("other"))
    texts = [text for _, text in methods_paragraphs(sessions, [])]
    assert [re.findall(r"applied (\d) N", text) for text in texts] == [["3"], ["4"], []]
    assert "imported from a table" in texts[2]
