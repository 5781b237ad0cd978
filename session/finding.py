"""Finding a task that can be run."""

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.texts import Texts
from belieflab.records.kinds import TASKS, installed_task, load_task
from belieflab.records.schema import Header
from belieflab.session.experiment import Experiment
from belieflab.session.runner import AnyExperiment
from belieflab.session.source_copies import noting_changed_source


def experiment_type(name: str) -> type[AnyExperiment]:
    """Import a task from the study folder or from an installed package."""
    if name not in (known := TASKS.names()):
        raise UserError(
            f"There is no experiment '{name}'. {suggest(name, known)} A task of your own is a "
            "file in the study's folder 'tasks'."
        )
    if not issubclass(task := load_task(name), Experiment):
        raise UserError(f"'{name}' is a kind of table to import. It has no scenes, and is not run.")
    return task


def installed_experiments() -> dict[str, type[AnyExperiment]]:
    """Return the tasks of installed packages that load, and that can be run."""
    tasks = {name: installed_task(name) for name in sorted(TASKS.installed())}
    return {name: task for name, task in tasks.items() if task and issubclass(task, Experiment)}


def experiment_names() -> list[str]:
    """List all tasks but those known to be kinds of table. No file of the study folder is run."""
    return [name for name in TASKS.names() if not is_only_imported(name)]


def is_only_imported(name: str) -> bool:
    return (task := installed_task(name)) is not None and not issubclass(task, Experiment)


def experiment_of(header: Header, texts: Texts | None = None) -> AnyExperiment:
    """Return a session's experiment, with the protocol that the session began with."""
    task = experiment_type(header.experiment)
    with noting_changed_source(task, header):
        return task(header, texts)
