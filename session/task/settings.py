"""The settings that every task has, and their file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomlkit
from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator
from pydantic_core import to_jsonable_python

from belieflab.configs.errors import UserError
from belieflab.configs.loader import apply_pairs, inline_toml, merge_tables, read_toml
from belieflab.configs.protocol import Protocol
from belieflab.configs.settings import Name, NonNegative, Settings, Whole, check_phase_names
from belieflab.configs.words import listed

MAX_TRIALS = 10_000
USUAL_TRIALS = 40
TAKEN_IN = ("condition_rows", "unused_columns", "file_checksums", "taken_in_by_levels")
"""The settings that are filled in from the task's files, and never by hand."""

TrialCount = Annotated[Whole, Field(le=MAX_TRIALS)]


class Phase(Settings):
    """A part of the session. Subclass it for settings of your own.

    Parameters
    ----------
    name
        What the column ``phase`` holds for its trials.
    trials
        How many it has. The default is the task's own setting.
    feedback
        Whether the task's ``feedback`` is shown.
    instructions
        What is read before it: a text, or a dictionary of texts by language.

    Examples
    --------
    >>> Phase(name="test", trials=60, feedback=False).trials
    60
    """

    name: Name
    trials: TrialCount | None = None
    """Without it, as many as the task's own setting."""
    feedback: bool = True
    instructions: str | dict[str, str] = ""
    """What is read before it, perhaps by language."""


class TaskProtocol(Protocol):
    """The base of a task's ``Settings``. A string below a setting is its comment in the file.

    Parameters
    ----------
    trials, practice_trials
        How many trials count, and how many come before them as practice.
    break_every
        How many trials come between two rests. 0 gives none.
    gap_s
        How long the screen is blank after each trial and its feedback.
    max_attempts
        After so many void attempts, the session goes on to the next trial.
    conditions_file, repeats, order
        A table with a row for each condition, how often each row comes, and in what order.
    phases
        A tuple of `Phase`, in place of the one called "main".
    version
        Must change when a setting or the task's code changes after the first participant.

    Examples
    --------
    >>> from belieflab.session.task import Protocol
    >>> class Settings(Protocol):
    ...     trials: int = 120
    ...     flash_s: float = 0.1
    >>> settings = Settings(experiment="flashes")
    >>> settings.trials, settings.flash_s, settings.gap_s
    (120, 0.1, 0.5)
    """

    model_config = ConfigDict(use_attribute_docstrings=True, validate_default=True)
    label_settings = ("order",)

    version: Name = "1"
    """Give it a new name whenever a setting or the code changes after the first participant."""
    display: Literal["screen"] = "screen"
    trials: TrialCount | None = None
    """How many trials count. Without it 40, or each condition as often as repeats says."""
    practice_trials: TrialCount = 0
    """They come first, in the phase 'practice'."""
    break_every: Whole = 50
    """How many trials come between two rests. 0 gives none."""
    gap_s: NonNegative = 0.5
    """How long the screen is blank after each trial and its feedback, at the least."""
    max_attempts: Annotated[Whole, Field(ge=1, le=50)] = 5
    """After so many attempts a trial is left void, and the session goes on."""
    conditions_file: str | None = None
    """A CSV or xlsx table with a row for each condition, named from the task's own file."""
    repeats: Annotated[TrialCount, Field(ge=1)] = 1
    """How often each condition comes."""
    order: Literal["random", "full-random", "sequential"] = "random"
    """random shuffles each round of the conditions, full-random all rounds together."""
    phases: tuple[Phase, ...] = ()
    """Parts in place of the one called 'main', each with a name, trials and feedback."""
    condition_rows: tuple[dict[str, Any], ...] = ()
    unused_columns: tuple[str, ...] = ()
    file_checksums: dict[str, str] = Field(default_factory=dict)

    def remarks(self) -> list[str]:
        return [
            f"The column '{name}' of {self.conditions_file} is not logged. To keep it with the "
            "trials, declare it in the task's Columns."
            for name in self.unused_columns
        ]

    @model_validator(mode="after")
    def _check_phases(self) -> Self:
        practice = ["practice"] if self.practice_trials else []
        check_phase_names([*practice, *(phase.name for phase in self.phases)])
        return self


def check_counts_apply(protocol: TaskProtocol) -> None:
    """Refuse a change of ``trials`` or ``repeats`` that would change nothing."""
    fields = type(protocol).model_fields
    changed = [n for n in ("trials", "repeats") if getattr(protocol, n) != fields[n].default]
    if changed and protocol.phases and all(one.trials is not None for one in protocol.phases):
        settings = listed(f"phases.{phase.name}.trials" for phase in protocol.phases)
        raise UserError(
            f"'{changed[0]}' would change nothing, since each phase of {protocol.experiment} has "
            f"its own number of trials. Set {settings} instead."
        )


def protocol_type_of(settings: type[TaskProtocol], name: str) -> type[TaskProtocol]:
    """Return a task's settings with its name. A general one that it restates keeps its limits."""
    fields: dict[str, Any] = {"experiment": (Literal[name], name)}
    for setting, general in TaskProtocol.model_fields.items():
        own = settings.model_fields[setting]
        if setting not in ("experiment", "phases", "factors") and own.default != general.default:
            described = Field(own.default, description=own.description or general.description)
            fields[setting] = (general.rebuild_annotation(), described)
    return create_model("Settings", __base__=settings, __module__=settings.__module__, **fields)


def given_values(
    model: type[BaseModel], path: Path | None, overrides: Sequence[str]
) -> dict[str, Any]:
    """Lay a file, and then ``KEY=VALUE`` pairs, over the defaults."""
    defaults, written = _defaults(model), read_toml(path) if path else {}
    if isinstance(factors := written.get("factors"), dict):
        # A factor that says how it varies is written out whole. The task's other factors stay.
        for name in (n for n, one in factors.items() if isinstance(one, dict) and "varies" in one):
            if name in defaults["factors"]:
                defaults["factors"][name] = {}
    values = apply_pairs(merge_tables(defaults, written), overrides, "--set")
    if isinstance(factors := values["factors"], dict):
        values["factors"] = {name: one for name, one in factors.items() if one is not False}
    return values


def commented_defaults(model: type[BaseModel], title: str) -> str:
    """Return a TOML file in which each default is a comment, so that the task's own hold."""
    lines = [f"# {title}", "# To change a setting, take away the # before it."]
    defaults = _defaults(model)
    own_first = sorted(model.model_fields, key=lambda name: name in TaskProtocol.model_fields)
    for name in own_first:
        if name not in ("experiment", "display", "factors", *TAKEN_IN):
            meaning = model.model_fields[name].description or ""
            value = "..." if defaults.get(name) is None else inline_toml(defaults[name]).as_string()
            lines += ["", *(f"## {line}" for line in meaning.splitlines()), f"# {name} = {value}"]
    for name, factor in defaults["factors"].items():
        lines += [
            "",
            f"## To do without this factor, write factors.{name} = false above all tables.",
            f"# [factors.{name}]",
            f'# varies = "{factor["varies"]}"',
            *(
                f"# levels.{tomlkit.key(level).as_string()} = {inline_toml(changes).as_string()}"
                for level, changes in factor["levels"].items()
            ),
            *(
                f"# {option} = {inline_toml(value).as_string()}"
                for option, value in factor.items()
                if value and option not in ("varies", "levels")
            ),
        ]
    return "\n".join(lines) + "\n"


def _defaults(model: type[BaseModel]) -> dict[str, Any]:
    return {
        name: to_jsonable_python(field.get_default(call_default_factory=True))
        for name, field in model.model_fields.items()
        if not field.is_required()
    }
