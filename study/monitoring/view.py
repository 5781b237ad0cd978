"""What the experimenter's view says, given the news of a sitting so far.

Unless the terminal is private, a participant may read it. Then it names no condition, and says
nothing that depends on how a response compares with its stimulus.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil
from statistics import fmean

from belieflab.hardware.devices import Devices
from belieflab.records.schema import CheckAnswer, PassiveTrial, Trial
from belieflab.records.session import Session
from belieflab.session.experiment import PlannedTrial, Step
from belieflab.session.frame_loop import SittingStatus, StatusUpdate
from belieflab.session.pages.comprehension import TRIES
from belieflab.session.quality.checks import WINDOW
from belieflab.study.monitoring.quality import quality_checks_of

_BAR = 30
_PACE_TRIALS, _MIN_PACE_TRIALS = 60, 3
_TREND_TRIALS, _MIN_TREND_TRIALS = 100, 40
_MANY_STUTTERS = 5


@dataclass(frozen=True)
class StatusLine:
    label: str
    text: str
    alarm: bool = False


class View:
    def __init__(
        self, session: Session, steps: Sequence[Step], devices: Devices, private: bool
    ) -> None:
        self._header, self._devices, self._private = session.header, devices, private
        self._phases = [step.phase for step in steps if isinstance(step, PlannedTrial)]
        shown = (step.phase for step in steps if isinstance(step, PlannedTrial | PassiveTrial))
        self._parts = list(dict.fromkeys(shown))
        self._checks = quality_checks_of(session)
        self._attempts = session.trials
        self._earlier = len(self._attempts)
        self._done = sum(trial.valid for trial in self._attempts)
        self._doing = SittingStatus()
        self._missed: dict[int, int] = {}
        self._since_s: float | None = None
        self._paces_s: deque[float] = deque(maxlen=_PACE_TRIALS)

    @property
    def share_done(self) -> float:
        return self._done / len(self._phases)

    def take(self, news: StatusUpdate, time_s: float) -> None:
        if isinstance(news, SittingStatus):
            self._doing, self._since_s = news, None if news.what else time_s
        elif isinstance(news, CheckAnswer) and not news.right:
            self._missed[news.number] = news.attempt
        elif isinstance(news, Trial):
            self._attempts.append(news)
            if news.valid:  # So void attempts count toward the time that a trial takes.
                self._paces_s.extend([] if self._since_s is None else [time_s - self._since_s])
                self._done, self._since_s = self._done + 1, time_s

    def lines(self, now: datetime) -> list[StatusLine]:
        header = self._header
        title = f"{header.participant}, {header.experiment} run {header.run}"
        title += f", condition {header.condition}" * bool(self._private and header.condition)
        title += f" ({header.source})" * (header.source != "human")
        filled, total = int(_BAR * self.share_done), len(self._phases)
        bar = f"[{'#' * filled}{'-' * (_BAR - filled)}] {self._done} of {total} trials"
        void = len(self._attempts) - self._done
        return [
            StatusLine("Session", title),
            StatusLine("Progress", bar + f", {void} void" * bool(void)),
            StatusLine("Now", self._now(), self._doing.what.startswith("paused")),
            StatusLine("Time left", self._time_left(now)),
            *self._health(),
            *self._responding(),
        ]

    def _now(self) -> str:
        if self._doing.what or self._done == len(self._phases):
            return self._doing.what or "the last trial is done, but the session still runs"
        phases, phase = self._parts, self._phases[self._done]
        trial = self._done - self._phases.index(phase) + 1
        # A lab may have called a phase "heavy puck".
        name = f" ({phase})" * self._private
        return (
            f"part {phases.index(phase) + 1} of {len(phases)}{name}, "
            f"trial {trial} of {self._phases.count(phase)}"
        )

    def _time_left(self, now: datetime) -> str:
        if len(self._paces_s) < _MIN_PACE_TRIALS:
            return "known after a few trials"
        left_s = fmean(self._paces_s) * (len(self._phases) - self._done)
        end = now + timedelta(seconds=left_s)
        return f"about {ceil(left_s / 60)} min, until {end:%H:%M}, without rests"

    def _health(self) -> Iterator[StatusLine]:
        if (fault := self._doing.fault) is not None:
            yield StatusLine("Devices", str(fault), True)
            return
        devices, recent = self._devices, self._attempts[self._earlier :][-WINDOW:]
        of_recent = f"of the last {len(recent)} trials"
        label = "Headset" if devices.headset else "Screen"
        counted = [trial.dropped_frames for trial in recent if trial.dropped_frames is not None]
        if counted:
            late = sum(map(bool, counted))
            yield StatusLine(label, f"dropped frames in {late} {of_recent}", late >= _MANY_STUTTERS)
        elif not devices.camera:
            yield StatusLine(label, "dropped frames are not counted" if recent else "ready")
        if devices.tracker:
            yield StatusLine("Tracker", *self._checks.tracker_status(recent))
        if devices.camera:
            yield StatusLine("Camera", "streaming")

    def _responding(self) -> Iterator[StatusLine]:
        signs = list(self._checks.response_warnings(self._attempts))
        if (tries := max(self._missed.values(), default=0)) > 1:
            signs.append(f"a question on the instructions was missed in {tries} of {TRIES} tries")
        if self._private and self._attempts and (expected := self._checks.expectation):
            phase = self._attempts[-1].phase
            trend = self._checks.trend(
                t for t in self._attempts[-_TREND_TRIALS:] if t.phase == phase
            )
            if len(trend.stimuli) >= _MIN_TREND_TRIALS and trend.verdict == "flat":
                signs.append(f"{expected.claim}, and hardly do")
        for sign in signs:
            yield StatusLine("Responses", sign, True)
        if not signs:
            yield StatusLine("Responses", "nothing odd")
