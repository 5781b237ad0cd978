"""Adding notes and exclusions, after checking them against the sessions."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from belieflab.configs.errors import UserError, suggest
from belieflab.records.folder.changes import changing
from belieflab.records.notes import EXCLUDE, INCLUDE, Note
from belieflab.records.notes.book import NoteBook
from belieflab.records.notes.note import Scope, standing_exclusions
from belieflab.records.session import Session, readable_headers
from belieflab.study.managing.choosing import choose_sessions

MAX_NOTE_LENGTH = 2000


def add_note(data: Path, scope: Scope, action: str, text: str) -> tuple[Scope, list[Session]]:
    """Save a note, an exclusion or its end. Return what it is about, with those sessions."""
    text = " ".join(text.split())
    if not text:
        raise UserError("The text is empty. Say what happened, in quotation marks.")
    if len(text) > MAX_NOTE_LENGTH:
        raise UserError(f"The text is over the limit of {MAX_NOTE_LENGTH} characters. Shorten it.")
    with changing(data) as changes:
        by_folder = readable_headers(data)[0]
        scope, sessions = choose_sessions(data, by_folder, scope)
        if scope.is_partial:
            scope, sessions = _narrow(scope, sessions)
        headers = list(by_folder.values())
        book = NoteBook.read(data, headers)
        note = Note(_time_after(book.rows.values(), scope), scope, action, text)
        _check_against(note, standing_exclusions(list(book.rows.values())))
        book.add(note, headers)
        book.save(changes)
    return scope, sessions


def _narrow(scope: Scope, sessions: list[Session]) -> tuple[Scope, list[Session]]:
    """Find the phase and the trials that are meant. Trial numbers must mean one set of trials."""
    if scope.phase:
        phases = {e.phase.casefold(): e.phase for s in sessions for e in s.presented if e.phase}
        if scope.phase.casefold() not in phases:
            hint = suggest(scope.phase, phases.values()) if phases else "Leave out --phase."
            raise UserError(f"{scope.participant} has no phase '{scope.phase}' there. {hint}")
        scope = replace(scope, phase=phases[scope.phase.casefold()])
    sessions = [session for session in sessions if any(map(scope.covers_event, session.events))]
    if scope.trials is None:
        return scope, sessions
    if not sessions:
        raise UserError(f"There is no trial of {scope}. Trials count from 1 within their phase.")
    if len(sessions) > 1:
        labels = "; ".join(session.label for session in sessions)
        raise UserError(f"These trials could be of {labels}. Add --experiment and --run.")
    header, trials = sessions[0].header, sessions[0].trials
    found = list(dict.fromkeys(trial.phase for trial in trials if scope.covers_event(trial)))
    if len(found) > 1:
        raise UserError(
            f"Trials count from 1 within their phase, and {', '.join(map(str, found))} all have "
            "these. Add --phase."
        )
    last = max(trial.trial for trial in trials if trial.phase == found[0])
    if scope.trials[1] > last:
        raise UserError(f"The trials there end at {last}. Give --trials {scope.trials[0]}-{last}.")
    return replace(scope, experiment=header.experiment, run=header.run, phase=found[0]), sessions


def _time_after(notes: Collection[Note], scope: Scope) -> str:
    """Return a time after the person's other notes, even if another PC's clock is ahead.

    That matters because the later of an exclusion and an inclusion counts.
    """
    time = datetime.now().astimezone()
    for note in notes:
        if note.scope.participant.casefold() == scope.participant.casefold():
            try:
                time = max(time, datetime.fromisoformat(note.time) + timedelta(milliseconds=1))
            except (ValueError, TypeError, OverflowError):
                continue  # A time that was typed by hand.
    return time.isoformat(timespec="milliseconds")


def _check_against(note: Note, exclusions: Sequence[Note]) -> None:
    scope = note.scope
    for old in (old for old in exclusions if old.scope.contains(scope)):
        if note.action == EXCLUDE:
            raise UserError(
                f"{old.scope} is excluded already: {old.text}. To say more, use 'belieflab note'."
            )
        if note.action == INCLUDE and not scope.contains(old.scope):
            raise UserError(
                f"{old.scope} is excluded as a whole. Include that, and then exclude the part "
                "that should stay out."
            )
    if note.action == INCLUDE and not any(scope.contains(old.scope) for old in exclusions):
        own = [str(old.scope) for old in exclusions if Scope(scope.participant).contains(old.scope)]
        hint = f" Their exclusions are of: {'; '.join(own)}." if own else ""
        raise UserError(f"{scope} is not excluded, so there is nothing to take back.{hint}")
