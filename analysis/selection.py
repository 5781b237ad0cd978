"""Which sessions go into an analysis, and what a reader must know about them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from belieflab.analysis.population.design import Design
from belieflab.configs.errors import UserError, suggest
from belieflab.configs.words import counted
from belieflab.records.columns import ColumnRole
from belieflab.records.design.factors import design_conflicts
from belieflab.records.kinds import protocol_key
from belieflab.records.loading import participants_frame, trials_frame
from belieflab.records.notes import Notes
from belieflab.records.session import Session, respelled

_DROPPING_SHARE = 0.2
_EXCLUDED = "Excluded, "


@dataclass
class Selection:
    sessions: list[Session]
    left_out: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    notes: Notes = field(default_factory=Notes)
    excluded: list[Session] = field(default_factory=list)
    excluded_trials: dict[str, int] = field(default_factory=dict)
    """How many were taken out of the sessions that count, by the session's key."""
    is_one_cell: bool = False
    """Whether it is a part of the study that has one level of each factor."""

    @property
    def left_out_by_name(self) -> list[str]:
        """The same as ``left_out``, with the IDs of the excluded, for the lab's own terminal."""
        applied = [self.notes.exclusion_of(session.header) for session in self.excluded]
        applied += [note for s in self.sessions for note in self.notes.partial_exclusions(s.header)]
        return [line for line in self.left_out if not line.startswith(_EXCLUDED)] + [
            f"{note.scope} is excluded: {note.text.rstrip('.')}."
            for note in dict.fromkeys(filter(None, applied))
        ]

    @property
    def simulated(self) -> bool:
        return self.sessions[0].header.source == "simulated"

    def trials(self, roles: Sequence[ColumnRole] = ()) -> pd.DataFrame:
        """Return all attempts, with a copy of each role's column under the name of the role.

        Where several cells of the design are together, ``condition`` holds the cell's label.
        """
        trials = self.plain_trials()
        copies: dict[str, object] = {}
        if self.design.levels and not self.is_one_cell:
            cells = trials[["condition", *self.design.levels]].to_dict("records")
            trials.attrs.clear()
            copies["condition"] = [self.design.label(cell) or None for cell in cells]
        for role in roles:
            # One task may have renamed its column between sessions, so each speaks for its rows.
            columns = [one.roles.get(role) for one in self.sessions for _ in one.trials]
            played = pd.Series(columns, trials.index, dtype=object)
            parts = [trials.loc[played == name, name] for name in played.dropna().unique()]
            copies[role] = pd.concat(parts) if parts else float("nan")
        return trials.assign(**copies)

    def plain_trials(self) -> pd.DataFrame:
        return self._frame.copy()

    @cached_property
    def _frame(self) -> pd.DataFrame:
        return trials_frame([respelled(one, self.name_of(one)) for one in self.sessions])

    @cached_property
    def design(self) -> Design:
        return Design.of(self.sessions)

    def participants(self) -> pd.DataFrame:
        """Return the answers to the form. An excluded session may be the one that holds them."""
        everyone = [*self.sessions, *self.excluded]
        return participants_frame([respelled(one, self.name_of(one)) for one in everyone])

    def of_people(self, people: Collection[str]) -> "Selection":
        sessions = [one for one in self.sessions if self.name_of(one) in people]
        return replace(self, sessions=sessions, left_out=[], cautions=[])

    def name_of(self, session: Session) -> str:
        """A pilot under a real participant's ID stays a person apart."""
        name = session.header.participant
        real = (s.header.participant for s in self.sessions if s.header.source != "pilot")
        return f"{name} (pilot)" if session.header.source == "pilot" and name in real else name

    def drop(self, unwanted: Callable[[Session], bool], reason: str) -> None:
        if dropped := [
            session.header.participant for session in self.sessions if unwanted(session)
        ]:
            self.left_out.append(f"Sessions of {', '.join(dict.fromkeys(dropped))}: {reason}.")
            self.sessions = [session for session in self.sessions if not unwanted(session)]


def select(
    sessions: Sequence[Session],
    pilots: bool = False,
    simulated: bool = False,
    versions: Sequence[str] = (),
    notes: Notes | None = None,
) -> Selection:
    """Take people's sessions, or else simulated ones: never both, and one protocol version.

    What the notes exclude is left out.
    """
    selection = Selection(list(sessions), notes=notes or Notes())
    if not pilots:
        selection.drop(lambda s: s.header.source == "pilot", "pilots, which need --pilots")
    if simulated:
        selection.drop(lambda s: s.header.source != "simulated", "not simulated")
    elif any(session.header.source != "simulated" for session in selection.sessions):
        reason = "simulated, and never pooled with people (--simulated analyses them alone)"
        selection.drop(lambda s: s.header.source == "simulated", reason)
    _apply_exclusions(selection)
    _choose_versions(selection, versions)
    selection.cautions += [note for s in selection.sessions for note in _session_cautions(s)]
    selection.cautions += design_conflicts(selection.sessions)
    return selection


def check_versions_exist(sessions: Sequence[Session], versions: Sequence[str]) -> None:
    known = dict.fromkeys(map(_version, sessions))
    for name in versions:
        if name not in known:
            raise UserError(f"No session has protocol version '{name}'. {suggest(name, known)}")


def check_one_source(trials: pd.DataFrame) -> None:
    """Refuse a table, put together by hand, that mixes simulations with people."""
    if "source" in trials and trials["source"].eq("simulated").nunique() > 1:
        raise UserError("Simulated trials are never pooled with people's. Select one by 'source'.")


def check_one_cell(trials: pd.DataFrame) -> None:
    """Refuse a table from ``load_trials`` in which a factor varies, lest it be pooled."""
    for name in trials.attrs.get("factors", ()):
        if name in trials and trials[name].nunique() > 1:
            raise UserError(
                f"These trials have several levels of the factor '{name}', which this function "
                "would pool. Give it one level at a time, or use 'belieflab analyze', which keeps "
                "them apart. To pool them after all, drop that column."
            )


def with_role_columns(trials: pd.DataFrame, roles: Sequence[ColumnRole]) -> pd.DataFrame:
    """In a table from ``load_trials``, copy each task's own columns to the names of their roles."""
    copies = {}
    for role in roles:
        values = trials[role] if role in trials else pd.Series(float("nan"), trials.index)
        for experiment, played in trials.attrs.get("roles", {}).items():
            for name in (name for name in played.get(role, ()) if name in trials):
                is_open = values.isna() & (trials["experiment"] == experiment)
                copies[role] = values = values.mask(is_open, trials[name])
    return trials.assign(**copies)


def one_spelling(column: pd.Series) -> pd.Series:
    """Tables from two sources may write Dots and dots."""
    text = column.astype(object).fillna("").astype(str)
    first: dict[str, str] = {}
    return text.map({name: first.setdefault(name.casefold(), name) for name in text.unique()})


def _apply_exclusions(selection: Selection) -> None:
    """Count the exclusions by their reasons. IDs stay out, since a report gets passed around."""
    notes, counting = selection.notes, []
    people: dict[str, set[str]] = defaultdict(set)
    sessions, trials = Counter[str](), Counter[str]()
    for session in selection.sessions:
        header = session.header
        if note := notes.exclusion_of(header):
            selection.excluded.append(session)
            people[notes.reason(note)].add(header.participant)
            sessions[notes.reason(note)] += 1
            continue
        counting.append(notes.without_excluded_trials(session))
        if dropped := len(session.trials) - len(counting[-1].trials):
            selection.excluded_trials[header.key] = dropped
            reasons = dict.fromkeys(map(notes.reason, notes.partial_exclusions(header)))
            trials["; ".join(reasons)] += dropped
    selection.sessions = counting
    for reason, count in sessions.items():
        whose = counted(len(people[reason]), "participant")
        selection.left_out.append(f"{_EXCLUDED}{counted(count, 'session')} of {whose}: {reason}.")
    for reason, count in trials.items():
        selection.left_out.append(f"{_EXCLUDED}{counted(count, 'trial')}: {reason}.")


def _choose_versions(selection: Selection, wanted: Sequence[str]) -> None:
    # A version name speaks only of the experiments that have it.
    named = {s.header.experiment for s in selection.sessions if _version(s) in wanted}
    selection.drop(
        lambda s: s.header.experiment in named and _version(s) not in wanted,
        "another protocol version",
    )
    by_experiment = defaultdict(list)
    for session in selection.sessions:
        by_experiment[session.header.experiment].append(session)
    for experiment, sessions in by_experiment.items():
        if len(set(map(design_of, sessions))) == 1:
            continue
        real = [session for session in sessions if session.header.source != "pilot"]
        if len(set(map(design_of, real))) > 1 and experiment not in named:
            counts = Counter(map(_version, real))
            found = ", ".join(f"'{name}' in {count} sessions" for name, count in counts.items())
            if len(set(map(design_of, real))) > len(counts):
                found += ", with settings or code that differ under one name ('status' says how)"
            raise UserError(
                f"The {experiment} sessions have different protocols: version {found}. Choose "
                "with --version NAME. All sessions of the versions that you name are pooled."
            )
        names = ", ".join(dict.fromkeys(map(_version, sessions)))
        selection.cautions.append(f"Different {experiment} protocols are pooled (version {names}).")


def _session_cautions(session: Session) -> list[str]:
    notes = [f"{damage}. The whole lines were used." for damage in session.damage]
    notes += session.overrides + session.code_changes
    if not session.finished:
        valid = sum(trial.valid for trial in session.trials)
        notes.append(f"{session.label} is unfinished, with {valid} valid trials so far.")
    if any(sitting.checks.get("refresh_waived") for sitting in session.sittings):
        why = "is a pilot, and " if session.header.source == "pilot" else ""
        notes.append(f"{session.label} {why}ran without the check of the screen's refresh rate.")
    if any(sitting.checks.get("camera", {}).get("recording") for sitting in session.sittings):
        notes.append(f"{session.label} was measured on a recording, not with a live camera.")
    dropping = sum(bool(trial.dropped_frames) for trial in session.trials)
    if dropping > _DROPPING_SHARE * len(session.trials):
        notes.append(
            f"{session.label} dropped frames in {dropping} of {len(session.trials)} trials."
        )
    return notes


def _version(session: Session) -> str:
    return str(session.header.protocol["version"])


def design_of(session: Session) -> str:
    """Return a key that is equal for equal protocols. A lab's own task's code is part of one.

    An imported table's protocol is only what we assumed, so its name alone counts.
    """
    header = session.header
    if header.imported:
        return _version(session)
    return protocol_key(header)
