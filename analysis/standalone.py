"""The files of a command that reads no sessions, and makes its report from simulations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import tomlkit

from belieflab.analysis.output import REPORT, refuse_foreign, write_figures, write_table
from belieflab.analysis.report.page import command_behind, render_simulation
from belieflab.analysis.report.section import Section
from belieflab.configs.settings import Settings
from belieflab.records.output import write_whole


@dataclass(frozen=True)
class StandaloneOutput:
    command: str
    columns: Mapping[str, Sequence[str]]
    """The columns of each table, by its file's name."""

    def claim(self, out: Path) -> None:
        """Before the long work, refuse a folder that holds others' files or cannot be written."""
        for path in filter(Path.exists, (out / name for name in (REPORT, *self.columns))):
            if not self._is_ours(path):
                refuse_foreign(path, self.command)
            path.open("ab").close()  # Fails while Excel holds it.
        (out / "figures").mkdir(parents=True, exist_ok=True)

    def write(
        self,
        out: Path,
        tables: Sequence[pd.DataFrame],
        section: Section,
        cautions: list[str],
        settings: Settings,
    ) -> Path:
        """Write the tables, the figures and the report, in place of those of an earlier run."""
        self.claim(out)
        settings_text = tomlkit.dumps(settings.model_dump(mode="json", exclude_none=True))
        files = [*self.columns, "figures"]
        page = render_simulation(self.command, section, cautions, settings_text, files)
        # First away and last back, so that a report never stands beside another run's tables.
        (out / REPORT).unlink(missing_ok=True)
        for (name, columns), table in zip(self.columns.items(), tables, strict=True):
            write_table(out / name, table[list(columns)])
        for old in out.glob(f"figures/{self.command}_*.svg"):
            old.unlink()
        write_figures(out, self.command, section.plots)
        write_whole(out / REPORT, page.encode("utf-8"))
        return out / REPORT

    def _is_ours(self, path: Path) -> bool:
        if path.name == REPORT:
            return command_behind(path) == self.command
        with path.open("rb") as file:
            return file.readline(1000).strip() == ",".join(self.columns[path.name]).encode()
