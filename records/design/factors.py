"""The factors of several sessions together, and where sessions contradict their design."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import isfinite
from typing import get_args

from belieflab.configs.factors import Varies
from belieflab.configs.words import listed
from belieflab.records.columns import SessionFactor
from belieflab.records.schema import Event
from belieflab.records.session import Session

_SLOWEST_FIRST: tuple[Varies, ...] = get_args(Varies)
_BLOCK_TRIALS = 5
"""In a table, a factor varies by block if a level lasts this many trials on average."""


def factors_of(sessions: Sequence[Session]) -> dict[str, SessionFactor]:
    """Return the factors of some sessions, each with the levels of them all.

    Tables may be imported one by one, so how their factors vary is worked out from all of them.
    """
    found: dict[str, list[SessionFactor]] = defaultdict(list)
    for session in sessions:
        for name, factor in session.factors.items():
            found[name].append(factor)
    factors = {}
    for name, own in found.items():
        tables = [s for s in sessions if s.header.imported and name in s.factors]
        varies = max(
            [*(one.varies for one in own), how_it_varies(name, tables)], key=_SLOWEST_FIRST.index
        )
        levels = tuple(dict.fromkeys(level for one in own for level in one.levels))
        are_imported = len(tables) == len(own)
        factors[name] = SessionFactor(
            varies=varies, levels=in_order(levels) if are_imported else levels
        )
    return factors


def how_it_varies(name: str, sessions: Iterable[Session]) -> Varies:
    """Tell from the trials whether a factor varies between people, or by visit, block or trial."""
    of_person: dict[str, set[str]] = defaultdict(set)
    trials = stretches = 0
    for session in sessions:
        levels = [level for trial in session.trials if (level := getattr(trial, name, None))]
        of_person[session.header.participant.casefold()].update(levels)
        if changes := sum(one != following for one, following in pairwise(levels)):
            trials, stretches = trials + len(levels), stretches + changes + 1
    if stretches:
        return "block" if trials >= _BLOCK_TRIALS * stretches else "trial"
    return "visit" if any(len(levels) > 1 for levels in of_person.values()) else "between"


def in_order(levels: Iterable[str]) -> tuple[str, ...]:
    """Order a table's levels by value if all are numbers, and else leave them as they came."""
    levels = tuple(dict.fromkeys(levels))
    return tuple(sorted(levels, key=float)) if all(map(is_number, levels)) else levels


def is_number(level: str) -> bool:
    try:
        return "_" not in level and isfinite(float(level))
    except ValueError:
        return False


def levels_of(session: Session, event: Event) -> dict[str, str]:
    """Return a trial's level of each factor."""
    return {name: level for name in session.factors if (level := getattr(event, name, None))}


def design_conflicts(sessions: Iterable[Session]) -> list[str]:
    """Name those who are in two groups, or who finished a visit twice.

    That comes of a mistyped ID, or of a second visit on a PC that lacked the first.
    """
    groups: dict[tuple[str, str, str], dict[str, Session]] = defaultdict(dict)
    visits: dict[tuple[str, str, str, int], list[Session]] = defaultdict(list)
    for session in sessions:
        header = session.header
        if header.source == "pilot":
            continue
        person = header.participant.casefold(), header.source
        for name, level in header.levels.items():
            if session.factors[name].varies == "between":
                groups[*person, name].setdefault(level, session)
        if header.visit and session.finished:
            visits[*person, header.experiment, header.visit].append(session)
    conflicts = [
        f"'{name}' varies between people, but is "
        + listed(f"'{level}' in {session.label}" for level, session in own.items())
        + ". Correct a wrong ID with 'belieflab rename', or exclude one of them."
        for (*_, name), own in groups.items()
        if len(own) > 1
    ]
    return conflicts + [
        f"{listed(session.label for session in own)} are each visit {visit}. If only one should "
        "count as that visit, exclude the others."
        for (*_, visit), own in visits.items()
        if len(own) > 1
    ]
