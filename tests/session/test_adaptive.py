"""Staircases and QUEST+, alone and in a lab's own task."""

from math import exp, log

import numpy as np
import pytest
from pydantic import ValidationError
from scipy.special import ndtr

from belieflab.configs.errors import UserError
from belieflab.records.session import read_session
from belieflab.session.task import Cross, QuestPlus, Staircase, Text
from belieflab.study.headers import trial_experiment
from tests.support.commands import succeeds
from tests.support.own_tasks import Participant, folder_of, trials_of, write_task

DETECTION = """
class Detection(Task):
    class Settings(Protocol):
        trials: int = 8
        gap_s: float = 0.05

    class Columns(Trial):
        size: str = column("Which letter.")
        height: float = level("Of the letter.")
        correct: bool = choice("Whether it was named.")

    def conditions(self):
        return [{"size": "a"}, {"size": "b"}]

    def adaptive(self):
        return RULE

    def trial(self, height):
        yield Show(Cross(), 0.05)
        answer = yield WaitForChoice(Text("x", height), {"f": True, "j": False}, timeout_s=0.3)
        return {"correct": answer.choice}

    def simulate(self, height, random):
        if random.uniform() < 0.2:
            raise Void("looked away", correct=False)
        return {"correct": height * random.lognormal(0, 0.3) > 0.05}
"""
STAIRCASE = "Staircase(start=0.16, factor=2, down=1, lowest=0.01, highest=0.32)"
QUEST = "QuestPlus(chance=0.5, lowest=0.01, highest=0.32, scale='log')"


def detection(monkeypatch, rule=STAIRCASE, *changes):
    source = DETECTION.replace("RULE", rule)
    for old, new in changes:
        assert old in source
        source = source.replace(old, new)
    return write_task(source, monkeypatch)


def levels_after(rule, answers):
    track, levels = rule.begin(), []
    for answer in answers:
        levels.append(track.level)
        track.record(answer in ("+", True))
    return levels


@pytest.mark.parametrize(
    ("options", "answers", "expected"),
    [
        ({"step": 0.1, "down": 2}, "++++-+-++.", [3, 3, 2, 2, 1, 2, 2, 3, 3, 2]),
        ({"step": 0.1, "down": 1, "up": 2}, "-+--.", [3, 3, 2, 2, 3]),
        ({"step": [0.2, 0.1], "down": 1}, "+-+++-.", [3, 1, 2, 1, 0, 0, 1]),
        ({"step": 0.1, "down": 1, "up_steps": 3}, "+--+.", [3, 2, 5, 6, 5]),
        ({"step": 0.1, "down": 1, "falls": True}, "++-.", [3, 4, 5, 4]),
        ({"factor": 2, "down": 1, "lowest": 0.1}, "++--.", [3, 1.5, 1, 2, 4]),
    ],
)
def test_a_staircase_takes_the_steps_worked_out_by_hand(options, answers, expected):
    rule = Staircase(**{"start": 0.3, "lowest": 0, "highest": 0.6} | options)
    assert levels_after(rule, answers) == [tenths / 10 for tenths in expected]


@pytest.mark.parametrize(
    ("options", "share"),
    [({"down": 2}, 0.5**0.5), ({"down": 3}, 0.5 ** (1 / 3)), ({"down": 1, "up_steps": 3}, 0.75)],
)
def test_a_staircase_settles_where_levitt_and_kaernbach_say(options, share):
    track = Staircase(start=0, step=0.05, lowest=-5, highest=5, **options).begin()
    levels = []
    for draw in np.random.default_rng(0).random(10_000):
        levels.append(track.level)
        track.record(draw < ndtr(track.level))
    assert ndtr(np.mean(levels)) == pytest.approx(share, abs=0.015)


@pytest.mark.parametrize("falls", [False, True])
def test_quest_plus_chooses_as_the_package_does_and_finds_the_threshold(falls):
    track = QuestPlus(chance=0.5, lowest=0.001, highest=1, scale="log", falls=falls).begin()
    ends = (0, log(0.001)) if falls else (log(0.001), 0)
    for number, draw in enumerate(np.random.default_rng(1).random(120)):
        if number < 8:
            ease = track.procedure.next_stim["intensity"]
            assert track.level == pytest.approx(exp(np.interp(ease, (0, 1), ends)), rel=1e-5)
        track.record(draw < 0.5 + 0.48 * ndtr(log(track.level / 0.02) / (-0.5 if falls else 0.5)))
    found = exp(np.interp(track.procedure.param_estimate["mean"], (0, 1), ends))
    assert found == pytest.approx(0.02, rel=0.25)


def test_other_last_digits_change_the_packages_choice_in_a_tie_and_never_ours():
    rule, random = QuestPlus(chance=0, lowest=-1, highest=1, count=20), np.random.default_rng(2)
    answers, theirs = random.random(10) < 0.5, set()
    for _ in range(6):
        track, levels = rule.begin(), []
        for answer in answers:
            posterior = track.procedure.posterior
            posterior *= 1 + 1e-12 * random.normal(size=posterior.shape)
            track._choose()
            if not levels:
                theirs.add(track.procedure.next_stim["intensity"])
            levels.append(track.level)
            track.record(answer)
        assert levels == levels_after(rule, answers)
    assert len(theirs) == 2


def test_the_levels_of_stored_sessions_stay_what_they_are():
    rule = QuestPlus(chance=0.5, lowest=0.01, highest=1, scale="log")
    assert levels_after(rule, "+++-+-++") == [
        0.141254,
        0.1,
        0.0707946,
        0.0501187,
        0.141254,
        0.112202,
        0.251189,
        0.223872,
    ]
    ulp_off = rule.model_copy(update={"lowest": np.nextafter(0.01, 1)})
    assert ulp_off.possible_levels() == rule.possible_levels()


@pytest.mark.parametrize(
    ("kind", "options", "words"),
    [
        (Staircase, {"start": 1}, "either a step"),
        (Staircase, {"start": 3, "step": 1}, "must lie from"),
        (Staircase, {"start": 1, "factor": 2}, "over 0"),
        (QuestPlus, {"chance": 0, "scale": "log"}, "over 0"),
        (QuestPlus, {"chance": 0, "levels": [1, 2, 3]}, "either lowest"),
        (QuestPlus, {"chance": 0, "highest": -1}, "must rise"),
    ],
)
def test_an_impossible_rule_is_refused(kind, options, words):
    with pytest.raises(ValidationError, match=words):
        kind(**{"lowest": 0, "highest": 2} | options)


def answering(*keys):
    def script(person):
        for key in keys:
            yield from person.see(Text)
            yield from person.tap(key) if key else person.see(Cross)

    return script


@pytest.mark.parametrize("rule", [STAIRCASE, QUEST])
def test_a_session_with_void_trials_and_a_stop_has_the_levels_of_an_unbroken_one(monkeypatch, rule):
    task = detection(monkeypatch, rule)
    Participant(answering("f", None, "f", "p", "j", "escape")).run(task)
    Participant(answering(*"ffjff")).run(task, "--resume")
    trials = trials_of(task)
    assert [trial.valid for trial in trials] == [True, False, True, False, *[True] * 6]
    assert [trial.sitting for trial in trials] == [1] * 5 + [2] * 5
    for size in "ab":
        own = [trial for trial in trials if trial.valid and trial.size == size]
        assert len({trial.height for trial in own}) > 1
        assert [t.height for t in own] == levels_after(eval(rule), [t.correct for t in own])
    succeeds("replay", folder_of(task), "--verify")


def test_each_phase_condition_and_rule_has_its_own_track(monkeypatch):
    other = STAIRCASE.replace("0.16", "0.02")
    column = ('size: str = column("Which letter.")', 'size: str = column("")\n        track: int')
    task = detection(monkeypatch, f"[{STAIRCASE}, {other}]", column)
    settings = ("trials=60", "practice_trials=8", "max_attempts=1")
    succeeds("simulate", task.name, "--participants", "1", *(f"--set={one}" for one in settings))
    session = read_session(folder_of(task, "sim01"))
    tracks = {}
    for trial in session.trials:
        tracks.setdefault((trial.phase, trial.size, trial.track), []).append(trial)
    assert sorted(map(len, tracks.values())) == [2] * 4 + [15] * 4
    assert not all(trial.valid for trial in session.trials)
    for (_, _, number), trials in tracks.items():
        rule, own = eval([STAIRCASE, other][number - 1]), [t for t in trials if t.valid]
        assert [t.height for t in own] == levels_after(rule, [t.correct for t in own])
    curve = session.task.columns["height"].curve
    assert (curve.scale, curve.by, curve.success) == ("log", ("size",), "correct")
    assert "1-down, 1-up staircase with a factor of 2" in session.task.procedure


def test_conditions_can_share_a_track_and_short_tracks_are_pointed_out(monkeypatch):
    task = detection(monkeypatch)
    assert "too few" in trial_experiment(task.load_protocol(None, ["trials=16"])).remarks()[0]
    task = detection(monkeypatch, STAIRCASE, ('"Of the letter."', '"", by=[]'))
    assert trial_experiment(task.load_protocol(None, ["trials=16"])).remarks() == []


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("lowest=0.01", "lowest=1", "line .*must lie from"),
        ("factor=2, down=1, lowest=0.01", "step=0.1, lowest=-1", "line .*Text"),
        ("return Staircase", "return dict", "must return a Staircase"),
        ("level(", "column(", "needs a column to set"),
        ("correct: bool", "correct: str", "whether a trial was a success"),
        ('{"size": "a"}', '{"size": "a", "height": 0.1}', "and so does a condition"),
        ('"Of the letter."', '"", by=["sise"]', "must be a column of the conditions"),
        ("def adaptive", "def adaptiv", "Did you mean 'adaptive'"),
        (
            "def trial(",
            "def stimulus(self): return {'height': 0.123}\n    def trial(",
            "changes it",
        ),
    ],
)
def test_a_mistake_is_named_before_the_session(monkeypatch, old, new, words):
    with pytest.raises(UserError, match=words):
        trial_experiment(detection(monkeypatch, STAIRCASE, (old, new)).load_protocol()).remarks()


@pytest.mark.parametrize("varies", ["trial", "block"])
def test_each_level_of_a_factor_has_its_own_tracks(monkeypatch, varies):
    task = detection(monkeypatch)
    factor = f'factors.hand={{varies="{varies}", levels=["left", "right"]}}'
    succeeds("simulate", task.name, "--participants", 1, "--set", factor, "--set", "trials=20")
    tracks = {}
    for trial in (one for one in trials_of(task, "sim01") if one.valid):
        tracks.setdefault((trial.hand, trial.size), []).append(trial)
    assert len(tracks) == 4
    for own in tracks.values():
        assert [t.height for t in own] == levels_after(eval(STAIRCASE), [t.correct for t in own])
    succeeds("replay", "data", "--verify")
