"""``belieflab status``"""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from belieflab.cli.console import quoted, say, say_table
from belieflab.cli.options import DataAsOption, one_folder
from belieflab.configs.errors import UserError
from belieflab.configs.words import counted

if TYPE_CHECKING:
    from belieflab.records.session import Session
    from belieflab.study.managing.status import StudyStatus

_HEADER = ("Participant", "Run", "Date", "Condition", "Protocol", "Valid", "Void", "State")


def status(
    data: Annotated[Path | None, Argument(help="A data folder. Default: the study's.")] = None,
    data_option: DataAsOption = None,
) -> None:
    """Show who has done what, who is due, and whether a protocol changed."""
    from belieflab.study.design.describing import next_levels
    from belieflab.study.folder import Study
    from belieflab.study.managing.status import read_status

    data = one_folder(data, data_option)
    study = Study.of(data)
    found = read_status(study, study.data(data))
    say(f"Sessions in {study.data(data)}: {len(found.sessions) or 'none yet'}")
    for experiment, sessions in found.by_experiment().items():
        say(f"\n{experiment}: {_progress(found, sessions)}")
        if sessions:
            design = _design_columns(sessions)
            rows = [
                (*_row(found, one), *cells)
                for one, *cells in zip(sessions, *design.values(), strict=True)
            ]
            say_table((*_HEADER, *design), rows)

    where = f" --data {quoted(data)}" if data else ""
    _say_list(
        "Unfinished; to go on",
        (
            f"belieflab run {header.experiment} --participant {quoted(header.participant)}"
            f"{where} --resume"
            for header in (session.header for session in found.unfinished())
        ),
    )
    _say_list(
        "Due for a visit",
        (
            f"{last.header.participant}: visit {visit} of {last.header.experiment}"
            f"{next_levels(last.header, visit)}; the last was on {last.sittings[-1].started[:10]}"
            for last, visit in found.due_visits()
        ),
    )
    _say_list("Still to do", (f"{who}: {', '.join(left)}" for who, left in found.to_do().items()))
    _say_list(
        "Form not complete; 'run' will ask, or use 'belieflab form'",
        (f"{who}: {', '.join(fields)}" for who, fields in found.unanswered.items()),
    )
    _say_list("Protocol changes", found.changes)
    _say_list("Overrides", (line for session in found.sessions for line in session.overrides))
    _say_list(
        "Notes",
        (f"{n.time[:10]:10}  {n.scope}: {found.notes.wording(n)}" for n in found.notes.entries),
    )
    _say_list("Renamed", found.renamings())
    _say_list("Withdrawn", found.withdrawn)
    _say_list("Problems", found.problems)
    if found.survey.remark:
        say(f"\n{found.survey.remark}")
    if found.survey.unreadable:
        raise UserError(f"This list may be incomplete. {found.survey.unreadable[0]}")
    if not found.changes and any(s.header.source == "human" for s in found.sessions):
        say("\nNo protocol has changed.")


def _progress(found: "StudyStatus", sessions: list["Session"]) -> str:
    parts = []
    for kind, counts in found.finishers(sessions).items():
        cells = ", ".join(f"{count} {name}" for name, count in counts.most_common() if name)
        who = f"{counts.total()} simulated" if kind == "simulated" else str(counts.total())
        parts.append(f"{who} finished ({cells})" if cells else f"{who} finished")
    text = "; ".join(parts) or "nobody has finished"
    return text if all(map(found.counts, sessions)) else f"{text}, without pilots and exclusions"


def _row(found: "StudyStatus", session: "Session") -> tuple[str, ...]:
    header, valid = session.header, sum(trial.valid for trial in session.trials)
    state = ["finished" if session.finished else "UNFINISHED"]
    if header.source != "human":
        state.append(header.source)
    if found.notes.exclusion_of(header):
        state.append("excluded")
    elif excluded := found.notes.excluded_trials(session):
        state.append(f"{counted(excluded, 'trial')} excluded")
    if session.damage:
        state.append("DAMAGED")
    return (
        *(header.participant, str(header.run), header.created[:10], header.condition or "-"),
        *(str(header.protocol["version"]), str(valid), str(len(session.trials) - valid)),
        ", ".join(state),
    )


def _design_columns(sessions: list["Session"]) -> dict[str, list[str]]:
    """Return each session's visit, and its levels of the factors that hold for a whole session."""
    headers = [session.header for session in sessions]
    columns = {"Visit": [str(header.visit or "-") for header in headers]}
    for name in dict.fromkeys(name for header in headers for name in header.levels):
        columns[name] = [header.levels.get(name, "-") for header in headers]
    return {name: cells for name, cells in columns.items() if set(cells) != {"-"}}


def _say_list(title: str, lines: Iterable[str]) -> None:
    if text := "".join(f"\n  {line}" for line in lines):
        say(f"\n{title}:{text}")
