"""How a session went, from its log alone. Nothing here fits a model or excludes anyone."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace

from belieflab.configs.errors import UserError
from belieflab.configs.factors import cell_label
from belieflab.configs.words import counted
from belieflab.records.schema import Event, PassiveTrial, Pause, Stop, Trial
from belieflab.records.session import Session
from belieflab.session.finding import experiment_type
from belieflab.session.quality.charts import Chart
from belieflab.session.quality.checks import MOST_CHARTS, WINDOW, Item, QualityChecks, grade_of

_MAX_VOID_SHARE = _MAX_DROPPED_FRAME_SHARE = 0.1
_MOST_REASONS = _MOST_CELLS = 4
_WORST_FIRST = ("look", "unknown", "fine")


@dataclass(frozen=True)
class Quality:
    items: list[Item]
    charts: list[Chart]
    caption: str


def assess(session: Session) -> Quality:
    checks = quality_checks_of(session)
    common = [item(session) for item in (_completion, _comprehension, _frames, _voids)]
    if session.markers:
        common.append(_markers(session))
    own, charts = _assess_each_cell(session, checks)
    return Quality([*common, _odd_responding(session, checks), *own], charts, checks.caption)


def quality_checks_of(session: Session) -> QualityChecks:
    """Return the task's own checks, or the default ones if it is missing or has changed."""
    with suppress(UserError):
        task = experiment_type(session.header.experiment)
        if task.description().columns.keys() <= session.task.columns.keys():
            return task.quality_type(session.task)
    return QualityChecks(session.task)


def _assess_each_cell(session: Session, checks: QualityChecks) -> tuple[list[Item], list[Chart]]:
    """Run the task's checks at each level apart, since a fault at one may not show in the pool."""
    within = [name for name, one in session.factors.items() if one.varies in ("block", "trial")]
    cells: dict[str, list[Event]] = {}
    for event in session.presented:
        label = cell_label({name: getattr(event, name) or "none" for name in within})
        cells.setdefault(label, []).append(event)
    if len(cells) < 2:
        return checks.assess(session)
    others = [event for event in session.events if not isinstance(event, Trial | PassiveTrial)]
    topics: dict[str, dict[str, Item]] = {}
    charts = []
    for label, events in cells.items():
        items, own = checks.assess(replace(session, events=others + events))
        for item in items:
            topics.setdefault(item.topic, {})[label] = item
        is_fine = all(item.grade != "look" for item in items)
        charts += [(is_fine, replace(one, title=f"{one.title}\n{label}")) for one in own]
    rows = []
    for topic, by_cell in topics.items():
        worst = sorted(by_cell.items(), key=lambda pair: _WORST_FIRST.index(pair[1].grade))
        text = " ".join(f"With {label}: {item.text}" for label, item in worst[:_MOST_CELLS])
        if more := len(worst[_MOST_CELLS:]):
            text += f" It is no worse in {counted(more, 'further cell')}."
        rows.append(Item(topic, worst[0][1].grade, text))
    return rows, [chart for _, chart in sorted(charts, key=lambda pair: pair[0])[:MOST_CHARTS]]


def _completion(session: Session) -> Item:
    pauses = Counter(event.reason for event in session.events if isinstance(event, Pause))
    stops = Counter(event.reason for event in session.events if isinstance(event, Stop))
    valid = sum(trial.valid for trial in session.trials)
    text = (
        f"{'Finished' if session.finished else 'Unfinished'}, with {counted(valid, 'valid trial')} "
        f"in {counted(len(session.sittings), 'sitting')}."
    )
    if pauses:
        text += f" Pauses: {_listed(pauses)}."
    if stops:
        text += f" Stops: {_listed(stops)}."
    if session.damage:
        text += f" Damaged lines in the log: {len(session.damage)}."
    return Item("Course", grade_of(not session.finished or bool(session.damage)), text)


def _comprehension(session: Session) -> Item:
    answers = session.check_answers
    if not answers:
        shown = any(sitting.instructions_shown for sitting in session.sittings)
        text = "No question was answered." if shown else "No instructions were shown."
        return Item("Instructions", "unknown", text)
    wrong = [answer for answer in answers if not answer.right]
    if not wrong:
        return Item("Instructions", "fine", "Every question was answered rightly at the first try.")
    missed = Counter(f"“{answer.question}” with “{answer.chosen}”" for answer in wrong)
    last_right = all({answer.question: answer.right for answer in answers}.values())
    text = f"Answered wrongly: {_listed(missed)}. "
    text += "All were right in the end." if last_right else "Not all were right in the end."
    return Item("Instructions", grade_of(not last_right or any(a.attempt > 1 for a in wrong)), text)


def _markers(session: Session) -> Item:
    markers = session.markers
    text = f"{counted(len(markers), 'marker')}."
    if unheard := sum(marker.lsl_connected is False for marker in markers):
        text += f" No program had the LSL stream open for {unheard}."
    if unsent := sum(marker.serial_sent is False for marker in markers):
        text += f" The trigger box did not take {unsent}."
    onsets = (marker for marker in markers if marker.label.startswith("onset"))
    if delays_s := [m.serial_s - m.time_s for m in onsets if m.serial_s is not None]:
        text += f" Pulses left up to {1000 * max(delays_s):.1f} ms after their onsets."
    return Item("Markers", grade_of(bool(unheard or unsent)), text)


def _frames(session: Session) -> Item:
    valid = [trial for trial in session.trials if trial.valid]
    counts = [trial.dropped_frames for trial in valid if trial.dropped_frames is not None]
    if not counts:
        text = "Not counted: that needs a trial in a headset, or on a screen of confirmed rate."
        return Item("Dropped frames", "unknown", text)
    late = sum(map(bool, counts))
    text = f"None in {counted(len(counts), 'trial')}."
    if late:
        text = (
            f"{sum(counts)} in all, in {late} of {len(counts)} trials ({late / len(counts):.0%}); "
            f"at most {max(counts)} in one."
        )
    if len(counts) < len(valid):
        text += f" Not counted in {counted(len(valid) - len(counts), 'other')}."
    return Item("Dropped frames", grade_of(late > _MAX_DROPPED_FRAME_SHARE * len(counts)), text)


def _voids(session: Session) -> Item:
    total = len(session.trials)
    reasons = Counter(
        trial.void_reason or "no reason" for trial in session.trials if not trial.valid
    )
    if not (void := reasons.total()):
        return Item(
            "Void trials", "fine" if total else "unknown", f"None in {counted(total, 'attempt')}."
        )
    text = f"{void} of {total} attempts ({void / total:.0%}): {_listed(reasons)}."
    return Item("Void trials", grade_of(void > _MAX_VOID_SHARE * total), text)


def _odd_responding(session: Session, checks: QualityChecks) -> Item:
    trials, spans = session.trials, dict[str, list[int]]()
    for end in range(1, len(trials) + 1):
        for warning in checks.response_warnings(trials[:end]):
            spans.setdefault(warning, []).append(end)
    if not spans:
        enough = sum(trial.valid and trial.rt_s is not None for trial in trials) >= WINDOW
        text = "None was seen." if enough else f"This needs {WINDOW} timed trials."
        return Item("Odd responding", "fine" if enough else "unknown", text)
    sentences = (
        f"{warning.capitalize()}, first by {trials[ends[0] - 1].phase} trial "
        f"{trials[ends[0] - 1].trial}, in {counted(len(ends), 'stretch', 'stretches')} of {WINDOW}."
        for warning, ends in spans.items()
    )
    return Item("Odd responding", "look", " ".join(sentences))


def _listed(counts: Counter[str]) -> str:
    named = counts.most_common(_MOST_REASONS)
    if others := counts.total() - sum(count for _, count in named):
        named.append(("others", others))
    return "; ".join(f"{name} ({count})" for name, count in named)
