"""What a lab says about its participants, beside their sessions: notes and exclusions."""

from belieflab.records.notes.note import EXCLUDE, INCLUDE, NOTE, Note, Notes
from belieflab.records.notes.reading import check_exclusions, notes_for, read_notes

__all__ = [
    "EXCLUDE",
    "INCLUDE",
    "NOTE",
    "Note",
    "Notes",
    "check_exclusions",
    "notes_for",
    "read_notes",
]
