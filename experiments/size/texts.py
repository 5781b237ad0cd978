"""What participants read. Nothing here says how large a ball is, or whether an answer was right."""

_CHOOSE = "Press {left} for the left ball, and {right} for the right one."
_REAL = "The balls have their real sizes. "

WELCOME = {
    "s2afc": (
        "Which size looks right?",
        "You will see two balls on a table. They differ only in size. Choose the one whose size "
        f"looks more like that of a real ball of this kind.\n\n{_CHOOSE}\n\n"
        "Often both will look wrong, or both about right. Choose the better one all the same.",
    ),
    "moa": (
        "Make both balls equally far away",
        f"You will see two balls floating in front of you. {_REAL}One of them can be moved: put it "
        "as far from you as the other, so that you would reach equally far to touch them.\n\n"
        "{farther} moves it away, and {nearer} brings it closer. Tap for a small step, or hold the "
        "key to glide. The first move shows you which ball is yours. Press {key} when you are "
        "satisfied.\n\nPlease keep your head still.",
    ),
    "d2afc": (
        "Which ball is closer?",
        f"You will see two balls floating in front of you. {_REAL}Choose the one that is closer to "
        f"you.\n\n{_CHOOSE}\n\nIf you are unsure, go by your first impression. "
        "Please keep your head still.",
    ),
    "hand-span": (
        "Hand span",
        "Only the experimenter sees this screen. Seat the participant facing the camera, with "
        "their hands about half a metre from it.\n\nFor each ball, ask them to hold an imagined "
        "one between flat, parallel palms, with the edges of the hands toward the camera. Press "
        "{key} once the pose is still.\n\nShow no ball, and do not comment on the pose.",
    ),
}
SIT = "Sit upright as you will for the whole task, and look straight ahead."
PRACTICE = (
    "Practice",
    "First a few trials with plain grey balls, to try the keys. They do not count.",
)


def not_seated(eye_height_m: float) -> str:
    return (
        f"The headset is {eye_height_m:.2f} m above the floor, which does not fit someone seated. "
        f"If you are, the experimenter must repeat SteamVR's room set-up.\n\n{SIT}"
    )


def adaptation(duration_s: float) -> tuple[str, str]:
    return "Look around", (
        f"First take {duration_s:g} seconds to look at the room, and at the things on the table. "
        "Everything has its real size. Please stay seated."
    )


def main(total: int) -> tuple[str, str]:
    return "The task", f"There are {total} trials in all. You will not be told how you are doing."


def rest(done: int, total: int) -> tuple[str, str]:
    body = f"You have done {done} of {total} trials.\n\nTo go on another day, press {{quit}} twice."
    return "Time for a rest", body
