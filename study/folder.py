"""The study folder: where commands find their protocols, rig and data without flags."""

import glob
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.loader import read_toml, validate
from belieflab.configs.plugins import use_study
from belieflab.configs.protocol import Protocol
from belieflab.configs.task_files import task_names
from belieflab.records import names
from belieflab.records.folder.survey import find_sessions
from belieflab.records.kinds import installed_task
from belieflab.records.session import readable_headers
from belieflab.session.finding import experiment_type
from belieflab.study.settings import StudySettings

MARKER = "study.toml"


@dataclass(frozen=True)
class Study:
    """Gives the default paths for commands. Outside a study folder, ``root`` is None."""

    root: Path | None

    @staticmethod
    def around(start: Path) -> "Study":
        """Find the study folder that a path lies in."""
        start = start.resolve()
        return Study(next((p for p in (start, *start.parents) if (p / MARKER).is_file()), None))

    @staticmethod
    def of(data: Path | None) -> "Study":
        """Find the study that a data folder belongs to, or else the one that we are in.

        Its own tasks and analyses are found from then on.
        """
        study = Study.around(data or Path())
        study = study if study.root else Study.around(Path())
        use_study(study.root)
        return study

    def data(self, given: Path | None = None) -> Path:
        """Return the data folder. A study folder stands for the data folder in it."""
        if given is not None and (given / MARKER).is_file():
            return given / "data"
        return given or (self.root or Path()) / "data"

    def whole_data(self, given: Path | None = None) -> Path:
        """Return the data folder for a command that changes it. Refuse a folder within one."""
        data = self.data(given)
        for folder in find_sessions(data):
            if (whole := names.data_folder(folder)).resolve() != data.resolve():
                raise UserError(f"{data} is not the data folder itself. Give --data {whole}.")
        return data

    def settings(self) -> StudySettings:
        if self.root is None:
            return StudySettings()
        path = self.root / MARKER
        settings = validate(StudySettings, read_toml(path), str(path))
        for name in settings.order:
            # A task that is no longer installed has left its protocol or its sessions.
            is_former = self.file(f"protocols/{name}.toml") or any(
                self.data().glob(f"sub-*/{glob.escape(name)}_run-*")
            )
            if not is_former and name not in (known := task_names()):
                raise UserError(
                    f"In {path}: order: there is no task '{name}'. {suggest(name, known)}"
                )
        return settings

    def results(self) -> Path:
        return (self.root or Path()) / "results"

    def file(self, name: str, given: Path | None = None) -> Path | None:
        """Return the settings file that was given, or else the study's own if it has one."""
        if given is None and self.root and (self.root / name).is_file():
            return self.root / name
        return given

    def has(self, experiment: str) -> bool:
        """Tell whether a task can be run here without naming a protocol."""
        has_file = self.root is None or self.file(f"protocols/{experiment}.toml") is not None
        return has_file or not experiment_type(experiment).needs_protocol_file

    def protocol_file(self, experiment: str, given: Path | None = None) -> Path | None:
        path = self.file(f"protocols/{experiment}.toml", given)
        if path is None and not self.has(experiment):
            raise UserError(
                f"The study in {self.root} has no protocols/{experiment}.toml. Name a protocol "
                f"with --config, or let 'belieflab init --task {experiment}' on that folder add it."
            )
        return path

    def protocol(self, experiment: str, given: Path | None, overrides: Sequence[str]) -> Protocol:
        """Load an experiment's protocol."""
        task = experiment_type(experiment)
        path = self.protocol_file(experiment, given)
        protocol = task.load_protocol(path, [*self.kept_defaults(experiment, path), *overrides])
        if protocol.experiment != experiment:
            raise UserError(
                f"The protocol of {task.source_file()} says experiment = '{protocol.experiment}'. "
                f"It must give the task's own name, '{experiment}'."
            )
        if protocol.factors and (both := protocol.factors.keys() & self.settings().form.keys()):
            raise UserError(
                f"'{min(both)}' is both a factor of {experiment} and a field of the form in "
                f"{MARKER}, and each becomes a column. Give one of them another name."
            )
        return protocol

    def kept_defaults(self, experiment: str, path: Path | None) -> list[str]:
        """Return ``KEY=VALUE`` for each changed default that a study begun in format 1 keeps.

        Such a study has a session in that format, or a protocol file as ``init`` then wrote it.
        """
        task = installed_task(experiment)
        if not (task and task.protocol_type and (earlier := task.protocol_type.format_1_defaults)):
            return []
        own = read_toml(path) if path else {}
        lacking = (
            tomllib.loads(experiment_type(experiment).default_protocol_text()).keys() - own.keys()
        )
        if not (lacking and lacking <= earlier.keys()):
            headers = readable_headers(self.data())[0] if self.data().is_dir() else {}
            if all(header.format_version > 1 for header in headers.values()):
                return []
        return [f"{key}={value}" for key, value in earlier.items() if not _is_set(key, own)]


def _is_set(dotted_key: str, values: object) -> bool:
    first, _, rest = dotted_key.partition(".")
    if not isinstance(values, dict):
        return True  # To something wrong, which loading will name.
    return first in values and (not rest or _is_set(rest, values[first]))
