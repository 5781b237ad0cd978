"""``belieflab locomotion``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from belieflab.cli.console import progress, say, warn
from belieflab.cli.options import Config, Overrides


def locomotion(
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where the results go. Default: locomotion.")
    ] = None,
    config: Config = None,
    overrides: Overrides = None,
    defaults: Annotated[
        bool, Option("--defaults", help="Print the commented default settings, and stop.")
    ] = False,
) -> None:
    """Simulate walking to a moving target: constant bearing against iLQG."""
    from belieflab.configs.loader import default_text
    from belieflab.configs.locomotion import load_locomotion_settings

    if defaults:
        say(default_text("locomotion").rstrip())
        return
    settings = load_locomotion_settings(config, overrides or ())

    from belieflab.analysis.locomotion import compare_agents
    from belieflab.analysis.locomotion.output import claim_folder, write_comparison
    from belieflab.analysis.report.locomotion_text import locomotion_cautions, locomotion_section

    out = out or Path("locomotion")
    claim_folder(out)
    comparison = compare_agents(settings, progress)
    section, cautions = locomotion_section(comparison), locomotion_cautions(comparison)
    report = write_comparison(out, comparison, section, cautions)
    say(f"\n{section.title} (simulated data)")
    for finding in section.findings:
        say(f"- {finding.headline} {finding.text}")
    for caution in cautions:
        warn(caution)
    say(f"\nThe report is {report.resolve()}")
