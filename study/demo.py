"""The demo's cohort: the thesis's protocol, with people of both kinds."""

from collections.abc import Iterator
from pathlib import Path

from belieflab.study.folder import Study
from belieflab.study.simulation import simulate

NEWTONIAN_PEOPLE, LINEAR_PEOPLE = 6, 2


def simulate_cohort(data: Path) -> Iterator[Path]:
    """Yield the folders of the simulated sessions."""
    protocol = Study(None).protocol("puck-keyboard", None, ())
    models = ["newtonian"] * NEWTONIAN_PEOPLE + ["linear"] * LINEAR_PEOPLE
    return simulate(protocol, [{"model": model} for model in models], data)
