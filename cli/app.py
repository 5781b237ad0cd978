"""The ``belieflab`` command."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from belieflab.cli import (
    analyze,
    calibrate,
    check,
    demo,
    design,
    export,
    import_tables,
    init,
    locomotion,
    merge,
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
from belieflab.configs.errors import UserError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("demo")(demo.demo)
app.command("plan")(plan.plan)
app.command("init")(init.init)
app.command("check")(check.check)
app.command("calibrate")(calibrate.calibrate)
app.command("run")(run.run)
app.command("quality")(quality.quality)
app.command("status")(status.status)
app.command("note")(notes.note)
app.command("exclude")(notes.exclude)
app.command("include")(notes.include)
app.command("rename")(rename.rename)
app.command("withdraw")(withdraw.withdraw)
app.command("merge")(merge.merge)
app.command("simulate")(simulate.simulate)
app.command("replay")(replay.replay)
app.command("import")(import_tables.import_tables)
app.command("analyze")(analyze.analyze)
app.command("export")(export.export)
app.command("tables")(tables.tables)
app.command("design")(design.design)
app.command("locomotion")(locomotion.locomotion)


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
    """Run a command, and turn what a user can mend into one message."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Windows pipes cannot carry every ID's letters.
    try:
        app(prog_name="belieflab")
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        name = error.filename2 or error.filename
        sys.exit(
            f"Error: {f'{name}: ' if name else ''}{error.strerror or error}. Check that the name "
            "is right, that no other program has the file open, and that the disk can be written."
        )
