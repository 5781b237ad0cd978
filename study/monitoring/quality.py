"""How a session went, from its log alone. Nothing here fits a model or excludes anyone."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from belieflab.configs.words import counted
from belieflab.physics.release import LOST
from belieflab.records.haptic import PuckHapticTrial
from belieflab.records.schema import MAIN, PRACTICE, Pause, Stop
from belieflab.records.session import Session
from belieflab.records.size import MoaTrial, S2afcTrial
from belieflab.study.monitoring.charts import Chart, chain_chart, trend_chart
from belieflab.study.monitoring.response_checks import WINDOW, habits
from belieflab.study.monitoring.trends import EXPECTED, trend_of

Grade = Literal["fine", "look", "unknown"]
_MAX_VOID_SHARE = _MAX_STUTTER_SHARE = _MAX_LIMIT_SHARE = 0.1
_MAX_LOST_SHARE = 0.05
_MOST_REASONS, _MOST_PARTS = 4, 6


@dataclass(frozen=True)
class Item:
    topic: str
    grade: Grade
    text: str


@dataclass(frozen=True)
class Quality:
    items: list[Item]
    charts: list[Chart]


def assess(session: Session) -> Quality:
    task, charts = (_chains if session.header.experiment == "s2afc" else _trends)(session)
    own = (_course, _understanding, _frames, _voids, _habits)
    return Quality([*(item(session) for item in own), task, *_extras(session)], charts)


def _course(session: Session) -> Item:
    pauses = Counter(event.reason for event in session.events if isinstance(event, Pause))
    stops = Counter(event.reason for event in session.events if isinstance(event, Stop))
    valid = sum(trial.valid for trial in session.trials)
    text = (
        f"{'Finished' if session.finished else 'Unfinished'}, with {counted(valid, 'valid trial')} "
        f"in {counted(len(session.sittings), 'sitting')}."
    )
    text += f" Pauses: {_listed(pauses)}." * bool(pauses)
    text += f" Stops: {_listed(stops)}." * bool(stops)
    text += f" Damaged lines in the log: {len(session.damage)}." * bool(session.damage)
    return Item("Course", _grade(not session.finished or bool(session.damage)), text)


def _understanding(session: Session) -> Item:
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
    return Item("Instructions", _grade(not last_right or any(a.attempt > 1 for a in wrong)), text)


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
    text += f" Not counted in {counted(len(valid) - len(counts), 'other')}." * (
        len(counts) < len(valid)
    )
    return Item("Dropped frames", _grade(late > _MAX_STUTTER_SHARE * len(counts)), text)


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
    return Item("Void trials", _grade(void > _MAX_VOID_SHARE * total), text)


def _habits(session: Session) -> Item:
    trials, spans = session.trials, dict[str, list[int]]()
    for end in range(1, len(trials) + 1):
        for habit in habits(trials[:end]):
            spans.setdefault(habit, []).append(end)
    if not spans:
        enough = sum(trial.valid and trial.rt_s is not None for trial in trials) >= WINDOW
        text = "None was seen." if enough else f"This needs {WINDOW} timed trials."
        return Item("Odd responding", "fine" if enough else "unknown", text)
    sentences = (
        f"{habit.capitalize()}, first by {trials[ends[0] - 1].phase} trial "
        f"{trials[ends[0] - 1].trial}, in {counted(len(ends), 'stretch', 'stretches')} of {WINDOW}."
        for habit, ends in spans.items()
    )
    return Item("Odd responding", "look", " ".join(sentences))


def _trends(session: Session) -> tuple[Item, list[Chart]]:
    topic = "Responses rise"
    phases = dict.fromkeys(trial.phase for trial in session.trials if trial.phase != PRACTICE)
    trends = {p or MAIN: trend_of(t for t in session.trials if t.phase == p) for p in phases}
    trends = {phase: trend for phase, trend in trends.items() if len(trend.stimuli)}
    if not trends:
        return Item(topic, "unknown", "There are no trials to tell from."), []
    expected = EXPECTED[session.header.experiment]
    words = {"rising": "they do", "flat": "they hardly do", "unclear": "it is unclear"}
    # Those that need a look come first, so that a long protocol cannot hide them.
    shown = set(sorted(trends, key=lambda phase: trends[phase].verdict != "flat")[:_MOST_PARTS])
    parts = [
        f"{phase} {words[trend.verdict]}"
        + ("" if trend.rho is None else f" (rho {trend.rho:z.2f})")
        for phase, trend in trends.items()
        if phase in shown
    ]
    text = f"{expected.claim.capitalize()}. In {'; in '.join(parts)}."
    verdicts = {trend.verdict for trend in trends.values()}
    grade: Grade = "look" if "flat" in verdicts else "fine" if "rising" in verdicts else "unknown"
    charts = [trend_chart(phase, trends[phase], expected) for phase in trends if phase in shown]
    return Item(topic, grade, text), charts


def _chains(session: Session) -> tuple[Item, list[Chart]]:
    from belieflab.analysis.size.chains import burn_in  # A slow import, which only this task needs.

    objects: dict[str, dict[int, list[float]]] = {}
    for trial in session.trials:
        if isinstance(trial, S2afcTrial) and trial.valid and trial.chain and trial.chosen_m:
            own = objects.setdefault(trial.object, {})
            own.setdefault(trial.chain, [trial.current_m]).append(trial.chosen_m)
    if not objects:
        return Item("Chains crossed", "unknown", "There are no trials to tell from."), []
    chains = {
        name: [np.array(own[n]) for n in sorted(own)] for name, own in sorted(objects.items())
    }
    steps = {name: burn_in(states_m) for name, states_m in chains.items()}
    parts = (f"{name}: {'no' if at is None else f'by step {at}'}" for name, at in steps.items())
    text, grade = f"{'; '.join(parts)}.", _grade(None in steps.values())
    if grade == "look":
        text += " Where they have not, no belief is estimated."
        grade = "look" if session.finished else "unknown"
    shown = sorted(chains, key=lambda name: steps[name] is not None)[:_MOST_PARTS]
    return Item("Chains crossed", grade, text), [chain_chart(name, chains[name]) for name in shown]


def _extras(session: Session) -> Iterator[Item]:
    valid = [trial for trial in session.trials if trial.valid]
    if limits := [t.at_limit for t in valid if isinstance(t, MoaTrial) and t.at_limit is not None]:
        text = f"The ball was left at an end of its range in {sum(limits)} of {len(limits)} trials."
        yield Item("Range", _grade(sum(limits) > _MAX_LIMIT_SHARE * len(limits)), text)
    pushes = [trial for trial in session.trials if isinstance(trial, PuckHapticTrial)]
    if gaps := [bool(trial.lost_frames) for trial in pushes if trial.lost_frames is not None]:
        spoilt = sum(trial.void_reason == LOST for trial in pushes)
        text = (
            f"It lost sight of the puck in {sum(gaps)} of {len(gaps)} attempts, "
            f"and in {spoilt} at the release."
        )
        yield Item("Tracker", _grade(spoilt > _MAX_LOST_SHARE * len(gaps)), text)


def _grade(doubtful: bool) -> Grade:
    return "look" if doubtful else "fine"


def _listed(counts: Counter[str]) -> str:
    named = counts.most_common(_MOST_REASONS)
    others = counts.total() - sum(count for _, count in named)
    return "; ".join(
        f"{name} ({count})" for name, count in named + [("others", others)] * bool(others)
    )
