"""What participants read. Nothing here mentions mass: the study asks whether people infer it."""

from belieflab.configs.puck_keyboard import Phase

WELCOME_TITLE = "Slide the puck into the target"
WELCOME = (
    "You will see a puck and a target from above, as in curling. Make the puck stop as close to "
    "the target's centre as you can.\n\n"
    "Hold {key} down, and let go to shoot. The longer you hold it, the faster the puck sets off. "
    "Realistic friction then slows it down.\n\n"
    "Nothing moves while you hold the key. There is no hurry."
)
WATCH = (
    "First you will watch pucks collide on a surface without friction. "
    "Watch closely. You need not press anything."
)
BREAK_TITLE = "Time for a rest"


def part_title(number: int, total: int) -> str:
    return f"Part {number} of {total}"


def phase_text(phase: Phase, rings: int) -> str:
    """Return the lab's own text for a phase, or the standard one."""
    pucks = "this puck" if len(phase.pucks) == 1 else "these pucks, taking turns"
    if phase.feedback:
        then = (
            "You will see each shot slide. The ring in which the puck's centre stops gives your "
            f"points: up to {rings}, in the bullseye."
        )
    else:
        then = (
            "The screen turns black as you let go, so you will not see where the puck stops. "
            "Aim for the centre all the same."
        )
    shots = "one shot" if phase.trials == 1 else f"{phase.trials} shots"
    return phase.instructions or f"You have {shots} with {pucks}.\n\n{then}"


def break_text(done: int, total: int) -> str:
    return f"You have made {done} of the {total} shots in this part."


def score_text(score: int) -> str:
    return "1 point" if score == 1 else f"{score} points"
