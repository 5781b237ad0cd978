"""What an experiment is: a deterministic function of protocol, seed and the responses so far.

`ExperimentProfile` is what a study asks of it, and `Experiment` adds the procedure. Most tasks
build on `Task` or `StepwiseExperiment`, which get the window and the replay from one ``trial``.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Self, TypeVar
from typing import Protocol as Interface

from belieflab.configs.devices import Device
from belieflab.configs.errors import UserError
from belieflab.configs.factors import Levels, cell_label, crossed, varying
from belieflab.configs.files import read_text
from belieflab.configs.loader import load_settings, validate
from belieflab.configs.protocol import Protocol
from belieflab.configs.rig import Rig
from belieflab.configs.task_files import PROTOCOL_FILE
from belieflab.configs.texts import Texts, shipped_texts
from belieflab.records.kinds import TaskKind
from belieflab.records.motion.recording import Recording
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import (
    TRIAL_COLUMNS,
    Header,
    PassiveTrial,
    Record,
    Response,
    TaskDescription,
    Trial,
)
from belieflab.session.checks.calibration_part import CalibrationPart
from belieflab.session.design.levels import settings_at, with_checked_levels, with_level_columns
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.pages.wording import Wording
from belieflab.session.quality.checks import QualityChecks
from belieflab.session.scenes.scene import BLACK, Clip, Placed, Scene
from belieflab.session.scenes.world import World
from belieflab.session.setup import Needs
from belieflab.session.source_copies import code_checksums, source_checksums

if TYPE_CHECKING:
    from belieflab.session.simulated_responder import SimulatedDeviceUser

ProtocolT = TypeVar("ProtocolT", bound=Protocol)
StimulusT = TypeVar("StimulusT", bound=Record)
ResponseT = TypeVar("ResponseT", bound=Response)
TrialT = TypeVar("TrialT", bound=Trial)
Role = Literal["welcome", "adaptation", "level", "phase", "break"]


@dataclass(frozen=True)
class Instructions:
    """A screen of text. A new sitting repeats the last instructions of each role but the break."""

    role: Role
    title: str
    body: str
    """``{key}`` stands for the response key, and ``{left}`` and the like for the rig's others."""
    pictures: tuple[Placed, ...] = ()
    clip: Clip | None = None
    """What follows the text, even where instructions are skipped."""
    body_for: Callable[[int], str] | None = field(default=None, compare=False)
    """Returns the body for another number of trials, as when the levels of a factor are mixed."""
    essential: bool = False
    """Whether the data depend on it, so that it is shown even where instructions are skipped."""


@dataclass(frozen=True)
class PlannedTrial:
    """A trial that waits for its response."""

    phase: str
    trial: int
    stimulus: Record
    levels: Levels = field(default_factory=dict)


Step = Instructions | PassiveTrial | PlannedTrial
Schedule = Generator[Step, Any, None]
"""Yields steps. A planned trial is answered with its last attempt, valid unless given up."""


class FailedAttempt(UserError):
    """A fault in the task's own code. The attempt is logged as void, and the sitting ends."""

    def __init__(self, message: str, response: Response) -> None:
        super().__init__(message)
        self.response = response


class Observer(Interface):
    """A simulated participant, whose fields are their true parameters."""

    def respond(self, phase: str, stimulus: Any, random: RandomStream) -> Response: ...

    def model_dump(self) -> dict[str, Any]: ...


class ExperimentProfile(TaskKind, ABC, Generic[ProtocolT]):
    """What an experiment tells the study: its protocol, texts, files, rig and simulation."""

    protocol_type: type[ProtocolT]
    needs_protocol_file: ClassVar[bool] = True
    """Whether a study must have its own copy of the defaults in ``protocols``."""
    quality_type: ClassVar[type[QualityChecks]] = QualityChecks
    calibrations: ClassVar[Mapping[str, CalibrationPart]] = {}
    """What ``belieflab calibrate`` measures for this task, in its order."""
    settings_for_devices: ClassVar[Sequence[str]] = ()
    """The ``KEY=VALUE`` pairs that ``simulate --devices`` implies."""
    demo_cohort: ClassVar[Sequence[Mapping[str, Any]]] = ()
    """The fixed parameters of each person in ``belieflab demo --all``."""
    in_short_demo: ClassVar[bool] = False

    def __init__(self, header: Header, texts: Texts | None = None) -> None:
        self.header, self.texts = header, texts or shipped_texts(self.name)
        self.protocol = validate(self.protocol_type, header.protocol, "the session's protocol")
        participant, run = header.recorded_as
        self.random = RandomStream(
            header.seed, participant, header.experiment, run, *header.levels.values()
        )
        factors = self.protocol.factors
        self.levels = {
            name: next(iter(one.levels)) for name, one in factors.items()
        } | header.levels
        """The level of each factor, by the factor's name."""
        self._at_levels: dict[str, Any] = {cell_label(header.levels): self}
        if columns := dict.fromkeys(header.task.factors if header.task else ()) | self.levels:
            for name in ("trial_type", "passive_type"):
                if record := getattr(self, name):
                    setattr(self, name, with_level_columns(record, tuple(columns.items())))

    # The levels of factors. An instance has one set of settings, so each cell has its own.

    def at(self, step: PlannedTrial | Trial | PassiveTrial) -> Self:
        """Return the experiment with the settings of a trial's levels."""
        if isinstance(step, PlannedTrial):
            return self.at_levels(step.levels)
        factors = self.protocol.factors
        logged = {name: getattr(step, name, "") for name in factors}
        return self.at_levels({n: one for n, one in logged.items() if one in factors[n].levels})

    def at_levels(self, levels: Levels) -> Self:
        given = levels | self.header.levels
        levels = {name: given[name] for name in self.protocol.factors if name in given}
        if (label := cell_label(levels)) not in self._at_levels:
            protocol = settings_at(self.header.shared_protocol, levels)
            header = self.header.model_copy(update={"levels": levels, "protocol": protocol})
            self._at_levels[label] = type(self)(header, self.texts)
        return self._at_levels[label]

    def at_each_level(self) -> list[Self]:
        """Return the experiment for each combination of the levels that come in this session."""
        return list(map(self.at_levels, crossed(varying(self.protocol.factors, "block", "trial"))))

    # The protocol, the texts and the files.

    @classmethod
    def load_protocol(cls, path: Path | None = None, overrides: Sequence[str] = ()) -> ProtocolT:
        """Lay a protocol file, and then ``KEY=VALUE`` pairs, over the defaults, and check them."""
        described = cls.description()
        return with_checked_levels(
            lambda changes: cls.read_protocol(path, [*overrides, *changes]),
            TRIAL_COLUMNS | described.columns | described.passive_columns,
            str(path or "the protocol"),
        )

    @classmethod
    def read_protocol(cls, path: Path | None, overrides: Sequence[str]) -> ProtocolT:
        """Read one set of settings, and take in the files that they name."""
        return load_settings(
            cls.protocol_type, cls.name, path, overrides, cls.default_protocol_text()
        )

    @classmethod
    def default_protocol_text(cls) -> str:
        """Return the defaults as a commented TOML file."""
        return read_text(cls.source_file().with_name(PROTOCOL_FILE))

    @classmethod
    @cache
    def source_file(cls) -> Path:
        return Path(inspect.getfile(cls))

    @classmethod
    def complete_texts(cls, texts: Texts) -> Texts:
        """Return a study's texts, with those that the experiment brings itself."""
        return texts

    def method_text(self) -> str:
        """Return the procedure in words, with the numbers of the protocol."""
        return ""

    def session_description(self) -> TaskDescription:
        """Return all that a session with this protocol stores of its task."""
        own = {
            "procedure": self.method_text() or None,
            "sources": source_checksums(type(self)),
            "code": code_checksums(type(self)),
        }
        return self.description().model_copy(update=own)

    def remarks(self) -> list[str]:
        """Return warnings about a procedure that is allowed, but probably not intended."""
        return []

    def read_files_from(self, folder: Path) -> None:
        """Take pictures and sounds from the copies that a session's folder holds."""

    def store_files(self, folder: Path) -> None:
        """Copy the pictures and sounds that the experiment uses into a session's folder."""

    # The rig.

    def check_rig(self, rig: Rig) -> None:
        """Refuse a rig on which the task cannot be run."""

    def rig_needs(self, rig: Rig) -> Needs:
        """Return what must be opened and loaded before the first trial."""
        return Needs(self.protocol.devices(), self.surroundings(rig), texts=self.texts)

    def device_checks(self, device: Device) -> Mapping[str, Callable[[FrameLoop], str]]:
        """Return this task's own tests of a device, by name, for ``belieflab check``.

        Each returns what it found, or raises a `UserError`.
        """
        return {}

    def surroundings(self, rig: Rig | None) -> World:
        """Return what someone in a headset has around them while they read."""
        return World(BLACK)

    def align(self, loop: FrameLoop) -> dict[str, Any]:
        """See that the virtual room is in its place, and return what the log keeps of that."""
        return {}

    # Simulated participants.

    @abstractmethod
    def draw_observer(self, traits: Mapping[str, Any], random: RandomStream) -> Observer:
        """Draw a simulated participant, with some parameters fixed."""

    def simulated_device_user(self, observer: Observer) -> "SimulatedDeviceUser":
        """Return who carries out an observer's responses in ``simulate --devices``."""
        raise UserError(f"{self.name} cannot be simulated with devices. Leave out --devices.")


class Experiment(ExperimentProfile[ProtocolT], Generic[ProtocolT, StimulusT, ResponseT, TrialT]):
    """One session's procedure. It holds no state, and does not know who responds."""

    response_type: type[ResponseT]
    advice: ClassVar[Mapping[str, str]] = {}
    """The entry of the texts that is shown after a void attempt, by how its reason begins."""

    # What comes when.

    @abstractmethod
    def schedule(self) -> Schedule:
        """Yield the session from its first screen to its last trial."""

    def instructions_from(
        self, role: Role, title: str, body: str, **values: object
    ) -> Instructions:
        """Return instructions from two entries of the texts. ``total`` is a number of trials."""

        def body_for(total: int) -> str:
            return self.texts(body, **values | {"total": total})

        texts = self.texts(title, **values), self.texts(body, **values)
        return Instructions(role, *texts, body_for=body_for)

    def outline(self) -> list[Step]:
        """Return the session's steps. Only their stimuli may depend on the responses."""
        return self.steps_of(self.schedule())

    def steps_of(self, schedule: Schedule) -> list[Step]:
        """Go through a schedule with made-up answers."""
        steps, answer = [], None
        with suppress(StopIteration):
            while True:
                steps.append(step := schedule.send(answer))
                answer = self.at(step).any_answer(step) if isinstance(step, PlannedTrial) else None
        return steps

    def any_answer(self, planned: PlannedTrial) -> TrialT | None:
        """Return what a schedule that looks at its answers needs to go on."""
        return None

    # What the log keeps.

    def judge(self, stimulus: StimulusT, response: ResponseT) -> dict[str, Any]:
        """Return the columns that follow from a response, ``void_reason`` among them."""
        return {}

    def logged_response(self, stimulus: StimulusT, trial: TrialT) -> ResponseT:
        """Return the response within a logged trial, from which its other columns follow."""
        fields = set(self.response_type.model_fields)
        return self.response_type(**trial.model_dump(include=fields))

    def gives_up(self, trial: TrialT) -> bool:
        """Tell whether a void attempt is the trial's last, where it would be repeated."""
        return False

    # What is seen. `StepwiseExperiment` has the first four from ``trial`` and ``feedback``.

    @abstractmethod
    def collect(self, stimulus: StimulusT, loop: FrameLoop) -> ResponseT:
        """Show a stimulus to a person and take their response."""

    @abstractmethod
    def trial_clip(self, trial: TrialT, recording: Recording | None = None) -> Clip:
        """Return what was on the screen until the response ended, with any recorded motion."""

    @abstractmethod
    def outcome_clip(self, trial: TrialT) -> Clip:
        """Return what follows a valid response."""

    def show_outcome(self, trial: TrialT, loop: FrameLoop) -> None:
        """Show a person what follows a valid response."""
        loop.play(self.outcome_clip(trial))

    def void_page(self, trial: TrialT, wording: Wording) -> Scene | None:
        """Return what explains a void attempt. A pause needs nothing: it had its own page."""
        if trial.rt_s is None:
            return None
        reason = trial.void_reason or ""
        entries = (entry for start, entry in self.advice.items() if reason.startswith(start))
        return wording.void_page(next(entries, None))

    def waits_after(self, trial: TrialT) -> bool:
        """Tell whether the participant starts the next trial themselves."""
        return False

    def passive_trial_clip(self, passive: PassiveTrial) -> Clip:
        """Return something that the schedule gives the participant to watch."""
        raise TypeError(f"{self.name} shows no {passive.event}.")

    @abstractmethod
    def describe(self, trial: TrialT) -> str:
        """Put a trial in a few words, for the caption of a replay."""

    def simulated_end_s(self, trial: TrialT, onset_s: float) -> float:
        """Return the time on a simulation's clock when an attempt and its outcome are over."""
        end_s = onset_s + self.trial_clip(trial).duration_s
        return end_s + self.outcome_clip(trial).duration_s if trial.valid else end_s
