"""A methods paragraph for each experiment and protocol, from what the sessions logged."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from belieflab.analysis.selection import Selection, design_of
from belieflab.configs.errors import UserError
from belieflab.configs.words import counted, listed
from belieflab.records.design.factors import factors_of
from belieflab.records.kinds import installed_task
from belieflab.records.schema import Header, Sitting
from belieflab.records.session import Session
from belieflab.session.experiment import Experiment
from belieflab.study.design.visits import has_finished, visit_count

_LANGUAGES = {"en": "English", "de": "German"}
_ASSIGNED = {
    "list": "from a random list in balanced blocks",
    "fewest": "to the condition with the fewest people so far, with ties drawn at random",
    "hand": "by the experimenter",
}


def methods_of(selections: Sequence[Selection]) -> list[tuple[str, str]]:
    """Describe all that some analyses have used. Several may have read one session."""
    used = {session.folder: session for one in selections for session in one.sessions}
    excluded = {session.folder: session for one in selections for session in one.excluded}
    trials = {key: count for one in selections for key, count in one.excluded_trials.items()}
    return methods_paragraphs(list(used.values()), list(excluded.values()), trials)


def methods_paragraphs(
    used: Sequence[Session], excluded: Sequence[Session], excluded_trials: Mapping[str, int] = {}
) -> list[tuple[str, str]]:
    """Return titles and texts. Protocols that differ are never described as one."""
    groups: dict[tuple[str, str, str], list[Session]] = defaultdict(list)
    for session in used:
        groups[_group(session)].append(session)
    paragraphs = []
    for key, sessions in groups.items():
        header = sessions[0].header
        kind = "" if header.source == "human" else f" ({header.source})"
        title = f"{header.experiment}, protocol version {header.protocol['version']}{kind}"
        sentences = [
            *_people(sessions, [session for session in excluded if _group(session) == key]),
            procedure_of(sessions[0]),
            *_instructions(sessions),
            *_apparatus(sessions),
            *_course(sessions),
        ]
        if count := sum(excluded_trials.get(session.header.key, 0) for session in sessions):
            sentences.append(f"The experimenters excluded {counted(count, 'further attempt')}.")
        paragraphs.append((title, " ".join(sentences)))
    return paragraphs


def procedure_of(session: Session) -> str:
    """Return the sentences that a session stored. Format 1 has them from the installed task."""
    header = session.header
    if header.imported:
        return (
            f"These {header.experiment} trials were imported from a table, so no log tells of "
            "their procedure."
        )
    if session.task.procedure:
        return session.task.procedure
    if (task := installed_task(header.experiment)) and issubclass(task, Experiment):
        with suppress(UserError):
            if text := task(header).method_text():
                return text
    return f"The task was {header.experiment}. Its settings are stored, but no description of it."


def _group(session: Session) -> tuple[str, str, str]:
    return session.header.experiment, session.header.source, design_of(session)


def _people(sessions: Sequence[Session], excluded: Sequence[Session]) -> Iterator[str]:
    headers = [session.header for session in sessions]
    people, source = {header.participant for header in headers}, headers[0].source
    who = f"{source} participant" if source in ("simulated", "pilot") else "participant"
    conditions = Counter(
        name for _, name in {(h.participant, h.condition) for h in headers} if name
    )
    split = [f"{count} in '{name}'" for name, count in sorted(conditions.items())]
    yield f"The data are those of {counted(len(people), who)}" + (
        f" ({listed(split)})." if split else "."
    )
    yield from _groups_and_visits(sessions)
    if source == "simulated":
        yield "Models took their place in the procedure that follows; no person was tested."
    if others := {session.header.participant for session in excluded} - people:
        yield f"The experimenters excluded {counted(len(others), 'further participant')}."
    if runs := sum(session.header.participant in people for session in excluded):
        yield f"They excluded {counted(runs, 'session')} of people who are otherwise included."
    ways = Counter[str](h.allocation.by for h in headers if h.allocation and _was_allocated(h))
    if told := [f"{how} (n = {ways[way]})" for way, how in _ASSIGNED.items() if ways[way]]:
        yield f"Participants were assigned {listed(told, 'or')}."


def _groups_and_visits(sessions: Sequence[Session]) -> Iterator[str]:
    for name, factor in factors_of(sessions).items():
        if factor.varies == "between":
            people = {(t.participant, getattr(t, name, None)) for s in sessions for t in s.trials}
            sizes = Counter(level for _, level in people)
            yield f"The {name} was " + listed(f"'{n}' for {sizes[n]}" for n in factor.levels) + "."
        if sessions[0].header.imported:
            yield f"The factor '{name}' varied {factor.how_it_varies}."
    by_person: dict[str, list[Session]] = defaultdict(list)
    for session in (session for session in sessions if session.header.visit):
        by_person[session.header.participant].append(session)
    if by_person:
        whole, visits = sum(map(has_finished, by_person.values())), visit_count(sessions[0].header)
        yield f"Of these, {whole} finished all {visits} visits."


def _was_allocated(header: Header) -> bool:
    """Tell whether there was a condition, a group or an order to assign."""
    factors = header.protocol.get("factors", {}).values()
    has_groups = any(one["varies"] == "between" and not one["observed"] for one in factors)
    return bool(header.condition or has_groups or (factors and header.counterbalance))


def _instructions(sessions: Sequence[Session]) -> Iterator[str]:
    codes = _distinct(sitting.language for session in sessions for sitting in session.sittings)
    if codes:
        names = [_LANGUAGES.get(code, f"the language '{code}'") for code in codes]
        yield f"Instructions were in {listed(names, 'or')}."
    if asked := [session.check_answers for session in sessions if session.check_answers]:
        right = sum(all(answer.right for answer in answers) for answers in asked)
        yield (
            "Comprehension questions preceded the first trial. No answer was wrong in "
            f"{right} of {counted(len(asked), 'session')}."
        )


def _apparatus(sessions: Sequence[Session]) -> Iterator[str]:
    header = sessions[0].header
    if header.imported:
        return
    if header.source != "simulated":
        sittings = [sitting for session in sessions for sitting in session.sittings if sitting.rig]
        setups = dict.fromkeys(", ".join(_setup(sitting)) for sitting in sittings)
        if told := list(filter(None, setups)):
            yield f"The apparatus was {'; or '.join(told)}."
    releases = _distinct(s.versions.get("belieflab") for one in sessions for s in one.sittings)
    if releases:
        yield f"The software was belieflab {listed(releases)}."


def _setup(sitting: Sitting) -> Iterator[str]:
    checks, rig = sitting.checks, sitting.rig or {}
    if headset := checks.get("headset"):
        yield f"a headset ({headset['model']}) at {headset['refresh_hz']:.0f} Hz"
    elif not checks.get("camera"):  # With a depth camera, the screen is the experimenter's.
        yield _screen(rig["screen"], checks)
    if tracker := checks.get("tracker"):
        yield f"a Qualisys tracker at {tracker['rate_hz']:.0f} Hz"
        if friction := rig.get("calibration", {}).get("friction"):
            yield f"a table with a friction coefficient of {friction['friction']:.3f}"
    if camera := checks.get("camera"):
        yield f"a depth camera ({camera['name']})"


def _screen(screen: dict[str, Any], checks: dict[str, Any]) -> str:
    pixels = f"{screen['width_px']} × {screen['height_px']} pixels"
    rate = "an unchecked refresh rate" if checks.get("refresh_waived") else None
    text = f"a {'screen' if screen['fullscreen'] else 'window'} of {pixels} at "
    text += rate or f"{screen['refresh_hz']:g} Hz"
    sizes_m = [screen.get(name) for name in ("width_m", "height_m", "eye_distance_m")]
    if screen["fullscreen"] and all(sizes_m):  # A pilot's window only pretends to have a size.
        width, height, eye = (f"{100 * size_m:g}" for size_m in sizes_m if size_m)
        text += f" ({width} × {height} cm, seen from {eye} cm)"
    return text


def _course(sessions: Sequence[Session]) -> Iterator[str]:
    attempts = [trial.valid for session in sessions for trial in session.trials]
    void = "invalid" if sessions[0].header.imported else "void, and so to be repeated"
    if count := attempts.count(False):
        yield f"Of {counted(len(attempts), 'attempt')}, {count:,} counted as {void}."
    for count, what in (
        (sum(not session.finished for session in sessions), "stayed unfinished"),
        (sum(len(session.sittings) > 1 for session in sessions), "took more than one sitting"),
        (sum(map(_skipped_instructions, sessions)), "had a sitting without instructions"),
        (sum(bool(one.code_changes) for one in sessions), "went on after a change of the code"),
    ):
        if count:
            yield f"{count} of {counted(len(sessions), 'session')} {what}."


def _skipped_instructions(session: Session) -> bool:
    recorded = session.header.source != "simulated"
    return recorded and not all(sitting.instructions_shown for sitting in session.sittings)


def _distinct(names: Iterable[str | None]) -> list[str]:
    return sorted(set(filter(None, names)))
