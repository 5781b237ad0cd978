"""Analysing a data folder: all that its sessions allow, into one report."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from belieflab.analysis.cache import Job, caching, folder_of, keep_only, run_job
from belieflab.analysis.collisions import analyze_collisions
from belieflab.analysis.collisions.report.text import collisions_section
from belieflab.analysis.costs import analyze_costs
from belieflab.analysis.costs.report.text import costs_section
from belieflab.analysis.costs.series import has_series
from belieflab.analysis.embodiment import analyze_embodiment
from belieflab.analysis.embodiment.report.text import embodiment_section
from belieflab.analysis.puck import analyze_pucks
from belieflab.analysis.puck.assumptions import assumption_cautions, mark_assumed
from belieflab.analysis.puck.report.text import puck_section
from belieflab.analysis.report.output import CACHE, REPORT, TABLES, analysis_files, results_folder
from belieflab.analysis.report.page import Chapter
from belieflab.analysis.report.section import Section
from belieflab.analysis.results import Progress, Result
from belieflab.analysis.selection import Selection
from belieflab.analysis.size import analyze_sizes
from belieflab.analysis.size.report.text import size_section
from belieflab.analysis.timing import analyze_timing
from belieflab.analysis.timing.report.text import timing_section
from belieflab.configs.analysis import AnalysisSettings
from belieflab.configs.errors import UserError, suggest
from belieflab.records.output_folder import Manifest, OutputFolder, describe
from belieflab.records.session import Session, passive_trials_of
from belieflab.records.writer import remake_table_if_due
from belieflab.study.outputs import part_name, remember_output, whole_data_folder
from belieflab.study.writing_up.methods import methods_of

Tables = tuple[pd.DataFrame, ...]


def _trials(selection: Selection) -> Tables:
    return (mark_assumed(selection.trials(), selection),)


def _trials_if_haptic(selection: Selection) -> Tables:
    haptic = any(session.header.experiment == "puck-haptic" for session in selection.sessions)
    return _trials(selection) if haptic else ()


def _trials_if_produced(selection: Selection) -> Tables:
    return tables if has_series(*(tables := _trials(selection))) else ()


def _trials_and_collisions(selection: Selection) -> Tables:
    """Return nothing if no session has collisions."""
    rows = []
    for session in selection.sessions:
        header = session.header
        about = header.model_dump(include={"condition", "run"})
        about["participant"] = selection.name_of(session)
        about["assumed"] = header.imported is not None
        rows += [about | collision.model_dump() for collision in passive_trials_of(session)]
    return (*_trials(selection), pd.DataFrame(rows)) if rows else ()


@dataclass(frozen=True)
class Analysis:
    experiments: tuple[str, ...]
    fit: Callable[..., Result]
    """Takes the tables, the settings and a progress function."""
    describe: Callable[[Any, bool], Section]
    tables: Callable[[Selection], Tables] = _trials


ANALYSES = {
    "puck": Analysis(("puck-keyboard", "puck-haptic"), analyze_pucks, puck_section),
    "collisions": Analysis(
        ("puck-keyboard",), analyze_collisions, collisions_section, _trials_and_collisions
    ),
    "embodiment": Analysis(
        ("puck-keyboard", "puck-haptic"), analyze_embodiment, embodiment_section, _trials_if_haptic
    ),
    "size": Analysis(("s2afc", "moa", "d2afc", "hand-span"), analyze_sizes, size_section),
    "costs": Analysis(
        ("production", "puck-keyboard"), analyze_costs, costs_section, _trials_if_produced
    ),
    "timing": Analysis(("interception-timing", "speed-2afc"), analyze_timing, timing_section),
}


def analyze(
    sessions: Sequence[Session],
    data: Path,
    out: Path,
    settings: AnalysisSettings,
    select: Callable[[Sequence[Session]], Selection],
    progress: Progress,
    only: Sequence[str] = (),
) -> tuple[Path, list[Chapter]]:
    """Run the analyses and write their files. Return the report's path and its contents.

    ``data`` is where the sessions were read: a data folder, or a part of one.
    """
    for name in only:
        if name not in ANALYSES:
            raise UserError(f"There is no analysis '{name}'. {suggest(name, ANALYSES)}")
    selections = {
        name: select([s for s in sessions if s.header.experiment in ANALYSES[name].experiments])
        for name in only or ANALYSES
    }
    present = dict.fromkeys(session.header.experiment for session in sessions)
    used = {experiment for name in selections for experiment in ANALYSES[name].experiments}
    skipped = [
        f"No analysis here reads the {name} sessions." for name in present if name not in used
    ]
    for name in [name for name, selection in selections.items() if not selection.sessions]:
        skipped += selections.pop(name).left_out
    tables = {name: ANALYSES[name].tables(selection) for name, selection in selections.items()}
    for name in [name for name, own in tables.items() if not own]:
        del selections[name]
        if name in only:
            skipped.append(f"No session holds what the {name} analysis needs.")
    skipped = list(dict.fromkeys(skipped))
    if not selections:
        raise UserError(f"There is nothing to analyse. {' '.join(skipped)}")
    for selection in selections.values():
        selection.cautions += assumption_cautions(selection)
    people = {s.header.participant for s in sessions if s.header.experiment in used}
    folder, description = _claim(out, data, people, selections)
    for session in sessions:
        remake_table_if_due(session.folder)
    if not description.partial_data:
        keep_only(out / CACHE, (session.header.participant for session in sessions))
    for person in people:  # Someone without a fit may still be in the group's figures.
        folder_of(out / CACHE, person).mkdir(parents=True, exist_ok=True)
    with caching(out / CACHE):
        chapters = [
            _chapter(name, selection, tables[name], settings, progress)
            for name, selection in selections.items()
        ]
    methods = methods_of(list(selections.values()))
    folder.replace(analysis_files(chapters, skipped, methods), description)
    return out / REPORT, chapters


def _claim(
    out: Path, data: Path, people: Collection[str], analyses: Collection[str]
) -> tuple[OutputFolder, Manifest]:
    """Refuse, before the long fits, to write over the user's files or the whole study's report."""
    folder, whole, part = results_folder(out), whole_data_folder(data), part_name(data)
    if part and REPORT in folder.own_files() and not folder.manifest.partial_data:
        raise UserError(
            f"{out} holds the results of a whole data folder, and {data} is only a part of one. "
            f"Leave out --out, or name another folder, such as {out / part}."
        )
    subjects = {person: folder_of(Path(CACHE), person).as_posix() for person in sorted(people)}
    description = describe(whole, out, subjects).model_copy(update={"partial_data": bool(part)})
    # Figures and posteriors are named after their analysis. The last run shows which there will be.
    listed = folder.manifest.files | folder.manifest.earlier
    again = [name for name in listed if Path(name).name.partition("_")[0] in analyses]
    remember_output(whole, out)
    folder.claim([REPORT, *TABLES, *again], description)
    return folder, description


def _chapter(
    name: str, selection: Selection, tables: Tables, settings: AnalysisSettings, progress: Progress
) -> Chapter:
    result = ANALYSES[name].fit(*tables, settings, progress)
    # Figures take longer than cached fits, so they are kept too. Whether a fit fails is the one
    # thing that the tables and the settings leave open.
    inputs = (tables, settings, selection.simulated, result.unconverged)
    section = partial(ANALYSES[name].describe, result, selection.simulated)
    return Chapter(name, selection, result, run_job(Job(None, (name,), section, inputs)))
