"""The ``belieflab`` command."""

import io
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from belieflab.cli import (
    analyze,
    calibrate,
    check,
    demo,
    design,
    export,
    form,
    import_tables,
    init,
    locomotion,
    merge,
    new,
    notes,
    plan,
    quality,
    rename,
    replay,
    run,
    simulate,
    status,
    tables,
    withdraw,
)
from belieflab.cli.paths import expanding_paths
from belieflab.configs.errors import UserError
from belieflab.configs.plugins import naming_mistakes

_COMMAND_GROUPS: dict[str, dict[str, Callable[..., None]]] = {
    "Start": {
        "demo": demo.demo,
        "init": init.init,
        "new": new.new,
    },
    "Prepare": {
        "simulate": simulate.simulate,
        "plan": plan.plan,
        "design": design.design,
        "calibrate": calibrate.calibrate,
        "check": check.check,
    },
    "Collect": {
        "run": run.run,
        "quality": quality.quality,
        "status": status.status,
        "note": notes.note,
        "replay": replay.replay,
        "import": import_tables.import_tables,
    },
    "Manage the data": {
        "exclude": notes.exclude,
        "include": notes.include,
        "form": form.form,
        "rename": rename.rename,
        "withdraw": withdraw.withdraw,
        "merge": merge.merge,
        "tables": tables.tables,
    },
    "Analyse and share": {
        "analyze": analyze.analyze,
        "locomotion": locomotion.locomotion,
        "export": export.export,
    },
}


class _GroupedCommands(TyperGroup):
    """Lists the commands in groups. Typer itself can do that only in its slow Rich help."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, names in _COMMAND_GROUPS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(n.ljust(width), self.commands[n].get_short_help_str(120)) for n in names]
                )


app = typer.Typer(
    cls=_GroupedCommands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _commands in _COMMAND_GROUPS.values():
    for _name, _command in _commands.items():
        app.command(_name)(expanding_paths(_command))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"belieflab {version('belieflab')}")
        raise typer.Exit


@app.callback()
def _belieflab(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Run perception-and-action experiments, replay them, and infer people's beliefs."""


def main() -> None:
    """Run a command. An error that the user can correct is shown without a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Windows pipes cannot carry every ID's letters.
    try:
        with naming_mistakes():
            app(prog_name="belieflab", windows_expand_args=False)
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        name = error.filename2 or error.filename
        sys.exit(
            f"Error: {f'{name}: ' if name else ''}{error.strerror or error}. Check that the name "
            "is right, that no other program has the file open, and that the disk can be written."
        )
