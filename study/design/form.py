"""Filling in the participant form: checking answers, storing them, and correcting them."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from math import ceil, floor
from pathlib import Path

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.form import Form, FormField
from belieflab.configs.words import listed
from belieflab.records import names
from belieflab.records.design.answers import (
    AnswerValue,
    FormAnswer,
    answer_folders,
    answers_bytes,
    answers_of,
    read_answers,
)
from belieflab.records.folder.changes import changing
from belieflab.records.notes.note import Scope
from belieflab.records.output import write_whole
from belieflab.records.provenance import time_after
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import Header
from belieflab.records.session import readable_headers
from belieflab.records.sheets.numbers import NumberStyle, parse_number
from belieflab.study.managing.choosing import choose_sessions

Ask = Callable[[FormField, str, str], AnswerValue]
"""Asks for a field, given its question and the language."""

YES_AND_NO = {"en": ("yes", "no"), "de": ("ja", "nein")}
_LONGEST_TEXT = 1000
_SIMULATED_SPAN = 20


def read_answer(field: FormField, typed: str) -> AnswerValue:
    """Return the value of what was typed, or raise a ValueError that says what is wanted."""
    text = " ".join(unicodedata.normalize("NFC", typed).split())
    if not text:
        if field.optional:
            return None
        raise ValueError("This needs an answer.")
    if field.type == "number":
        return _number(field, text)
    if field.type == "consent":
        for yes, no in YES_AND_NO.values():
            if text.casefold() in (yes, no):
                return text.casefold() == yes
        raise ValueError("Type yes or no.")
    if field.type == "choice":
        known = {str(number): one for number, one in enumerate(field.choices, 1)}
        if not numbers_choices(field):
            known.clear()
        known |= {unicodedata.normalize("NFC", one).casefold(): one for one in field.choices}
        if text.casefold() not in known:
            raise ValueError(f"Type {listed(field.choices, 'or')}.")
        return known[text.casefold()]
    if len(text) > _LONGEST_TEXT or not text.isprintable():
        raise ValueError(f"Type plain text of at most {_LONGEST_TEXT:,} letters.")
    return text


def numbers_choices(field: FormField) -> bool:
    """Tell whether a choice can be given by its number, which is unclear if any is a number."""
    return not any(choice.isdigit() for choice in field.choices)


def fill_in(
    form: Form,
    known: Mapping[str, AnswerValue],
    given: Mapping[str, str],
    language: str,
    ask: Ask | None,
) -> list[FormAnswer]:
    """Return the answers that a participant has not given before. Consents come first.

    ``given`` is what the command line has. Without ``ask``, nothing else may be needed.
    """
    values = _checked(form, given)
    if changed := [name for name in values if known.get(name, values[name]) != values[name]]:
        raise UserError(
            f"This participant has given another answer to '{changed[0]}' before. Check the ID. To "
            "correct the answer, use 'belieflab form'."
        )
    missing = sorted((n for n in form if n not in known), key=lambda n: form[n].type != "consent")
    questions = {name: _question(name, form[name], language) for name in missing}
    for name in missing:
        if name not in values and ask:
            values[name] = ask(form[name], questions[name], language)
        if values.get(name) is False:
            raise UserError(
                "Consent was not given. The session does not begin, and nothing is stored."
            )
    if lacking := [name for name in missing if name not in values and not form[name].optional]:
        options = " ".join(f"--answer {name}=..." for name in lacking)
        raise UserError(
            f"The participant form comes first. Run this in a terminal, or add {options}"
        )
    time = time_after([])
    return [
        FormAnswer(time=time, field=name, question=questions[name], value=values.get(name))
        for name in missing
    ]


def store_answers(folder: Path, answers: Sequence[FormAnswer]) -> None:
    """Add answers to a claimed session."""
    if answers:
        write_whole(folder / names.FORM, answers_bytes([*read_answers([folder]), *answers]))


def correct_answers(
    data: Path, participant: str, form: Form, given: Mapping[str, str]
) -> tuple[str, Mapping[str, AnswerValue]]:
    """Enter or correct some answers. Return the ID as the data spell it, and all their answers."""
    values = _checked(form, given)
    if any(value is False for value in values.values()):
        raise UserError("Without consent, their data must go: use 'belieflab withdraw'.")
    with changing(data) as changes:
        scope, sessions = choose_sessions(data, readable_headers(data)[0], Scope(participant))
        first = min(
            sessions,
            key=lambda one: (one.header.source not in ("human", "imported"), one.header.created),
        )
        holders = {
            folder: read_answers([folder]) for folder in answer_folders(first.folder, first.header)
        }
        time = time_after(answer.time for own in holders.values() for answer in own)
        added: dict[Path, list[FormAnswer]] = {}
        for name, value in values.items():
            # Beside the answer that it corrects, so that a renaming keeps the two together.
            earlier = [(a, f) for f, own in holders.items() for a in own if a.field == name]
            old, folder = max(earlier, key=lambda pair: pair[0].time, default=(None, first.folder))
            question = old.question if old else _question(name, form[name], None)
            answer = FormAnswer(time=time, field=name, question=question, value=value)
            added.setdefault(folder, []).append(answer)
        for folder, new in added.items():
            changes.write(folder / names.FORM, answers_bytes([*holders.get(folder, ()), *new]))
    return scope.participant, answers_of(first.folder, first.header)


def simulated_answers(form: Form, header: Header) -> dict[str, AnswerValue]:
    """Draw a simulated person's answers, evenly from what each field allows."""
    answers: dict[str, AnswerValue] = {}
    for name, field in form.items():
        random = RandomStream(header.seed, header.participant, "form", name)
        if field.type == "number":
            low = field.min if field.min is not None else min(0, (field.max or 0) - _SIMULATED_SPAN)
            high = field.max if field.max is not None else low + _SIMULATED_SPAN
            whole = floor(random.uniform(ceil(low), floor(high) + 1))
            answers[name] = whole if field.whole else random.uniform(low, high)
        elif field.type == "choice":
            answers[name] = random.choice(field.choices)
        else:
            answers[name] = True if field.type == "consent" else "simulated"
    return answers


def store_simulated_answers(form: Form, folder: Path, header: Header) -> None:
    known, time = answers_of(folder, header), time_after([])
    answers = [
        FormAnswer(time=time, field=name, question=_question(name, form[name], None), value=value)
        for name, value in simulated_answers(form, header).items()
        if name not in known
    ]
    store_answers(folder, answers)


def _checked(form: Form, given: Mapping[str, str]) -> dict[str, AnswerValue]:
    values = {}
    for name, typed in given.items():
        if name not in form:
            hint = suggest(name, form) if form else "Declare its fields in study.toml."
            raise UserError(f"The participant form has no field '{name}'. {hint}")
        try:
            values[name] = read_answer(form[name], typed)
        except ValueError as error:
            raise UserError(f"{name} cannot be {typed!r:.40}. {error}") from error
    return values


def _question(name: str, field: FormField, language: str | None) -> str:
    """Return a question in a language, or without one in the first that it has."""
    if isinstance(field.question, str):
        return field.question
    if language is not None and language not in field.question:
        raise UserError(
            f"In study.toml, form.{name} has its question in {', '.join(field.question)}, but not "
            f"in '{language}'. Add it, or choose another --language."
        )
    return field.question[language or next(iter(field.question))]


def _number(field: FormField, text: str) -> int | float:
    wanted = "a whole number" if field.whole else "a number"
    wanted += f" from {field.min:g}" if field.min is not None else ""
    wanted += f" up to {field.max:g}" if field.max is not None else ""
    try:
        number = parse_number(text, NumberStyle(".,"))
    except ValueError:
        number = None
    low = -1e15 if field.min is None else field.min
    high = 1e15 if field.max is None else field.max
    if number is None or not low <= number <= high or (field.whole and not number.is_integer()):
        raise ValueError(f"Type {wanted}, without a unit.")
    return int(number) if field.whole else number
