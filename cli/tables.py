"""``belieflab tables``"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from belieflab.cli.console import say
from belieflab.cli.options import DataAsOption, one_folder


def tables(
    data: Annotated[Path | None, Argument(help="A session or a data folder.")] = None,
    data_option: DataAsOption = None,
) -> None:
    """Make each session's trials.csv again from its log."""
    from belieflab.configs.errors import UserError
    from belieflab.records import names
    from belieflab.records.folder.locks import claim
    from belieflab.records.session import session_folders
    from belieflab.records.writer import remake_table
    from belieflab.study.folder import Study

    data = one_folder(data, data_option)
    for folder in session_folders(Study.of(data).data(data)):
        with claim(folder):
            if not remake_table(folder):
                raise UserError(
                    f"{folder / names.TABLE} cannot be written. Close the program that has it open."
                )
        say(f"Wrote {folder / names.TABLE}")
