"""The demo's cohorts, all under the published protocols."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from belieflab.configs.loader import read_toml, validate
from belieflab.configs.settings import Settings
from belieflab.configs.task_files import task_files
from belieflab.session.finding import installed_experiments
from belieflab.study.folder import Study
from belieflab.study.simulation import simulate

Cohorts = dict[str, Sequence[Mapping[str, Any]]]
"""Each experiment's people, by their fixed parameters."""


class DemoSettings(Settings):
    """What the demo does with a task's cohort. A task may set it in its folder's ``demo.toml``."""

    remark: str = ""
    """A sentence about the simulated people."""
    analyses: tuple[str, ...] = ()
    """Those of the short demo. Without any, all that read the task are run."""
    replay_phase: str | None = None
    """The phase that the demo suggests watching."""


def demo_settings(experiment: str) -> DemoSettings:
    path = task_files("demo.toml", installed_only=True).get(experiment)
    return validate(DemoSettings, read_toml(path), str(path)) if path else DemoSettings()


def demo_cohorts(everything: bool) -> Cohorts:
    """Return the cohorts that the installed tasks bring, those of the short demo first."""
    tasks = [task for task in installed_experiments().values() if task.demo_cohort]
    short = [task for task in tasks if task.in_short_demo] or tasks[:1]
    return {task.name: task.demo_cohort for task in (short + tasks if everything else short)}


def simulate_cohorts(cohorts: Cohorts, data: Path) -> Iterator[Path]:
    """Yield the folders of the simulated sessions."""
    for experiment, people in cohorts.items():
        yield from simulate(Study(None).protocol(experiment, None, ()), people, data)
