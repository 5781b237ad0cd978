"""From an analysis and its sessions to its results and its chapter of the report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from belieflab.analysis.apart import Part, analyze_apart, merged
from belieflab.analysis.base import Analysis
from belieflab.analysis.cache import Job, run_job
from belieflab.analysis.computing.own_code import is_own
from belieflab.analysis.population.design import Design
from belieflab.analysis.population.formulas import Formula
from belieflab.analysis.population.layer import Population, population_of
from belieflab.analysis.report.page import Chapter
from belieflab.analysis.report.section import ReportTable, Section
from belieflab.analysis.report.style import wants_pdf
from belieflab.analysis.results import Result
from belieflab.analysis.selection import Selection


@dataclass(frozen=True)
class StudyResult:
    """All that an analysis finds in a study. ``analyze`` and ``plan`` both go through this."""

    parts: list[Part]
    design: Design
    result: Result
    population: Population


def study_result(
    analysis: Analysis,
    selection: Selection,
    formulas: Sequence[Formula],
    explored: Sequence[str] | None = None,
) -> StudyResult | None:
    """Return None if no cell of the design holds what the analysis needs."""
    parts, design = analyze_apart(analysis, selection)
    if not parts:
        return None
    result = merged(parts, design)
    parameters = analysis.population_of(result)
    people = selection.participants()
    population = population_of(
        analysis.name, result, parameters, design, formulas, people, explored
    )
    result = replace(result, claims=[*population.claims, *result.claims])
    return StudyResult(parts, design, result, population)


def chapter_of(analysis: Analysis, selection: Selection, found: StudyResult) -> Chapter:
    from belieflab.analysis.population.report import with_population  # Matplotlib is slow to load.

    section = _joined([_section(analysis, part) for part in found.parts], found.parts)
    measurements = found.population.measurements
    cells = [found.design.label(row) for row in measurements.to_dict("records")]
    population = replace(found.population, measurements=measurements.assign(cell=cells))
    section = with_population(section, population, found.result.estimates, selection.simulated)
    return Chapter(analysis, selection, found.result, section, found.design, found.population)


def _section(analysis: Analysis, part: Part) -> Section:
    result, simulated = part.result, part.selection.simulated
    with part.caching():
        if is_own(type(analysis).__module__):
            return analysis.describe(result, simulated)
        # Drawing takes longer than loading cached fits, so the report's section is cached too. It
        # depends on the tables, the settings, and on which fits did not converge.
        inputs = (part.tables, analysis.settings_used(), simulated, result.unconverged, wants_pdf())
        call = partial(type(analysis).describe, analysis, result, simulated)
        return run_job(Job(None, (analysis.name,), call, inputs))


def _joined(sections: Sequence[Section], parts: Sequence[Part]) -> Section:
    """With several cells, only the claims and their figures stay in the chapter."""
    if len(parts) == 1 and not parts[0].levels:
        return sections[0]
    findings, plots, tables = [], [], []
    for section, part in zip(sections, parts, strict=True):
        lead = f"With {part.label}: " if part.label else ""
        claimed = {claim.figure for claim in part.result.claims}
        findings += [[part.label, f"{one.headline} {one.text}"] for one in section.findings]
        tables += [replace(one, title=lead + one.title, detail=True) for one in section.tables]
        plots += [
            replace(
                one,
                name=one.name + part.suffix,
                title=lead + one.title,
                detail=one.name not in claimed,
            )
            for one in section.plots
        ]
    method = list(dict.fromkeys(line for section in sections for line in section.method))
    method.append("Each cell of the design is analysed apart. The details have the rest of each.")
    if findings:
        tables.insert(0, ReportTable("In each cell", ["Cell", "Finding"], findings, detail=True))
    return Section(sections[0].title, [], plots, tables, method)
