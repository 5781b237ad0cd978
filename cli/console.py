"""Messages and progress. Users' text is printed as it is, never read as markup."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.progress import track

ItemT = TypeVar("ItemT")


def say(text: str = "") -> None:
    print(text, flush=True)


def warn(text: str) -> None:
    print(f"Note: {text}", file=sys.stderr, flush=True)


def quoted(value: str | Path) -> str:
    """Spell an argument for a command that the user may copy."""
    return f'"{value}"' if " " in str(value) else str(value)


def progress(items: Iterable[ItemT], label: str, total: int) -> Iterator[ItemT]:
    """Show a bar in a terminal, and one line where the output goes to a file."""
    console = Console(stderr=True, markup=False)
    if console.is_terminal:
        yield from track(items, label, total=total, console=console)
    else:
        print(f"{label} ({total})...", file=sys.stderr, flush=True)
        yield from items
