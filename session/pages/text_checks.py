"""Text checks: a text that cannot be shown is refused before the window opens."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from belieflab.configs.errors import UserError
from belieflab.hardware.controllers import FAMILIES
from belieflab.session.experiment import Instructions, Step
from belieflab.session.frontends.lettering import lines_of, missing_letter, too_wide
from belieflab.session.pages import layout as pages
from belieflab.session.pages.wording import Wording
from belieflab.session.scenes.scene import TextFigure, page

_FOOTERS = ("begin", "go_on", "go_on_hands_free", "pause_hint", "no_focus_hint", "hold")
_PAGED = (
    *("welcome", "practice", "task", "rest", "watch", "adaptation", "one_eye", "shots"),
    *("feedback", "some_feedback", "no_feedback", "check_passed", "check_missed", "check_help"),
)
_SHORT_LINES = 6  # Two such entries may share a page.


def check_texts(steps: Iterable[Step], wording: Wording) -> None:
    """Refuse letters that the font lacks, and texts that would run into others or off the page."""
    families = FAMILIES.values() if "controller" in wording.devices else ()
    steps = list(steps)
    for family in ("", *families):  # It is not yet known which controller will be used.
        _check_texts(steps, replace(wording, controller=family))


def _check_texts(steps: Iterable[Step], wording: Wording) -> None:
    texts = wording.texts
    for name, text, room in _pieces(wording):
        place = f"In texts/{texts.language}.toml, '{name}'"
        if letter := missing_letter(text.text):
            raise UserError(
                f"{place} has the character U+{ord(letter):04X}, which the font cannot show. "
                "Take it out. Latin, Greek and Cyrillic letters work."
            )
        if word := too_wide(text):
            raise UserError(
                f"{place} has a word that is wider than its place: {word:.60}. Split it."
            )
        if room and (lines := len(lines_of(text))) > room:
            raise UserError(f"{place} takes {lines} lines, and has room for {room}. Shorten it.")
    for step in steps:
        if isinstance(step, Instructions):
            # Laid out now, and not between a headset's frames.
            pages.instruction_pages(step, wording)


def _pieces(wording: Wording) -> Iterator[tuple[str, TextFigure, int | None]]:
    """Yield each text as it will be set, with the lines that it may take."""
    title, body, footer = (item.figure for item in page("", "", "").items)
    assert (
        isinstance(title, TextFigure)
        and isinstance(body, TextFigure)
        and isinstance(footer, TextFigure)
    )
    for name in wording.texts.entries:
        words = wording.say(name, number=10, total=10)
        if name.endswith("_title"):
            yield name, TextFigure(words, title.height), 1
        elif name in _FOOTERS or name.startswith("check_hint"):
            yield name, TextFigure(words, footer.height), 3
        else:
            yield name, TextFigure(words, body.height), None if _is_paged(name) else _SHORT_LINES
    yield "pause_hint", TextFigure(wording.welcome_hint, footer.height), 3
    for number, question in enumerate(wording.texts.check, 1):
        name = f"check {number}"
        yield name, TextFigure(wording.fill(question.question)), pages.QUESTION_LINES
        for answer in question.answers:
            yield name, pages.answer_text(answer, wording), pages.ANSWER_LINES


def _is_paged(name: str) -> bool:
    """A task may have a welcome for each display, as in ``welcome_vr``."""
    return name in _PAGED or name.startswith("welcome_")
