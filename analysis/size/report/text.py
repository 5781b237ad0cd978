"""The size analysis in words and tables."""

from collections.abc import Callable, Iterator
from math import exp
from statistics import median

from belieflab.analysis.report.section import Headline, ReportTable, Section, with_interval
from belieflab.analysis.report.style import draw_one
from belieflab.analysis.size import SizeResult
from belieflab.analysis.size.person import TASK_NAMES, Key, SizeEstimate
from belieflab.analysis.size.report.figures import BIAS_MODELS, size_drawings
from belieflab.analysis.size.report.spans import span_findings, span_table

_NOTES_SHOWN = 6
_METHOD = [
    "The tasks are those of Neupärtl (2022, chapter 3). A size belief is log-normal. The 'choices' "
    "model takes each S-2AFC choice as a step of Barker's sampler, with lapses. The thesis's "
    "'samples' estimator takes the states after burn-in as independent. They are not, so its "
    "intervals are too narrow, and it enters no conclusion.",
    "The bias of a pair is the log of the believed size ratio over the true one, larger ball over "
    "smaller. D-2AFC gives it as the point of subjective equality, and MoA as the log ratio of the "
    "two distances. Perceptual noise is the difference in visual angle that is judged rightly 75% "
    "of the time. An estimate beyond the stimuli is given only as a bound.",
    "The population is called biased if the 95% interval of its mean log bias leaves out zero, and "
    "unbiased if that interval lies within 5% of zero. Someone with a bound counts at that bound.",
    "Two tasks agree if people's own biases in them are correlated in the population, given each "
    "person's uncertainty, and still are without the person who favours that most. Beliefs explain "
    "MoA's errors if those two tasks agree, and people do not just repeat their first setting.",
    "Each model is a PyMC model, from belieflab.analysis.size.build_model. Its posterior is "
    "computed on a grid, so there is no chain that could fail to converge.",
]


def size_section(result: SizeResult, simulated: bool) -> Section:
    findings = [
        *_belief_findings(result),
        *span_findings(result),
        *_bias_findings(result),
        *_network_finding(result),
        *_noise_finding(result),
        *_drift_finding(result),
        *_gap_finding(result),
    ]
    tables = [
        _belief_table(result),
        span_table(result),
        _bias_table(result),
        _slope_table(result),
    ]
    return Section(
        "Size beliefs and distance",
        findings or [Headline("Nothing could be estimated.", "What was left out says why.")],
        # These hold everyone's draws, which are too many to copy to other processes.
        [draw_one(drawing, simulated) for drawing in size_drawings(result)],
        [table for table in tables if table.rows],
        _METHOD,
    )


def _belief_findings(result: SizeResult) -> Iterator[Headline]:
    for name, own in _by_item(result, "choices", "size_m").items():
        own.sort(key=lambda estimate: estimate.value)
        least, most = (_spelled(estimate, _centimetres) for estimate in (own[0], own[-1]))
        beliefs = f"was {least}" if least == most else f"ran from {least} to {most}"
        headline, text = f"The believed diameter of '{name}' {beliefs}", f"People: {len(own)}."
        if true_m := result.true_m.get(name):
            headline += f"; it is {100 * true_m:g} cm"
            over = sum(estimate.summary["lower"] > true_m for estimate in own)
            under = sum(estimate.summary["upper"] < true_m for estimate in own)
            text = f"Clearly too large: {over} of {len(own)}; clearly too small: {under}."
        yield Headline(f"{headline}.", text)


def _bias_findings(result: SizeResult) -> Iterator[Headline]:
    for model in ("moa", "d2afc"):
        if own := [e for pair in _by_item(result, model, "log_ratio_bias").values() for e in pair]:
            clear = sum(e.summary["lower"] > 0 or e.summary["upper"] < 0 for e in own)
            typical = exp(median(abs(estimate.value) for estimate in own)) - 1
            text = f"Over all people's pairs of objects, {clear} of {len(own)} had a clear bias."
            at_least = ""
            if bounds := sum(estimate.is_bound for estimate in own):
                at_least = "at least "
                text += f" Pairs with only a bound: {bounds}."
            tried = (p.adjustments if model == "moa" else p.comparisons for p in result.people)
            if lost := sum(map(len, tried)) - len(own):
                text += f" Further pairs without an estimate: {lost}."
            yield Headline(
                f"In {TASK_NAMES[model]}, two balls that seemed equally far typically differed by "
                f"{at_least}{typical:.0%} in distance.",
                text,
            )


def _network_finding(result: SizeResult) -> Iterator[Headline]:
    if slopes := [(data, model) for *_, data, model in _slopes(result) if model]:
        before, after = (median(abs(pair[i].value - 1) for pair in slopes) for i in (0, 1))
        yield Headline(
            f"MoA's slopes typically lay {before:.2f} from 1 in true distances, and {after:.2f} in "
            "the distances that each person believed.",
            "A slope of 1 means that the two balls were equally far.",
        )


def _noise_finding(result: SizeResult) -> Iterator[Headline]:
    for own in _by_item(result, "d2afc", "sigma_angle_rad").values():
        own.sort(key=lambda estimate: estimate.value)
        least, most = (_spelled(one, "{:.2g} rad".format) for one in (own[0], own[-1]))
        thresholds = f"was {least}" if least == most else f"ran from {least} to {most}"
        yield Headline(
            f"The threshold for telling visual angles apart {thresholds}.",
            f"That is the difference at which 75% of the answers are right. People: {len(own)}.",
        )


def _drift_finding(result: SizeResult) -> Iterator[Headline]:
    for model in ("moa", "span"):
        tested = [d for p in result.people for key, d in p.drifts.items() if key.model == model]
        if clear := [drift.variance_ratio for drift in tested if drift.is_clear]:
            yield Headline(
                f"In {TASK_NAMES[model]}, {len(clear)} of {len(tested)} series of answers drifted.",
                f"Their intervals should be about {median(clear) ** 0.5:.1f} times as wide. In the "
                "claims, drift counts as disagreement between the tasks.",
            )


def _gap_finding(result: SizeResult) -> Iterator[Headline]:
    gaps = [note.text for person in result.people for note in person.notes if note.no_estimate]
    if gaps and result.has_fit:
        text = " ".join(gaps[:_NOTES_SHOWN])
        if len(gaps) > _NOTES_SHOWN:
            text += " More are under 'What was left out'."
        yield Headline("Some answers gave only a bound, or no estimate.", text)


def _centimetres(size_m: float) -> str:
    return f"{100 * size_m:.3g} cm"


def _spelled(estimate: SizeEstimate, spell: Callable[[float], str]) -> str:
    return estimate.bound_text(spell) if estimate.is_bound else spell(estimate.value)


def _cell(estimate: SizeEstimate | None, scale: float = 1.0) -> str:
    if estimate and estimate.is_bound:
        return estimate.bound_text(lambda value: f"{scale * value:z.2f}")
    return with_interval(estimate.summary if estimate else None, scale)


def _belief_table(result: SizeResult) -> ReportTable:
    rows = []
    for person in result.people:
        for name, runs in person.chains.items():
            keys = [Key(model, "size_m", name) for model in ("choices", "samples")]
            sizes = [person.estimates.get(key) for key in keys]
            width = person.summary(Key("choices", "size_sigma", name))
            rows.append(
                [
                    *(person.name, name),
                    ", ".join("never" if run.burn_in is None else str(run.burn_in) for run in runs),
                    *(_cell(size, 100) for size in sizes),
                    with_interval(width),
                ]
            )
    header = [
        "Participant",
        "Object",
        "Chains crossed at",
        "From choices (cm)",
        "From samples (cm)",
    ]
    note = "Brackets hold 95% intervals. Those from samples are too narrow."
    return ReportTable("Size beliefs", [*header, "Width (log units)"], rows, note)


def _bias_table(result: SizeResult) -> ReportTable:
    rows = [
        [
            person.name,
            pair,
            *(_cell(person.estimates.get(Key(m, "log_ratio_bias", pair))) for m in BIAS_MODELS),
        ]
        for person in result.people
        for pair in sorted({k.item for k in person.estimates if k.parameter == "log_ratio_bias"})
    ]
    note = "Above 0, the first ball is believed too large beside the second."
    return ReportTable(
        "Biases in size ratios",
        ["Participant", "Pair", *(TASK_NAMES[model] for model in BIAS_MODELS)],
        rows,
        note,
    )


def _slope_table(result: SizeResult) -> ReportTable:
    rows = [[*who, _cell(data), _cell(model)] for *who, data, model in _slopes(result)]
    header = ["Participant", "Pair", "In true distances", "In believed distances"]
    return ReportTable(
        "Slopes in MoA", header, rows, "The fixed ball's distance over the moved ball's."
    )


def _slopes(result: SizeResult) -> Iterator[tuple[str, str, SizeEstimate, SizeEstimate | None]]:
    for person in result.people:
        for key, estimate in person.estimates.items():
            if key[:2] == ("moa", "slope"):
                believed = person.estimates.get(key._replace(model="network"))
                yield person.name, key.item, estimate, believed


def _by_item(result: SizeResult, model: str, parameter: str) -> dict[str, list[SizeEstimate]]:
    found: dict[str, list[SizeEstimate]] = {}
    for person in result.people:
        for key, estimate in person.estimates.items():
            if key[:2] == (model, parameter):
                found.setdefault(key.item, []).append(estimate)
    return found
