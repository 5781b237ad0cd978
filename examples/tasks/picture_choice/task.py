"""Choose the shape with more corners. The pairs are in pairs.csv, the shapes in pictures/."""

from statistics import NormalDist

from belieflab.session.task import (
    Cross,
    Picture,
    Protocol,
    Show,
    Task,
    Tone,
    Trial,
    WaitForChoice,
    choice,
    column,
    level,
)


class PictureChoice(Task):
    """Participants chose which of two briefly shown shapes had more corners."""

    title = "Which shape has more corners?"
    instructions = """Two shapes flash. Press {left} or {right} for the one with more corners.

    A high tone means right, and a low tone wrong."""

    class Settings(Protocol):
        conditions_file: str = "pairs.csv"
        repeats: int = 10
        practice_trials: int = 4
        flash_s: float = 0.3
        """How long the shapes are shown."""

    class Columns(Trial):
        # From the spreadsheet.
        left_picture: str = column("The file on the left.")
        right_picture: str = column("The file on the right.")
        extra_corners: int = level("Corners on the right, less those on the left.")
        # From the participant.
        side: str = choice("The side that was chosen: left or right.")
        correct: bool = column("Whether that shape had more corners.")

    def trial(self, left_picture, right_picture, extra_corners):
        pair = [
            Picture(left_picture, 0.3, at=(-0.25, 0)),
            Picture(right_picture, 0.3, at=(0.25, 0)),
        ]
        yield Show(Cross(), 0.5)
        # One step for the flash and the wait, so that an answer during the flash counts.
        answer = yield WaitForChoice(
            lambda time_s: pair if time_s < self.settings.flash_s else Cross(),
            {"left": "left", "right": "right"},
            timeout_s=3,
        )
        return outcome(answer.choice, extra_corners)

    def feedback(self, trial):
        yield Show([Cross(), Tone(880 if trial.correct else 220, 0.15)], 0.3)

    def simulate(self, extra_corners, random, threshold=0.0, slope=0.7):
        """A person whose psychometric function is a cumulative normal."""
        chance_right = NormalDist(threshold, 1 / slope).cdf(extra_corners)
        return outcome("right" if random.uniform(0, 1) < chance_right else "left", extra_corners)


def outcome(side, extra_corners):
    return {"side": side, "correct": (side == "right") == (extra_corners > 0)}
