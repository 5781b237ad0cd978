"""A lab's task that is edited between sessions, and slips that Python would let pass."""

import json
from pathlib import Path

import pytest

from belieflab.configs.errors import UserError
from belieflab.records.session import read_session
from belieflab.session.frontends.lettering import height_of
from belieflab.session.replay import session_clips
from belieflab.session.source_copies import code_checksums
from belieflab.session.task import Disc
from belieflab.study.writing_up.methods import methods_paragraphs
from tests.support.commands import refusal, succeeds
from tests.support.own_tasks import IMPORT, Participant, folder_of, write_file, write_task

SOURCE = """
from ._sizes import RADIUS

class Spot(Task):
    "A disc is answered."

    class Settings(Protocol):
        trials: int = 2

    class Columns(Trial):
        wait_s: float = target("Until the disc.")
        press_s: float = response("Until the press.")

    def stimulus(self, random):
        return {"wait_s": random.uniform(0.2, 0.4)}

    def trial(self, wait_s):
        yield Show(Cross(), 0.1)
        press = yield WaitForKey(Disc(RADIUS))
        return {"press_s": press.rt_s}

    def feedback(self, trial):
        yield Show(Text("Good"), 0.1)

    def simulate(self, wait_s):
        return {"press_s": wait_s}
"""


@pytest.fixture
def edited(monkeypatch):
    def write(old="", new="", radius=0.1):
        assert old in SOURCE
        write_file("_sizes.py", f"RADIUS = {radius}\n", monkeypatch)
        return write_task(SOURCE.replace(old, new), monkeypatch)

    return write


def run(task, *options, keys=("space", "space")):
    def script(person):
        for key in keys:
            yield from person.see(Disc)
            yield from person.tap(key)

    return Participant(script).run(task, *options).text


def test_only_what_a_participant_can_meet_counts_as_code(edited, monkeypatch):
    before = code_checksums(edited())
    assert list(before) == ["spot.py", "_sizes.py"]
    write_file("_unused.py", "X = 1\n", monkeypatch)
    for old, new in [
        ("A disc is answered.", "Other words."),
        ("Cross(), 0.1)", "\n Cross(),  0.10,\n)  # A remark."),
        ('"press_s": wait_s}', '"press_s": 2 * wait_s}'),
        ("\n", "\r\n"),
    ]:
        assert code_checksums(edited(old, new)) == before
    assert code_checksums(edited("Cross()", "Ring(1)")) != before
    assert code_checksums(edited(radius=0.3)) != before


def test_edited_code_needs_a_new_version_and_is_not_pooled(edited):
    run(edited())
    assert "No protocol has changed" in succeeds("status", "--data", "data")
    task, change = edited(radius=0.3), "the task's code in _sizes.py is different"
    assert change in succeeds("status")
    assert f"since P1's session: {change}" in run(task, "--participant", "P2")
    assert "Finished" in run(task, "--participant", "me", "--pilot")
    assert "Finished" in run(task, "--participant", "P2", "--set", "version=2")
    assert f"from version '1' to '2': {change}" in succeeds("status")
    assert "different protocols" in refusal("export", "--out", "bids")


def test_two_pcs_with_other_code_under_one_version_are_told_apart(edited):
    run(edited())
    run(edited(radius=0.3), "--participant", "P2", "--data", "other")
    assert "although its version is still '1': the task's code" in succeeds("merge", "other")
    assert "code that differ under one name" in refusal("export", "--out", "bids")
    succeeds("export", "--out", "bids", "--version", "1")
    sidecars = Path("bids").glob("sub-*/beh/*.json")
    assert {json.loads(one.read_bytes())["ProtocolNumber"] for one in sidecars} == {1, 2}


def test_a_resumption_with_other_code_is_logged_and_a_replay_names_what_ran(edited):
    run(edited(), keys=("space", "escape"))
    task = edited(radius=0.3)
    told = run(task, "--resume")
    assert "code has changed since this session began (_sizes.py)" in told
    assert "Finished" in told
    for command in ("status", "export --out bids"):
        assert "changed code of the task in sitting 2" in succeeds(*command.split())
    ((_, methods),) = methods_paragraphs([read_session(folder_of(task))], [])
    assert "1 of 1 session went on after a change of the code." in methods
    copies = folder_of(task).glob("source/_sizes.*")
    old = next(copy for copy in copies if b"0.1" in copy.read_bytes())
    assert f"The code that ran is in {old}." in succeeds("replay", "data", "--verify")
    first, *_, last = (
        c.scene_at(0).items[-1] for c in session_clips(read_session(folder_of(task)))
    )
    assert f"What ran: source/{old.name}" in first.figure.text
    assert first.y + height_of(first.figure) / 2 < 0.5
    assert "changed" not in last.figure.text
    video = ["--video", "a.mp4", "--trial", 1, "--speed", 16]
    assert old.name in succeeds("replay", folder_of(task), *video)


def test_verifying_a_folder_goes_on_past_a_failure(edited):
    run(edited())
    task = edited("Cross(), 0.1", "Cross(), 0.2")
    run(task, "--participant", "P2", "--set", "version=2")
    told = refusal("replay", "data", "--verify")
    assert f"FAILED {folder_of(task)}: " in told
    assert "P2, spot run 1: 2 trials agree" in told
    assert "1 of 2 sessions did not verify" in told


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("yield Show(Cross", "Show(Cross", "line 19: Show(...) is never yielded"),
        ("yield Show(Text", "Show(Text", "line 24: Show(...) is never yielded"),
        ("= yield Wait", "= Wait", "line 20: WaitForKey(...) is never yielded"),
        ("yield Show(Cross(), 0.1)", "self.feedback(None)", "Write 'yield from' before it"),
        ("press.rt_s", "press.held", "Did you mean 'held_s'?"),
        ("random.uniform", "random.randint", "integers"),
        ("def feedback", "def feedbak", "Did you mean 'feedback'?"),
        ('"A disc is answered."', 'unit = "deg"', "Did you mean 'units'?"),
        ('"A disc is answered."', 'instruction = "Go"', "Did you mean 'instructions'?"),
        ('"A disc is answered."', "trials = 9", "Move it into 'class Settings'"),
        ("class Settings", "class settings", "Did you mean 'Settings'?"),
        ("trials: int = 2", "trials = 2", "'trials' in this class needs its type"),
        ("trials: int = 2", "flash_s = 2", "'flash_s' in this class needs its type"),
    ],
)
def test_a_slip_is_named_by_a_simulation(edited, monkeypatch, old, new, message):
    edited()
    write_file("spot.py", IMPORT + SOURCE.replace(old, new), monkeypatch)
    assert message in refusal("simulate", "spot", "--participants", 1)


def test_steps_may_be_made_ahead_and_helpers_may_have_similar_names(edited):
    ahead = """a, b = 1, self.word()
        rest = Show([], 0.1)
        spare = {"x": Show([], 0.2)}
        yield rest if a else spare[b]"""
    helper = 'def word(self):\n        return "x"\n\n    def trial(self, wait_s):\n        '
    edited("def trial(self, wait_s):\n        yield Show(Cross(), 0.1)", helper + ahead)
    assert "Simulated 1 session" in succeeds("simulate", "spot", "--participants", 1)
    with pytest.raises(UserError, match="Did you mean 'words'"):
        edited("def stimulus", 'word = {"a": "b"}\n\n    def stimulus')


def test_milliseconds_are_remarked_on(edited):
    edited("Cross(), 0.1", "[], 400")
    assert "for 400 ms, write 0.4" in succeeds("simulate", "spot", "--participants", 1)


def test_init_advises_no_change_into_this_folder():
    assert "cd " not in succeeds("init", ".", "--task", "moa")
    assert "cd other" in succeeds("init", "other", "--task", "moa")
