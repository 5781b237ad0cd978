"""``belieflab locomotion``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from belieflab.cli.console import progress, say, warn
from belieflab.cli.options import Config, Overrides
from belieflab.cli.reports import Defaults, say_findings


def locomotion(
    out: Annotated[Path, Option(metavar="DIR", help="Where the results go.")] = Path("locomotion"),
    config: Config = None,
    overrides: Overrides = None,
    defaults: Defaults = False,
) -> None:
    """Simulate walking to a moving target: constant bearing against iLQG."""
    from belieflab.observers.locomotion.settings import (
        default_locomotion_text,
        load_locomotion_settings,
    )

    if defaults:
        say(default_locomotion_text().rstrip())
        return
    settings = load_locomotion_settings(config, overrides or ())

    from belieflab.analysis.locomotion import compare_agents
    from belieflab.analysis.locomotion.output import OUTPUT, tables_of
    from belieflab.analysis.locomotion.report.text import locomotion_cautions, locomotion_section

    OUTPUT.claim(out)
    comparison = compare_agents(settings, progress)
    section, cautions = locomotion_section(comparison), locomotion_cautions(comparison)
    report = OUTPUT.write(out, tables_of(comparison), section, cautions, settings)
    say_findings(section, simulated=True)
    for caution in cautions:
        warn(caution)
    say(f"\nThe report is {report.resolve()}")
