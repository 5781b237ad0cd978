"""The factors that ``import --factor`` takes from tables: their levels, and how they vary."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.records import identity
from belieflab.records.columns import SessionFactor
from belieflab.records.design.factors import factors_of, how_it_varies, in_order
from belieflab.records.importing.convert import ImportedTable
from belieflab.records.session import Session, read_session, readable_headers


def with_factors(
    incoming: Sequence[Session], tables: Sequence[ImportedTable], stored: Sequence[Session]
) -> list[Session]:
    """Give new sessions their factors. A level is spelled as the first table to have it did."""
    known = factors_of(stored)
    spellings: dict[str, dict[str, str]] = {}
    for table in tables:
        for name, levels in table.levels.items():
            for level in (*(known[name].levels if name in known else ()), *levels):
                spellings.setdefault(name, {}).setdefault(level.casefold(), level)
    if not spellings:
        return list(incoming)
    for table in tables:
        if lacking := spellings.keys() - table.levels.keys():
            raise UserError(
                f"{table.path} has no column for the factor '{min(lacking)}', which other tables "
                "have. Add it, or import this table on its own."
            )
    sessions = [_respelled(session, spellings) for session in incoming]
    factors = {}
    for name, spelling in spellings.items():
        used = {getattr(t, name, None) for s in sessions for t in s.trials}
        factors[name] = SessionFactor(
            varies=how_it_varies(name, sessions),
            levels=in_order(level for level in spelling.values() if level in used),
        )
    task = sessions[0].task.with_factors(factors)
    return [replace(one, header=one.header.model_copy(update={"task": task})) for one in sessions]


def stored_factors(data: Path, experiment: str) -> dict[str, SessionFactor]:
    """Return the factors of all the tables of a task that a data folder holds."""
    sessions = []
    for folder, header in readable_headers(data)[0].items():
        if header.experiment == experiment and header.imported:
            with suppress(UserError):  # The import has warned of it.
                sessions.append(read_session(folder, skip_damaged=True))
    return factors_of(sessions)


def _respelled(session: Session, spellings: dict[str, dict[str, str]]) -> Session:
    trials = [
        trial.model_copy(
            update={
                name: spelling[level.casefold()]
                for name, spelling in spellings.items()
                if (level := getattr(trial, name))
            }
        )
        for trial in session.trials
    ]
    key = identity.imported_key(session.header.participant, (t.model_dump() for t in trials))
    return replace(session, header=session.header.model_copy(update={"key": key}), events=[*trials])
