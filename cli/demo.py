"""``belieflab demo``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from belieflab.cli.analyze import analyze
from belieflab.cli.console import progress, quoted, say


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where it all goes.")] = Path("belieflab-demo"),
    _all: Annotated[
        bool, Option("--all", help="Every study. The keyboard puck study is the only one.")
    ] = False,
) -> None:
    """Simulate a small cohort, verify a replay and analyse it. Needs no display."""
    from belieflab.experiments.verify import verify
    from belieflab.study.demo import LINEAR_PEOPLE, NEWTONIAN_PEOPLE, simulate_cohort

    say(f"1. Simulating {NEWTONIAN_PEOPLE} Newtonian and {LINEAR_PEOPLE} linear participants.")
    people = NEWTONIAN_PEOPLE + LINEAR_PEOPLE
    sessions = list(progress(simulate_cohort(out / "data"), "Simulating participants", people))
    say("2. Verifying a replay.")
    say(verify(sessions[0]))
    say("3. Analysing.")
    analyze(out / "data", out, simulated=True)
    say("\nNext (in a checkout, put 'uv run' before each command):")
    say("  Shoot some pucks:   belieflab run puck-keyboard --participant me --pilot")
    say("  See your result:    belieflab analyze --pilots")
    say(f"  Watch a replay:     belieflab replay {quoted(sessions[0])} --phase feedback")
    say("  Start a study:      belieflab init my-study")
