"""What every session records, whatever its experiment."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from belieflab.configs.factors import cell_label
from belieflab.records.columns import (
    Column,
    ColumnRole,
    SessionFactor,
    column,
    column_of_types,
    describe_column,
)

FORMAT_VERSION = 2

Source = Literal["human", "pilot", "simulated", "imported"]


PRACTICE, MAIN = "practice", "main"
MARKED_INVALID = "marked invalid in the table"


class Record(BaseModel):
    """Frozen values with their units in their names. What is unknown is None, never NaN."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ImportOrigin(Record):
    """The table that an imported session came from."""

    file_name: str
    sha256: str
    options: dict[str, Any]


class Allocation(Record):
    """How a participant's condition was assigned, and where the experimenter overrode the study."""

    by: Literal["list", "fewest", "earlier run", "hand"]
    list: int | None = None
    place: int | None = None
    due_condition: str | None = None
    """What a condition that was chosen by hand would otherwise have been."""
    due_levels: dict[str, str] | None = None
    """The same for the levels of factors."""
    due_visit: int | None = None
    """The visit that was due, if another was chosen by hand."""
    skipped_tasks: tuple[str, ...] = ()
    """Those that come earlier in the study's order, and were not finished."""

    @property
    def overrides(self) -> tuple[str, ...]:
        found = []
        if self.by == "hand" and self.due_condition:
            found.append(f"the condition was chosen by hand, where {self.due_condition} was due")
        if self.due_levels:
            found.append(f"a level was chosen by hand, where {cell_label(self.due_levels)} was due")
        if self.due_visit:
            found.append(f"the visit was chosen by hand, where visit {self.due_visit} was due")
        if self.skipped_tasks:
            tasks = " and ".join(self.skipped_tasks)
            found.append(f"it began before {tasks}, against the study's order")
        return tuple(found)


class Correction(Record):
    """A later change of a session's ID or run, or of what it replaces. Logs are never edited."""

    time: str
    """In UTC, to the microsecond, so that corrections sort as text."""
    participant: str | None = None
    run: int | None = None
    replaces: tuple[str, ...] = ()
    """The keys of imported sessions that no longer count, since this one corrects them."""


Columns = dict[Annotated[str, Field(pattern=r"^[^\W\d_]\w*$")], Column]


class PassiveTable(Record):
    """Describes a task's passive trials: those that are shown without asking for a response."""

    event: str
    """Its name in the log."""
    label: Annotated[str, Field(pattern=r"^[a-z0-9]+$")]
    """Its name as a task of its own in an export."""
    about: str
    columns: Columns


class TaskDescription(Record):
    """What a session keeps of its task, so that it opens, merges and exports without any code."""

    columns: Columns
    """The task's own columns, and any common column whose description it overrides."""
    passive: PassiveTable | None = None
    procedure: str | None = None
    """The sentences for a methods section."""
    label_settings: tuple[str, ...] = ()
    sources: dict[str, str] = {}
    """The SHA-256 of each source file of a lab's own task, by the file's name."""
    code: dict[str, str] = {}
    """The same without comments, docstrings, layout and ``simulate``: a part of the protocol."""
    position_unit: str | None = None
    """Of the mouse's positions in the steps of a lab's own task."""

    @property
    def roles(self) -> dict[ColumnRole, str]:
        return {column.role: name for name, column in self.columns.items() if column.role}

    @property
    def factors(self) -> dict[str, SessionFactor]:
        return {name: column.factor for name, column in self.columns.items() if column.factor}

    @property
    def samples(self) -> str | None:
        """The name of the column of samples, if the task has one."""
        return next((name for name, column in self.columns.items() if column.channels), None)

    @property
    def channels(self) -> dict[str, Column]:
        meanings = self.columns[self.samples].channels if self.samples else None
        return {
            name: column_of_types(name, {float}, False).model_copy(update={"meaning": meaning})
            for name, meaning in (meanings or {}).items()
        }

    def with_factors(self, factors: Mapping[str, SessionFactor]) -> "TaskDescription":
        """Return the description with a column for each factor, in passive trials too."""
        columns = {name: factor.column() for name, factor in factors.items()}
        passive = self.passive and self.passive.model_copy(
            update={"columns": columns | self.passive.columns}
        )
        return self.model_copy(update={"columns": columns | self.columns, "passive": passive})

    @property
    def trial_columns(self) -> dict[str, Column]:
        """The columns of a table of trials: the common ones, and then the task's."""
        columns = TRIAL_COLUMNS | self.columns
        return {name: column for name, column in columns.items() if not column.bulky}

    @property
    def passive_columns(self) -> dict[str, Column]:
        return PASSIVE_COLUMNS | (self.passive.columns if self.passive else {})


class Header(Record):
    """The contents of ``session.json``: all that is fixed when a session begins.

    A header that was read has the ID and the run that hold after all corrections.
    """

    format_version: int = FORMAT_VERSION
    key: str = ""
    """Names this session for ever, on any PC. It is given when the session is stored."""
    participant: str
    experiment: str
    run: int
    source: Source
    created: str
    versions: dict[str, str]
    seed: int | None = None
    condition: str | None = None
    counterbalance: dict[str, int] = {}
    levels: dict[str, str] = {}
    """Of the factors that vary between people or by visit, and so hold for the whole session."""
    visit: int | None = None
    """Counts the participant's visits from 1, if a factor varies by visit."""
    allocation: Allocation | None = None
    protocol: dict[str, Any]
    """The settings of this session, with the changes that its ``levels`` make."""
    protocol_before_levels: dict[str, Any] | None = None
    """The same without those changes, if there are any."""
    task: TaskDescription | None = None
    """Format 1 stored none. `Session.task` is there for every session."""
    rig: dict[str, Any] | None = None
    observer: dict[str, Any] | None = None
    observer_by_cell: dict[str, dict[str, Any]] = {}
    """A simulated person's parameters in each cell, if a factor varies by block or by trial."""
    imported: ImportOrigin | None = None
    recorded: tuple[str, int] | None = Field(default=None, exclude=True)
    corrections: tuple[Correction, ...] = Field(default=(), exclude=True)

    @property
    def recorded_as(self) -> tuple[str, int]:
        """The ID and the run before any correction. The log and the random streams use these."""
        return self.recorded or (self.participant, self.run)

    @property
    def shared_protocol(self) -> dict[str, Any]:
        """The protocol as the lab wrote it, which is the same for all groups and visits."""
        return self.protocol_before_levels or self.protocol

    @property
    def label(self) -> str:
        return f"{self.participant}, {self.experiment} run {self.run}"

    @property
    def lineage(self) -> frozenset[str]:
        """This session's key, and those of all that it has replaced."""
        return frozenset([self.key, *(key for one in self.corrections for key in one.replaces)])


class Event(Record):
    """One line of ``events.jsonl``."""

    event: ClassVar[str]


class Sitting(Event):
    """The start of one visit: the first, or a resumption."""

    event = "sitting"
    sitting: int
    started: str
    versions: dict[str, str]
    rig: dict[str, Any] | None = None
    checks: dict[str, Any] = {}
    instructions_shown: bool = False
    texts: dict[str, Any] | None = None
    """All that the participant could be shown, with its language and the questions on it."""

    @property
    def language(self) -> str | None:
        return self.texts["language"] if self.texts else None

    @property
    def changed_task(self) -> dict[str, dict[str, str]] | None:
        """The task's ``code`` and ``sources``, if its code is not what the session began with."""
        return self.checks.get("changed_task")


class CheckAnswer(Event):
    """An answer to a question on the instructions."""

    event = "check"
    number: int
    attempt: int
    question: str
    answers: tuple[str, ...]
    """From left to right."""
    chosen: str
    right: bool
    onset_s: float
    rt_s: float


class Pause(Event):
    """An interruption after which the sitting went on."""

    event = "pause"
    reason: str
    onset_s: float
    duration_s: float


MarkerKind = Literal[
    "start",
    "lead-in",
    "onset",
    "response",
    "release",
    "feedback",
    "passive",
    "pause",
    "resume",
    "end",
]


class Marker(Event):
    """A moment that was sent to another recording system, such as an EEG amplifier."""

    event = "marker"
    sitting: int
    time_s: float = column("When the frame appeared or the key moved, on the clock of onset_s.")
    label: str = column("What happened, as an LSL stream of text has it.")
    code: int = column("The same as a number, as a trigger box has it.")
    number: int = column("Counts the sitting's markers in the order of sending, from 1.")
    phase: str | None = column("The part of the session.", default=None)
    trial: int | None = column("The trial within its phase.", default=None)
    attempt: int | None = column("The attempt at that trial.", default=None)
    passive_trial: int | None = column("The passive trial within its phase.", default=None)
    key: str | None = column("The key or button of a response.", default=None)
    lsl_s: float | None = column("The marker's time stamp, on this PC's LSL clock.", default=None)
    lsl_connected: bool | None = column("Whether a program had the LSL stream open.", default=None)
    serial_s: float | None = column(
        "When the code went to the trigger box, on the clock of onset_s.", default=None
    )
    serial_sent: bool | None = column("Whether the trigger box took the code.", default=None)

    @property
    def lost(self) -> bool:
        return False in (self.lsl_connected, self.serial_sent)


class Stop(Event):
    """The early end of a sitting."""

    event = "stop"
    reason: str


class End(Event):
    """The mark of a finished session."""

    event = "end"


class Response(Record):
    """What any answer has. An experiment's own response adds the measurement."""

    onset_s: float | None = column(
        "When the stimulus appeared, from the start of the sitting.", default=None
    )
    rt_s: float | None = column("From the stimulus to the start of the response.", default=None)
    void_reason: str | None = column(
        "Why the attempt does not count, in the program's words.", default=None
    )
    dropped_frames: int | None = column(
        "Refreshes of the display without a new frame, until the response.", default=None
    )


class PassiveTrial(Event):
    """Something that a participant watches and does not answer."""

    export_label: ClassVar[str]
    """Its table is a task of this name in an export, and the class's docstring describes it."""

    phase: str = column("The part of the session. Practice is not meant to be analysed.")
    number: int = column("Counts the passive trials of a phase, from 1.")
    sitting: int | None = column(
        "1, and one more after each resumption of the session.", default=None
    )
    onset_s: float | None = column(
        "When the stimulus appeared, from the start of the sitting.", default=None
    )


class _TrialIdentity(Event):
    participant: str = column("The participant's ID.")
    experiment: str = column("The task.")
    run: int = column("Counts the participant's sessions of this task.")
    sitting: int | None = column(
        "1, and one more after each resumption of the session.", default=None
    )
    display: str | None = column(
        "Whether the task ran on a screen or in a VR headset.", default=None
    )
    condition: str | None = column("The participant's condition.", default=None)
    phase: str | None = column(
        "The part of the session. Practice is not meant to be analysed.", default=None
    )
    trial: int = column("Counts the trials of a phase, from 1.")
    attempt: int = column("Counts the attempts at a trial. A void attempt was repeated.", default=1)
    valid: bool = column("Whether the attempt counts.")
    source: Source = column("Where the data come from.")


class Trial(Response, _TrialIdentity):
    """One attempt at one trial. A task's ``Columns`` add its stimulus, response and outcome.

    Attributes
    ----------
    phase, trial, attempt
        Where it stands in the session. Trials and attempts count from 1.
    valid, void_reason
        Whether it counts, and if not, why.
    onset_s, rt_s, dropped_frames
        When the stimulus appeared, how soon the response began, and the refreshes that were missed.

    Examples
    --------
    >>> class Columns(Trial):
    ...     side: str = column("Where the picture was.")
    >>> {"side", "rt_s"} <= set(Columns.model_fields)
    True
    """

    event = "trial"


def columns_of(record: type[Record]) -> dict[str, Column]:
    return {name: describe_column(name, field) for name, field in record.model_fields.items()}


TRIAL_COLUMNS = columns_of(Trial)
SESSION_COLUMNS = {
    name: TRIAL_COLUMNS[name]
    for name in ("participant", "experiment", "run", "condition", "source")
}
PASSIVE_COLUMNS = SESSION_COLUMNS | columns_of(PassiveTrial)
