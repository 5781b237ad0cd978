"""``belieflab demo``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from belieflab.cli.analyze import analyze
from belieflab.cli.console import progress, quoted, say


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where it all goes.")] = Path("belieflab-demo"),
    everything: Annotated[bool, Option("--all", help="Every task and every analysis.")] = False,
) -> None:
    """Simulate a small cohort, verify a replay and analyse it. Needs no display."""
    from belieflab.analysis.report.output import REPORT, TABLES, results_folder
    from belieflab.session.verify import verify
    from belieflab.study.demo import demo_cohorts, simulate_cohorts

    results_folder(out).check_free([REPORT, *TABLES])
    cohorts = demo_cohorts(everything)
    say(f"1. Simulating {', '.join(cohorts)}. Two keyboard players follow a linear rule.")
    total = sum(map(len, cohorts.values()))
    sessions = list(progress(simulate_cohorts(cohorts, out / "data"), "Simulating sessions", total))
    say("2. Verifying a replay of each task.")
    for folder in sessions:
        if folder.parent == sessions[0].parent:
            say(verify(folder))
    say("3. Analysing.")
    analyze(out / "data", out, only=None if everything else ["puck", "collisions"], simulated=True)
    say("\nNext (in a checkout, put 'uv run' before each command):")
    say("  Shoot some pucks:   belieflab run puck-keyboard --participant me --pilot")
    say("  See your result:    belieflab analyze --pilots")
    say(f"  Watch a replay:     belieflab replay {quoted(sessions[0])} --phase feedback")
    say("  Start a study:      belieflab init my-study")
