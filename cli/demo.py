"""``belieflab demo``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from belieflab.cli.analyze import analyze
from belieflab.cli.console import progress, quoted, say


def demo(
    out: Annotated[
        Path, Option(metavar="DIR", help="The folder for the simulated study and its report.")
    ] = Path("belieflab-demo"),
    everything: Annotated[
        bool, Option("--all", help="Show every task and every analysis. This takes longer.")
    ] = False,
) -> None:
    """Simulate a small cohort, verify a replay and analyse it. Needs no display."""
    from belieflab.analysis.base import ANALYSES
    from belieflab.analysis.report.output import REPORT, TABLES, results_folder
    from belieflab.session.verify import verify
    from belieflab.study.demo import demo_cohorts, demo_settings, simulate_cohorts

    results_folder(out).check_free([REPORT, *TABLES])
    cohorts = demo_cohorts(everything)
    first_task = next(iter(cohorts))
    settings = demo_settings(first_task)
    say(f"1. Simulating {', '.join(cohorts)}. {settings.remark}".rstrip())
    total = sum(map(len, cohorts.values()))
    sessions = list(progress(simulate_cohorts(cohorts, out / "data"), "Simulating sessions", total))
    say("2. Verifying a replay of each task.")
    for folder in sessions:
        if folder.parent == sessions[0].parent:
            say(verify(folder))
    say("3. Analysing.")
    only = None if everything else [name for name in settings.analyses if name in ANALYSES.names()]
    analyze(out / "data", out, only=only, simulated=True)
    phase = f" --phase {quoted(settings.replay_phase)}" if settings.replay_phase else ""
    say("\nNext (in a checkout, put 'uv run' before each command):")
    say(f"  Try the task:       belieflab run {first_task} --participant me --pilot")
    say("  See your result:    belieflab analyze --pilots")
    say(f"  Watch a replay:     belieflab replay {quoted(sessions[0])}{phase}")
    say("  Start a study:      belieflab init my-study")
