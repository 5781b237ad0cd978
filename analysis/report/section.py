"""What an analysis contributes to the report."""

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
