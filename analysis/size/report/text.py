"""The size analysis in words and tables."""

from collections.abc import Iterator
from math import exp
from statistics import median

from belieflab.analysis.report.section import Headline, ReportTable, Section, with_interval
from belieflab.analysis.report.style import draw_one
from belieflab.analysis.size import SizeResult
from belieflab.analysis.size.consistency import MIN_PEOPLE
from belieflab.analysis.size.person import Key
from belieflab.analysis.size.report.figures import TASK_NAMES, size_drawings
from belieflab.analysis.size.report.spans import span_findings, span_table

_NOTES_SHOWN = 6
_NO_BIAS = 0.03
_METHOD = [
    "The tasks are those of Neupärtl (2022, chapter 3). A size belief is log-normal. The 'choices' "
    "model takes each S-2AFC choice as a step of Barker's sampler, with lapses, and is fitted with "
    "PyMC and nutpie. The thesis's 'samples' estimator takes the states after burn-in as "
    "independent. They are not, so its intervals are too narrow, and it enters no conclusion.",
    "The bias of a pair is the log of the believed size ratio over the true one, larger ball over "
    "smaller. D-2AFC gives it as the point of subjective equality, and MoA as the log ratio of the "
    "two distances. Perceptual noise is the difference in visual angle that is judged rightly 75% "
    "of the time. These posteriors, and the distance network's, are computed on grids.",
]


def size_section(result: SizeResult, simulated: bool) -> Section:
    findings = [
        *_belief_findings(result),
        *span_findings(result),
        *_bias_findings(result),
        *_agreement_findings(result),
        *_network_finding(result),
        *_noise_finding(result),
        *_gap_finding(result),
    ]
    tables = [_belief_table(result), span_table(result), _bias_table(result), _slope_table(result)]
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
        sizes_cm = [100 * summary["mean"] for summary in own]
        headline = f"The believed diameter of '{name}' was {sum(sizes_cm) / len(own):.1f} cm"
        text = f"Beliefs ran from {min(sizes_cm):.1f} to {max(sizes_cm):.1f} cm. " * (len(own) > 1)
        headline += " on average" * (len(own) > 1)
        if true_m := result.true_m.get(name):
            headline += f"; it is {100 * true_m:g} cm"
            over, under = (
                sum(s["lower"] > true_m for s in own),
                sum(s["upper"] < true_m for s in own),
            )
            text += f"Clearly too large: {over} of {len(own)}; clearly too small: {under}."
        yield Headline(f"{headline}.", text)


def _bias_findings(result: SizeResult) -> Iterator[Headline]:
    for model in ("moa", "d2afc"):
        if own := [s for pair in _by_item(result, model, "log_ratio_bias").values() for s in pair]:
            clear = sum(s["lower"] > 0 or s["upper"] < 0 for s in own)
            tried = (p.adjustments if model == "moa" else p.comparisons for p in result.people)
            lost = sum(map(len, tried)) - len(own)
            typical = exp(median(abs(s["mean"]) for s in own)) - 1
            yield Headline(
                f"In {TASK_NAMES[model]}, two balls that seemed equally far typically differed by "
                f"{typical:.0%} in distance.",
                f"Over all people's pairs of objects, {clear} of {len(own)} had a clear bias."
                + f" Pairs without an estimate, whose bias may be larger: {lost}." * bool(lost),
            )


def _agreement_findings(result: SizeResult) -> Iterator[Headline]:
    for agreement in result.agreements:
        tasks = " and ".join(TASK_NAMES[model] for model in agreement.models)
        gap = abs(agreement.points[0] - agreement.points[1]).mean()
        text = f"Their biases were {gap:.2f} log units apart on average."
        if correlation := agreement.summaries.get("correlation"):
            verdict = (
                "found biases that agree" if correlation["lower"] > 0 else "did not clearly agree"
            )
            yield Headline(
                f"{tasks} {verdict}.", f"The correlation is {with_interval(correlation)}. {text}"
            )
        else:
            yield Headline(f"A correlation of {tasks} needs {MIN_PEOPLE} people with both.", text)


def _network_finding(result: SizeResult) -> Iterator[Headline]:
    if slopes := [(data, model) for *_, data, model in _slopes(result) if model]:
        before, after = (median(abs(pair[i]["mean"] - 1) for pair in slopes) for i in (0, 1))
        share = "most" if after < before / 2 else "some" if after < before else "none"
        headline = f"People's own size beliefs explain {share} of their errors in MoA."
        yield Headline(
            "MoA shows hardly any bias to explain." if before < _NO_BIAS else headline,
            f"Slopes typically lie {before:.2f} from 1 in true distances, and {after:.2f} in the "
            "distances that each person believed.",
        )


def _noise_finding(result: SizeResult) -> Iterator[Headline]:
    for own in _by_item(result, "d2afc", "sigma_angle_rad").values():
        typical = median(summary["mean"] for summary in own)
        yield Headline(
            f"Visual angles were typically told apart at {typical:.4f} rad.",
            "That is the difference at which 75% of the answers were right.",
        )


def _gap_finding(result: SizeResult) -> Iterator[Headline]:
    gaps = [note for note in result.left_out if note.endswith(" is estimated.")]
    if gaps and any(person.estimates for person in result.people):
        more = " More are under 'What was left out'." * (len(gaps) > _NOTES_SHOWN)
        yield Headline("Some answers gave no estimate.", " ".join(gaps[:_NOTES_SHOWN]) + more)


def _belief_table(result: SizeResult) -> ReportTable:
    rows = []
    for person in result.people:
        for name, runs in person.chains.items():
            keys = [Key(model, "size_m", name) for model in ("choices", "samples")]
            sizes = [person.summary(key) for key in keys]
            width = person.summary(Key("choices", "size_sigma", name))
            rows.append(
                [
                    *(person.name, name),
                    ", ".join("never" if run.burn_in is None else str(run.burn_in) for run in runs),
                    *(with_interval(size, 100) for size in sizes),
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
            *(with_interval(person.summary(Key(m, "log_ratio_bias", pair))) for m in TASK_NAMES),
        ]
        for person in result.people
        for pair in sorted({k.item for k in person.estimates if k.parameter == "log_ratio_bias"})
    ]
    note = "Above 0, the first ball is believed too large beside the second."
    return ReportTable(
        "Biases in size ratios", ["Participant", "Pair", *TASK_NAMES.values()], rows, note
    )


def _slope_table(result: SizeResult) -> ReportTable:
    rows = [
        [*who, with_interval(data), with_interval(model)] for *who, data, model in _slopes(result)
    ]
    header = ["Participant", "Pair", "In true distances", "In believed distances"]
    return ReportTable(
        "Slopes in MoA", header, rows, "The fixed ball's distance over the moved ball's."
    )


def _slopes(
    result: SizeResult,
) -> Iterator[tuple[str, str, dict[str, float], dict[str, float] | None]]:
    for person in result.people:
        for key, estimate in person.estimates.items():
            if key[:2] == ("moa", "slope"):
                yield (
                    person.name,
                    key.item,
                    estimate.summary,
                    person.summary(key._replace(model="network")),
                )


def _by_item(result: SizeResult, model: str, parameter: str) -> dict[str, list[dict[str, float]]]:
    found: dict[str, list[dict[str, float]]] = {}
    for person in result.people:
        for key in person.estimates:
            if key[:2] == (model, parameter) and (summary := person.summary(key)):
                found.setdefault(key.item, []).append(summary)
    return found
