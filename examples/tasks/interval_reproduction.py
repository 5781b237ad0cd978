"""Hold a key for as long as a disc was shown, with short and long intervals in separate blocks."""

from belieflab.session.task import (
    CheckQuestion,
    Cross,
    Disc,
    Phase,
    Protocol,
    Ring,
    Show,
    Task,
    Text,
    Trial,
    Void,
    WaitForHold,
    column,
    response,
    target,
)


def disc_while_held(held_s):
    """A ring invites the press, and fills while the key is down."""
    return Disc(0.08) if held_s else Ring(0.08)


class IntervalReproduction(Task):
    """Participants saw a disc, and reproduced its duration by holding a key."""

    title = "How long was the disc there?"
    instructions = """A disc appears for a moment. Then a ring appears.

    Hold {key} down for as long as the disc was there. Please do not count."""
    questions = (
        CheckQuestion(question="What do you do at the ring?", right="Hold", wrong=["Tap twice"]),
    )

    class Settings(Protocol):
        practice_trials: int = 6
        phases: tuple[Phase, ...] = (
            Phase(name="short", trials=60, instructions="The first block begins."),
            Phase(name="long", trials=60, instructions="The second block begins."),
        )
        short_s: tuple[float, float] = (0.4, 1.0)
        """The range of intervals in the short block."""
        long_s: tuple[float, float] = (0.8, 1.4)
        """The range in the long block. The two overlap, to show the effect of context."""
        tolerance: float = 0.15
        """The relative error that still counts as good."""

    class Columns(Trial):
        prior_mean_s: float = column("The middle of this block's range.")
        interval_s: float = target("How long the disc was shown.")
        held_s: float = response("How long the key was held.")

    def stimulus(self, random, phase):
        short, long = self.settings.short_s, self.settings.long_s
        # Practice covers both ranges.
        low, high = {"short": short, "long": long}.get(phase, (short[0], long[1]))
        return {"prior_mean_s": (low + high) / 2, "interval_s": random.uniform(low, high)}

    def trial(self, interval_s, random):
        yield Show(Cross(), random.uniform(0.4, 0.8))
        disc = yield Show(Disc(0.08), interval_s)
        gap = yield Show([], 0.4)
        if disc.keys or gap.keys:
            raise Void("the press came too early", tell="Wait for the ring.")
        hold = yield WaitForHold(disc_while_held, timeout_s=6)
        return {"held_s": hold.held_s}

    def feedback(self, trial):
        error = trial.held_s / trial.interval_s - 1
        if abs(error) <= self.settings.tolerance:
            yield Show(Text("Good", colour="green"), 0.6)
        else:
            yield Show(Text("Too long" if error > 0 else "Too short"), 0.6)

    def simulate(self, interval_s, prior_mean_s, random, pull=0.3, weber=0.1):
        """A person who is drawn towards the block's mean, with scalar noise."""
        estimate = (1 - pull) * interval_s + pull * prior_mean_s
        return {"held_s": estimate * random.lognormal(0, weber)}
