"""Notes and exclusions, and the sessions and trials that each is about."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from belieflab.configs.errors import UserError
from belieflab.records import names
from belieflab.records.schema import Event, Header, Marker, PassiveTrial, Trial
from belieflab.records.session import Session

NOTE, EXCLUDE, INCLUDE = ACTIONS = ("note", "exclude", "include")


@dataclass(frozen=True)
class Scope:
    """What a note is about: a person, or a part of their data. A field that is None means all."""

    participant: str
    experiment: str | None = None
    run: int | None = None
    phase: str | None = None
    trials: tuple[int, int] | None = None
    """The first and the last, as they are numbered within their phase."""
    keys: frozenset[str] | None = field(default=None, compare=False)
    """If a run is given: the keys of its sessions, which stay the same when runs are renumbered."""

    def __str__(self) -> str:
        text = self.participant or "The study"
        if self.experiment:
            text += f", {self.experiment}"
        if self.run:
            text += f" run {self.run}"
        if self.phase:
            text += f", phase {self.phase}"
        if self.trials:
            first, last = self.trials
            text += f", trial {first}" if first == last else f", trials {first}-{last}"
        return text

    @property
    def is_partial(self) -> bool:
        """Whether it is only a part of a session."""
        return bool(self.phase or self.trials)

    def covers_session(self, header: Header) -> bool:
        """Tell whether the scope includes a session, or a part of it."""
        if self.keys is not None:
            return header.key in self.keys
        return (
            names.same_person(self.participant, header.participant)
            and self.experiment in (None, header.experiment)
            and self.run in (None, header.run)
        )

    def covers_event(self, event: Event) -> bool:
        """Tell whether an event of a covered session lies in the scope's phase and trials."""
        if not isinstance(event, Trial | PassiveTrial | Marker) or not self._has_phase(event.phase):
            return False
        if self.trials is None:
            return True
        trial = None if isinstance(event, PassiveTrial) else event.trial
        return trial is not None and self.trials[0] <= trial <= self.trials[1]

    def contains(self, other: "Scope") -> bool:
        if self.trials and not (
            other.trials and self.trials[0] <= other.trials[0] <= other.trials[1] <= self.trials[1]
        ):
            return False
        return (
            names.same_person(self.participant, other.participant)
            and self.experiment in (None, other.experiment)
            and self.run in (None, other.run)
            and self._has_phase(other.phase)
        )

    def _has_phase(self, phase: str | None) -> bool:
        return self.phase is None or self.phase.casefold() == (phase or "").casefold()


@dataclass(frozen=True)
class Note:
    """One row of the notes."""

    time: str
    scope: Scope
    action: str
    text: str
    id: str = ""
    """Identifies the row across PCs, even after it was edited."""
    added_columns: dict[str, str] = field(default_factory=dict, hash=False)
    made_on: frozenset[str] = field(default=frozenset(), compare=False)
    """The keys of the sessions that it covered when it was made, or of their replacements."""
    rests_on: frozenset[str] = field(default=frozenset(), compare=False)
    """Those keys of ``made_on`` whose sessions still belong to the note's participant."""

    def takes_back(self, exclusion: "Note") -> bool:
        """Tell whether this inclusion cancels an exclusion, allowing for renamings since."""
        scope = exclusion.scope
        if self.made_on and exclusion.rests_on:
            if self.made_on.isdisjoint(exclusion.rests_on):
                return False
            run = (self.scope.run or scope.run) if scope.run else None
            scope = replace(scope, participant=self.scope.participant, run=run)
        return self.scope.contains(scope)


@dataclass(frozen=True)
class Notes:
    """A data folder's notes, with the exclusions among them that have not been taken back."""

    entries: tuple[Note, ...] = ()
    exclusions: tuple[Note, ...] = ()
    withdrawals: int = 0
    ids: tuple[str, ...] = ()
    """Every ID that the sessions have had."""

    def exclusion_of(self, header: Header) -> Note | None:
        """Return the exclusion that leaves out a session as a whole."""
        return next(
            (note for note in self._exclusions_covering(header) if not note.scope.is_partial), None
        )

    def partial_exclusions(self, header: Header) -> list[Note]:
        return [note for note in self._exclusions_covering(header) if note.scope.is_partial]

    def without_excluded_trials(self, session: Session) -> Session:
        parts = [note.scope for note in self.partial_exclusions(session.header)]
        if not parts:
            return session
        events = [e for e in session.events if not any(part.covers_event(e) for part in parts)]
        return replace(session, events=events)

    def excluded_trials(self, session: Session) -> int:
        """Count the attempts that exclusions of a phase or of some trials leave out."""
        return len(session.trials) - len(self.without_excluded_trials(session).trials)

    def wording(self, note: Note) -> str:
        """Return a note's text, with a prefix if it is an exclusion or an inclusion."""
        if note.action == NOTE:
            return note.text
        if note.action == INCLUDE:
            return f"Included again: {note.text}"
        return f"Excluded{'' if note in self.exclusions else ' for a time'}: {note.text}"

    def reason(self, exclusion: Note) -> str:
        """Return an exclusion's text for readers outside the lab: without any participant's ID."""
        text = exclusion.text.rstrip(".")
        return names.mention_of(self.ids).sub("[ID]", text) if self.ids else text

    def _exclusions_covering(self, header: Header) -> list[Note]:
        candidates = self._exclusions_by_subject.get(header.key, [])
        candidates = candidates + self._exclusions_by_subject.get(header.participant.casefold(), [])
        return [note for note in candidates if note.scope.covers_session(header)]

    @cached_property
    def _exclusions_by_subject(self) -> dict[str, list[Note]]:
        found: dict[str, list[Note]] = {}
        for note in self.exclusions:
            for subject in note.scope.keys or [note.scope.participant.casefold()]:
                found.setdefault(subject, []).append(note)
        return found


def standing_exclusions(entries: Sequence[Note]) -> tuple[Note, ...]:
    """Return the exclusions that no later inclusion has cancelled.

    "Later" goes by the notes' times, since sorting or merging changes the order of the rows.
    """

    def rank(index: int) -> tuple[float, int]:
        note = entries[index]
        try:
            return datetime.fromisoformat(note.time).timestamp(), index
        except (ValueError, OSError, OverflowError):
            raise UserError(
                f"{note.scope.participant} is both excluded and included, and the time "
                f"{note.time!r:.40} does not say which came last. Write it as 2030-01-31T14:00, "
                "or delete the row that no longer holds."
            ) from None

    inclusions = [index for index, note in enumerate(entries) if note.action == INCLUDE]
    return tuple(
        note
        for index, note in enumerate(entries)
        if note.action == EXCLUDE
        and not any(entries[i].takes_back(note) and rank(i) > rank(index) for i in inclusions)
    )
