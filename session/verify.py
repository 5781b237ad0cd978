"""Checking that a session's files are what its protocol, seed and responses give."""

from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.records import names
from belieflab.records.kinds import TASKS
from belieflab.records.notes import Notes
from belieflab.records.session import Session, read_session
from belieflab.records.table import table_difference, table_is_due
from belieflab.records.writer import remake_table_if_due
from belieflab.session.finding import experiment_of
from belieflab.session.runner import Mismatch, Runner
from belieflab.session.source_copies import changed_code_remark


def verify(folder: Path, notes: Notes | None = None) -> str:
    """Return what was checked, or raise an error that names the first difference."""
    session, remark = read_session(folder), None
    if session.header.imported:
        found = "imported trials are whole (there is no seed to check them against)"
    elif session.header.experiment not in TASKS.names():
        found = "trials are whole (their task is not here to check them against the seed)"
    else:
        found = "trials agree with the protocol and the seed"
        try:
            experiment = experiment_of(session.header)
            runner = Runner(experiment, session.presented)
        except Mismatch as error:
            raise UserError(f"{folder / names.LOG} differs. {error}") from error
        remark = changed_code_remark(type(experiment), session)
        if session.finished and not runner.done:
            raise UserError(f"{folder / names.LOG} is marked finished before {runner.next_step}.")
    remade = remake_table_if_due(folder)
    if table_is_due(folder):
        raise UserError(
            f"{folder / names.TABLE} is behind the log and cannot be written. "
            "Close the program that has it open, or wait for the session to end."
        )
    if difference := table_difference(session):
        raise UserError(f"{difference}. 'belieflab tables' makes the table again from the log.")
    table = "was behind the log and has been made again" if remade else "agrees with the log"
    state = "" if session.finished else " The session is unfinished."
    state += _corrections(session, notes or Notes())
    if remark:
        state += f" {remark}"
    source = " (simulated)" if session.header.source == "simulated" else ""
    return f"{session.label}{source}: {len(session.trials)} {found}; {names.TABLE} {table}.{state}"


def _corrections(session: Session, notes: Notes) -> str:
    """Say what the lab has recorded beside the log. An excluded trial is verified all the same."""
    header, text = session.header, ""
    if not names.same_person(recorded_id := header.recorded_as[0], header.participant):
        text += f" It was recorded as {recorded_id}."
    if notes.exclusion_of(header):
        text += " It is excluded."
    elif excluded := notes.excluded_trials(session):
        text += f" Excluded trials: {excluded}."
    return text
