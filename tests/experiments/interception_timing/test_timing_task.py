"""The procedure of interception timing, on a screen that only counts its frames."""

from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from belieflab.configs.errors import UserError
from belieflab.configs.rig import Luminance, load_rig
from belieflab.configs.texts import shipped_texts
from belieflab.experiments.interception_timing.scenes import RED
from belieflab.hardware.simulated.local_devices import ScriptedKeyboard, UnseenWindow
from belieflab.records import load_trials, names
from belieflab.records.session import read_session
from belieflab.session.frame_loop import Stopped
from belieflab.session.frontends.paint import paint_scene
from belieflab.session.person import Person
from belieflab.session.replay import session_clips
from belieflab.session.setup import LocalDevices
from belieflab.study import running
from belieflab.study.booking import Booking, book_new
from belieflab.study.folder import Study
from belieflab.study.headers import trial_experiment
from tests.support.commands import each, refusal, simulated_task, succeeds

TASK = "interception-timing"
SHORT = [
    *("phases.training-1.repeats=1", "phases.training-2.repeats=0", "phases.main.repeats=1"),
    "speeds_deg_s=[5,10]",
]


def rig_with(**screen):
    rig = load_rig()
    measured = {"width_m": 0.53, "height_m": 0.298, "eye_distance_m": 0.57}
    screen = measured | {"luminance": Luminance(gamma=2.2)} | screen
    return rig.model_copy(update={"screen": rig.screen.model_copy(update=screen)})


class Seat(SimpleNamespace):
    """A screen with a steady rate, and someone who taps at given times after each vanishing."""

    def __init__(self, rate_hz, plan):
        vr = SimpleNamespace(connected=False)
        super().__init__(rate_hz=rate_hz, plan=list(plan), frames=0, keys=set(), vr=vr)
        self.shown, self.moves, self.taps = [], [], {}

    def now(self):
        return self.frames / self.rate_hz

    def raise_failure(self):
        pass

    def next_frame(self):
        self.frames += 1
        self.keys = {self.taps.pop(self.frames, None)} - {None}

    def watch(self, loop):
        def draw(scene):
            grating = scene.field and next(iter(scene.field.gratings), None)
            loop.window.background = (186,) * 3 if scene.field else scene.background
            self.shown.append(scene)
            if grating and grating.shift_deg == 0:
                key, after_s = self.plan.pop(0)
                due = self.frames + 1 + round((1 + after_s) * self.rate_hz)
                self.taps = {due: key} | ({due + 3: key} if key == "escape" else {})
                self.moves.append([])
            if grating:
                self.moves[-1].append(grating.shift_deg)
            elif not scene.field and not self.taps:
                self.taps = {self.frames + 3: "space"}

        loop.frontend.draw = draw

    def sit(self, booking):
        local_devices = LocalDevices(
            self.now,
            lambda *given: UnseenWindow(self, *given),
            lambda keys: ScriptedKeyboard(self, keys),
            self.watch,
        )
        with running.claim(booking.folder):
            booking = replace(booking, texts=shipped_texts(TASK).without_check())
            running.sit(booking, rig_with(refresh_hz=self.rate_hz), True, local_devices, Person)
        return load_trials(booking.folder)


def book(data):
    protocol = Study(None).protocol(TASK, None, SHORT)
    return book_new(data, protocol, "P1", "human", 1, None, print)


@pytest.mark.parametrize("rate_hz", [60, 144])
def test_time_runs_from_the_vanishing_and_each_frame_has_its_own_place(rate_hz, tmp_path):
    seat = Seat(rate_hz, [("space", 1.0)] * 8)
    trials = seat.sit(book(tmp_path))
    assert trials[["response_s", "shown_s"]].to_numpy() == pytest.approx(1.0)
    assert trials.error_deg.to_numpy() == pytest.approx(trials.speed_deg_s - 10.4)
    assert trials.hit.tolist() == (trials.speed_deg_s == 10).tolist()
    assert trials.dropped_frames.eq(0).all()
    for speed, shifts in zip(trials.speed_deg_s, seat.moves, strict=True):
        assert shifts == pytest.approx(-speed * np.arange(rate_hz) / rate_hz)


def test_the_frames_of_a_trial_are_logged_and_counted_from_the_grating_on(tmp_path):
    class LateInFixation(Seat):
        def next_frame(self):
            field = self.shown[-1].field if self.shown else None
            if field and not field.gratings and field.marks[-1].colour == RED:
                self.frames += 1
            super().next_frame()

    booking = book(tmp_path)
    trials = LateInFixation(60, [("space", 1.0)] * 8).sit(booking)
    assert trials.dropped_frames.eq(0).all()
    frames = pd.read_csv(names.stream_file(booking.folder, "frames", 1))
    first_s = frames.groupby(["phase", "number"], sort=False).flip_s.first()
    assert first_s.tolist() == pytest.approx(trials.onset_s.tolist(), abs=1e-5)


def test_early_late_and_paused_attempts_are_repeated_and_a_quit_resumes(tmp_path):
    booking = book(tmp_path / "broken")
    plan = [("space", -0.5), ("space", 0.0), ("space", 16), ("p", 0.2), ("space", 1), ("escape", 0)]
    seat = Seat(60, plan)
    with pytest.raises(Stopped):
        seat.sit(booking)
    resumed = Booking(booking.folder, booking.header, new=False)
    trials = Seat(60, [("space", 1)] * 7).sit(resumed)
    early, late = "the press came before the stripes vanished", "the press came far too late"
    assert trials.void_reason[:4].tolist() == [early, early, late, "paused"]
    whole = Seat(60, [("space", 1)] * 8).sit(book(tmp_path / "whole"))
    same = ["phase", "trial", "speed_deg_s", "contrast", "phases_rad", "hit"]
    assert trials.loc[trials.valid, same].to_numpy().tolist() == whole[same].to_numpy().tolist()
    succeeds("replay", booking.folder, "--verify")
    for clip in session_clips(read_session(booking.folder)):
        assert clip.scene_at(clip.duration_s).field
    # After every page, the eyes get three seconds of grey before the next grating.
    kinds = "".join("p" if not s.field else "g" if s.field.gratings else "." for s in seat.shown)
    assert min(part.index("g") for part in kinds.split("p") if "g" in part) >= 3.6 * 60


def test_a_press_in_the_last_frame_has_a_negative_response_time(tmp_path):
    plan = [("space", -2 / 60), ("space", -1 / 60), *[("space", 1)] * 8]
    sooner, last = Seat(60, plan).sit(book(tmp_path)).iloc[:2].itertuples()
    assert np.isnan([sooner.response_s, sooner.shown_s]).all()
    assert (last.response_s, last.shown_s, last.rt_s) == pytest.approx((-1 / 60, 1, 59 / 60))
    assert not last.valid
    succeeds("replay", tmp_path, "--verify")


def test_the_default_session_is_the_papers(tmp_path):
    (folder,) = simulated_task(TASK, tmp_path, lapse=0)
    trials = load_trials(folder).query("valid")
    training, main = trials[trials.training], trials[~trials.training]
    assert (training.phase.nunique(), set(training.contrast)) == (2, {0.3})
    assert set(Counter(zip(main.speed_deg_s, main.contrast, strict=True)).values()) == {48}
    assert sorted(set(main.speed_deg_s)) == pytest.approx(np.linspace(3, 10, 7), abs=1e-4)
    assert set(main.contrast) == {0.1, 0.3, 0.8}
    assert trials.feedback.tolist() == (trials.contrast == 0.3).tolist()
    assert main.phases_rad.nunique() == 1008
    lateness = (main.response_s * main.speed_deg_s / 10.4).groupby(main.contrast).mean()
    assert lateness[0.3] == pytest.approx(1, abs=0.05)
    assert lateness[0.1] > lateness[0.3] > lateness[0.8]


def test_a_replay_shows_the_grating_and_feedback_only_where_it_was_given(tmp_path):
    (folder,) = simulated_task(TASK, tmp_path, SHORT)
    session = read_session(folder)
    for trial, clip in zip(session.trials, session_clips(session), strict=True):
        moving, after = (
            np.asarray(paint_scene(clip.scene_at(time_s), (640, 360)))[30:].astype(int)
            for time_s in (1.0, clip.duration_s - 0.5)
        )
        stripes = (moving[150, 345:380, 0] / moving[0, 0, 0]) ** 2.2 - 1
        assert abs(stripes).max() == pytest.approx(trial.contrast, rel=0.3)
        assert np.ptp(after, axis=2).any() == trial.feedback


@pytest.mark.parametrize(
    ("screen", "remedy"),
    [
        ({"luminance": None}, "calibrate gamma"),
        ({"eye_distance_m": None}, "calibrate screen"),
        ({"eye_distance_m": 2.0}, "at most 163 cm"),
        ({"eye_distance_m": 0.1}, "pixels a cycle"),
        ({"refresh_hz": 30.0}, "move backward"),
        ({"luminance": Luminance(gamma=2.2, black=0.2)}, "reaches a contrast of 0.66"),
    ],
)
def test_a_rig_that_cannot_show_the_grating_is_refused(screen, remedy):
    experiment = trial_experiment(Study(None).protocol(TASK, None, ()))
    experiment.check_rig(rig_with())
    experiment.check_rig(load_rig().windowed())
    with pytest.raises(UserError, match=remedy):
        experiment.check_rig(rig_with(**screen))


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("phases.main.contrasts=[10,30,80]", "less than or equal to 1"),
        ("phases.main.feedback_contrasts=[0.5]", "which contrasts lacks"),
        ("speeds_deg_s=[3,3]", "twice"),
        ("speeds_deg_s=[0.5]", "a right answer would be void"),
        ("layout.distance_deg=5", "overlap"),
        ("grating.edge_deg=3", "less than grating.radius_deg"),
        ("phases.main.repeats=1000000", "10,000 trials"),
    ],
)
def test_a_mistaken_protocol_is_refused_by_name(setting, cause):
    assert cause in refusal("simulate", TASK, "--participants", 1, *each("--set", [setting]))
