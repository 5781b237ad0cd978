"""What participants read. Nothing here mentions contrast: we ask whether it misleads them."""

from belieflab.configs.timing import Phase

WELCOME_TITLE = "When does it reach the ring?"
WELCOME = (
    "Keep your eyes on the small dot, and your head still. To its right, a patch of stripes will "
    "drift to the left for a moment.\n\n"
    "Then the patch vanishes, and the dot turns white. Imagine that the patch sets off at that "
    "instant, unseen, at the speed of its stripes.\n\n"
    "Press {key} when its centre would reach the cross in the ring."
)
BREAK_TITLE = "Time for a rest"


def phase_title(phase: Phase, number: int, total: int) -> str:
    return f"Part {number} of {total}" + ": training" * phase.training


def phase_text(phase: Phase, trials: int) -> str:
    """Return the lab's own text for a phase, or the standard one."""
    then = "You will not see where the patch was. Aim for the cross all the same."
    if phase.feedback_contrasts:
        always = len(phase.feedback_contrasts) == len(phase.contrasts)
        then = (
            f"After {'each press' if always else 'some presses'}, a circle shows where the patch "
            "was. It is green if its centre was inside the ring, and red if not."
        )
    count = "one trial" if trials == 1 else f"{trials} trials"
    return phase.instructions or f"This part has {count}.\n\n{then}"


def break_text(done: int, total: int) -> str:
    return f"You have done {done} of the {total} trials in this part."
