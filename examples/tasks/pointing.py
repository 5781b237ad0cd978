"""Point with the mouse to where a target flashed. The log holds each movement's path."""

import math

from belieflab.session.task import (
    Cross,
    Disc,
    Protocol,
    Ring,
    Show,
    Task,
    Trial,
    Void,
    WaitForClick,
    column,
    response,
    target,
)

HOME = Ring(0.6)


def place(distance_deg, direction_deg):
    angle = math.radians(direction_deg)
    return distance_deg * math.cos(angle), distance_deg * math.sin(angle)


def landing(x, y):
    return {"x_deg": x, "y_deg": y, "reach_deg": math.hypot(x, y)}


class Pointing(Task):
    """A target flashed, and participants clicked where it had been."""

    units = "deg"
    title = "Where was the dot?"
    instructions = """Click in the ring to start, and look at the cross. A dot flashes.

    When the cross goes, click where the dot was, in one quick movement."""

    class Settings(Protocol):
        trials: int = 80
        practice_trials: int = 5
        distances_deg: tuple[float, float] = (4.0, 12.0)
        """The nearest and the farthest target."""
        flash_s: float = 0.1
        """How long the target is shown."""

    class Columns(Trial):
        distance_deg: float = target("The target's distance from the centre.")
        direction_deg: float = column("The target's direction: 0 is right, and 90 up.")
        x_deg: float = column("The click, to the right of the centre.")
        y_deg: float = column("The click, above the centre.")
        reach_deg: float = response("The click's distance from the centre.")

    def stimulus(self, random):
        return {
            "distance_deg": random.uniform(*self.settings.distances_deg),
            "direction_deg": random.uniform(0, 360),
        }

    def trial(self, distance_deg, direction_deg, random):
        dot = Disc(0.3, at=place(distance_deg, direction_deg))
        yield WaitForClick([], on={"home": HOME})
        yield Show(Cross(), random.uniform(0.4, 0.8))
        flash = yield Show([Cross(), dot], self.settings.flash_s)
        yield Show(Cross(), 0.3)
        click = yield WaitForClick([], start=(0, 0), timeout_s=4)
        if math.hypot(click.x, click.y) < 1:
            raise Void("the mouse stayed at home", tell="Move to the dot, then click.")
        # The trial's onset is the flash, not the wait for the starting click.
        return {**landing(click.x, click.y), "onset_s": flash.onset_s}

    def feedback(self, trial):
        dot = Disc(0.3, "green", at=place(trial.distance_deg, trial.direction_deg))
        yield Show([dot, Cross(at=(trial.x_deg, trial.y_deg))], 0.6)

    def simulate(self, distance_deg, direction_deg, random, gain=0.9, noise=0.08):
        """A person who falls short, with noise that grows with the distance."""
        reach_deg = distance_deg * gain * random.lognormal(0, noise)
        return landing(*place(reach_deg, random.normal(direction_deg, 4)))
