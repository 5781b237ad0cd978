"""``belieflab import``"""

from collections import Counter
from typing import Annotated, Literal

from typer import Argument, Option

from belieflab.cli.console import progress, say, warn
from belieflab.cli.options import Config, Data, Overrides, pairs
from belieflab.configs.errors import UserError
from belieflab.configs.words import counted, listed

_MARKS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|", "point": "."}


def import_tables(
    tables: Annotated[
        list[str],
        Argument(
            metavar="TABLE...", help="CSV, xlsx or JSON files. A * stands for any part of a name."
        ),
    ],
    kind: Annotated[str, Option("--as", metavar="KIND", help="The task that the trials are from.")],
    data: Data = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="OURS=THEIRS",
            help="Name a column that the table calls otherwise: press_s=Duration.",
        ),
    ] = None,
    factor: Annotated[
        list[str] | None,
        Option(metavar="NAME=COLUMN", help="Take a factor's levels from a column: group=Cond."),
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="Take only such rows: block=1,2.")
    ] = None,
    value: Annotated[
        list[str] | None,
        Option(metavar="OURS=VALUE", help="Give a column one value in all rows: participant=P01."),
    ] = None,
    scale: Annotated[
        list[str] | None, Option(metavar="OURS=FACTOR", help="Convert a unit: press_s=0.001.")
    ] = None,
    from_name: Annotated[
        str | None,
        Option(
            metavar="PATTERN", help='Take columns from file names: "{participant}_throws.xlsx".'
        ),
    ] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")] = None,
    separator: Annotated[
        Literal["comma", "semicolon", "tab", "space", "bar"] | None,
        Option(help="What stands between the cells."),
    ] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None, Option(help="The decimal mark, if 1.020 is unclear.")
    ] = None,
    repeats: Annotated[
        Literal["keep", "drop"] | None,
        Option(help="Keep or drop rows that equal an earlier one in every column."),
    ] = None,
    summaries: Annotated[
        Literal["keep", "drop"] | None,
        Option(help="Keep or drop rows that look like totals or means."),
    ] = None,
    config: Config = None,
    overrides: Overrides = None,
    replace: Annotated[
        bool, Option("--replace", help="The table is a corrected version of one imported earlier.")
    ] = False,
    add: Annotated[
        bool, Option("--add", help="The table has further trials of people imported earlier.")
    ] = False,
    run: Annotated[
        int | None, Option(metavar="N", help="With --replace: the run that is corrected.")
    ] = None,
    distinct: Annotated[
        bool, Option("--distinct", help="Import trials even though they look like stored ones.")
    ] = False,
) -> None:
    """Import trials from other programs' tables, to analyse them like your own."""
    from belieflab.records.importing.convert import read_table
    from belieflab.records.importing.factors import stored_factors
    from belieflab.records.importing.kind import importer_for
    from belieflab.records.importing.repeats import Intent, Mode
    from belieflab.records.importing.request import Request
    from belieflab.records.importing.store import expand, store
    from belieflab.study.folder import Study

    if replace and add:
        raise UserError("--replace and --add exclude each other. Give one.")
    if run is not None and not replace:
        raise UserError("--run names the run that --replace corrects. Give both, or neither.")
    mode: Mode = "replace" if replace else "add" if add else "new"
    study = Study.of(data)
    own_protocol = study.file(f"protocols/{kind}.toml")
    overrides = [*study.kept_defaults(kind, config or own_protocol), *(overrides or ())]
    importer = importer_for(kind, config, overrides, own_protocol)
    request = Request(
        columns=pairs(column, "--column"),
        factors=pairs(factor, "--factor"),
        where=_wanted_values(where or []),
        values=pairs(value, "--value"),
        scales=pairs(scale, "--scale"),
        from_name=from_name,
        sheet=sheet,
        separator=_MARKS[separator] if separator else None,
        decimal=_MARKS[decimal] if decimal else None,
        repeats=repeats,
        summaries=summaries,
    )
    paths, folder = expand(tables), study.data(data)
    read = [read_table(p, importer, request) for p in progress(paths, "Reading tables", len(paths))]
    stored = store(read, importer, request, folder, Intent(mode, run, distinct), warn)

    for table in read:
        for reason, rows in table.left_out.items():
            say(f"{table.path.name}: {counted(rows, 'row')} left out: {reason}")
    for note in dict.fromkeys(note for table in read for note in table.notes):
        say(note)
    for name, number in {n: v for table in read for n, v in table.assumed.items()}.items():
        say(
            f"{name} is assumed to be {number:g}, as in the protocol. Results depend on it: state "
            f"your task's value with --set {importer.from_protocol[name]}=..."
        )
    for entry in stored:
        if entry.withdrawn:
            say(f"{entry.participant}: left out, as they have withdrawn. Delete their rows.")
            continue
        invalid = Counter(trial.void_reason for trial in entry.added if not trial.valid)
        parts = [counted(len(entry.added), "trial")]
        parts += [f"{rows} of them invalid ({reason})" for reason, rows in invalid.items()]
        if entry.already_there:
            parts.append(f"{entry.already_there} were there already")
        say(f"{entry.participant}: {', '.join(parts)}")
        for old, place in entry.replaced:
            had = counted(len(old.trials), "trial")
            say(f"  This replaces {old.label} ({had}), which was moved to {place}")
    for name, found in (
        stored_factors(folder, kind).items() if any(table.levels for table in read) else ()
    ):
        say(f"{name} varies {found.how_it_varies}, with the levels {listed(found.levels)}.")
    if replace and not any(entry.replaced for entry in stored):
        say("There was nothing to replace.")
    say(f"Imported {counted(sum(len(entry.added) for entry in stored), 'trial')} into {folder}.")


def _wanted_values(where: list[str]) -> dict[str, str | list[str]]:
    """Read ``--where``, which may be repeated for one column."""
    from belieflab.configs.loader import split_pair

    values: dict[str, set[str]] = {}
    for column, value in (split_pair(pair, "--where") for pair in where):
        values.setdefault(column, set()).add(value)
    return {column: sorted(own) if len(own) > 1 else own.pop() for column, own in values.items()}
