"""The study folder: where commands find their protocols, rig and data without flags."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.configs.loader import default_text, load_settings, read_toml, validate
from belieflab.configs.plugins import use_study
from belieflab.configs.protocol import Protocol
from belieflab.experiments.registry import EXPERIMENTS, experiment_type
from belieflab.records import names
from belieflab.records.folder.survey import find_sessions
from belieflab.study.allocation_list import LIST, write_first_lists
from belieflab.study.language import first_files
from belieflab.study.settings import TEMPLATE, StudySettings

MARKER = "study.toml"


@dataclass(frozen=True)
class Study:
    """The places that commands default to. Outside a study folder ``root`` is None."""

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
        """Return the data folder for a command that changes it, which a part of one will not do."""
        data = self.data(given)
        for folder in find_sessions(data):
            if (whole := names.data_folder(folder)).resolve() != data.resolve():
                raise UserError(f"{data} is not the data folder itself. Give --data {whole}.")
        return data

    def settings(self) -> StudySettings:
        if self.root is None:
            return StudySettings()
        return validate(StudySettings, read_toml(self.root / MARKER), str(self.root / MARKER))

    def results(self) -> Path:
        return (self.root or Path()) / "results"

    def file(self, name: str, given: Path | None = None) -> Path | None:
        """Return the settings file that was given, or else the study's own if it has one."""
        if given is None and self.root and (self.root / name).is_file():
            return self.root / name
        return given

    def protocol_file(self, experiment: str, given: Path | None = None) -> Path | None:
        path = self.file(f"protocols/{experiment}.toml", given)
        if path is None and self.root:
            raise UserError(
                f"The study in {self.root} has no protocols/{experiment}.toml. Name a protocol "
                "with --config, or let 'belieflab init' on that folder add what is missing."
            )
        return path

    def protocol(self, experiment: str, given: Path | None, overrides: Sequence[str]) -> Protocol:
        """Load an experiment's protocol."""
        model = experiment_type(experiment).protocol_type
        return load_settings(model, experiment, self.protocol_file(experiment, given), overrides)


def init_study(root: Path) -> list[Path]:
    """Write the files that a study folder lacks, and return them. Nothing is overwritten."""
    texts = {MARKER: TEMPLATE.format(seed=secrets.randbelow(2**31))}
    texts |= {f"{n}.toml": default_text(n) for n in ("rig", "analysis")}
    for name in EXPERIMENTS:
        texts[f"protocols/{name}.toml"] = _switch_on_counterbalancing(default_text(name))
    texts |= first_files()
    missing = {root / name: text for name, text in texts.items() if not (root / name).exists()}
    (root / "data").mkdir(parents=True, exist_ok=True)
    for path, text in missing.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
    written, study = list(missing), Study(root)
    if not (root / LIST).exists():
        protocols = (study.protocol(name, None, ()) for name in EXPERIMENTS)
        write_first_lists(root / LIST, protocols, study.settings().seed)
        written.append(root / LIST)
    if not written:
        raise UserError(f"{root} is a study folder already, and nothing in it is missing.")
    return written


def _switch_on_counterbalancing(text: str) -> str:
    """The packaged defaults repeat the thesis. A new study should not repeat its confounds."""
    table = re.compile(r"^\[counterbalance\]\n.*?\n\n", re.MULTILINE | re.DOTALL)
    return table.sub(lambda found: found[0].replace("= false", "= true "), text)
