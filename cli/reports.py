"""What the commands that write a report share."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from belieflab.cli.console import say

if TYPE_CHECKING:
    from belieflab.analysis.report.section import Section

Defaults = Annotated[
    bool, Option("--defaults", help="Print the commented default settings, and stop.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Fit on a Dask cluster, in place of this PC.")
]


def say_findings(section: "Section", simulated: bool) -> None:
    say(f"\n{section.title} (simulated data)" if simulated else f"\n{section.title}")
    for finding in section.findings:
        say(f"- {finding.headline} {finding.text}")
