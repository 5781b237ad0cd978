"""The findings of a report, and the few that it opens with."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from belieflab.analysis.claims import Claim
from belieflab.analysis.report.section import Plot, ReportTable, Section

MOST_FINDINGS = 6
_CELL = ("condition", "phase", "item")


@dataclass(frozen=True)
class ReportFinding:
    """All claims of one name about one experiment, or else one plain finding."""

    analysis: str
    chapter_title: str
    headline: str
    text: str = ""
    claims: Sequence[Claim] = ()
    plot: Plot | None = None

    @property
    def verdict(self) -> str:
        counts = Counter(claim.verdict for claim in self.claims)
        if len(counts) == 1:
            return next(iter(counts))
        return ", ".join(
            f"{name} in {n} of {len(self.claims)}"
            for name, n in sorted(counts.items(), reverse=True)
        )

    @property
    def is_planned(self) -> bool:
        return any(claim.planned for claim in self.claims)

    @property
    def rivals(self) -> list[str]:
        return list(dict.fromkeys(rival for claim in self.claims for rival in claim.rivals))

    @property
    def table(self) -> ReportTable | None:
        """A claim that repeats has a row for each cell of the design.

        What would decide is mostly the same for all open rows, and then stands once, as the note.
        """
        if len(self.claims) < 2:
            return None
        ending = _shared_ending([claim.text for claim in self.claims if claim.verdict == "open"])
        rows = []
        for claim in self.claims:
            text = (
                claim.text.removesuffix(ending).strip() if claim.verdict == "open" else claim.text
            )
            rows.append([self.cell(claim), claim.verdict, people_text(claim), text])
        note = f"In each open case: {ending}" if ending else ""
        return ReportTable("", ["", "Verdict", "People", "Evidence"], rows, note=note)

    @property
    def checks(self) -> list[str]:
        named = ((self.cell(claim), claim.check) for claim in self.claims if claim.check)
        return [f"{cell}: {check}" if cell else check for cell, check in named]

    def cell(self, claim: Claim) -> str:
        """Name a claim by the labels in which the claims differ."""
        varying = (name for name in _CELL if len({getattr(c, name) for c in self.claims}) > 1)
        return ", ".join(filter(None, (str(getattr(claim, name)) for name in varying)))


def _shared_ending(texts: Sequence[str]) -> str:
    """Return the sentences that several texts all end with. Each text keeps its first."""
    if len(texts) < 2:
        return ""
    starts = (gap.end() for gap in re.finditer(r"\. (?=[A-Z])", texts[0]))
    endings = (texts[0][start:] for start in starts)
    return next((one for one in endings if all(text.endswith(f". {one}") for text in texts)), "")


def people_text(claim: Claim) -> str:
    return (
        f"{claim.people} ({claim.withheld} more withheld)" if claim.withheld else str(claim.people)
    )


def findings_of(analysis: str, claims: Iterable[Claim], section: Section) -> list[ReportFinding]:
    """Return a chapter's findings: its claims, and then its plain findings."""
    groups: dict[tuple[str, str], list[Claim]] = defaultdict(list)
    for claim in claims:
        groups[claim.name, claim.experiment].append(claim)
    several_tasks = len({experiment for _, experiment in groups}) > 1
    plots, findings = {plot.name: plot for plot in section.plots}, []
    for (_, experiment), own in groups.items():
        lead = f"In {experiment}: " if several_tasks and experiment else ""
        text = f"{own[0].text} People: {people_text(own[0])}." if len(own) == 1 else ""
        plot = next((plots[claim.figure] for claim in own if claim.figure in plots), None)
        if len({claim.condition for claim in own}) > 1 and len({c.figure for c in own}) > 1:
            plot = None  # One cell's figure would pass for that of all.
        findings.append(
            ReportFinding(analysis, section.title, lead + own[0].statement, text, own, plot)
        )
    plain = (
        ReportFinding(analysis, section.title, one.headline, one.text) for one in section.findings
    )
    return [*findings, *plain]


def opening_findings(chapters: Sequence[Sequence[ReportFinding]]) -> list[ReportFinding]:
    """Choose planned effects, other claims and then plain findings, taking chapters in turn.

    A chapter that has claims opens with nothing else.
    """
    by_rank = [one for rank in zip_longest(*chapters) for one in rank if one]
    claiming = {one.analysis for one in by_rank if one.claims}
    claims = sorted((one for one in by_rank if one.claims), key=lambda one: not one.is_planned)
    plain = [one for one in by_rank if one.analysis not in claiming]
    chosen = {id(one) for one in [*claims, *plain][:MOST_FINDINGS]}
    in_order = [one for own in chapters for one in own if id(one) in chosen]
    return sorted(in_order, key=lambda one: (not one.is_planned, not one.claims))
