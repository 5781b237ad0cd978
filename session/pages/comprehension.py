"""The questions that show whether the instructions were understood."""

from collections.abc import Callable

from belieflab.configs.texts import CheckQuestion
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import CheckAnswer
from belieflab.session.experiment import Instructions
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.pages.layout import help_instructions, question_page
from belieflab.session.scenes.scene import Scene

TRIES = 3


def check_understanding(
    welcome: Instructions,
    loop: FrameLoop,
    random: RandomStream,
    read: Callable[[Instructions], None],
) -> None:
    """Ask each question, and then again those that were missed.

    A first miss brings the instructions back, and a later one the right answer and the
    experimenter. The session always goes on: whom to exclude is for the lab to decide.
    """
    texts = loop.wording.texts
    if not texts.check:
        return
    due = dict(enumerate(texts.check, 1))
    for attempt in range(1, TRIES + 1):
        for number, question in due.copy().items():
            answer = _ask(loop, number, question, attempt, random.stream(number, attempt))
            loop.log(answer)
            loop.tell(answer)
            if answer.right:
                del due[number]
        if not due:
            read(Instructions("phase", texts("check_passed_title"), texts("check_passed")))
            return
        if attempt == 1:
            read(Instructions("phase", texts("check_missed_title"), texts("check_missed")))
            read(welcome)
        else:
            for question in due.values():
                read(help_instructions(question, loop.wording))


def _ask(
    loop: FrameLoop, number: int, question: CheckQuestion, attempt: int, random: RandomStream
) -> CheckAnswer:
    wording, answers = loop.wording, tuple(random.shuffled(question.answers))
    title = wording.say("check_title", number=number, total=len(wording.texts.check))
    scenes = {
        chosen: question_page(title, question.question, answers, chosen, wording)
        for chosen in (None, *range(len(answers)))
    }
    chosen, onset_s, down_s = loop.uninterrupted(lambda: _choose(loop, scenes))
    return CheckAnswer(
        number=number,
        attempt=attempt,
        question=question.question,
        answers=answers,
        chosen=answers[chosen],
        right=answers[chosen] == question.right,
        onset_s=onset_s,
        rt_s=down_s - onset_s,
    )


def _choose(loop: FrameLoop, scenes: dict[int | None, Scene]) -> tuple[int, float, float]:
    """Nothing is marked at first, so that tapping on through the pages answers nothing."""
    keys, last = loop.keys, len(scenes) - 2
    chosen: int | None = None
    onset_s = loop.frame(scenes[None])
    while True:
        for press in loop.presses_since(onset_s):
            if press.up_s is not None:
                continue
            if press.key == keys.left:
                chosen = 0 if chosen is None else max(chosen - 1, 0)
            elif press.key == keys.right:
                chosen = last if chosen is None else min(chosen + 1, last)
            elif press.key == keys.respond and chosen is not None:
                return chosen, onset_s, press.down_s
        loop.frame(scenes[chosen])
