"""What the commands that write a report share."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from belieflab.cli.console import say
from belieflab.configs.words import counted

if TYPE_CHECKING:
    from belieflab.analysis.report.page import Chapter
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


def say_opening(chapters: list["Chapter"]) -> None:
    """Print the findings that the report opens with."""
    from belieflab.analysis.report.page import opening_of

    simulated = {chapter.analysis for chapter in chapters if chapter.selection.simulated}
    opening, last = opening_of(chapters), None
    for finding in opening:
        if finding.analysis != last:
            last, title = finding.analysis, finding.chapter_title
            say(f"\n{title} (simulated data)" if last in simulated else f"\n{title}")
        verdict = f"[{finding.verdict}] " if finding.claims else ""
        say(f"- {verdict}{finding.headline} {finding.text}".rstrip())
        if table := finding.table:
            for cell, own_verdict, people, text in table.rows:
                say(f"    {cell}: {own_verdict}. {text} People: {people}.")
            if table.note:
                say(f"    {table.note}")
    if more := sum(len(chapter.findings) for chapter in chapters) - len(opening):
        say(f"\nThe report has {counted(more, 'more finding')}.")
