"""Counts and lists in words."""

from collections.abc import Iterable


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"


def listed(items: Iterable[str], word: str = "and") -> str:
    *first, last = items
    return f"{', '.join(first)} {word} {last}" if first else last


def from_to(ends: Iterable[float], unit: str, scale: float = 1.0) -> str:
    return " to ".join(dict.fromkeys(f"{scale * end:g}" for end in ends)) + f" {unit}"


def after_practice(trials: int) -> str:
    return f", after {counted(trials, 'practice trial')}" if trials else ""


def was_or_were(count: int, thing: str) -> str:
    return f"{'was' if count == 1 else 'were'} {counted(count, thing)}"
