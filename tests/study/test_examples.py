"""The example tasks, from a simulation and from scripted responses to a data set."""

import json
import shutil
from pathlib import Path

import imageio_ffmpeg
import pandas as pd
import pytest

from belieflab.configs.errors import UserError
from belieflab.records import load_paths, load_trials
from belieflab.records.exporting.reading import load_export
from belieflab.session.finding import experiment_type
from belieflab.session.task import Disc, Picture, Ring
from belieflab.study.folder import Study
from belieflab.study.headers import trial_experiment
from tests.support.bids import validator_errors
from tests.support.commands import each, refusal, succeeds
from tests.support.own_tasks import Participant, folder_of, trials_of

EXAMPLES = Path(__file__).parents[2] / "examples/tasks"
SHORT = {
    "interval-reproduction": ["phases.short.trials=1", "phases.long.trials=1"],
    "picture-choice": ["trials=2"],
    "pointing": ["trials=2"],
}


@pytest.fixture(autouse=True)
def study():
    shutil.copytree(EXAMPLES, "tasks")
    Path("study.toml").touch()
    Study.of(None)


def short(name):
    return each("--set", ["practice_trials=0", *SHORT[name]])


def holding(person):
    while True:
        yield from person.see(Ring)
        yield from person.wait(0.2)
        yield from person.tap("space", seconds=0.7)


def choosing(person):
    while True:
        yield from person.see(Picture)
        yield from person.wait(0.2)
        yield from person.tap("right")


def pointing(person):
    while True:
        yield from person.see(Ring)
        yield from person.button(True, 0, 0)
        while (
            Disc not in map(type, person.frames[-1].stimuli) or len(person.frames[-1].stimuli) > 2
        ):
            yield
        yield from person.wait(1.5)
        yield from person.button(True, 0.25, 0)


def run(name, script, *options):
    task = experiment_type(name)
    told = Participant(script).run(task, *short(name), *options).text
    assert "Finished. 2 trials" in told
    assert "2 trials agree" in succeeds("replay", folder_of(task), "--verify")
    return trials_of(task)


@pytest.mark.slow
@pytest.mark.parametrize("name", SHORT)
def test_an_example_goes_from_a_simulation_to_a_data_set(name):
    succeeds("simulate", name, "--participants", 1, *short(name))
    folder = Path(f"data/sub-sim01/{name}_run-1")
    told = succeeds("replay", folder, "--verify", "--video", "a.mp4", "--trial", 1, "--speed", 4)
    assert "2 trials agree" in told
    assert imageio_ffmpeg.count_frames_and_secs("a.mp4")[0] > 5
    assert "quality.html" in succeeds("quality", "--data", "data")
    succeeds("export", "--data", "data", "--out", "bids")
    pd.testing.assert_frame_equal(load_export("bids"), load_trials("data"))
    book = pd.read_csv("bids/derivatives/tables/codebook.csv", index_col="column").meaning
    assert "onset of the step" in book["rt_s"]
    assert ("own code" in book["onset_s"]) == (name == "pointing")


def test_a_held_key_is_timed():
    trials = run("interval-reproduction", holding, "--skip-intro")
    assert [(one.phase, one.held_s) for one in trials] == [
        (phase, pytest.approx(0.7)) for phase in ("short", "long")
    ]


def test_an_answer_during_the_flash_counts():
    for trial in run("picture-choice", choosing):
        assert (trial.side, trial.correct) == ("right", trial.extra_corners > 0)
        assert trial.rt_s < 0.3


@pytest.mark.slow
def test_the_paths_of_pointing_are_loaded_and_exported_without_the_task():
    reach_deg = 5.636  # A quarter of 22.5 cm, seen from 57 cm.
    trials = run("pointing", pointing)
    assert [one.reach_deg for one in trials] == pytest.approx([reach_deg] * 2, abs=0.001)
    shutil.rmtree("tasks")
    succeeds("rename", "P1", "P2")
    succeeds("exclude", "P2", "--experiment", "pointing", "--trials", "1", "--reason", "Sneezed.")
    paths = load_paths("data")
    assert set(zip(paths.participant, paths.trial, paths.step, strict=True)) == {
        ("P2", 2, 1),
        ("P2", 2, 5),
    }
    reach = paths[paths.step == 5]
    assert reach.x.iloc[[0, -1]].tolist() == pytest.approx([0, reach_deg], abs=0.001)
    assert reach.time_s.iloc[-1] == pytest.approx(trials[1].rt_s)
    assert set(paths.position_unit) == {"deg"}
    assert set(load_paths("data", excluded=True).trial) == {1, 2}
    succeeds("export", "--out", "bids")
    table = Path("bids/sub-P2/beh/sub-P2_task-pointingpaths_run-1_beh.tsv")
    assert pd.read_csv(table, sep="\t").x.tolist() == pytest.approx(paths.x.tolist())
    assert json.loads(table.with_suffix(".json").read_bytes())["time_s"]["Units"] == "s"
    assert len(load_export("bids")) == 1
    assert validator_errors("bids") == []


def test_the_methods_text_has_the_feedback_and_claims_no_still_picture():
    text = trial_experiment(experiment_type("picture-choice").load_protocol()).method_text()
    assert "a display that could change (at first 2 pictures) until one of 2 keys" in text
    assert "Feedback could follow a valid trial, such as a cross and a tone for 0.3 s." in text
    text = trial_experiment(experiment_type("pointing").load_protocol()).method_text()
    assert "such as a disc and a cross for 0.6 s." in text


def test_a_number_of_trials_that_no_phase_uses_is_refused():
    told = refusal("simulate", "interval-reproduction", "--participants", 1, "--set", "trials=4")
    assert "Set phases.short.trials and phases.long.trials" in told


def test_a_simulation_refuses_a_missing_picture():
    sheet = Path("tasks/picture_choice/pairs.csv")
    sheet.write_bytes(sheet.read_bytes().replace(b"octagon", b"octogon"))
    told = refusal("simulate", "picture-choice", "--participants", 1)
    assert "Did you mean 'pictures/octagon.png'?" in told
    assert not Path("data").exists()


def test_only_a_pilot_goes_on_without_a_sound_output(monkeypatch):
    def no_output(_):
        raise UserError("No output.")

    monkeypatch.setattr(Participant, "open_speaker", no_output)
    task, person = experiment_type("picture-choice"), Participant(choosing)
    assert "No output." in Participant(choosing).run(task, *short(task.name)).text
    told = person.run(task, *short(task.name), "--pilot").text
    assert "this pilot was silent" in told
    assert "Finished. 2 trials" in told
    assert any("this pilot is silent" in page for page in person.pages)
