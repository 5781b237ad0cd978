"""What a task declares: its name, settings, columns, words and files."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from pydantic.fields import FieldInfo

from belieflab.configs.errors import UserError
from belieflab.configs.loader import validate
from belieflab.configs.texts import CheckQuestion, Texts
from belieflab.records.schema import Header, Trial
from belieflab.session.steps.mistakes import (
    TaskError,
)
from belieflab.session.steps.stepwise import StepwiseExperiment
from belieflab.session.task.conditions import read_conditions
from belieflab.session.task.files import TaskFiles, find_files
from belieflab.session.task.records import (
    TaskResponse,
    TaskStimulus,
    checked_columns,
    own_columns,
    trial_type_of,
)
from belieflab.session.task.settings import (
    TAKEN_IN,
    TaskProtocol,
    check_counts_apply,
    commented_defaults,
    given_values,
    protocol_type_of,
)
from belieflab.session.task.slips import check_member_names

Translated = str | Mapping[str, str]
"""Words for every language, or words by the code of their language."""


class DeclaredTask(StepwiseExperiment[Any, TaskStimulus, TaskResponse, Any]):
    """The part of `Task` that the study can ask about before there is a session."""

    Settings: ClassVar[type[TaskProtocol]] = TaskProtocol
    Columns: ClassVar[type[Trial]] = Trial
    response_type = TaskResponse
    needs_protocol_file = False

    title: ClassVar[Translated] = ""
    instructions: ClassVar[Translated] = ""
    """The first pages. ``{key}`` is the response key, and a setting's name in braces its value."""
    questions: ClassVar[Sequence[CheckQuestion] | Mapping[str, Sequence[CheckQuestion]]] = ()
    """On the instructions, perhaps by language."""
    words: ClassVar[Mapping[str, Translated]] = {}
    """Any other words by a name, for ``self.texts(name)``."""
    files: ClassVar[Sequence[str]] = ()
    """Patterns such as "faces/*.png", for files whose names stand nowhere in full."""

    stimulus: Callable[..., Mapping[str, Any]] | None = None
    """Returns the columns that are known before a trial is shown."""
    adaptive: Callable[..., Any] | None = None
    """Returns the `Staircase` or `QuestPlus` that sets a condition's level, or a list of them."""
    simulate: Callable[..., Mapping[str, Any]] | None = None
    """Returns a simulated participant's results. Without it, they guess."""

    _declared: ClassVar[dict[str, FieldInfo]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        place = f"In the task {cls.__name__}"
        check_member_names(cls, place)
        if not (issubclass(cls.Settings, TaskProtocol) and issubclass(cls.Columns, Trial)):
            raise TaskError(
                f"{place}, write 'class Settings(Protocol)' and 'class Columns(Trial)'."
            )
        if cls.units not in ("height", "deg"):
            raise TaskError(f'{place}, units must be "height" or "deg": got {cls.units!r}.')
        cls._declared = own_columns(cls.Columns)
        cls.protocol_type = protocol_type_of(cls.Settings, cls.name)
        cls.trial_type = trial_type_of(cls.Columns, place)
        for attribute in ("protocol_type", "trial_type"):  # By these names they can be pickled.
            made = getattr(cls, attribute)
            made.__module__, made.__qualname__ = cls.__module__, f"{cls.__qualname__}.{attribute}"

    def __init__(self, header: Header, texts: Texts | None = None) -> None:
        super().__init__(header, texts)
        if not hasattr(self, "trial"):
            raise TaskError(f"{self.source_file()}: {type(self).__name__} has no method 'trial'.")
        self.texts = self.complete_texts(self.texts)
        self._files = TaskFiles(self.source_file().parent, self.protocol.file_checksums)

    @property
    def settings(self) -> Any:
        """The values of ``Settings`` in this session, at the current trial's levels."""
        return self.protocol

    @classmethod
    def read_protocol(cls, path: Path | None = None, overrides: Sequence[str] = ()) -> Any:
        """Lay a file and ``KEY=VALUE`` pairs over the defaults, and take in the task's files."""
        sources = [str(path or cls.source_file()), *(["--set"] if overrides else [])]
        values = given_values(cls.protocol_type, path, overrides)
        protocol = validate(cls.protocol_type, values, " with ".join(sources))
        check_counts_apply(protocol)
        values = protocol.model_dump(mode="json", exclude=set(TAKEN_IN))
        if protocol.conditions_file:
            sheet = cls.source_file().parent / protocol.conditions_file.replace("\\", "/")
            rows, unused = read_conditions(sheet, cls._declared, cls._checked)
            values |= {"condition_rows": rows, "unused_columns": unused}
        patterns = [cls.files] if isinstance(cls.files, str) else cls.files
        values["file_checksums"] = find_files(cls.source_file(), patterns, values)
        return validate(cls.protocol_type, values, " with ".join(sources))

    @classmethod
    def default_protocol_text(cls) -> str:
        return commented_defaults(cls.protocol_type, f"The protocol of {cls.name}.")

    @classmethod
    def complete_texts(cls, texts: Texts) -> Texts:
        """Texts that have a welcome already are a sitting's own, and keep their words."""
        pick = partial(in_language, language=texts.language)
        own = {name: pick(words) for name, words in cls.words.items()}
        if "welcome" in texts.entries:
            values = {"entries": own | texts.entries}
        else:
            own["welcome_title"] = pick(cls.title) or texts("usual_title")
            own["welcome"] = (pick(cls.instructions) or texts("usual_instructions")).strip()
            values = {"entries": texts.entries | own, "check": pick(cls.questions)}
        return validate(Texts, dict(texts) | values, f"the texts of {cls.source_file()}")

    def read_files_from(self, folder: Path) -> None:
        self._files.session_folder = folder

    def store_files(self, folder: Path) -> None:
        self._files.store(folder)

    def check_file(self, name: str) -> None:
        self._files.check(name)

    def read_file(self, name: str) -> bytes:
        return self._files.read(name)

    @classmethod
    def _checked(cls, values: Any, place: str) -> dict[str, Any]:
        return checked_columns(cls.trial_type, cls._declared, values, place)

    def _check_language(self) -> None:
        """Nobody is shown another language than theirs. A check or a replay may use any."""
        own = (phase.instructions for phase in self.settings.phases)
        for given in (self.title, self.instructions, self.questions, *self.words.values(), *own):
            if isinstance(given, Mapping) and self.texts.language not in given:
                raise UserError(
                    f"{self.source_file()} has words in {', '.join(given)}, but none in "
                    f"'{self.texts.language}'. Add them, or choose another --language."
                )

    @classmethod
    def _summary(cls) -> str:
        """Return the first paragraph of the task's own docstring."""
        return inspect.cleandoc(cls.__doc__ or "").split("\n\n")[0]


def in_language(given: Any, language: str) -> Any:
    """Return words that may be given by language: in this one, or else in the first."""
    if not isinstance(given, Mapping):
        return given
    return given.get(language, next(iter(given.values()), ""))
