"""``belieflab form``, and asking the participant form's questions in the terminal."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument

from belieflab.cli.console import say, say_table
from belieflab.cli.options import Data, Participant, pairs

if TYPE_CHECKING:
    from belieflab.configs.form import FormField
    from belieflab.records.design.answers import AnswerValue


def form(
    participant: Participant,
    answers: Annotated[
        list[str] | None, Argument(metavar="[FIELD=VALUE]...", help="Such as age=24.")
    ] = None,
    data: Data = None,
) -> None:
    """Show or correct someone's answers to the participant form."""
    from belieflab.study.design.form import correct_answers
    from belieflab.study.folder import Study

    study = Study.of(data)
    fields, given = study.settings().form, pairs(answers, "form")
    name, values = correct_answers(study.whole_data(data), participant, fields, given)
    if not values and not fields:
        say("This study has no participant form. Declare its fields in study.toml.")
        return
    rows = [
        (field, _shown(values[field]) if field in values else "NOT ASKED YET")
        for field in {**fields, **values}
    ]
    say_table(("Field", name), rows)
    if given:
        say("Results and exports that exist stay as they are until you make them again.")


def ask_in_terminal(field: "FormField", question: str, language: str) -> "AnswerValue":
    """Ask one question until its answer is one that the field allows."""
    from belieflab.study.design.form import YES_AND_NO, numbers_choices, read_answer

    say(f"\n{question}")
    for number, choice in enumerate(field.choices, 1):
        say(f"  {number}  {choice}" if numbers_choices(field) else f"  {choice}")
    hint = field.unit or ""
    if field.type == "consent":
        hint = "/".join(YES_AND_NO.get(language, YES_AND_NO["en"]))
    while True:
        try:
            return read_answer(
                field, typer.prompt(hint, "", show_default=False, prompt_suffix="> ")
            )
        except ValueError as error:
            say(str(error))


def _shown(value: "AnswerValue") -> str:
    return "given" if value is True else "left open" if value is None else str(value)
