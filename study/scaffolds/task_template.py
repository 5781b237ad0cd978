# mypy: ignore-errors
"""A task of your own, to edit. docs/task-reference.md lists all that it can do.

Its name in commands comes from this file: belieflab run NAME --participant me --pilot
"""

from belieflab.session.task import (
    Cross,
    Disc,
    Protocol,
    Ring,
    Show,
    Task,
    Text,
    Trial,
    Void,
    WaitForKey,
    response,
    target,
)


# The first paragraph of the docstring opens the methods text of reports and exports.
class TemplateTask(Task):
    """Two flashes marked an interval, and participants reproduced it with a key press."""

    title = "Reproduce the interval"
    instructions = """
    A ring flashes, and then a disc. Notice the time between the two.

    Press {key} when the same time has passed again after the disc.
    """

    # Change these here, or for one command with --set trials=20. Each session stores its own.
    class Settings(Protocol):
        trials: int = 60
        practice_trials: int = 3
        range_s: tuple[float, float] = (0.6, 1.8)
        """The shortest and the longest interval."""

    # One line for each column of the data, with its unit at the end of its name. A target and a
    # response are all that the quality report, 'belieflab analyze' and 'belieflab plan' need.
    class Columns(Trial):
        interval_s: float = target("From the first flash to the second.")
        produced_s: float = response("From the second flash to the press.")

    # What is known before the trial. Draw only from `random`, so that a session can be resumed.
    def stimulus(self, random):
        return {"interval_s": random.uniform(*self.settings.range_s)}

    # One trial, from top to bottom. Sizes are in screen heights, and times in seconds.
    def trial(self, interval_s):
        yield Show(Cross(), 0.7)
        yield Show(Ring(0.08), 0.1)
        wait = yield Show(Cross(), interval_s - 0.1)
        second = yield Show(Disc(0.08), 0.1)
        if wait.keys or second.keys:  # A void trial is logged, and then repeated.
            raise Void("the press came too early", tell="Wait for the disc.")
        press = yield WaitForKey(Cross(), timeout_s=6)
        return {"produced_s": press.down_s - second.onset_s}

    # Optional: what follows a valid trial.
    def feedback(self, trial):
        error_s = trial.produced_s - trial.interval_s
        yield Show(Text(f"{error_s:+.2f} s"), 0.6)

    # Optional: a simulated participant. --observer noise=0.2 changes a parameter.
    def simulate(self, interval_s, random, noise=0.1, pull=0.2):
        middle_s = sum(self.settings.range_s) / 2
        aim_s = interval_s ** (1 - pull) * middle_s**pull
        return {"produced_s": aim_s * random.lognormal(0, noise)}
