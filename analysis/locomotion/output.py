"""The files of ``belieflab locomotion``."""

from pathlib import Path

import tomlkit

from belieflab.analysis.locomotion.comparison import Comparison
from belieflab.analysis.output import REPORT
from belieflab.analysis.report.page import command_behind, render_simulation
from belieflab.analysis.report.section import Section
from belieflab.configs.errors import UserError
from belieflab.records.output import csv_bytes, write_whole

_COMMAND = "locomotion"
_RATES = ["agent", "delay_s", "sigma_o", "sigma_m", "success_rate"]
_COLUMNS = {
    "success.csv": _RATES,
    "success_other_reading.csv": [*_RATES, "motor_reading"],
    "recovery.csv": ["alpha", "b", "k", "alpha_recovered"],
}


def claim_folder(out: Path) -> None:
    """Before the long work, refuse a folder that holds others' files or cannot be written."""
    for path in filter(Path.exists, (out / name for name in (REPORT, *_COLUMNS))):
        if not _is_ours(path):
            raise UserError(
                f"{path} was not written by 'belieflab locomotion', or was changed since, and "
                "would be overwritten. Name another folder with --out, or move that file."
            )
        path.open("ab").close()  # Fails while Excel holds it.
    (out / "figures").mkdir(parents=True, exist_ok=True)


def _is_ours(path: Path) -> bool:
    if path.name == REPORT:
        return command_behind(path) == _COMMAND
    with path.open("rb") as file:
        return file.readline(200).strip() == ",".join(_COLUMNS[path.name]).encode()


def write_comparison(
    out: Path, comparison: Comparison, section: Section, cautions: list[str]
) -> Path:
    """Write the tables, the figures and the report, in place of those of an earlier run."""
    claim_folder(out)
    other = comparison.other.rates.assign(motor_reading=comparison.other.motor_reading)
    tables = (comparison.success, other, comparison.recovery)
    settings_text = tomlkit.dumps(comparison.settings.model_dump(mode="json"))
    page = render_simulation(_COMMAND, section, cautions, settings_text, [*_COLUMNS, "figures"])
    # First away and last back, so that a report never stands beside another run's tables.
    (out / REPORT).unlink(missing_ok=True)
    for (name, columns), table in zip(_COLUMNS.items(), tables, strict=True):
        write_whole(out / name, csv_bytes([columns, *table[columns].itertuples(index=False)]))
    for plot in section.plots:
        write_whole(out / "figures" / f"{_COMMAND}_{plot.name}.svg", plot.svg)
    write_whole(out / REPORT, page.encode("utf-8"))
    return out / REPORT
