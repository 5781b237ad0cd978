"""The claim `contrast-delay`, for timed presses and for speed comparisons."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import expm1

from belieflab.analysis.claims import Claim, Verdict, verdict_of_mean
from belieflab.analysis.timing.model import COMPARISONS, PRESSES
from belieflab.analysis.timing.people import EXPERIMENTS, TimingParticipant
from belieflab.analysis.timing.rivals import DELAY, PROPORTIONAL_DELAY, SLOWING, Effect

FEWEST_PEOPLE = 3
_MOST_NAMED = 6
_NO_CONTRAST_TERMS = "the same observer with its contrast terms at zero"


@dataclass(frozen=True)
class _Wording:
    statement: str
    effect: str
    rivals: tuple[str, ...]
    confounded: str
    deciding: str
    checked: str


_WORDING = {
    PRESSES: _Wording(
        "People press later for faint gratings, as if they moved more slowly.",
        "Presses at the faintest contrast differ from those at the strongest by",
        (
            _NO_CONTRAST_TERMS,
            "a constant, longer reaction time to faint gratings",
            "more noise or more lapses, without a bias",
            "slowing down over the session",
        ),
        "This design cannot tell a misjudged speed from a slower reaction.",
        "interleaved contrasts, each at speeds that differ threefold or more",
        "mean presses",
    ),
    COMPARISONS: _Wording(
        "Faint gratings seem slower, which predicts later presses.",
        "To seem as fast as the strongest grating, the faintest must change its speed by",
        (
            _NO_CONTRAST_TERMS,
            "more noise or more lapses, without a bias",
            "a preference for one of the two answers",
            "guesses that favour the stronger grating",
        ),
        "This design cannot tell a misjudged speed from a preference for one answer.",
        "pairs of equal and of unequal contrast, and test speeds far from the reference too",
        "shares of 'faster'",
    ),
}


@dataclass(frozen=True)
class ContrastEvidence:
    """What one person's presses, or their comparisons, say of the claim."""

    effects: dict[str, Effect]
    """From the regressions, which need no observer."""
    widening: Effect | None
    """The fitted observer's log width at the faintest contrast, less that at the strongest. It is
    zero with the contrast terms at zero. None if the fit is withheld."""
    fits_well: bool

    @property
    def holds(self) -> bool:
        if self.widening is None or not self.fits_well or not _tells_rivals_apart(self.effects):
            return False
        return all(effect.lower > 0 for effect in (*self.effects.values(), self.widening))


def evidence_of(person: TimingParticipant, model: str) -> ContrastEvidence:
    fit = person.fits.get(model)
    if fit is None:
        return ContrastEvidence(person.effects[model], None, False)
    misfit = person.misfit(model)
    return ContrastEvidence(person.effects[model], fit.widening, bool(misfit and misfit.is_small))


def verdict_without_fits(people: Sequence[Mapping[str, Effect]]) -> Verdict:
    """Judge each regression's effect by a t-test over people. Fits can only undo support."""
    people = [effects for effects in people if _tells_rivals_apart(effects)]
    if len(people) < FEWEST_PEOPLE:
        return "open"
    overall, *rest = (verdict_of_mean([own[name].value for own in people]) for name in people[0])
    if overall == "supported" and any(verdict != "supported" for verdict in rest):
        return "open"
    return overall


def judge(people: Sequence[ContrastEvidence]) -> Verdict:
    """The claim needs every effect in the population, and an observer that fits most people."""
    people = [one for one in people if _tells_rivals_apart(one.effects)]
    if (verdict := verdict_without_fits([one.effects for one in people])) != "supported":
        return verdict
    return "supported" if _widths_grow(people) and _most_are_fitted(people) else "open"


def contrast_claims(people: Sequence[TimingParticipant]) -> Iterator[Claim]:
    """Yield a claim for each kind of trial in which contrast varied."""
    for model, wording in _WORDING.items():
        own = {one.name: evidence_of(one, model) for one in people if model in one.effects}
        if not own:
            continue
        own = {name: one for name, one in own.items() if _tells_rivals_apart(one.effects)} or own
        every = list(own.values())
        verdict = judge(every)
        withheld = sum(one.widening is None for one in every)
        sentences = [_size(every, wording), _who(own)]
        if verdict == "open":
            sentences.append(_why_open(every, wording))
        yield Claim(
            "contrast-delay",
            wording.statement,
            verdict,
            len(every) - withheld,
            " ".join(filter(None, sentences)),
            rivals=wording.rivals,
            check=_check([one for one in people if one.name in own], model),
            withheld=withheld,
            experiment=EXPERIMENTS[model],
            figure=f"effects_{model}",
        )


def _tells_rivals_apart(effects: Mapping[str, Effect]) -> bool:
    return effects.keys() in ({DELAY, PROPORTIONAL_DELAY}, {SLOWING})


def _widths_grow(people: Sequence[ContrastEvidence]) -> bool:
    widenings = [one.widening.value for one in people if one.widening]
    return verdict_of_mean(widenings, len(people) - len(widenings)) == "supported"


def _most_are_fitted(people: Sequence[ContrastEvidence]) -> bool:
    return 2 * sum(one.fits_well for one in people) > len(people)


def _check(people: Sequence[TimingParticipant], model: str) -> str:
    misfits = [misfit for one in people if model in one.fits and (misfit := one.misfit(model))]
    if not misfits:
        return "No fit could be checked."
    largest = max(misfit.excess for misfit in misfits)
    return (
        f"The observer follows the {_WORDING[model].checked} of "
        f"{sum(misfit.is_small for misfit in misfits)} of {len(people)} participants. Beyond "
        f"sampling noise it misses them by at most {largest:.1%}, where "
        f"{misfits[0].tolerance:.0%} is allowed."
    )


def _size(people: Sequence[ContrastEvidence], wording: _Wording) -> str:
    values = [e.value for one in people for n, e in one.effects.items() if n in (DELAY, SLOWING)]
    if not values:
        return ""
    if len(values) < FEWEST_PEOPLE:
        return f"{wording.effect} {' and '.join(f'{expm1(value):+z.0%}' for value in values)}."
    return f"{wording.effect} {expm1(sum(values) / len(values)):+z.0%} on average."


def _who(people: Mapping[str, ContrastEvidence]) -> str:
    names = [name for name, one in people.items() if one.holds]
    listed = f" ({', '.join(names)})" if 0 < len(names) <= _MOST_NAMED else ""
    return (
        f"Taken one by one, the claim survives its rivals in {len(names)} of {len(people)} "
        f"participants{listed}."
    )


def _why_open(people: Sequence[ContrastEvidence], wording: _Wording) -> str:
    if not _tells_rivals_apart(people[0].effects):
        return f"{wording.confounded} A study would decide that has {wording.deciding}."
    if len(people) < FEWEST_PEOPLE:
        return (
            f"Fewer than {FEWEST_PEOPLE} people say nothing of people in general. The same "
            "experiment with eight or more would decide."
        )
    if verdict_without_fits([one.effects for one in people]) != "supported":
        if DELAY in people[0].effects and (
            verdict_of_mean([one.effects[DELAY].value for one in people]) == "supported"
        ):
            return (
                "The delay is clear, but a slower reaction or lapses could explain it, since it "
                "does not clearly grow with the time of the press. A wider range of speeds, or "
                "more people, would decide."
            )
        return f"That is not clear over people. More people would decide, with {wording.deciding}."
    if any(one.widening is None for one in people):
        return "The withheld fits could change the verdict. Longer chains would decide."
    if not _most_are_fitted(people):
        return (
            "The effect is clear, but the observer does not fit most participants, so it may have "
            "another cause. Presses and speed comparisons of the same people would decide."
        )
    return "The observer does as well with its contrast terms at zero. More trials would decide."
