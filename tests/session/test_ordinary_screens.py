"""Every task that needs only a screen, on the screens that labs have. No list names the tasks."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

from belieflab.configs.rig import load_rig
from belieflab.hardware.simulated.local_devices import ScriptedKeyboard, UnseenWindow
from belieflab.session.experiment import Instructions
from belieflab.session.finding import experiment_names
from belieflab.session.frame_loop import Stopped
from belieflab.session.frontends import screen
from belieflab.session.frontends.contexts import headless_context
from belieflab.session.frontends.paint import fit_to_screen, paint, paint_scene
from belieflab.session.pages.layout import instruction_pages, question_page
from belieflab.session.pages.text_checks import check_texts
from belieflab.session.pages.wording import Wording
from belieflab.session.person import Person
from belieflab.session.scenes.scene import WHITE, Scene, TextFigure, rectangle
from belieflab.session.scenes.stimuli import Canvas, Text
from belieflab.session.setup import LocalDevices
from belieflab.study import running
from belieflab.study.booking import book_new
from belieflab.study.folder import Study
from belieflab.study.headers import trial_experiment
from belieflab.study.language import texts_for
from tests.support.desktop import logged

RIG_24_INCH = """[screen]
width_m = 0.53
height_m = 0.30
eye_distance_m = 0.57
luminance.gamma = 2.2
"""
PORTRAIT, FIVE_TO_FOUR, FOUR_K = (1080, 1920), (1280, 1024), (3840, 2160)


@cache
def default_protocol(task):
    return Study(None).protocol(task, None, ())


SCREEN_TASKS = [task for task in experiment_names() if not default_protocol(task).devices()]


class Visitor:
    """Taps through the pages, sees the first trial begin, and closes the window."""

    def __init__(self):
        self.frames, self.keys, self.vr = 0, set(), SimpleNamespace(connected=False)
        self.trial_frames, self.window = None, None

    def now(self):
        return self.frames / 60

    def raise_failure(self):
        assert self.frames < 20_000

    def next_frame(self):
        self.frames += 1
        self.keys = {"space"} if self.frames % 4 == 0 and self.trial_frames is None else set()
        if self.trial_frames is not None:
            self.trial_frames += 1
            self.window.closed = self.trial_frames >= 3

    def person(self, experiment, loop, *given):
        def answer(*planned):
            self.trial_frames = self.trial_frames or 0
            return Person.answer(person, *planned)

        person, self.window = Person(experiment, loop, *given), loop.window
        person.answer, self.window.stamp = answer, lambda *_: None
        return person


def test_the_tasks_are_found():
    assert {"puck-keyboard", "moa", "s2afc"} <= set(SCREEN_TASKS)


@pytest.mark.parametrize("task", SCREEN_TASKS)
def test_each_screen_task_runs_by_default_on_24_inches_at_57_cm(task, monkeypatch):
    monkeypatch.setattr(screen, "window_context", headless_context)
    Path("rig.toml").write_text(RIG_24_INCH, encoding="utf-8")
    booking = book_new(Path("data"), default_protocol(task), "P1", "human", 1, None, print)
    booking = replace(booking, texts=texts_for(None, task, "en").without_check())
    visitor = Visitor()
    devices = LocalDevices(
        visitor.now,
        partial(UnseenWindow, visitor),
        partial(ScriptedKeyboard, visitor),
        mouse=lambda _: mock.Mock(position_px=(0.0, 0.0), poll=list),
        speaker=mock.Mock,
    )
    with running.claim(booking.folder), pytest.raises(Stopped, match="closed"):
        running.sit(booking, load_rig("rig.toml"), False, devices, visitor.person)
    assert visitor.trial_frames == 3
    assert logged(booking.folder, "sitting")[0]["rig"]["screen"]["eye_distance_m"] == 0.57


def pages_of(task, language):
    texts = texts_for(None, task, language)
    wording = Wording(load_rig().keys, texts=texts)
    steps = trial_experiment(default_protocol(task), texts).outline()
    check_texts(steps, wording)
    # The rests differ only in their numbers.
    told = {(s.role, s.title, s.pictures): s for s in steps if isinstance(s, Instructions)}
    pages = [page for one in told.values() for page in instruction_pages(one, wording)]
    pages += [question_page("1", one.question, one.answers, 0, wording) for one in texts.check]
    return [*pages, wording.page("quit"), wording.focus_page(), wording.void_page(None)]


@pytest.mark.parametrize("language", ["en", "de"])
@pytest.mark.parametrize("task", SCREEN_TASKS)
def test_each_page_fits_a_portrait_a_5_to_4_and_a_4k_screen(task, language):
    for page in pages_of(task, language):
        for size_px in (PORTRAIT, FIVE_TO_FOUR, FOUR_K):
            for figure, unit_px, x_px, y_px in fit_to_screen(page, size_px):
                image = paint(figure, 250)  # Painting at the full size would take a minute.
                if ink := image.getchannel("A").getbbox():
                    edges = (np.reshape(ink, (2, 2)) - np.divide(image.size, 2)) * unit_px / 250
                    assert (abs(edges + np.array([x_px, -y_px])) < np.divide(size_px, 2)).all()


def test_on_a_portrait_screen_words_come_into_view_and_stimuli_keep_their_size():
    def lit(scene):
        return paint_scene(scene, PORTRAIT).getbbox()

    left, _, right, _ = lit(Scene().plus(rectangle(0.1, 0.1, WHITE)))
    assert right - left == pytest.approx(192, abs=1)
    assert 800 < lit(Scene().plus(TextFigure("4 points"), x=0.4))[0] < 1000
    left, _, right, _ = lit(Scene(canvas=Canvas((Text("a long line " * 10),), "height", WHITE)))
    assert 0 < left < right < 1080


@pytest.mark.parametrize("task", SCREEN_TASKS)
def test_every_task_can_be_tried_in_a_pilots_window(task):
    trial_experiment(default_protocol(task)).check_rig(load_rig().windowed())
