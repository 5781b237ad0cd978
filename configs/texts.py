"""What participants read, in one language. ``texts-en.toml`` is the template for the others."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.files import read_text
from belieflab.configs.loader import default_text, read_toml, validate
from belieflab.configs.settings import Settings, as_list
from belieflab.configs.task_files import task_files

SHIPPED = ("en", "de")
KEY_BLANKS = ("key", "left", "right", "farther", "nearer", "pause", "quit")
NAMED_KEY = re.compile(r"\{key:([a-z0-9_]+)\}")
_MAX_LETTERS = 5000
_BLANK = re.compile(r"\{([^{}]*)\}")
_NAMES = ("keys", "controller")
_OTHER_CONTROLLERS = ("index_", "quest_")
_OWN_TASK = "own-task"
_USUAL_KEYS = ("other", "space", "escape", "left", "right", "up", "down")
_ONLY_IF_SHOWN = ("one_eye_title", "one_eye", "one_eye_again")


def _tidy(text: str) -> str:
    """Join the lines of each paragraph, wherever an editor broke them."""
    paragraphs = re.split(r"\n\s*\n", unicodedata.normalize("NFC", text))
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)


def _check_code(given: str) -> str:
    if not re.fullmatch(r"[a-z]{2,3}(-[a-z0-9]{2,8})?", code := given.lower()):
        raise ValueError(f"a language goes by its code, such as en or de, but got {given!r:.40}")
    return code


Words = Annotated[str, Field(min_length=1, max_length=_MAX_LETTERS), AfterValidator(_tidy)]


class Language(Settings):
    language: Annotated[str, AfterValidator(_check_code)]


class CheckQuestion(Settings):
    """A multiple-choice question that shows whether the instructions were understood.

    Parameters
    ----------
    question
        What is asked.
    right
        The right answer.
    wrong
        One or two wrong answers.

    Examples
    --------
    >>> CheckQuestion(question="When do you press?", right="At the disc", wrong=["Now"]).answers
    ('At the disc', 'Now')
    """

    question: Words
    right: Words
    wrong: Annotated[tuple[Words, ...], BeforeValidator(as_list), Field(min_length=1, max_length=2)]

    @property
    def answers(self) -> tuple[str, ...]:
        return self.right, *self.wrong

    @model_validator(mode="after")
    def _check_distinct(self) -> Self:
        if len({answer.casefold() for answer in self.answers}) < len(self.answers):
            raise ValueError("two answers are the same. Give each its own words")
        return self


class Texts(Settings):
    """One experiment's texts. Its own entries override the common ones of the same name."""

    language: str
    entries: dict[str, Words]
    check: Annotated[tuple[CheckQuestion, ...], Field(max_length=20)] = ()

    def __call__(self, entry: str, /, **values: object) -> str:
        if entry in _ONLY_IF_SHOWN and entry not in self.entries:
            raise _missing(f"texts/{self.language}.toml", "common", entry)
        return fill(self.entries[entry], values)

    def counted(self, thing: str, count: int) -> str:
        return self(f"one_{thing}" if count == 1 else f"many_{thing}s", count=count)

    def without_check(self) -> Self:
        return self.model_copy(update={"check": ()})


def fill(text: str, values: Mapping[str, object]) -> str:
    """Replace each ``{placeholder}`` that has a value, and leave the others."""
    return _BLANK.sub(lambda blank: str(values.get(blank[1], blank[0])), text)


def shipped_texts(experiment: str = "", language: str = "en") -> Texts:
    """Return the texts that come with belieflab. Without an experiment, only the common ones."""
    tables = _shipped(language, [experiment])
    return _assemble(tables, experiment, language, f"the texts in '{language}'")


def texts_file(language: str, experiments: Iterable[str], common: bool = True) -> str:
    """Return the text of a study's file: the common tables, and those that some tasks bring."""
    files = task_files(f"texts-{language}.toml")
    parts = [default_text(f"texts-{language}")] if common else []
    return "\n\n".join(parts + [read_text(files[name]) for name in experiments if name in files])


def stored_texts(experiment: str, values: Mapping[str, Any] | None) -> Texts:
    """Return the texts that a sitting logged.

    Old sittings logged none. They were in English, and had no comprehension questions.
    """
    if values is None:
        return shipped_texts(experiment).without_check()
    own = validate(Texts, values, "the sitting's texts")
    if own.language in SHIPPED:
        ours = shipped_texts(experiment, own.language).entries
    else:
        english = shipped_texts(experiment).entries
        ours = {name: words for name, words in english.items() if not _may_be_missing(name)}
    return own.model_copy(update={"entries": ours | own.entries})


def load_texts(experiment: str, language: str, path: Path) -> Texts:
    """Read a lab's texts. Missing entries come from the shipped texts of the same language only."""
    tasks = [experiment, *task_files("texts-en.toml", installed_only=True)]
    given, pattern = read_toml(path), _shipped("en", tasks)
    tables = _shipped(language, [experiment]) if language in SHIPPED else {}
    for table, entries in given.items():
        if table not in pattern or not isinstance(entries, dict):
            if table == experiment:
                raise UserError(
                    f"In {path}: [{table}] has no effect, as that task has its words in its own "
                    "file. Move them there."
                )
            # A study may keep the table of a task that is no longer installed.
            if isinstance(entries, dict) and not _is_misspelt(table, entries, given, pattern):
                continue
            raise UserError(
                f"In {path}: '{table}' is not one of the headings in square brackets. "
                + suggest(table, pattern)
            )
        for name, text in entries.items():
            _check_entry(pattern, table, name, text, f"In {path}, under [{table}]")
        tables[table] = tables.get(table, {}) | entries
    for table in ("common", *_NAMES, experiment if experiment in pattern else _OWN_TASK):
        for name in pattern[table]:
            entry = f"{table}.{name}" if table in _NAMES else name
            if name not in tables.get(table, {}) and not _may_be_missing(entry):
                raise _missing(str(path), table, name)
    return _assemble(tables, experiment, language, str(path))


def _may_be_missing(entry: str) -> bool:
    """Tell whether a translation can do without an entry. A rare key then goes by its label."""
    table, _, name = entry.partition(".")
    if table == "controller":
        return name.startswith(_OTHER_CONTROLLERS)
    return entry in _ONLY_IF_SHOWN or (table == "keys" and name not in _USUAL_KEYS)


def _missing(file: str, table: str, name: str) -> UserError:
    return UserError(
        f"In {file}, under [{table}]: '{name}' is missing. Copy it from the en.toml that "
        "'belieflab init' writes into a new folder, and translate it."
    )


def _is_misspelt(
    table: str, entries: Mapping[str, Any], given: Mapping[str, Any], pattern: Mapping[str, Any]
) -> bool:
    """Tell whether an unknown heading resembles a missing one, in its name or its entries."""
    lacking = [name for name in pattern if name not in given]
    fits = any(entries.keys() <= pattern[name].keys() for name in lacking)
    return fits or bool(get_close_matches(table.lower(), lacking, cutoff=0.85))


def _check_entry(pattern: Mapping[str, Any], table: str, name: str, text: Any, place: str) -> None:
    known = pattern[table] | (pattern["common"] if table not in _NAMES else {})
    if name not in known and table != "keys":
        raise UserError(f"{place}: there is no text '{name}'. {suggest(name, known)}")
    if name == "check":
        questions = validate(Texts, {"language": "", "entries": {}, "check": text}, place[3:]).check
        words = [part for one in questions for part in (one.question, *one.answers)]
    elif isinstance(text, str) and 0 < len(text.strip()) <= _MAX_LETTERS:
        words = [text]
    else:
        raise UserError(
            f"{place}: '{name}' must be 1 to {_MAX_LETTERS} letters of text, in quotation marks."
        )
    allowed = _BLANK.findall(known[name]) if isinstance(known.get(name), str) else []
    allowed += KEY_BLANKS if table not in _NAMES else ()
    for part in words:
        for blank in _BLANK.findall(part if table in _NAMES else NAMED_KEY.sub("", part)):
            if blank not in allowed:
                hint = suggest(blank, allowed) if allowed else "Leave out the braces."
                raise UserError(f"{place}: in '{name}', nothing can fill {{{blank:.40}}}. {hint}")
        if re.search("[{}]", _BLANK.sub("", part)):
            raise UserError(f"{place}: '{name}' has a brace without its partner. Add or remove it.")


def _assemble(tables: Mapping[str, Any], experiment: str, language: str, origin: str) -> Texts:
    own = tables.get(experiment, tables.get(_OWN_TASK, {})) if experiment else {}
    entries = tables["common"] | own
    entries |= {
        f"{table}.{name}": tables[table][name] for table in _NAMES for name in tables[table]
    }
    check = entries.pop("check", ())
    return validate(Texts, {"language": language, "entries": entries, "check": check}, origin)


def _shipped(language: str, experiments: Iterable[str]) -> dict[str, Any]:
    """Return the common tables, and those in the folders of some tasks."""
    files = task_files(f"texts-{language}.toml")
    tables = dict(_common(language))
    for name in experiments:
        if name in files:
            tables |= read_toml(files[name])
    return tables


@cache
def _common(language: str) -> dict[str, Any]:
    return tomllib.loads(default_text(f"texts-{language}"))
