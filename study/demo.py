"""The demo's cohorts, all under the published protocols."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from belieflab.study.folder import Study
from belieflab.study.simulation import simulate

Cohorts = dict[str, list[dict[str, Any]]]
"""Each experiment's people, by their fixed parameters."""

PUCK_STUDY: Cohorts = {"puck-keyboard": [{"model": "newtonian"}] * 6 + [{"model": "linear"}] * 2}
SIZE_STUDY: Cohorts = {task: [{}] * 6 for task in ("s2afc", "moa", "d2afc", "hand-span")}
HAPTIC_STUDY: Cohorts = {"puck-haptic": [{}] * 8}
TIMING_STUDY: Cohorts = {"interception-timing": [{"prior_flat_deg_s": v} for v in (7, 45)]}
ALL_STUDIES = PUCK_STUDY | HAPTIC_STUDY | SIZE_STUDY | TIMING_STUDY


def simulate_cohorts(cohorts: Cohorts, data: Path) -> Iterator[Path]:
    """Yield the folders of the simulated sessions."""
    for experiment, people in cohorts.items():
        yield from simulate(Study(None).protocol(experiment, None, ()), people, data)
