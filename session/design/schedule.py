"""A session's schedule, put together from the task's own schedule at each level.

A block is the whole task at one level. Levels that vary by trial each have the whole task too, and
are mixed at random within each phase. So no task needs to know of factors.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from belieflab.configs.factors import crossed, orders, varying
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import PassiveTrial, Trial
from belieflab.session.experiment import Experiment, Instructions, PlannedTrial, Schedule, Step

BLOCK_ORDER = "blocks"
"""The entry of a header's ``counterbalance`` that says in which order the blocks come."""

_Experiment = Experiment[Any, Any, Any, Any]
_Part = tuple[str, bool]
"""A phase, and whether its trials are only watched."""


def session_schedule(experiment: _Experiment) -> Schedule:
    """Return the steps of a whole session, with all its blocks and levels."""
    return _blocks(experiment) if experiment.protocol.factors else experiment.schedule()


def session_outline(experiment: _Experiment) -> list[Step]:
    """Return a session's steps, as far as they do not depend on the responses."""
    if not experiment.protocol.factors:
        return experiment.outline()
    return experiment.steps_of(_blocks(experiment))


class _Strand:
    """The task's own schedule at one combination of levels, paused before its next trial."""

    def __init__(self, experiment: _Experiment, is_counted: bool, title_end: str) -> None:
        self.title_end = title_end
        """Says which block this is, since the task's own pages count only that block's trials."""
        self.experiment, self._schedule = experiment, experiment.schedule()
        outline = experiment.outline() if is_counted else []
        self.left = Counter(_part_of(one) for one in outline if not isinstance(one, Instructions))
        """How many trials each part has still to come. An adaptive task may end one sooner."""
        self.unread: list[Instructions] = []
        self.step: PlannedTrial | PassiveTrial | None = None
        self.advance(None)

    @property
    def part(self) -> _Part | None:
        return _part_of(self.step) if self.step is not None else None

    def comes_later_to(self, part: _Part | None) -> bool:
        parts = list(self.left)
        return self.part in parts and part in parts[parts.index(self.part) + 1 :]

    def numbered(self, number: int) -> PlannedTrial | PassiveTrial:
        """Return the next trial with its levels, and with its number in the whole session."""
        step, experiment = self.step, self.experiment
        if isinstance(step, PassiveTrial):
            assert experiment.passive_type
            return experiment.passive_type.model_validate(dict(step) | {"number": number})
        assert step
        stimulus = step.stimulus
        if "trial" in type(stimulus).model_fields:
            stimulus = stimulus.model_copy(update={"trial": number})
        return replace(step, trial=number, stimulus=stimulus, levels=experiment.levels)

    def advance(self, answer: Trial | None) -> None:
        if answer is not None and isinstance(self.step, PlannedTrial):
            answer = answer.model_copy(update={"trial": self.step.trial})
        try:
            step = self._schedule.send(answer)
            while isinstance(step, Instructions):
                end = self.title_end if step.role == "phase" else ""
                self.unread.append(replace(step, title=step.title + end))
                step = next(self._schedule)
            self.step = step
        except StopIteration:
            self.step = None


def _blocks(experiment: _Experiment) -> Schedule:
    factors = experiment.protocol.factors
    order = orders(factors, "block")[experiment.header.counterbalance.get(BLOCK_ORDER, 0)]
    mixed = crossed(varying(factors, "trial"))
    is_counted = len(order) * len(mixed) > 1
    title_ends = [f" ({n + 1}/{len(order)})" for n in range(len(order))] if order[1:] else [""]
    blocks = [
        [_Strand(experiment.at_levels(block | cell), is_counted, end) for cell in mixed]
        for block, end in zip(order, title_ends, strict=True)
    ]
    total = sum(_responses(strand.left) for strands in blocks for strand in strands)
    numbers, opening = Counter[_Part](), dict[str, str]()
    for index, strands in enumerate(blocks):
        if index:
            yield _rest(experiment, _responses(numbers), total)
        first_pages = list(_joined(strands, ("welcome", "adaptation")))
        for told in first_pages:
            if told.essential or opening.get(told.role) != told.body:
                opening[told.role] = told.body
                yield told
        levels = strands[0].experiment.levels
        if words := [one.instructions[levels[n]] for n, one in factors.items() if one.instructions]:
            title = experiment.texts("task_title") + strands[0].title_end
            yield Instructions("level", title, "\n\n".join(words), essential=True)
        reminders = [told for told in first_pages if told.essential]
        yield from _block(strands, numbers, reminders, experiment.random.stream("mixing", index))


def _block(
    strands: Sequence[_Strand],
    numbers: Counter[_Part],
    reminders: Sequence[Instructions],
    random: RandomStream,
) -> Schedule:
    """Yield one block, part by part. ``numbers`` counts each part's trials through all blocks.

    Mixed levels rest together, and ``reminders`` follow each of those rests.
    """
    is_mixed, first = len(strands) > 1, strands[0].experiment
    every = getattr(first.protocol, "break_every", 0) if is_mixed else 0
    while waiting := [strand for strand in strands if strand.step is not None]:
        # A level may lack a phase, and then waits until the others are through it.
        ready = (one for one in waiting if not any(o.comes_later_to(one.part) for o in waiting))
        part = next(ready, waiting[0]).part
        assert part
        done, total = 0, sum(strand.left[part] for strand in waiting if strand.part == part)
        while own := [strand for strand in waiting if strand.part == part]:
            if is_mixed:
                yield from _joined(own, ("phase",), total)
                if every and done and done % every == 0 and not part[1]:
                    yield _rest(first, done, max(total, done + 1))
                    yield from reminders
            else:
                yield from own[0].unread
            for strand in own:
                strand.unread.clear()
            strand = random.choice(own, [max(one.left[part], 1) for one in own])
            done += 1
            numbers[part] += 1
            strand.left[part] -= 1
            strand.advance((yield strand.numbered(numbers[part])))


def _joined(
    strands: Sequence[_Strand], roles: Sequence[str], trials: int | None = None
) -> Iterator[Instructions]:
    """Take the levels' unread instructions as one for each role, with each paragraph once."""
    for role in roles:
        pages = [told for strand in strands for told in strand.unread if told.role == role]
        for strand in strands:
            strand.unread = [told for told in strand.unread if told.role != role]
        if len(strands) == 1 and trials is None:
            yield from pages
        elif pages:
            bodies = (
                one.body_for(trials) if trials and one.body_for else one.body for one in pages
            )
            paragraphs = dict.fromkeys(part for body in bodies for part in body.split("\n\n"))
            yield replace(pages[0], body="\n\n".join(paragraphs))


def _rest(experiment: _Experiment, done: int, total: int) -> Instructions:
    texts = experiment.texts
    body = texts("rest", done=done, total=total) if "rest" in texts.entries else texts("paused")
    return Instructions("break", texts("rest_title"), body)


def _responses(counts: Counter[_Part]) -> int:
    return sum(count for (_, is_watched), count in counts.items() if not is_watched)


def _part_of(step: PlannedTrial | PassiveTrial) -> _Part:
    return step.phase, isinstance(step, PassiveTrial)
