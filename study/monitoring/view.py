"""What the experimenter's view says, given the status updates of a sitting so far.

Unless the terminal is private, a participant may read it. Then it names no condition, and says
nothing that depends on how a response compares with its stimulus.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil
from statistics import fmean

from belieflab.configs.factors import cell_label
from belieflab.hardware.devices import Devices
from belieflab.records.schema import CheckAnswer, Marker, PassiveTrial, Trial
from belieflab.records.session import Session
from belieflab.session.experiment import PlannedTrial, Step
from belieflab.session.frame_loop import SittingStatus, StatusUpdate
from belieflab.session.pages.comprehension import TRIES
from belieflab.session.quality.checks import WINDOW
from belieflab.study.monitoring.quality import quality_checks_of

_BAR = 30
_PACE_TRIALS, _MIN_PACE_TRIALS = 60, 3
_TREND_TRIALS, _MIN_TREND_TRIALS = 100, 40
_MANY_TRIALS_WITH_DROPS = 5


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
        self._status = SittingStatus()
        self._missed: dict[int, int] = {}
        self._last_marker: Marker | None = None
        self._lost_markers = 0
        self._since_s: float | None = None
        self._trial_durations_s: deque[float] = deque(maxlen=_PACE_TRIALS)

    @property
    def share_done(self) -> float:
        return self._done / len(self._phases)

    def take(self, update: StatusUpdate, time_s: float) -> None:
        if isinstance(update, SittingStatus):
            self._status, self._since_s = update, None if update.what else time_s
        elif isinstance(update, CheckAnswer) and not update.right:
            self._missed[update.number] = update.attempt
        elif isinstance(update, Marker):
            self._last_marker = update
            self._lost_markers += update.lost
        elif isinstance(update, Trial):
            self._attempts.append(update)
            if update.valid:  # So void attempts count toward the time that a trial takes.
                if self._since_s is not None:
                    self._trial_durations_s.append(time_s - self._since_s)
                self._done, self._since_s = self._done + 1, time_s

    def lines(self, now: datetime) -> list[StatusLine]:
        header = self._header
        title = f"{header.participant}, {header.experiment} run {header.run}"
        if self._private and header.condition:
            title += f", condition {header.condition}"
        if self._private and header.levels:
            title += f", {cell_label(header.levels)}"
        if header.source != "human":
            title += f" ({header.source})"
        filled, total = int(_BAR * self.share_done), len(self._phases)
        bar = f"[{'#' * filled}{'-' * (_BAR - filled)}] {self._done} of {total} trials"
        if void := len(self._attempts) - self._done:
            bar += f", {void} void"
        return [
            StatusLine("Session", title),
            StatusLine("Progress", bar),
            StatusLine("Now", self._now(), self._status.what.startswith("paused")),
            StatusLine("Time left", self._time_left(now)),
            *self._device_lines(),
            *self._marker_lines(),
            *self._responding(),
        ]

    def _now(self) -> str:
        if self._status.what or self._done == len(self._phases):
            return self._status.what or "the last trial is done, but the session still runs"
        phases, phase = self._parts, self._phases[self._done]
        trial = self._phases[: self._done + 1].count(phase)
        # A lab may have called a phase "heavy puck".
        name = f" ({phase})" if self._private else ""
        return (
            f"part {phases.index(phase) + 1} of {len(phases)}{name}, "
            f"trial {trial} of {self._phases.count(phase)}"
        )

    def _time_left(self, now: datetime) -> str:
        if len(self._trial_durations_s) < _MIN_PACE_TRIALS:
            return "known after a few trials"
        left_s = fmean(self._trial_durations_s) * (len(self._phases) - self._done)
        end = now + timedelta(seconds=left_s)
        return f"about {ceil(left_s / 60)} min, until {end:%H:%M}, without rests"

    def _device_lines(self) -> Iterator[StatusLine]:
        if (fault := self._status.fault) is not None:
            yield StatusLine("Devices", str(fault), True)
            return
        devices, recent = self._devices, self._attempts[self._earlier :][-WINDOW:]
        of_recent = f"of the last {len(recent)} trials"
        label = "Headset" if devices.headset else "Screen"
        counted = [trial.dropped_frames for trial in recent if trial.dropped_frames is not None]
        if counted:
            late = sum(map(bool, counted))
            yield StatusLine(
                label, f"dropped frames in {late} {of_recent}", late >= _MANY_TRIALS_WITH_DROPS
            )
        elif not devices.camera:
            yield StatusLine(label, "dropped frames are not counted" if recent else "ready")
        if devices.tracker:
            yield StatusLine("Tracker", *self._checks.tracker_status(recent))
        if devices.camera:
            yield StatusLine("Camera", "streaming")

    def _marker_lines(self) -> Iterator[StatusLine]:
        if (last := self._last_marker) is None:
            return
        text = f"{last.number} so far"
        if self._lost_markers:
            text += f", {self._lost_markers} of them lost"
        if last.serial_sent is False:
            text += "; the trigger box does not answer: plug it in again"
        if last.lsl_connected is False:
            text += "; no program records the LSL stream"
        yield StatusLine("Markers", text, last.lost)

    def _responding(self) -> Iterator[StatusLine]:
        warnings = list(self._checks.response_warnings(self._attempts))
        if (tries := max(self._missed.values(), default=0)) > 1:
            warnings.append(
                f"a question on the instructions was missed in {tries} of {TRIES} tries"
            )
        if self._private and self._attempts and (expected := self._checks.expectation):
            phase = self._attempts[-1].phase
            trend = self._checks.trend(
                t for t in self._attempts[-_TREND_TRIALS:] if t.phase == phase
            )
            if len(trend.stimuli) >= _MIN_TREND_TRIALS and trend.verdict == "flat":
                warnings.append(f"{expected.claim}, and hardly do")
        for warning in warnings:
            yield StatusLine("Responses", warning, True)
        if not warnings:
            yield StatusLine("Responses", "nothing odd")
