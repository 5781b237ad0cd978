"""The files of a command that reads no sessions, and makes its report from simulations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import tomlkit

from belieflab.analysis.report.output import REPORT, figure_files, results_folder, table_bytes
from belieflab.analysis.report.page import render_simulation
from belieflab.analysis.report.section import Section
from belieflab.configs.settings import Settings
from belieflab.records.output_folder import OutputFolder


@dataclass(frozen=True)
class StandaloneOutput:
    command: str
    columns: Mapping[str, Sequence[str]]
    """The columns of each table, by its file's name."""

    def claim(self, out: Path) -> OutputFolder:
        """Before the long work, refuse a folder that holds others' files or cannot be written."""
        folder = results_folder(out, self.command, self.columns)
        folder.claim([REPORT, *self.columns, *folder.manifest.files])
        return folder

    def write(
        self,
        out: Path,
        tables: Sequence[pd.DataFrame],
        section: Section,
        cautions: list[str],
        settings: Settings,
    ) -> Path:
        """Write the tables, the figures and the report, in place of those of an earlier run."""
        settings_text = tomlkit.dumps(settings.model_dump(mode="json", exclude_none=True))
        names = [*self.columns, "figures"]
        page = render_simulation(self.command, section, cautions, settings_text, names)
        files = [
            (name, table_bytes(table[list(columns)]))
            for (name, columns), table in zip(self.columns.items(), tables, strict=True)
        ]
        files += figure_files(self.command, section.plots)
        self.claim(out).replace([*files, (REPORT, page.encode("utf-8"))])
        return out / REPORT
