"""Messages and progress. Users' text is printed as it is, never read as markup."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

ItemT = TypeVar("ItemT")


def say(text: str = "") -> None:
    print(text, flush=True)


def say_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print an indented table. A row is always one line, so that it can be searched and copied."""
    table = Table(*header, box=None, padding=(0, 0, 0, 2))
    for row in rows:
        table.add_row(*map(Text, row))
    for line in Console(width=100_000).render_lines(table, pad=False):
        say("".join(segment.text for segment in line).rstrip())


def warn(text: str) -> None:
    print(f"Note: {text}", file=sys.stderr, flush=True)


def quoted(value: str | Path) -> str:
    """Put quotation marks around an argument with spaces, for a command that the user may copy."""
    return f'"{value}"' if " " in str(value) else str(value)


def progress(items: Iterable[ItemT], label: str, total: int) -> Iterator[ItemT]:
    """Show a bar in a terminal, and one line where the output goes to a file."""
    console = Console(stderr=True, markup=False)
    if console.is_terminal:
        yield from track(items, label, total=total, console=console)
    else:
        print(f"{label} ({total})...", file=sys.stderr, flush=True)
        yield from items
