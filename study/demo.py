"""The demo's cohorts, all under the published protocols."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from belieflab.session.finding import installed_experiments
from belieflab.study.folder import Study
from belieflab.study.simulation import simulate

Cohorts = dict[str, Sequence[Mapping[str, Any]]]
"""Each experiment's people, by their fixed parameters."""


def demo_cohorts(everything: bool) -> Cohorts:
    """Return the cohorts that the installed tasks bring, those of the short demo first."""
    tasks = sorted(installed_experiments().values(), key=lambda task: not task.in_short_demo)
    return {
        task.name: task.demo_cohort
        for task in tasks
        if task.demo_cohort and (everything or task.in_short_demo)
    }


def simulate_cohorts(cohorts: Cohorts, data: Path) -> Iterator[Path]:
    """Yield the folders of the simulated sessions."""
    for experiment, people in cohorts.items():
        yield from simulate(Study(None).protocol(experiment, None, ()), people, data)
