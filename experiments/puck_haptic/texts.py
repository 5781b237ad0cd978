"""What participants read. Nothing here mentions mass or friction, or says how a shot went."""

WELCOME = (
    "Slide the puck into the target",
    "The table and the puck that you see are real. Take the puck, push it along the table, and let "
    "go by the red line, so that it would stop in the centre of the target.\n\n"
    "The puck and the target vanish as you let go, and a band catches the puck. Feel for it, and "
    "put it down well behind the line. It then appears again, with the next target.",
)
PRACTICE = ("Practice", "First a few shots to get used to the table. They do not count.")
BRING_BACK = "Put the puck down well behind the red line."
NOT_SEEN = "The cameras cannot see the puck. Hold it by its sides."


def main(total: int) -> tuple[str, str]:
    return "The task", f"You have {total} shots. You will not see where the puck would stop."


def rest(done: int, total: int) -> tuple[str, str]:
    return "Time for a rest", f"You have made {done} of the {total} shots."
