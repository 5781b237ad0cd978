"""Laying out a lab's own words, which may be of any length."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from belieflab.configs.texts import CheckQuestion
from belieflab.session.experiment import Instructions
from belieflab.session.frontends.lettering import lines_of
from belieflab.session.pages.wording import Wording
from belieflab.session.scenes.scene import GREY, Scene, TextFigure, page, rectangle
from belieflab.session.scenes.world import Colour

_PAGE_LINES, _LINES_OVER_PICTURES = 15, 10
ANSWER_LINES, QUESTION_LINES = 7, 4
_CARD_WIDTH, _CARD_HEIGHT, _CARD_GAP, _CARD_Y = 0.37, 0.32, 0.025, -0.1
_CARD: Colour = (52, 56, 64)
CHOSEN_CARD: Colour = (0, 104, 170)


def instruction_pages(instructions: Instructions, wording: Wording) -> list[Scene]:
    """Lay out instructions with the rig's own keys, on as many pages as they need."""
    footer = wording.welcome_hint if instructions.role == "welcome" else wording.go_on_hint
    room = _LINES_OVER_PICTURES if instructions.pictures else _PAGE_LINES
    bodies = _split(wording.fill(instructions.body), room)
    scenes = []
    for number, body in enumerate(bodies, 1):
        scene = page(wording.fill(instructions.title), body, footer)
        if len(bodies) > 1:
            scene = scene.plus(TextFigure(f"{number}/{len(bodies)}", 0.024, GREY), 0.57, 0.46)
        scenes.append(replace(scene, items=scene.items + instructions.pictures))
    return scenes


def question_page(
    title: str, question: str, answers: tuple[str, ...], chosen: int | None, wording: Wording
) -> Scene:
    """Put the answers side by side, as the keys and the trackpad that choose among them are."""
    scene = page(title, "", wording.check_hint).plus(TextFigure(wording.fill(question)), y=0.2)
    for index, answer in enumerate(answers):
        x = (index - (len(answers) - 1) / 2) * (_CARD_WIDTH + _CARD_GAP)
        card = rectangle(_CARD_WIDTH, _CARD_HEIGHT, CHOSEN_CARD if index == chosen else _CARD)
        scene = scene.plus(card, x, _CARD_Y)
        scene = scene.plus(answer_text(answer, wording), x, _CARD_Y)
    return scene


def help_instructions(question: CheckQuestion, wording: Wording) -> Instructions:
    body = wording.texts("check_help", question=question.question, answer=question.right)
    return Instructions("phase", wording.texts("check_help_title"), body)


def answer_text(answer: str, wording: Wording) -> TextFigure:
    return TextFigure(wording.fill(answer), 0.03, width=_CARD_WIDTH - 0.04)


@cache
def _split(body: str, room: int) -> tuple[str, ...]:
    pages: list[str] = []
    for paragraph in _paragraphs(body, room):
        if pages and len(lines_of(TextFigure(joined := f"{pages[-1]}\n\n{paragraph}"))) <= room:
            pages[-1] = joined
        else:
            pages.append(paragraph)
    return tuple(pages)


def _paragraphs(body: str, room: int) -> Iterator[str]:
    """Cut only a paragraph that is too long for a page of its own."""
    for paragraph in body.split("\n\n"):
        if len(lines := lines_of(TextFigure(paragraph))) <= room:
            yield paragraph
        else:
            yield from ("\n".join(lines[at : at + room]) for at in range(0, len(lines), room))
