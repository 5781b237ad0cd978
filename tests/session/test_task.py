"""A lab's own task, from its file to its log, on a counted clock."""

import json
import pickle
import subprocess
import sys
import tomllib
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

from belieflab.configs.errors import UserError
from belieflab.configs.rig import load_rig
from belieflab.records import load_trials
from belieflab.records.columns import column_roles
from belieflab.records.log import encode_line
from belieflab.records.session import read_session
from belieflab.session.replay import session_clips
from belieflab.session.task import Cross, Disc, Ring
from belieflab.study.headers import trial_experiment
from tests.support.commands import each, refusal, succeeds
from tests.support.own_tasks import Participant, folder_of, trials_of, write_task

READY_SET_GO = '''
FIXATION, READY, SET = Cross(), Ring(0.1), Disc(0.1)

class ReadySetGo(Task):
    """Two flashes mark an interval, and a press reproduces it."""

    class Settings(Protocol):
        range_s: tuple[float, float] = (0.5, 0.85)
        """The shortest and the longest interval."""
        trials: int = 3

    class Columns(Trial):
        interval_s: float = target("From the first flash to the second.")
        produced_s: float = response("From the second flash to the press.")

    def stimulus(self, random):
        return {"interval_s": random.uniform(*self.settings.range_s)}

    def trial(self, interval_s):
        yield Show(FIXATION, 0.5)
        yield Show(READY, 0.1)
        yield Show(FIXATION, interval_s - 0.1)
        second = yield Show(SET, 0.1)
        press = yield WaitForKey(FIXATION, timeout_s=4)
        return {"produced_s": press.down_s - second.onset_s}

    def simulate(self, interval_s, random, noise=0.1):
        return {"produced_s": interval_s * random.lognormal(0, noise)}
'''
RETURN = 'return {"produced_s": press.down_s - second.onset_s}'


@pytest.fixture
def task(monkeypatch):
    return write_task(READY_SET_GO, monkeypatch)


def changed(monkeypatch, old, new):
    assert old in READY_SET_GO
    return write_task(READY_SET_GO.replace(old, new), monkeypatch)


def pressing(*plan):
    """Return a script with a key and a delay for each attempt. After that it is SPACE at 0.75 s."""

    def script(person):
        for key, after_s in (*plan, *[("space", 0.75)] * 50):
            yield from person.see(Disc)
            yield from person.wait(after_s)
            yield from person.tap(key) if key else person.wait(0.1)

    return script


def runs_of(frames):
    """Return each stretch of equal frames as its stimuli, its onset and its number of frames."""
    stretches = (list(same) for _, same in groupby(frames, lambda frame: frame.stimuli))
    return [(same[0].stimuli, same[0].time_s, len(same)) for same in stretches]


def test_a_task_is_named_and_typed_from_its_class(task):
    assert task.name == "ready-set-go"
    assert column_roles(task.trial_type) == {"target": "interval_s", "response": "produced_s"}
    protocol = task.load_protocol(None, ["range_s=[1, 2]"])
    assert (protocol.experiment, protocol.display, protocol.range_s) == (
        task.name,
        "screen",
        (1, 2),
    )
    assert pickle.loads(pickle.dumps(protocol)) == protocol
    assert "trials" in refusal("simulate", task.name, "--participants", 1, "--set", "trials=-1")


def test_the_default_file_is_the_defaults_with_or_without_its_comment_marks(task):
    text = task.default_protocol_text()
    assert tomllib.loads(text) == {}
    assert "## The shortest and the longest interval.\n# range_s = [0.5, 0.85]" in text
    lines = [line[2:] for line in text.splitlines() if " = " in line and "..." not in line]
    Path("own.toml").write_text("\n".join(lines), encoding="utf-8")
    assert len(lines) > 8
    assert task.load_protocol(Path("own.toml")) == task.load_protocol()


@pytest.mark.parametrize("rate_hz", [60, 144])
def test_times_come_from_the_frames_and_the_keys(task, rate_hz):
    person = Participant(pressing(), rate_hz)
    assert "Finished. 3 trials" in person.run(task).text
    trials, runs = trials_of(task), runs_of(person.frames)
    assert [trial.produced_s for trial in trials] == pytest.approx([0.75] * 3)
    ready, go = ([run for run in runs if run[0] == (one,)] for one in (Ring(0.1), Disc(0.1)))
    for trial, first, second in zip(trials, ready, go, strict=True):
        assert abs(second[1] - first[1] - trial.interval_s) <= 1 / rate_hz
        assert (
            abs(second[1] - trial.onset_s - 0.5 - trial.interval_s - zero_s(person, trials))
            <= 0.5 / rate_hz
        )
        assert trial.dropped_frames == 0
    if rate_hz == 60:
        assert {run[2] for run in ready + go} == {6}
    assert "3 trials agree" in succeeds("replay", folder_of(task), "--verify")


def zero_s(person, trials):
    return next(frame.time_s for frame in person.frames if frame.stimuli) - trials[0].onset_s


def test_rounding_to_frames_does_not_add_up(monkeypatch):
    flicker = "for n in range(80):\n            yield Show(Ring(0.2 + n % 2), 0.025)"
    task = changed(monkeypatch, "yield Show(FIXATION, 0.5)", flicker)
    Participant(pressing()).run(task, "--set", "trials=1")
    steps = trials_of(task)[0].steps
    assert steps[80]["onset_s"] - steps[0]["onset_s"] == pytest.approx(2.0)


def test_all_is_loaded_before_the_first_frame_and_a_late_frame_is_counted(task):
    person = Participant(pressing())
    person.late = lambda scene: scene.canvas and scene.canvas.stimuli == (Ring(0.1),)
    person.run(task, "--set", "trials=1")
    start_s = next(frame.time_s for frame in person.frames if frame.stimuli)
    early = {one for frame in person.prepared if frame.time_s < start_s for one in frame.stimuli}
    assert early == {Cross(), Ring(0.1), Disc(0.1)}
    assert not any(frame.stimuli for frame in person.prepared if frame.time_s >= start_s)
    shown = sum(frame.stimuli == (Ring(0.1),) for frame in person.frames)
    assert trials_of(task)[0].dropped_frames == shown == 4


def test_a_timeout_and_a_pause_void_the_attempt_and_the_trial_comes_again(task):
    person = Participant(pressing((None, 0), ("p", 0.3)))
    person.run(task)
    trials = trials_of(task)
    assert [(t.trial, t.attempt, t.void_reason, t.produced_s) for t in trials[:2]] == [
        (1, 1, "no response came in time", None),
        (1, 2, "paused", None),
    ]
    assert trials[2].valid
    assert len({trial.interval_s for trial in trials[:3]}) == 1
    assert sum("No answer came in time" in page for page in person.pages) == 1
    assert "5 trials agree" in succeeds("replay", folder_of(task), "--verify")
    cut = session_clips(read_session(folder_of(task)))[1]
    assert cut.duration_s == pytest.approx(0.5 + trials[1].interval_s + 0.3, abs=0.04)


def test_someone_who_never_answers_reaches_the_end(task):
    person = Participant(lambda _: iter(()))
    assert not person.run(task, *each("--set", ["trials=2", "max_attempts=2"])).failed
    assert [(t.trial, t.attempt, t.valid) for t in trials_of(task)] == [
        (trial, attempt, False) for trial in (1, 2) for attempt in (1, 2)
    ]
    assert any("is left out" in page for page in person.pages)
    assert "4 trials agree" in succeeds("replay", folder_of(task), "--verify")


def test_a_miss_can_be_kept_and_the_procedure_can_void(monkeypatch):
    own = """timeout_s=1, allow_miss=True)
        if not press:
            return {"produced_s": None}
        if press.rt_s < 0.2:
            raise Void("too early", tell="Wait, then press {key}.", produced_s=0.0)"""
    task = changed(monkeypatch, "timeout_s=4)", own)
    person = Participant(pressing((None, 0), ("space", 0.2)))
    person.run(task, "--set", "trials=2")
    assert [(t.valid, t.void_reason, t.produced_s) for t in trials_of(task)] == [
        (True, None, None),
        (False, "too early", 0.0),
        (True, None, pytest.approx(0.75)),
    ]
    assert any("Wait, then press SPACE." in page for page in person.pages)
    succeeds("replay", folder_of(task), "--verify")


def test_a_resumed_session_goes_on_and_a_changed_result_is_found(task):
    assert (
        "1 trial is saved" in Participant(pressing(("space", 0.5), ("escape", 0.2))).run(task).text
    )
    assert "Finished" in Participant(pressing()).run(task, "--resume").text
    assert [(t.trial, t.sitting) for t in trials_of(task) if t.valid] == [(1, 1), (2, 2), (3, 2)]
    events = read_session(folder_of(task)).events
    events[1] = events[1].model_copy(update={"produced_s": 0.6})
    lines = b"".join(encode_line(number, event) for number, event in enumerate(events, 1))
    (folder_of(task) / "events.jsonl").write_bytes(lines)
    assert "produced_s = 0.6" in refusal("replay", folder_of(task), "--verify")


def test_changed_code_does_not_resume(task, monkeypatch):
    Participant(pressing(("space", 0.5), ("escape", 0.2))).run(task)
    task = changed(monkeypatch, "Show(READY, 0.1)", "Show(READY, 0.2)")
    told = Participant(pressing()).run(task, "--resume").text
    assert "step 2 was Show for 0.1 s, and is now Show for 0.2 s" in told


def test_a_replay_shows_each_frame_as_it_was(task):
    person = Participant(pressing())
    person.run(task, "--set", "trials=1")
    (clip,) = session_clips(read_session(folder_of(task)))
    seen = [frame for frame in person.frames if frame.stimuli]
    for frame in seen:
        assert clip.scene_at(frame.time_s - seen[0].time_s + 1e-6).canvas == frame.scene.canvas
    assert clip.duration_s == pytest.approx(len(seen) / 60 + 0.5)
    assert "produced_s 0.75" in clip.scene_at(0).items[-1].figure.text


def test_a_simulation_has_the_observers_noise_and_replays_its_presses(task):
    options = ["--participants", 1, "--set", "trials=300", "--observer", "noise=0.2"]
    succeeds("simulate", task.name, *options)
    folder, trials = folder_of(task, "sim01"), load_trials("data")
    assert np.log(trials.produced_s / trials.interval_s).std() == pytest.approx(0.2, rel=0.12)
    assert json.loads((folder / "session.json").read_bytes())["observer"] == {"noise": 0.2}
    succeeds("replay", folder, "--verify")
    (clip,), first = session_clips(read_session(folder), trial=1), trials.iloc[0]
    assert clip.duration_s == pytest.approx(0.5 + first.interval_s + first.produced_s + 0.5)
    assert "Did you mean 'noise'" in refusal(
        "simulate", task.name, "--participants", 1, "--observer", "nose=1"
    )


def test_without_simulate_the_participant_guesses(monkeypatch):
    task = write_task(READY_SET_GO.split("    def simulate")[0], monkeypatch)
    succeeds("simulate", task.name, "--participants", 1)
    assert len({trial.produced_s for trial in trials_of(task, "sim01")}) == 3
    succeeds("replay", folder_of(task, "sim01"), "--verify")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (RETURN, 'return {"produced": 1}', "gives 'produced', which the task's Columns do not"),
        (RETURN, 'return {"produced_s": press.key}', "does not fit the column"),
        (RETURN, "return {}", "gives no 'produced_s'"),
        (RETURN, "return 3", "returned 3"),
        (RETURN, "return pres.down_s", "ready_set_go.py, line 26: NameError"),
        (RETURN, 'return {"produced_s": 1, "interval_s": 9}', "changes 'interval_s'"),
        ('{"interval_s": random.uniform(*self.settings.range_s)}', "{}", "asks for 'interval_s'"),
        ("random.uniform(*self.settings.range_s)", "'long'", "interval_s = 'long'"),
        ("random.uniform(*", "__import__('random').uniform(*", "its stimuli differ"),
        ("FIXATION, 0.5", "FIXATION, __import__('random').random()", "its steps differ"),
        ("interval_s - 0.1", "interval_s - 1", "line 23: Show needs a time of 0 s or more"),
        ("Show(READY, 0.1)", "READY", "line 22: a trial yields steps"),
        ("Show(READY, 0.1)", "Show('go', 0.1)", "Words go in Text(...)"),
        ("Show(READY, 0.1)", "Show(Disc(-1), 0.1)", "line 22: Disc, argument 1"),
        ("Show(READY, 0.1)", "Show(Grating(0.1, 5), 0.1)", "MEAN_GREY"),
        ("Show(READY, 0.1)", "Show(Picture('no.png', 1), 0.1)", "There is no file no.png"),
        ("Show(READY, 0.1)", "Show(lambda mouse: [], 0.1)", "use TrackMouse"),
        ("timeout_s=4", "'p'", "with which the rig pauses"),
        ("yield Show(READY, 0.1)", "while True: yield Show(READY, 0)", "has not ended"),
    ],
)
def test_a_mistake_is_named_before_the_session_begins(monkeypatch, old, new, message):
    task, person = changed(monkeypatch, old, new), Participant(pressing())
    assert message in person.run(task).text
    assert not person.frames
    assert not folder_of(task).exists()


def test_an_error_in_a_sitting_keeps_the_attempt_and_the_mended_task_resumes(task, monkeypatch):
    broken = changed(monkeypatch, RETURN, f"assert press.rt_s < 1, 'odd'\n        {RETURN}")
    told = Participant(pressing(("space", 0.5), ("space", 2))).run(broken).text
    assert "ready_set_go.py, line 26: AssertionError: odd" in told
    assert "Traceback" not in told
    first, second = trials_of(task)
    assert (first.valid, second.void_reason) == (True, "the task's code failed")
    assert second.steps[-1]["down_s"] - second.steps[-2]["onset_s"] == pytest.approx(2)
    mended = write_task(READY_SET_GO, monkeypatch)
    assert "Finished. 3 trials" in Participant(pressing()).run(mended, "--resume").text


def test_a_staircase_sees_only_valid_trials_and_resumes(monkeypatch):
    adaptive = """def stimulus(self, earlier):
        return {"interval_s": earlier[-1].produced_s if earlier else 0.5}

    def unused(self, random):"""
    task = changed(monkeypatch, "def stimulus(self, random):", adaptive)
    Participant(pressing(("space", 0.6), (None, 0), ("space", 0.9), ("escape", 0))).run(task)
    Participant(pressing()).run(task, "--resume")
    assert [t.interval_s for t in trials_of(task) if t.valid] == pytest.approx([0.5, 0.6, 0.9])
    succeeds("replay", folder_of(task), "--verify")


def test_phases_feedback_rests_and_languages(monkeypatch):
    more = """
    instructions = {"en": "Press {key}, {trials} times.", "de": "Drücken Sie {key}."}
    words = {"good": {"en": "Good", "de": "Gut"}}

    def feedback(self, trial):
        yield Show([Text(f"{self.texts('good')} {trial.produced_s:.2f}"), Tone(880)], 0.3)
"""
    task = write_task(READY_SET_GO + more, monkeypatch)
    phases = 'phases=[{name="learn", trials=1}, {name="test", feedback=false}]'
    person = Participant(pressing())
    settings = each("--set", ["practice_trials=1", "break_every=2", phases])
    person.run(task, *settings, "--language", "de")
    assert [t.phase for t in trials_of(task)] == ["practice", "learn", "test", "test", "test"]
    shown = [run for run in runs_of(person.frames) if run[0] and hasattr(run[0][0], "text")]
    assert [(run[0][0].text, run[2]) for run in shown] == [("Gut 0.75", 18)] * 2
    assert [time_s for time_s, _ in person.sounds] == pytest.approx([run[1] for run in shown])
    for words in ("Drücken Sie die Leertaste.", "Teil 2 von 2", "2 von 3 Durchgängen"):
        assert any(words in page for page in person.pages)


def test_a_task_in_one_language_is_shown_in_no_other_and_verifies(monkeypatch):
    task = write_task(READY_SET_GO + '\n    instructions = {"de": "Los!"}\n', monkeypatch)
    assert "but none in 'en'" in Participant(pressing()).run(task).text
    assert "Finished" in Participant(pressing()).run(task, "--language", "de").text
    succeeds("replay", folder_of(task), "--verify")


def test_degrees_need_a_measured_screen(monkeypatch):
    task = write_task(READY_SET_GO + '\n    units = "deg"\n', monkeypatch)
    experiment = trial_experiment(task.load_protocol())
    experiment.check_rig(load_rig().windowed())
    with pytest.raises(UserError, match="belieflab calibrate screen"):
        experiment.check_rig(load_rig())


def test_the_methods_text_follows_from_the_task(task):
    text = trial_experiment(task.load_protocol(None, ["trials=200"])).method_text()
    assert text.startswith(
        "Two flashes mark an interval, and a press reproduces it. Each trial presented a cross for "
        "0.5 s; then a ring for 0.1 s; then a cross for about 0.4 to 0.75 s; then a disc for 0.1 "
        "s; then a cross until a key was pressed (at most 4 s). A session had 200 trials"
    )
    assert text.endswith("The settings were range_s = [0.5, 0.85].")


def test_the_import_is_light():
    program = "import sys, belieflab.session.task; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "belieflab.session.task.task" in loaded
    assert not {"psychopy", "pandas", "pymc"} & set(loaded)
