"""An experiment with records of its own, written as steps: interception timing, as an example."""

import pytest

from belieflab.experiments.interception_timing.scenes import Screens
from belieflab.experiments.interception_timing.task import InterceptionTiming
from belieflab.records.session import read_session
from belieflab.session import finding
from belieflab.session.replay import session_clips
from belieflab.session.steps.results import MadeUpAnswer
from belieflab.session.steps.stepwise import StepwiseExperiment
from belieflab.session.task import Show, WaitForKey
from tests.support.commands import succeeds
from tests.support.own_tasks import Participant, folder_of, trials_of


class TimingInSteps(StepwiseExperiment, InterceptionTiming):
    name = InterceptionTiming.name
    default_protocol_text = InterceptionTiming.default_protocol_text

    def trial(self, stimulus):
        timing, screens = self.protocol.timing, Screens(self.protocol, stimulus)
        yield Show(screens.fixation, timing.fixation_s)
        drift = yield WaitForKey(screens.drifting, timeout_s=timing.motion_s, allow_miss=True)
        if drift:
            return {"onset_s": drift.onset_s, "rt_s": drift.rt_s}
        press = yield WaitForKey(screens.waiting)
        return {
            "onset_s": drift.onset_s,
            "rt_s": press.down_s - drift.onset_s,
            "response_s": press.rt_s,
            "shown_s": press.onset_s - drift.onset_s,
        }

    def feedback(self, trial):
        timing, screens = self.protocol.timing, Screens(self.protocol, trial)
        yield Show(screens.feedback(trial.error_deg, trial.hit), timing.feedback_s)
        yield Show(screens.blank, timing.blank_s)

    def answer_in(self, trial):
        if trial.response_s is None:
            return MadeUpAnswer(rt_s=trial.rt_s or 0.0)
        return MadeUpAnswer(rt_s=trial.response_s, missed=True)


def test_the_log_and_the_replay_are_those_of_the_experiment_itself(monkeypatch):
    def script(person):
        for key, after_s in (("space", 0.5), ("space", 1.8), ("escape", 0.1)):
            while not (person.frames[-1].scene.field and person.frames[-1].scene.field.grating):
                yield
            yield from person.wait(after_s)
            yield from person.tap(key)

    with monkeypatch.context() as patch:
        patch.setattr(finding, "load_task", lambda name: TimingInSteps)
        Participant(script).run(TimingInSteps, "--skip-intro")
        in_steps = session_clips(read_session(folder_of(TimingInSteps)))[1]
    early, valid = trials_of(TimingInSteps)
    assert (early.valid, early.rt_s) == (False, pytest.approx(0.5))
    assert (valid.shown_s, valid.response_s) == pytest.approx((1.0, 0.8))
    succeeds("replay", folder_of(TimingInSteps), "--verify")
    itself = session_clips(read_session(folder_of(TimingInSteps)))[1]
    assert in_steps.duration_s == pytest.approx(itself.duration_s)
    for tenths in range(round(10 * itself.duration_s)):
        ours, theirs = (clip.scene_at(tenths / 10 + 0.05).field for clip in (in_steps, itself))
        assert (ours.marks, bool(ours.grating)) == (theirs.marks, bool(theirs.grating))
