"""Comparing imported trials with the stored sessions, so that no trial is stored twice."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from belieflab.configs.errors import UserError
from belieflab.records import names
from belieflab.records.folder.overlaps import (
    MIN_TRIALS_TO_MATCH,
    Overlap,
    TrialIndex,
    trial_fingerprint,
)
from belieflab.records.kinds import stored_values
from belieflab.records.schema import Trial
from belieflab.records.session import Session

Mode = Literal["new", "replace", "add"]


@dataclass(frozen=True)
class Intent:
    """The options --add, --replace, --run and --distinct: how the tables relate to earlier ones."""

    mode: Mode = "new"
    run: int | None = None
    """The run that is replaced."""
    distinct: bool = False
    """Whether trials that equal stored ones are to be taken as different trials."""


@dataclass(eq=False)
class IncomingTrials:
    """One participant's trials from one table, and what the import will do with them."""

    session: Session
    """The trials as a session that is not yet stored. Its ``folder`` is the table's path."""
    participant: str
    """The table's ID, or the one that an earlier import of these trials was renamed to."""
    overlaps: list[Overlap] = field(default_factory=list)
    stored_as: Session | None = None
    """The stored session that is this very table, if it was imported before."""
    replaces: list[Session] = field(default_factory=list)
    fresh: list[Trial] = field(default_factory=list)
    """The trials that are not stored yet."""

    def __str__(self) -> str:
        return f"{self.session.header.participant} in {self.session.folder}"

    def owns(self, session: Session) -> bool:
        """Tell whether a session is the same participant's."""
        return names.same_person(self.participant, session.header.participant)


def match(
    incoming: Sequence[Session], stored: Sequence[Session], intent: Intent
) -> list[IncomingTrials]:
    """Find, for each participant of each table, the stored sessions that have their trials."""
    index, by_key = TrialIndex(stored), {old.header.key: old for old in stored}
    arrivals = []
    for new in incoming:
        name, overlaps = new.header.participant, list(index.overlaps(new))
        known = by_key.get(new.header.key)
        earlier = (
            o.other for o in overlaps if names.same_person(o.other.header.recorded_as[0], name)
        )
        renamed = known or next(earlier, None)
        arrival = IncomingTrials(new, renamed.header.participant if renamed else name)
        arrival.overlaps = [one for one in overlaps if _is_beyond_chance(one, arrival)]
        equal = (one.other for one in overlaps if one.is_equal and arrival.owns(one.other))
        arrival.stored_as = known or next(equal, None)
        if intent.mode == "replace" and _has_other_settings(arrival.stored_as, new):
            arrival.stored_as = None
        arrivals.append(arrival)
    return arrivals


def decide_what_to_store(
    arrivals: Sequence[IncomingTrials],
    stored: Sequence[Session],
    stimulus: Sequence[str],
    intent: Intent,
    warn: Callable[[str], None],
) -> None:
    """Set each arrival's ``fresh`` and ``replaces``, or refuse if the user must decide."""
    _refuse_damaged(arrivals, stored)
    present = {one.stored_as.folder: one for one in arrivals if one.stored_as}
    absent: dict[str, list[Session]] = defaultdict(list)
    for old in stored:
        if old.folder not in present:
            absent[old.header.participant.casefold()].append(old)
    new_arrivals = [arrival for arrival in arrivals if arrival.stored_as is None]
    if intent.mode == "replace":
        _choose_replaced(new_arrivals, absent, stimulus, intent)
    leaving = {old.folder for arrival in new_arrivals for old in arrival.replaces}
    repeating = {arrival.participant.casefold() for arrival in present.values()}
    earlier = TrialIndex()
    for arrival in new_arrivals:
        overlaps = [one for one in arrival.overlaps if one.other.folder not in leaving]
        overlaps += [o for o in earlier.overlaps(arrival.session) if _is_beyond_chance(o, arrival)]
        known: set[int] = set()
        for overlap in () if intent.distinct else overlaps:
            also_here = present.get(overlap.other.folder)
            table = also_here.session.folder if also_here else overlap.other.folder
            if not arrival.owns(overlap.other) and table == arrival.session.folder:
                warn(f"{arrival} shares {_shared(overlap)}. Check that this is right.")
            else:
                known |= _fingerprints_already_stored(arrival, overlap)
        arrival.fresh = [
            trial for trial in arrival.session.trials if trial_fingerprint(trial) not in known
        ]
        if intent.mode == "new":
            person = arrival.participant.casefold()
            _refuse_unless_mode_is_clear(arrival, absent[person], person in repeating)
        earlier.add(arrival.session)


def _has_other_settings(old: Session | None, new: Session) -> bool:
    """Tell whether the same trials now come with another protocol, or with other assumed values."""
    if old is None or not (old.header.imported and new.header.imported):
        return False
    assumed = [one.options.get("assumed") for one in (old.header.imported, new.header.imported)]
    return stored_values(old.header.protocol) != new.header.protocol or assumed[0] != assumed[1]


def _is_beyond_chance(overlap: Overlap, arrival: IncomingTrials) -> bool:
    """Tell whether an overlap shows that two tables hold the same data.

    Under different IDs, a partial overlap needs more shared trials than an exact match.
    """
    if arrival.owns(overlap.other):
        return True
    if overlap.is_equal and _table_of(overlap.other) == _table_of(arrival.session):
        return True
    if overlap.is_equal:
        return overlap.shared >= MIN_TRIALS_TO_MATCH / 2
    if overlap.is_within or overlap.holds_other:
        return overlap.shared >= MIN_TRIALS_TO_MATCH
    return overlap.shared >= 2 * MIN_TRIALS_TO_MATCH


def _fingerprints_already_stored(arrival: IncomingTrials, overlap: Overlap) -> set[int]:
    """Return the trials to skip because a session has them. Refuse an overlap that is ambiguous.

    It is unambiguous if both have one ID, and one of the two contains all trials of the other.
    """
    if not arrival.owns(overlap.other):
        raise UserError(
            f"{arrival} shares {_shared(overlap)}: the same trials under another ID. If it is a "
            "copy, leave it out. If it corrects a stored ID, add --replace. If they really are "
            "two people, add --distinct."
        )
    if not (overlap.is_within or overlap.holds_other):
        raise UserError(
            f"{arrival} shares {_shared(overlap)}, and differs in others or in their order, so "
            "this looks like a correction. Import the right table alone, with --replace. If "
            "they are other trials that only look alike, add --add --distinct."
        )
    return set(map(trial_fingerprint, overlap.other.trials))


def _refuse_unless_mode_is_clear(
    arrival: IncomingTrials, others: Sequence[Session], repeating: bool
) -> None:
    """Ask for --add or --replace where a known person's new trials could be either.

    No option is needed if the person's earlier tables are imported again along with the new one, or
    if the table only joins parts that were imported before.
    """
    if not arrival.fresh and all(overlap.holds_other for overlap in arrival.overlaps):
        return
    for old in others:
        if not repeating or _table_of(old) == _table_of(arrival.session):
            raise UserError(
                f"{old.header.participant} is there already, from "
                f"{_table_of(old) or 'a recorded session'}, and this table differs from it. Use "
                "--replace if it is a correction, or --add for further trials."
            )


def _choose_replaced(
    new_arrivals: Sequence[IncomingTrials],
    absent: dict[str, list[Session]],
    stimulus: Sequence[str],
    intent: Intent,
) -> None:
    """Choose the sessions to replace: by --run, by shared trials, or else by `_pair`."""
    replaceable = {old.folder for own in absent.values() for old in own}
    people = {arrival.participant.casefold() for arrival in new_arrivals}
    for arrival in new_arrivals:
        if intent.run is not None:
            own = absent[arrival.participant.casefold()]
            arrival.replaces = [old for old in own if old.header.run == intent.run]
            if not arrival.replaces:
                raise UserError(f"{arrival.participant} has no run {intent.run} left to replace.")
            continue
        for overlap in arrival.overlaps:
            old = overlap.other
            # Moving a few rows to another ID must not replace the whole session that they came
            # from.
            is_covered = old.header.participant.casefold() in people
            is_covered = is_covered or 2 * overlap.shared > len(old.trials)
            if (
                old.folder in replaceable
                and is_covered
                and (arrival.owns(old) or not intent.distinct)
            ):
                arrival.replaces.append(old)
    taken = {old.folder for arrival in new_arrivals for old in arrival.replaces}
    unmatched: dict[str, list[IncomingTrials]] = defaultdict(list)
    for arrival in new_arrivals:
        if not arrival.replaces and not any(arrival.owns(o.other) for o in arrival.overlaps):
            unmatched[arrival.participant.casefold()].append(arrival)
    for person, arrivals in unmatched.items():
        _pair(arrivals, [old for old in absent[person] if old.folder not in taken], stimulus)
    if not intent.distinct:
        _refuse_unclear_ids(
            new_arrivals, [own for name, own in absent.items() if name not in people]
        )
    for arrival, old in ((one, old) for one in new_arrivals for old in one.replaces):
        saved_as = arrival.session.header.participant
        if names.same_person(old.header.recorded_as[0], saved_as) and not arrival.owns(old):
            raise UserError(
                f"Some trials of {arrival} have since been renamed to {old.header.participant}. "
                "Give those rows that ID in the table too."
            )
        if not old.header.imported:
            raise UserError(
                f"--replace never replaces a recorded session, as {old.label} is. Use --add, and "
                "exclude what should not count."
            )


def _refuse_unclear_ids(
    new_arrivals: Sequence[IncomingTrials], missing: Sequence[list[Session]]
) -> None:
    """Refuse a corrected table that has lost one ID and gained another: they may be one person."""
    taken = {old.folder for arrival in new_arrivals for old in arrival.replaces}
    left = {_table_of(old): old for own in missing for old in own if old.folder not in taken}
    for arrival in new_arrivals:
        if not arrival.replaces and (old := left.get(_table_of(arrival.session))):
            raise UserError(
                f"{arrival} is new, and {old.header.participant} was in a table of that name and "
                "no longer is. If they are one person, correct the ID with 'belieflab rename' "
                "first. If not, add --distinct."
            )


def _pair(
    arrivals: list[IncomingTrials], candidates: list[Session], stimulus: Sequence[str]
) -> None:
    """Match a person's corrected tables to sessions with which they share few or no trials.

    This tries equal stimuli, then the table's name, and then the order of the sessions.
    """

    def stimuli(session: Session) -> object:
        return [[getattr(trial, name) for name in stimulus] for trial in session.trials]

    for likeness in (stimuli, _table_of):
        for arrival in list(arrivals):
            alike = [old for old in candidates if likeness(old) == likeness(arrival.session)]
            if len(alike) == 1:
                arrival.replaces = alike
                arrivals.remove(arrival)
                candidates = [old for old in candidates if old is not alike[0]]
    if not arrivals or not candidates:
        return
    if (
        len(arrivals) != len(candidates)
        or len({str(old.header.imported) for old in candidates}) > 1
    ):
        runs = ", ".join(
            f"run {old.header.run} ({_table_of(old) or 'recorded'})" for old in candidates
        )
        raise UserError(
            f"--replace cannot tell which session {arrivals[0]} corrects: {runs}. Name it with "
            "--run, or use --add."
        )
    for arrival, old in zip(arrivals, candidates, strict=True):
        arrival.replaces = [old]


def _refuse_damaged(arrivals: Sequence[IncomingTrials], stored: Sequence[Session]) -> None:
    """Refuse a damaged session whose lost trials may be among those that are coming in."""
    for old in (old for old in stored if old.damage):
        if any(a.owns(old) or any(o.other is old for o in a.overlaps) for a in arrivals):
            raise UserError(
                f"{old.damage[0]}. This table may hold the same trials, which must not count "
                "twice. Restore the file from a backup, or move that session away."
            )


def _shared(overlap: Overlap) -> str:
    other = overlap.other
    return f"{overlap.shared} trials with {other.header.participant} in {other.folder}"


def _table_of(session: Session) -> str | None:
    """Name the table that a session was imported from, by its file, its sheet and --where."""
    if (origin := session.header.imported) is None:
        return None
    rows = [f"{column}={value}" for column, value in sorted(origin.options["where"].items())]
    return " ".join(filter(None, (origin.file_name, origin.options["sheet"], *rows)))
