"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from belieflab.configs.errors import UserError
from belieflab.configs.task_files import PROTOCOL_FILE, task_files

ExperimentName = Annotated[
    str,
    Argument(
        metavar="EXPERIMENT",
        help=f"{', '.join(task_files(PROTOCOL_FILE, installed_only=True))}, or a task of your own.",
        show_default=False,
    ),
]
Data = Annotated[
    Path | None,
    Option("--data", metavar="DIR", help="The data folder. Default: the study's, or ./data."),
]
DataAsOption = Annotated[
    Path | None, Option("--data", metavar="DIR", help="The same as the argument DATA.")
]
Config = Annotated[
    Path | None,
    Option(
        "--config",
        metavar="FILE",
        help="A TOML file of settings, in place of any that the study has.",
    ),
]
RigFile = Annotated[
    Path | None,
    Option(
        "--rig",
        metavar="FILE",
        help="The file of this PC's screen, keys and devices. Default: the study's rig.toml.",
    ),
]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change one setting. Can be repeated."),
]
Language = Annotated[
    str | None,
    Option(
        metavar="CODE", help="The participant's language, such as en or de. Default: the study's."
    ),
]
Participant = Annotated[
    str, Argument(metavar="ID", help="The participant's ID.", show_default=False)
]
Pilots = Annotated[bool, Option("--pilots", help="Include pilot sessions.")]
Simulated = Annotated[
    bool, Option("--simulated", help="Take the simulated sessions instead of people's.")
]
Versions = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Take this protocol version. Repeat the option to pool several."),
]
SkipDamaged = Annotated[
    bool, Option("--skip-damaged", help="Leave out a log's damaged lines, and use the rest.")
]


def one_folder(argument: Path | None, option: Path | None) -> Path | None:
    """Return the data folder, whether it was given as the argument or with ``--data``."""
    if argument and option and argument != option:
        raise UserError(f"Two data folders are named, {argument} and {option}. Give one.")
    return argument or option


def pairs(given: list[str] | None, option: str) -> dict[str, str]:
    """Read a repeated ``KEY=VALUE`` option."""
    from belieflab.configs.loader import split_pair

    values: dict[str, str] = {}
    for key, value in (split_pair(pair, option) for pair in given or ()):
        if values.setdefault(key, value) != value:
            raise UserError(f"{option} gives '{key}' twice. Give it once.")
    return values
