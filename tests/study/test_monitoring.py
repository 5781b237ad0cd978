"""The experimenter's view and the quality report."""

import io
import re
import shutil
import subprocess
import sys
import threading
from base64 import b64decode
from contextlib import closing, nullcontext
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from bs4 import BeautifulSoup
from scipy.stats import spearmanr

from belieflab.hardware.devices import Devices
from belieflab.hardware.faults import DeviceFault
from belieflab.physics.release import LOST
from belieflab.records import load_trials
from belieflab.records.columns import Column
from belieflab.records.schema import TaskDescription
from belieflab.records.session import read_session
from belieflab.session.finding import experiment_of
from belieflab.session.frame_loop import SittingStatus
from belieflab.session.quality.trends import Trend
from belieflab.study.monitoring import report, view
from belieflab.study.monitoring import terminal as drawing
from belieflab.study.monitoring.quality import assess, quality_checks_of
from belieflab.study.monitoring.view import View
from tests.support import people
from tests.support.commands import phase_sizes, refusal, simulated_task, succeeds
from tests.support.reader import FOLDER, Reader

FIXTURES = Path(__file__).parents[1] / "records/format-1"
NOON = datetime(2030, 1, 1, 12)
SETTINGS = {
    "puck-keyboard": phase_sizes(prior=60, feedback=40),
    "puck-haptic": ["trials=60"],
    "s2afc": [],
    "moa": ["trials_per_role=10"],
    "d2afc": ["trials_per_pair=25"],
    "hand-span": ["rounds=5"],
    "interception-timing": ["phases.main.repeats=3"],
}


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    data = tmp_path_factory.mktemp("simulated")
    return {task: read_session(*simulated_task(task, data, own)) for task, own in SETTINGS.items()}


def changed(session, change):
    """Return a session in which each trial has the columns that ``change`` gives for its number."""
    events = [e for e in session.events if e.event != "trial"]
    trials = [one.model_copy(update=change(n, one)) for n, one in enumerate(session.trials)]
    return replace(session, events=events + trials)


def watched(session, count, private=False, devices=None):
    """Return the view after some trials, each of which took six seconds."""
    steps = experiment_of(session.header).outline()
    shown = View(replace(session, events=[]), steps, devices or Devices(), private)
    shown.take(SittingStatus(), 0.0)
    for number, trial in enumerate(session.trials[:count], 1):
        shown.take(trial, 6.0 * number)
    return shown


def said(shown):
    return {line.label: f"!{line.text}" if line.alarm else line.text for line in shown.lines(NOON)}


def graded(session):
    return {item.topic: (item.grade, item.text) for item in assess(session).items}


def test_the_view_gives_progress_and_a_time_that_rests_do_not_spoil(sessions):
    session = sessions["puck-keyboard"]
    shown = watched(session, 69)
    shown.take(SittingStatus("resting"), 420.0)
    assert said(shown)["Now"] == "resting"
    shown.take(SittingStatus(), 5000.0)
    shown.take(session.trials[69], 5006.0)
    lines = said(shown)
    assert lines["Progress"] == f"[{'#' * 21}{'-' * 9}] 70 of 100 trials"
    assert lines["Now"] == "part 2 of 2, trial 11 of 40"
    assert lines["Time left"].startswith("about 3 min, until 12:03")


@pytest.mark.parametrize("task", SETTINGS)
def test_the_outline_has_every_trial_and_a_sound_session_raises_no_alarm(sessions, task):
    session = sessions[task]
    lines = said(watched(session, len(session.trials), private=True))
    assert lines["Now"] == "the last trial is done, but the session still runs"
    assert lines["Responses"] == "nothing odd"
    grades = graded(session)
    assert grades["Chains crossed" if task == "s2afc" else "Responses rise"][0] == "fine"
    assert "look" not in [grade for grade, _ in grades.values()]


def test_a_terminal_that_the_participant_may_see_gives_nothing_away(sessions):
    good = sessions["puck-keyboard"]
    bad = changed(good, lambda _, trial: {"distance_m": 6 - trial.distance_m, "error_m": 9.0})
    other = bad.header.model_copy(update={"condition": "heavy-to-light"})
    bad = replace(bad, header=other)
    assert said(watched(good, 59)) == said(watched(bad, 59))
    assert not re.search("heavy|light|prior", str(said(watched(bad, 59))))
    private = said(watched(bad, 59, private=True))
    assert private["Responses"] == "!presses should lengthen with distance, and hardly do"
    assert "heavy-to-light" in private["Session"]


def test_the_view_names_dropped_frames_a_lost_puck_and_a_failed_device(sessions):
    def spoil(number, _):
        lost = {"valid": False, "void_reason": LOST, "lost_frames": 9} if number < 3 else {}
        return {"dropped_frames": 2 if number < 5 else 0} | lost

    devices = Devices(headset=object(), tracker=object())
    shown = watched(changed(sessions["puck-haptic"], spoil), 10, devices=devices)
    assert said(shown)["Headset"] == "!dropped frames in 5 of the last 10 trials"
    assert re.match("!streaming.* in 3 of the last 10 trials, 3 of them", said(shown)["Tracker"])
    shown.take(
        SittingStatus("paused: it is off", DeviceFault("the tracker is off", "Switch it on.")), 70.0
    )
    assert said(shown)["Devices"] == "!The tracker is off. Switch it on."
    assert "Tracker" not in said(shown)


@pytest.mark.parametrize(
    ("task", "change", "expected"),
    [
        ("d2afc", lambda n, _: {"choice": "left"}, "same side"),
        ("s2afc", lambda n, _: {"rt_s": 0.1}, "too fast"),
        ("moa", lambda n, t: {"final_distance_m": t.start_distance_m}, "left where it starts"),
        ("puck-keyboard", lambda n, _: {"press_s": 0.5 + n % 3 / 100}, "nearly the same"),
        ("interception-timing", lambda n, _: {"valid": n % 2 == 0}, "void"),
    ],
)
def test_odd_responding_reaches_the_view_and_the_report(sessions, task, change, expected):
    odd = changed(sessions[task], change)
    assert re.match(f"!.*{expected}", said(watched(odd, 40))["Responses"])
    grade, text = graded(odd)["Odd responding"]
    assert (grade, expected in text) == ("look", True)


def test_pauses_are_not_held_against_the_participant(sessions):
    paused = changed(
        sessions["d2afc"], lambda n, _: {"valid": False, "rt_s": None} if n % 2 else {}
    )
    assert not list(quality_checks_of(paused).response_warnings(paused.trials))


class Terminal(io.StringIO):
    """Like a console in which text is selected, or one that has gone."""

    def __init__(self, fault):
        super().__init__()
        self.fault, self.reached, self.freed = fault, threading.Event(), threading.Event()

    def write(self, text):
        self.reached.set()
        if self.fault == "fails":
            raise OSError("The handle is invalid")
        self.freed.wait(60)
        return super().write(text)


@pytest.mark.parametrize("fault", ["blocks", "fails", "a bug in the view"])
def test_a_terminal_that_blocks_or_fails_changes_nothing_in_the_session(fault, monkeypatch):
    command = ["--skip-intro", "--seed", 1, "--condition", "light-to-heavy"]
    usual, reader = Reader(), Reader()
    usual.run(*command, "--data", "usual", prior=4)
    reader.terminal = terminal = Terminal(fault)
    if fault == "a bug in the view":
        monkeypatch.setattr(view.View, "_responding", lambda _: terminal.reached.set() or 1 / 0)
    # From the first trial on, the fault is sure to be there.
    reader.on_frame = lambda: len(reader.scenes) < 2 or terminal.reached.wait(30)
    write, when_saved = report.write_report, []

    def write_and_free(session):
        written = write(session)
        when_saved.append((session.finished, terminal.reached.is_set(), terminal.getvalue()))
        terminal.freed.set()
        return written

    monkeypatch.setattr(report, "write_report", write_and_free)
    outcome = reader.run(*command, prior=4)
    assert when_saved == [(True, True, "")]
    assert ("4 of 4 trials" in terminal.getvalue()) == (fault == "blocks")
    assert not outcome.failed
    assert load_trials(FOLDER).equals(load_trials("usual"))
    assert reader.frames == usual.frames


def test_a_real_terminal_is_redrawn_in_place_wiped_and_never_steered(sessions, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("TTY_COMPATIBLE", raising=False)
    (terminal := Terminal(None)).freed.set()
    terminal.isatty = lambda: True
    monkeypatch.setattr(drawing, "own_stderr", lambda: nullcontext(terminal))
    loop = SimpleNamespace(now=lambda: 0.0)
    with (
        closing(drawing.Terminal()) as own,
        own.showing(lambda: watched(sessions["moa"], 3), loop),
    ):
        loop.tell(SittingStatus("[bold]x\x1b]0;title\x07"))
    written = terminal.getvalue()
    assert "[bold]x?]0;title?" in written
    assert written.endswith("\x1b[1A\x1b[2K")


def test_a_pause_and_its_end_reach_the_view(monkeypatch):
    updates, take = [], View.take
    monkeypatch.setattr(View, "take", lambda *given: updates.append(given[1]) or take(*given))
    Reader(trials=1).run("--skip-intro", prior=3)
    assert [one.trial for one in updates if not isinstance(one, SittingStatus)] == [1]
    assert updates[-1] == SittingStatus("paused: asked to quit")


def test_the_trend_is_spearmans_and_tells_noise_from_a_rise():
    random = np.random.default_rng(0)
    x = random.integers(0, 7, 50).astype(float)
    y = (x + random.normal(0, 2, 50)).round()
    assert Trend(x, y).rho == pytest.approx(spearmanr(x, y).statistic)
    draws = [random.normal(size=(2, 100)) for _ in range(200)]
    assert np.mean([Trend(a, b).verdict == "flat" for a, b in draws]) > 0.95
    assert {Trend(a, a + b).verdict for a, b in draws} == {"rising"}
    assert (Trend(x, 0 * y).verdict, Trend(x[:5], x[:5]).verdict) == ("flat", "unclear")


def test_the_report_counts_frames_and_voids_and_names_the_flat_phase(sessions):
    def spoil(number, trial):
        void = {"valid": False, "void_reason": "paused"} if number >= 88 else {}
        flat = {"distance_m": 6 - trial.distance_m} if trial.phase == "prior" else {}
        return {"dropped_frames": 4 if number == 0 else 3 if number < 11 else 0} | void | flat

    grades = graded(changed(sessions["puck-keyboard"], spoil))
    assert grades["Dropped frames"] == (
        "look",
        "34 in all, in 11 of 88 trials (12%); at most 4 in one.",
    )
    assert grades["Void trials"] == ("look", "12 of 100 attempts (12%): paused (12).")
    assert grades["Responses rise"][0] == "look"
    assert re.search("prior they hardly do.*feedback they do", grades["Responses rise"][1])


def test_the_report_names_swapped_keys_and_chains_that_stay_apart(sessions):
    swap = {"left": "right", "right": "left"}
    swapped = changed(sessions["d2afc"], lambda _, trial: {"choice": swap[trial.choice]})
    assert graded(swapped)["Responses rise"][0] == "look"
    apart = changed(
        sessions["s2afc"],
        lambda _, t: (
            dict.fromkeys(("current_m", "chosen_m"), t.chain) if t.object == "soccer" else {}
        ),
    )
    grade, text = graded(apart)["Chains crossed"]
    assert grade == "look"
    assert re.match(r"baseball: by step \d+; soccer: no; tennis: by step", text)


def test_reports_are_made_again_for_old_empty_damaged_and_imported_sessions():
    shutil.copytree(FIXTURES, "data")
    people.enrol("empty", "version=0")
    hostile = people.take_part("P1", "phases.feedback.name=<script>x</script>")
    Path("t.csv").write_text("participant,distance_m,press_s\nold,2,1\n", encoding="utf-8")
    succeeds("import", "t.csv", "--as", "puck-keyboard")
    with (people.take_part("cut", "version=2") / "events.jsonl").open("ab") as log:
        log.write(b"nonsense\n")
    before = people.contents("data")
    assert succeeds("quality").count("Wrote") == 11
    after = people.contents("data")
    assert {Path(name).name for name in after.keys() - before} == {"quality.html"}
    assert before.items() <= after.items()
    page = BeautifulSoup((hostile / "quality.html").read_bytes(), "html.parser")
    assert (page.script, "<script>x</script>" in page.text) == (None, True)
    assert b"Simulated data" in after["sub-sim01/moa_run-1/quality.html"]
    assert b"Damaged lines in the log: 1" in after["sub-cut/puck-keyboard_run-1/quality.html"]

    (hostile / "session.json").write_bytes(b"{")
    text = refusal("quality")
    assert (text.count("Wrote"), "session.json is missing or damaged" in text) == (10, True)


def test_a_report_that_fails_costs_nothing_and_an_old_one_does_not_stay(monkeypatch):
    assert "Quality report:" in Reader(trials=1).run("--skip-intro", prior=2).text
    assert b"Unfinished" in (FOLDER / "quality.html").read_bytes()
    monkeypatch.setattr(report, "assess", lambda _: 1 / 0)
    outcome = Reader().run("--skip-intro", "--resume")
    assert not outcome.failed
    assert "'belieflab quality' tries again" in outcome.text
    assert read_session(FOLDER).finished
    assert not (FOLDER / "quality.html").exists()


def choosing(session, choices):
    """Return a session of a lab's task with a level and a choice: 10 trials at each of 4 levels."""
    columns = {
        "tilt_deg": Column(type="float", role="level"),
        "side": Column(type="text", role="choice"),
    }
    header = session.header.model_copy(
        update={"experiment": "tilt", "task": TaskDescription(columns=columns)}
    )
    trial = session.trials[0].model_copy(update={"phase": "main", "valid": True})
    trials = [
        trial.model_copy(update={"tilt_deg": float(number // 10), "side": side})
        for number, side in enumerate(choices)
    ]
    return replace(session, header=header, events=trials)


@pytest.mark.parametrize(("low", "high"), [("L", "R"), ("R", "L")])
def test_a_level_and_a_choice_give_the_share_of_a_choice_by_level(sessions, low, high):
    choices = [high if n < count else low for count in (0, 3, 8, 10) for n in range(10)]
    session = choosing(sessions["moa"], choices)
    (chart,) = assess(session).charts
    assert chart.y.label == f"share of side = {high}"
    assert chart.dots == [(0, 0), (1, 0.3), (2, 0.8), (3, 1)]
    assert graded(session)["Responses rise"][0] == "fine"
    assert graded(choosing(session, [low, high] * 20))["Responses rise"][0] == "look"
    assert graded(choosing(session, [None] * 40))["Responses rise"][0] == "unknown"


def test_a_chart_shows_names_as_text(sessions):
    name = "<b>$x^$</b>"
    path, _ = report.write_report(changed(sessions["hand-span"], lambda *_: {"phase": name}))
    source = BeautifulSoup(path.read_bytes(), "html.parser").img["src"]
    texts = list(ElementTree.fromstring(b64decode(source.partition(",")[2])).itertext())
    assert {name, "span (m)", "Simulated data"} <= set(texts)


def test_what_runs_beside_the_frames_imports_no_matplotlib():
    code = (
        "import sys, belieflab.study.running, belieflab.study.monitoring.report;"
        "sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
