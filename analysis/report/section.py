"""What an analysis contributes to the report."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    svg: bytes
    detail: bool = False
    """Whether it is folded away until asked for."""


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""


@dataclass(frozen=True)
class Finding:
    headline: str
    text: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    findings: list[Finding]
    plots: list[Plot] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    method: list[str] = field(default_factory=list)


def with_interval(summary: Mapping[str, float] | None, scale: float = 1.0) -> str:
    """Spell a mean with its interval, or nothing."""
    if summary is None:
        return ""
    mean, lower, upper = (scale * summary[part] for part in ("mean", "lower", "upper"))
    return f"{mean:z.2f} [{lower:z.2f}, {upper:z.2f}]"
