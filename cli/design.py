"""``belieflab design``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from belieflab.cli.console import say
from belieflab.cli.options import Config, Overrides
from belieflab.cli.reports import Defaults, say_findings


def design(
    out: Annotated[Path, Option(metavar="DIR", help="Where the results go.")] = Path("design"),
    config: Config = None,
    overrides: Overrides = None,
    defaults: Defaults = False,
) -> None:
    """Show how a cost function would make people over- or undershoot, before any data."""
    from belieflab.analysis.costs.design.settings import default_design_text, load_design_settings

    if defaults:
        say(default_design_text().rstrip())
        return
    settings = load_design_settings(config, overrides or ())

    from belieflab.analysis.costs.design.maps import OUTPUT, aim_maps, simulated_trials
    from belieflab.analysis.costs.design.report import design_section

    OUTPUT.claim(out)
    tables = aim_maps(settings), simulated_trials(settings)
    section = design_section(settings, *tables)
    report = OUTPUT.write(out, tables, section, [], settings)
    say_findings(section, simulated=True)
    say(f"\nThe report is {report.resolve()}")
