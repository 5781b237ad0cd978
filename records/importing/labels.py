"""Names of participants, phases and conditions, and the numbers of trials."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from belieflab.configs.factors import MOST_LEVELS
from belieflab.configs.words import counted
from belieflab.records.importing.columns import PRACTICE_COLUMN
from belieflab.records.importing.kind import Values
from belieflab.records.schema import PRACTICE

PRACTICE_NAME = re.compile(
    r"(?:practi[cs]e|training|warm.?up|übung)[ _-]?(?:trials?|block|phase)?[ _-]?\d*", re.IGNORECASE
)


def label_trials(
    rows: Mapping[int, Values], known: Mapping[str, list[str]], own: Sequence[str], notes: list[str]
) -> list[str]:
    """Check the rows' labels and unify their spelling. Return the phases' order, if known."""
    practice = {line: row for line, row in rows.items() if row.pop(PRACTICE_COLUMN, False)}
    # A phase that is called practice or training already keeps its name.
    moved = [row for row in practice.values() if not PRACTICE_NAME.fullmatch(row.get("phase", ""))]
    for row in moved:
        row.pop("phase", None)
    _check_labels_filled({line: row for line, row in rows.items() if line not in practice}, own)
    order = _resolve_labels(list(rows.values()), known, own, notes)
    for row in moved:
        row["phase"] = PRACTICE
    if moved:
        notes.append(
            f"The column practice puts {counted(len(moved), 'trial')} in the phase {PRACTICE}. "
            "If it means something else, add --value practice=no."
        )
    return [PRACTICE, *order] if moved else order


def levels_in(rows: Mapping[int, Values], factor: str, notes: list[str]) -> list[str]:
    """Return a factor's levels as they first appear. Only practice may be without one."""
    for line, row in rows.items():
        if factor not in row and not PRACTICE_NAME.fullmatch(row.get("phase", "")):
            raise ValueError(
                f"line {line} has no {factor}. Fill it in on every row, or choose the rows with "
                "--where"
            )
    levels = Counter(row[factor] for row in rows.values() if factor in row)
    if len(levels) > MOST_LEVELS:
        raise ValueError(
            f"{factor} has {len(levels):,} different values, and a factor has at most "
            f"{MOST_LEVELS} levels. Name another column with --factor"
        )
    notes += [
        f"Only line {line} has the {factor} {row[factor]!r:.40}. If that is a slip, correct it, "
        "and import the table again with --replace."
        for line, row in rows.items()
        if levels[row.get(factor)] == 1 < max(levels.values())
    ]
    return list(levels)


def _check_labels_filled(rows: Mapping[int, Values], own: Sequence[str]) -> None:
    """Refuse a label that is written only where it changes, as merged cells leave it."""
    for column in ("phase", "condition", *own):
        within = () if column == "phase" else ("phase",)
        groups = {line: (row["participant"], *map(row.get, within)) for line, row in rows.items()}
        labelled = {groups[line] for line, row in rows.items() if column in row}
        for line, row in rows.items():
            if column not in row and groups[line] in labelled:
                raise ValueError(
                    f"line {line} has no {column}, though rows like it do. Fill it in on every "
                    "row, or choose the rows with --where"
                )


def _resolve_labels(
    rows: Sequence[Values], known: Mapping[str, list[str]], own: Sequence[str], notes: list[str]
) -> list[str]:
    """Unify each label's spelling, and replace numbers by the protocol's names.

    Return the order of the phases if they were numbered.
    """
    order: list[str] = []
    for column in dict.fromkeys(("participant", "condition", "phase", *own, *known)):
        names = known.get(column, [])
        labels = list(dict.fromkeys(row[column] for row in rows if column in row))
        if names and labels and all(re.fullmatch(r"[0-9]{1,9}([.,]0+)?", x) for x in labels):
            spelling = _name_numbers(column, labels, names)
            pairs = ", ".join(f"{number} = {spelling[number]}" for number in sorted(spelling))
            notes.append(f"The numbers under {column} were read as {pairs}.")
            order = names if column == "phase" else order
        else:
            ours = {_without_separators(name): name for name in names}
            first: dict[str, str] = {}
            spelling = {
                label: ours.get(_without_separators(label))
                or first.setdefault(_normalised(label), label)
                for label in labels
            }
        for row in rows:
            if column in row:
                row[column] = spelling[row[column]]
    return order


def number_trials(rows: Sequence[Values], phase_order: list[str], notes: list[str]) -> list[Values]:
    """Order one session's rows, and number each phase's trials from 1."""
    phases: dict[str | None, list[Values]] = defaultdict(list, {name: [] for name in phase_order})
    for row in rows:
        phases[row.get("phase")].append(row)
    return [row for own in phases.values() if own for row in _number_phase(own, notes)]


def _number_phase(rows: list[Values], notes: list[str]) -> list[Values]:
    trial_ids = {(row.get("trial"), row.get("attempt", 1)) for row in rows}
    if len(trial_ids) == len(rows) and all("trial" in row for row in rows):
        shift = max(0, 1 - min(row["trial"] for row in rows))
        ordered = sorted(rows, key=lambda row: (row["trial"], row.get("attempt", 1)))
        return [row | {"trial": row["trial"] + shift} for row in ordered]
    note = "Where trial numbers repeat or are missing, trials are numbered in the table's order."
    if note not in notes and any("trial" in row for row in rows):
        notes.append(note)
    return [row | {"trial": number} for number, row in enumerate(rows, 1)]


def _name_numbers(column: str, labels: list[str], names: list[str]) -> dict[str, str]:
    numbers = {label: int(re.split("[.,]", label)[0]) for label in labels}
    for number in numbers.values():
        if not 1 <= number <= len(names):
            raise ValueError(
                f"{column} is {number}, but the protocol's are numbered 1 to {len(names)} "
                f"({', '.join(names)}). Use names in the table, or give your protocol with --config"
            )
    return {label: names[number - 1] for label, number in numbers.items()}


def _without_separators(label: str) -> str:
    return re.sub(r"[\s_-]+", "", _normalised(label))


def _normalised(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".")
