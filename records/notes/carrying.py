"""Whether an exclusion can pass from imported sessions to the one that corrects them."""

from collections.abc import Sequence

from belieflab.records.folder.overlaps import trial_fingerprint, unnumbered_fingerprint
from belieflab.records.notes.book import NoteBook
from belieflab.records.notes.note import Note, standing_exclusions
from belieflab.records.schema import Trial
from belieflab.records.session import Session


def misleading_exclusion(
    book: NoteBook, olds: Sequence[Session], new: Sequence[Trial]
) -> str | None:
    """Return a message if an exclusion would cover other trials in the corrected table."""
    exclusions = [note for note in standing_exclusions([*book.rows.values()]) if note.scope.run]
    for old in olds:
        for note in exclusions:
            if old.header.lineage.isdisjoint(book.history[note.id].sessions):
                continue
            if not _hits_the_same_trials(note, old, new, is_joined=len(olds) > 1):
                return (
                    f"{note.scope} is excluded ({note.text}), and the corrected table numbers or "
                    "groups its trials otherwise, so other trials would be left out. Take that "
                    "exclusion back with 'belieflab include', give this command again, and then "
                    "exclude the right trials."
                )
    return None


def _hits_the_same_trials(note: Note, old: Session, new: Sequence[Trial], is_joined: bool) -> bool:
    before, after = (
        [t for t in trials if note.scope.covers_event(t)] for trials in (old.trials, new)
    )
    if set(map(trial_fingerprint, before)) == set(map(trial_fingerprint, after)):
        return True
    if is_joined or (note.scope.is_partial and not after):
        return False
    if note.scope.trials is None:
        return True
    # Some values are new. They are corrections unless rows were added, taken out or moved.
    elsewhere = {
        unnumbered_fingerprint(trial) for trial in new if not note.scope.covers_event(trial)
    }
    changed = set(map(unnumbered_fingerprint, before)) - set(map(unnumbered_fingerprint, after))
    return len(old.trials) == len(new) and elsewhere.isdisjoint(changed)
