"""Which visit is due. Each visit is a session of its own."""

from collections.abc import Sequence
from math import prod

from belieflab.configs.errors import UserError
from belieflab.configs.factors import orders
from belieflab.configs.protocol import Protocol
from belieflab.records.schema import Header, Source
from belieflab.records.session import Session


def visit_count(header: Header) -> int:
    """Return how many visits the design of a recorded or simulated session has."""
    factors = header.task.factors.values() if header.task and header.visit else ()
    return prod(len(factor.levels) for factor in factors if factor.varies == "visit")


def visit_after(sessions: Sequence[Session]) -> int:
    """Return the number of the visit after the last that one person has finished of one task."""
    return 1 + max((s.header.visit or 0 for s in sessions if s.finished), default=0)


def due_visit(sessions: Sequence[Session]) -> int | None:
    """Return the visit that one person is to begin next, if they are between two visits."""
    if not (sessions and sessions[-1].finished and sessions[-1].header.visit):
        return None
    visit = visit_after(sessions)
    return visit if visit <= visit_count(sessions[-1].header) else None


def has_finished(sessions: Sequence[Session]) -> bool:
    """Tell whether one person is through one task, with all its visits."""
    finished = [session.header for session in sessions if session.finished]
    return bool(finished) and len({one.visit for one in finished}) >= visit_count(finished[-1])


def choose_visit(
    protocol: Protocol, participant: str, own: Sequence[Session], wanted: int | None, source: Source
) -> tuple[int, int | None]:
    """Return a new session's visit, and the one that was due if that is another."""
    count = len(orders(protocol.factors, "visit")[0])
    if count == 1:
        if wanted is not None:
            raise UserError("No factor of this protocol varies by visit. Leave out --visit.")
        return 1, None
    own = [session for session in own if session.header.experiment == protocol.experiment]
    due = visit_after(own)
    if wanted is None and due > count:
        raise UserError(
            f"{participant} has finished all {count} visits. To repeat one, add --visit N."
        )
    if wanted is not None and not 1 <= wanted <= count:
        raise UserError(f"There is no visit {wanted}: choose one from 1 to {count}.")
    if wanted is not None and wanted > 1 and not own and source != "pilot":
        raise UserError(
            f"{participant} has no earlier visit here, so their group and order are not known. "
            "Check the ID. If they came to another PC, merge that PC's data first."
        )
    return wanted or due, due if wanted not in (None, due) and due <= count else None
