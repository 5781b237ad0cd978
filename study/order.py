"""The study's order of tasks."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.records import names
from belieflab.records.folder.survey import find_sessions
from belieflab.records.session import Session, read_session
from belieflab.study.design.visits import visit_count


def tasks_left(order: Sequence[str], sessions: Sequence[Session], visit: int = 1) -> list[str]:
    """Return the tasks that none of one person's sessions has finished. Pilots do not count.

    The order holds on each visit, so a task with visits must have got as far as this one.
    """
    headers = (s.header for s in sessions if s.finished and s.header.source != "pilot")
    done = {h.experiment for h in headers if (h.visit or 1) >= min(visit, visit_count(h))}
    return [task for task in order if task not in done]


def tasks_skipped(
    order: Sequence[str], data: Path, participant: str, task: str, visit: int = 1
) -> list[str]:
    """Return the tasks that should come before this one, and that the person has not finished."""
    if task not in order:
        return []
    sessions = []
    for folder in find_sessions(names.participant_folder(data, participant)):
        with suppress(UserError):  # What cannot be read does not count as finished.
            sessions.append(read_session(folder, skip_damaged=True))
    return tasks_left(order[: order.index(task)], sessions, visit)
