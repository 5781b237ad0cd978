"""The questions that show whether the instructions were understood."""

from collections.abc import Callable

from belieflab.configs.texts import CheckQuestion
from belieflab.experiments.experiment import Notice
from belieflab.experiments.pages import help_notice, question_page
from belieflab.experiments.scene import Scene
from belieflab.experiments.stage import Stage
from belieflab.records.draws import Draws
from belieflab.records.schema import CheckAnswer

TRIES = 3


def check_understanding(
    welcome: Notice, stage: Stage, draws: Draws, read: Callable[[Notice], None]
) -> None:
    """Ask each question, and then again those that were missed.

    A first miss brings the instructions back, and a later one the right answer and the
    experimenter. The session always goes on: whom to exclude is for the lab to decide.
    """
    texts = stage.wording.texts
    due = dict(enumerate(texts.check, 1))
    for attempt in range(1, TRIES + 1) if due else ():
        for number, question in due.copy().items():
            answer = _ask(stage, number, question, attempt, draws.stream(number, attempt))
            stage.log(answer)
            stage.tell(answer)
            if answer.right:
                del due[number]
        if not due:
            read(Notice("phase", texts("check_passed_title"), texts("check_passed")))
            return
        if attempt == 1:
            read(Notice("phase", texts("check_missed_title"), texts("check_missed")))
            read(welcome)
        else:
            for question in due.values():
                read(help_notice(question, stage.wording))


def _ask(
    stage: Stage, number: int, question: CheckQuestion, attempt: int, draws: Draws
) -> CheckAnswer:
    wording, answers = stage.wording, tuple(draws.shuffled(question.answers))
    title = wording.say("check_title", number=number, total=len(wording.texts.check))
    scenes = {
        chosen: question_page(title, question.question, answers, chosen, wording)
        for chosen in (None, *range(len(answers)))
    }
    chosen, onset_s, down_s = stage.uninterrupted(lambda: _choose(stage, scenes))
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


def _choose(stage: Stage, scenes: dict[int | None, Scene]) -> tuple[int, float, float]:
    """Nothing is marked at first, so that tapping on through the pages answers nothing."""
    keys, last = stage.keys, len(scenes) - 2
    chosen: int | None = None
    onset_s = stage.frame(scenes[None])
    while True:
        for press in stage.fresh(onset_s):
            if press.up_s is not None:
                continue
            if press.key == keys.left:
                chosen = 0 if chosen is None else max(chosen - 1, 0)
            elif press.key == keys.right:
                chosen = last if chosen is None else min(chosen + 1, last)
            elif press.key == keys.respond and chosen is not None:
                return chosen, onset_s, press.down_s
        stage.frame(scenes[chosen])
