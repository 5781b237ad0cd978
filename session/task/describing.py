"""A task in words: its paragraph for the methods section, and the caption of a replayed trial."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from belieflab.configs.words import counted, listed
from belieflab.session.scenes.sounds import Sound, Tone
from belieflab.session.steps.appearance import Appearance, may_change
from belieflab.session.steps.attempt import Attempt
from belieflab.session.task.settings import TaskProtocol

Rehearsals = Sequence[tuple[Attempt, Appearance]]

_NOUNS = {"Text": "text", "Dots": "a cloud of dots", "PsychoPyStimulus": "a PsychoPy stimulus"}
_ORDERS = {
    "random": "in rounds that were each shuffled",
    "full-random": "in random order",
    "sequential": "in a fixed order",
}
_MAX_DESCRIBED_STEPS = 12
_MAX_CAPTION_COLUMNS = 5


def caption(columns: Mapping[str, Any]) -> str:
    shown = [(name, value) for name, value in columns.items() if value is not None]
    return " · ".join(f"{name} {_value(value):.24}" for name, value in shown[:_MAX_CAPTION_COLUMNS])


def session_in_words(settings: TaskProtocol, phases: Mapping[str, int], conditions: int) -> str:
    parts = [f"{counted(trials, 'trial')} in the phase '{name}'" for name, trials in phases.items()]
    sentences = [f"A session had {listed(parts)}."]
    if conditions > 1:
        sentences.append(f"The {conditions} conditions came {_ORDERS[settings.order]}.")
    if 0 < settings.break_every < max(phases.values(), default=0):
        sentences.append(f"There was a rest after every {counted(settings.break_every, 'trial')}.")
    sentences.append(
        f"Trials were at least {settings.gap_s:g} s apart. A void trial was repeated at once, up "
        f"to {counted(settings.max_attempts, 'attempt')} in all."
    )
    own = [
        f"{name} = {_value(value)}"
        for name, value in settings.model_dump(mode="json").items()
        if name not in TaskProtocol.model_fields
    ]
    if own:
        sentences.append(f"The settings were {listed(own)}.")
    return " ".join(sentences)


def trial_in_words(rehearsals: Rehearsals) -> str:
    """Describe the steps, if all trials have the same ones whatever the answer."""
    valid = [(one, looks) for one, looks in rehearsals if one.ended and one.void is None]
    trials = [(one, looks) for one, looks in valid if not one.is_outcome]
    courses = {tuple(map(type, attempt.steps)) for attempt, _ in trials}
    if len(courses) != 1 or not 0 < (count := len(courses.pop())) <= _MAX_DESCRIBED_STEPS:
        return ""
    return f"Each trial presented {_steps_in_words(trials, count)}."


def feedback_in_words(rehearsals: Rehearsals, phases: Mapping[str, bool]) -> str:
    """Give an example, since a rehearsal cannot know all the feedback that people's answers get."""
    if not any(phases.values()):
        return ""
    text = "Feedback could follow a valid trial"
    if not all(phases.values()):
        text += " in " + listed(f"the phase '{name}'" for name in phases if phases[name])
    for attempt, appearance in rehearsals:
        count = len(attempt.steps) - 1  # The last is the gap between trials.
        if attempt.is_outcome and 0 < count <= _MAX_DESCRIBED_STEPS:
            return f"{text}, such as {_steps_in_words([(attempt, appearance)], count)}."
    return f"{text}."


def _steps_in_words(attempts: Rehearsals, count: int) -> str:
    """Times that vary are given as ranges."""
    parts = []
    for index, step in enumerate(attempts[0][0].steps[:count]):
        seen = {_seen(attempt, appearance, index) for attempt, appearance in attempts}
        what = " or ".join(sorted(seen))
        if any(may_change(attempt.steps[index]) for attempt, _ in attempts):
            what = f"a display that could change (at first {what})"
        time = _range(attempt.steps[index].limit_s for attempt, _ in attempts)
        if step.waits:
            parts.append(f"{what} until {step.in_words()}" + (f" (at most {time})" if time else ""))
        else:
            parts.append(f"{what} for {time}")
    return "; then ".join(parts)


def _seen(attempt: Attempt, appearance: Appearance, index: int) -> str:
    step = attempt.steps[index]
    canvas = appearance.scene(step, attempt.results[index], 0.0).canvas
    shown: list[Any] = list(canvas.stimuli) if canvas else []
    if getattr(step, "cursor", False):
        shown = shown[:-2]
    sounds: list[Sound | Tone] = [cue.sound for cue in appearance.sounds(step)]
    kinds = [type(one).__name__ for one in (*shown, *sounds)]
    nouns = [
        _NOUNS.get(kind)
        or (f"a {kind.lower()}" if kinds.count(kind) == 1 else _several(kind, kinds.count(kind)))
        for kind in dict.fromkeys(kinds)
    ]
    return listed(nouns) if nouns else "a blank screen"


def _several(kind: str, count: int) -> str:
    return f"{count} {kind.lower()}{'es' if kind.endswith('s') else 's'}"


def _range(times_s: Iterable[float | None]) -> str:
    known = [time_s for time_s in times_s if time_s is not None]
    if not known:
        return ""
    low, high = f"{min(known):.3g}", f"{max(known):.3g}"
    return f"{low} s" if low == high else f"about {min(known):.2g} to {max(known):.2g} s"


def _value(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
