"""``belieflab plan``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from belieflab.cli.console import progress, say, warn
from belieflab.cli.options import Config, ExperimentName, Overrides
from belieflab.cli.reports import Scheduler, say_findings
from belieflab.configs.errors import UserError


def plan(
    experiment: ExperimentName,
    participants: Annotated[
        str, Option(metavar="N,N,...", help="The numbers to try, over all groups, such as 8,16,24.")
    ],
    repeats: Annotated[
        int, Option(metavar="N", min=1, help="How many studies of each size to simulate.")
    ] = 20,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where the results go. Default: plan/EXPERIMENT.")
    ] = None,
    config: Config = None,
    overrides: Overrides = None,
    observer: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=VALUE", help="The effect, such as linear_share=0.25 or bias.soccer=1.1."
        ),
    ] = None,
    pilot: Annotated[
        Path | None,
        Option("--from", metavar="RESULTS", help="Draw people like those of this analysed pilot."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="One seed always gives the same people.")] = 0,
    scheduler: Scheduler = None,
) -> None:
    """Simulate and fit whole studies, to see how many participants you need."""
    from belieflab.configs.analysis import read_analysis_settings
    from belieflab.configs.loader import apply_pairs
    from belieflab.study.folder import Study
    from belieflab.study.headers import remarks_on

    try:
        sizes = [int(size) for size in participants.replace(",", " ").split() or [""]]
    except ValueError:
        raise UserError(
            f"--participants takes whole numbers, as in 8,16,24: got {participants}."
        ) from None
    study = Study.of(None)
    protocol = study.protocol(experiment, config, overrides or ())
    for remark in remarks_on(protocol):
        warn(remark)
    traits = apply_pairs({}, observer or (), "--observer")
    settings = read_analysis_settings(study.file("analysis.toml"))
    for remark in settings.unread_tables():
        warn(remark)

    from belieflab.analysis.computing.cluster import on_cluster
    from belieflab.study.planning.plan import plan as make_plan

    out = out or Path("plan", experiment)
    say("Each simulated study is kept when it is done. After Ctrl-C, the same command goes on.")
    with on_cluster(scheduler, say):
        report, section = make_plan(
            protocol,
            traits,
            sizes,
            repeats,
            seed,
            settings,
            out,
            progress,
            study.settings().form,
            pilot,
        )
    say_findings(section, simulated=True)
    say(f"\nThe report is {report.resolve()}")
