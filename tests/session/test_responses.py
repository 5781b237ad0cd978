"""Each kind of response, on a counted clock: what is logged, verified and replayed."""

import pytest

from belieflab.records.session import read_session
from belieflab.session.replay import session_clips
from belieflab.session.task import Cross, Ring
from tests.support.commands import succeeds
from tests.support.own_tasks import Participant, folder_of, trials_of, write_task

TASK = """
class Ask(Task):
    class Settings(Protocol):
        trials: int = 1

    class Columns(Trial):
        answer: {kind} = column("What came.")

    def trial(self):
        yield Show(Cross(), 0.2)
        got = yield {step}
        return {{"answer": {value}}}
"""
TARGETS = 'on={"a": Disc(0.1, at=(-0.3, 0)), "b": Rectangle(0.2, 0.1, at=(0.3, 0))}'


@pytest.fixture
def ask(monkeypatch):
    def sit(step, value, kind, *actions):
        def script(person):
            yield from person.see(Ring)
            yield from person.wait(0.5)
            for action in actions:
                yield from action(person)

        task = write_task(TASK.format(step=step, value=value, kind=kind), monkeypatch)
        sit.person = Participant(script)
        outcome = sit.person.run(task, "--set", "max_attempts=1")
        assert not outcome.failed, outcome.text
        succeeds("replay", folder_of(task), "--verify")
        (sit.clip,) = session_clips(read_session(folder_of(task)))
        return trials_of(task)[0]

    return sit


def tap(*keys, seconds=0.05):
    return lambda person: person.tap(*keys, seconds=seconds)


def button(*how):
    return lambda person: person.button(*how)


def test_only_a_listed_key_answers(ask):
    trial = ask('WaitForKey(Ring(0.1), ["f", "J"])', "got.key", "str", tap("g", "j"))
    assert (trial.answer, trial.rt_s) == ("j", pytest.approx(0.5 + 4 / 60))


def test_a_choice_has_the_rigs_keys_by_default(ask):
    assert ask("WaitForChoice(Ring(0.1))", "got.choice", "str", tap("right")).answer == "right"


def test_a_hold_is_timed_and_can_be_shown(ask):
    step = "WaitForHold([Ring(0.1), lambda held_s: Disc(held_s)])"
    assert ask(step, "got.held_s", "float", tap("space", seconds=0.4)).answer == pytest.approx(0.4)
    assert ask.clip.scene_at(0.2 + 0.5 + 0.3).canvas.stimuli[1].radius == pytest.approx(0.3)


def test_a_hold_that_outlasts_the_limit_is_a_miss(ask):
    trial = ask(
        "WaitForHold(Ring(0.1), timeout_s=1)", "got.held_s", "float", tap("space", seconds=2)
    )
    assert (trial.valid, trial.answer, trial.rt_s) == (False, None, None)


def test_a_key_that_was_down_before_the_step_is_no_answer(monkeypatch):
    step = "WaitForKey(Ring(0.1), timeout_s=1)"
    task = write_task(TASK.format(step=step, value="got.key", kind="str"), monkeypatch)

    def script(person):
        yield from person.see(Cross)
        yield from person.tap("space", seconds=0.6)

    Participant(script).run(task, "--set", "max_attempts=1")
    (trial,) = trials_of(task)
    assert not trial.valid
    assert trial.steps[0]["keys"][0][0] == "space"


def test_a_number_is_edited_and_takes_a_decimal_comma(ask):
    keys = ["return", "9", "9", "return", "backspace", "backspace", "minus", "num_1", "comma"]
    keys += ["period", "x", "5", "num_enter"]
    trial = ask("WaitForNumber(Ring(0.1), highest=50)", "got.number", "float", tap(*keys))
    assert trial.answer == -1.5
    assert [page for page in ask.person.pages if page.endswith("_")][-2:] == ["-1,_", "-1,5_"]
    assert ask.clip.scene_at(0.2 + trial.rt_s).items[0].figure.text == "-1,5_"


def test_only_a_click_on_a_target_counts(ask):
    clicks = button(True, 0, 0), button(True, -0.3, 0, "right"), button(True, 0.39, 0.04)
    step = f"WaitForClick(Ring(0.1), {TARGETS}, start=(0, -0.25))"
    trial = ask(step, "f'{got.choice} {got.x} {got.y} {got.path[0].y}'", "str", *clicks)
    assert trial.answer == "b 0.39 0.04 -0.25"
    assert trial.rt_s == pytest.approx(0.5 + 2 / 60, abs=1e-4)
    assert ask.clip.scene_at(0.3).canvas.stimuli[-1].at == (0, -0.25)


def test_a_drag_has_both_ends(ask):
    moves = button(False, 0.1, 0.1), button(True, -0.3, 0.05), button(False, 0.2, -0.1)
    step = f"WaitForDrag(Ring(0.1), {TARGETS}, cursor=False)"
    trial = ask(step, "(*got.start, *got.position)", "tuple[float, ...]", *moves)
    assert trial.answer == (-0.3, 0.05, 0.2, -0.1)
    assert len(ask.clip.scene_at(0.3).canvas.stimuli) == 3


def test_a_path_has_a_sample_for_each_frame_and_can_end_the_step(ask):
    def rising(person):
        for y_px in range(0, 400, 12):
            person.position_px = (0, y_px)
            yield

    step = "TrackMouse([Ring(0.1), lambda mouse: Line((0, 0), mouse)], 3, until=lambda mouse: mouse[1] >= 0.25)"  # noqa: E501
    trial = ask(step, "got.y", "float", rising)
    assert (trial.answer, trial.rt_s) == (0.25, pytest.approx(0.75))
    assert len(trial.steps[1]["path"]) == 47
    assert ask.clip.scene_at(0.2 + 0.601).canvas.stimuli[1].end == (0, 0.1)


@pytest.mark.parametrize(
    ("step", "value", "kind", "simulated", "shown"),
    [
        (
            "WaitForNumber(whole=True)",
            "got.number",
            "int",
            17,
            lambda s: s.items[0].figure.text == "17_",
        ),
        (
            "WaitForNumber()",
            "got.number",
            "float",
            42.5,
            lambda s: s.items[0].figure.text == "42.5_",
        ),
        (
            "WaitForClick()",
            "2 * got.x",
            "float",
            0.6,
            lambda s: abs(s.canvas.stimuli[-1].at[0] - 0.3) < 0.01,
        ),
        (
            f"WaitForClick([], {TARGETS})",
            "got.choice",
            "str",
            "b",
            lambda s: s.canvas.stimuli[-1].at[0] > 0.25,
        ),
    ],
)
def test_a_simulated_answer_is_acted_out(monkeypatch, step, value, kind, simulated, shown):
    simulate = f"\n    def simulate(self):\n        return {{'answer': {simulated!r}}}\n"
    task = write_task(TASK.format(step=step, value=value, kind=kind) + simulate, monkeypatch)
    succeeds("simulate", task.name, "--participants", 1)
    (clip,) = session_clips(read_session(folder_of(task, "sim01")))
    assert shown(clip.scene_at(clip.duration_s - 0.5 - 0.001))
