"""The timing analysis in words and tables."""

from collections.abc import Iterator
from math import expm1

import pandas as pd

from belieflab.analysis.report.section import Headline, ReportTable, Section, p_text, with_interval
from belieflab.analysis.report.style import draw_all
from belieflab.analysis.results import Row
from belieflab.analysis.timing import TimingResult
from belieflab.analysis.timing.claims import FEWEST_PEOPLE
from belieflab.analysis.timing.effects import WILD_SDS
from belieflab.analysis.timing.figures import MODEL_NAMES, timing_figures
from belieflab.analysis.timing.following import MISFIT_LEVEL, PRESS_TOLERANCE, SHARE_TOLERANCE
from belieflab.analysis.timing.model import COMPARISONS, PRESSES
from belieflab.analysis.timing.people import USUAL
from belieflab.analysis.timing.statistics import contrast_pairs, pair_name
from belieflab.observers.speed import SLOWEST_TIMED_DEG_S

_GIVING_UP = 0.01
_PARAMETERS = {
    "prior_exponent": "Prior's exponent d",
    "prior_flat_deg_s": "Flat from (°/s)",
    "sigma": "Width",
    "contrast_exponent": "Contrast exponent",
    "scale": "Scale s",
    "time_cost": "Time cost η",
    "prior_knee_deg_s": "Knee b (°/s)",
}


class _Found:
    """The rows of one statistic by participant, with the group's under the empty name."""

    def __init__(self, table: pd.DataFrame) -> None:
        labels = ["statistic", "item", "model"]
        filled = table.fillna(dict.fromkeys([*labels, "participant"], ""))
        self._rows: dict[tuple[str, ...], dict[str, Row]] = {}
        for row in filled.to_dict("records"):
            self._rows.setdefault(tuple(row[n] for n in labels), {})[row["participant"]] = row

    def __call__(self, name: str, item: str = "", model: str = "") -> dict[str, Row]:
        return dict(self._rows.get((name, item, model), {}))


def timing_section(result: TimingResult, simulated: bool) -> Section:
    found = _Found(result.statistics)
    findings = [*_one_contrast_finding(result), *_drift_finding(found)]
    findings += [*_speed_finding(result, found), *_model_findings(found)]
    if not findings and not result.claims:
        findings = [Headline("Nothing could be estimated.", "What was left out says why.")]
    tables = [*_effect_tables(result, found), *_parameter_tables(result), _following_table(found)]
    return Section(
        "Timing: does biased perception bias the action?",
        findings,
        draw_all(list(timing_figures(result)), simulated),
        [table for table in tables if table.rows],
        _method(result),
    )


def _percent(row: Row | None) -> str:
    if row is None:
        return ""
    value, lower, upper = (100 * expm1(row[name]) for name in ("value", "lower", "upper"))
    if upper > lower:
        return f"{value:+z.1f}% [{lower:+z.1f}, {upper:+z.1f}]"
    return f"{value:+z.1f}%"


def _overall(rows: dict[str, Row]) -> Row | None:
    """Return the group's row, or that of the only person."""
    return rows.get("") or next(iter(rows.values()), None)


def _speed_finding(result: TimingResult, found: _Found) -> Iterator[Headline]:
    for pair in contrast_pairs(result.contrasts)[:1]:
        slopes = found("contrast_effect_slope", pair_name(*pair))
        if people := [row for name, row in slopes.items() if name]:
            falls, rises = sum(r["upper"] < 0 for r in people), sum(r["lower"] > 0 for r in people)
            yield Headline(
                f"As speed rises, the delay at contrast {pair[0]:g} falls for {falls} of "
                f"{len(people)} participants, and rises for {rises}.",
                "Counted are those whose 95% interval for the slope excludes zero.",
            )


def _drift_finding(found: _Found) -> Iterator[Headline]:
    rows = found("drift")
    if names := [name for name, row in rows.items() if row["p"] < MISFIT_LEVEL]:
        yield Headline(
            f"The presses of {len(names)} of {len(rows)} participants drift over the session.",
            f"These are {', '.join(names)}. The observer takes drift for noise, so its width is "
            "too large for them and its intervals are too narrow, above all that of the scale. "
            "Drift does not bias the delay if contrasts were interleaved.",
        )


def _model_findings(found: _Found) -> Iterator[Headline]:
    sources = {
        COMPARISONS: "Predictions from each person's comparisons",
        PRESSES: "Fits to each person's presses",
        USUAL: "The usual observer's predictions",
    }
    for model, source in sources.items():
        if errors := found("mean_rms_error", model=model):
            typical = pd.Series([row["value"] for row in errors.values()]).median()
            missed = [name for name, row in errors.items() if row["p"] < MISFIT_LEVEL]
            text = f"That is beyond sampling noise for {len(missed)} of {len(errors)} participants."
            if missed and model == PRESSES:
                text += f" Distrust the parameters of {', '.join(missed)}."
            yield Headline(f"{source} miss the mean presses by about {typical:.1%}.", text)
        if names := [
            n for n, r in found("given_up", model=model).items() if r["value"] > _GIVING_UP
        ]:
            yield Headline(
                f"{source} include presses at once, for {', '.join(names)}.",
                "The cost of time outweighs the distance there. Consider a lower timing.time_cost.",
            )


def _one_contrast_finding(result: TimingResult) -> Iterator[Headline]:
    for model in (PRESSES, COMPARISONS):
        if max(len(person.contrasts(model)) for person in result.people) == 1:
            yield Headline(
                f"In the {model}, contrast did not vary, so no claim is made about it.",
                "The observer is fitted with its contrast terms at zero. Testing them takes two "
                "or more contrasts for each participant.",
            )


def _effect_tables(result: TimingResult, found: _Found) -> Iterator[ReportTable]:
    note = "Positive is later at the lower contrast. Brackets hold 95% intervals."
    if not (pairs := contrast_pairs(result.contrasts)):
        return
    columns = {"Presses": ""} | {name: model for model, name in MODEL_NAMES.items()}
    effects = {n: found("contrast_effect", pair_name(*pairs[0]), m) for n, m in columns.items()}
    effects = {name: own for name, own in effects.items() if own}
    names = [person.name for person in result.people]
    if sum(not person.cells.empty for person in result.people) >= FEWEST_PEOPLE:
        names.append("")
    yield ReportTable(
        "The delay at contrast {:g} against {:g}, over all speeds".format(*pairs[0]),
        ["Participant", *effects],
        [
            [name or "Group", *(_percent(own.get(name)) for own in effects.values())]
            for name in names
            if any(name in own for own in effects.values())
        ],
        note,
    )
    rows = []
    speeds = {speed for person in result.people for _, speed in person.cells.index}
    for speed in sorted(speeds):
        tests = [_overall(found("contrast_effect", pair_name(*pair, speed))) for pair in pairs]
        cells = [f"{_percent(row)}, {p_text(row['p'])}" if row else "" for row in tests]
        rows.append([f"{speed:.3g}", *cells])
    header = ["Speed (°/s)", *("{:g} against {:g}".format(*pair) for pair in pairs)]
    yield ReportTable(
        "The delay at each speed", header, rows, f"{note} No p is corrected.", detail=True
    )


def _parameter_tables(result: TimingResult) -> Iterator[ReportTable]:
    for model in (PRESSES, COMPARISONS):
        fits = {
            person.name: {row["parameter"]: row for row in person.fits[model].estimates}
            for person in result.people
            if model in person.fits
        }
        known = {name for own in fits.values() for name in own}
        shown = {name: label for name, label in _PARAMETERS.items() if name in known}
        yield ReportTable(
            f"The observer fitted to the {model}",
            ["Participant", *shown.values()],
            [[who, *(with_interval(own.get(n)) for n in shown)] for who, own in fits.items()],
            "The width is in log speed, at 6°/s and contrast 0.3. A prior that does not flatten "
            "among the speeds shown leaves 'Flat from' with only a lower limit from the data.",
        )


def _following_table(found: _Found) -> ReportTable:
    names = {"blind": "One curve", "observer": "The observer", "separate": "A curve per condition"}
    columns = [found("log_likelihood", name, COMPARISONS) for name in names]
    return ReportTable(
        "Log likelihoods of the comparisons",
        ["Participant", *names.values()],
        [[who, *(f"{own[who]['value']:.0f}" for own in columns)] for who in columns[0]],
        "One curve ignores contrast and speed. Separate curves show how far any model could get, "
        "and gain about 1 for each condition from noise alone.",
    )


def _method(result: TimingResult) -> list[str]:
    settings = result.settings.timing
    return [
        "The observer is that of Tank and Stocker (2014). It measures log speed with noise that "
        "depends on contrast and speed, combines that with a prior for slow speeds, and presses "
        "when the expected squared miss plus a cost of time is least. It takes a timed grating "
        f"to move at {SLOWEST_TIMED_DEG_S:g}°/s or more. Its moments come from numerical "
        "integration.",
        "The claim rests on regressions that assume no observer and allow for its rivals, and on "
        "the fitted observer's noise being wider at the faintest contrast. Each is judged by a "
        "t-test over three or more participants. The observer must also fit over half of them: "
        f"beyond sampling noise, it may miss mean presses by {PRESS_TOLERANCE:.0%} and shares of "
        f"'faster' by {SHARE_TOLERANCE:g} (RMS).",
        "Each fit is of a PyMC model with a lapse rate. Predictions use nothing of the "
        f"presses: the cost of time is {settings.time_cost:g}, the motor noise "
        f"{settings.motor_weber:g} of the interval, and the scale is the one that puts the "
        "gratings with feedback on time. The usual observer is the average of two people of "
        "Stocker and Simoncelli (2006). For someone without presses, the default protocol is "
        "predicted.",
        "In the tables, a delay is the ratio of two mean presses, averaged over speeds in logs. "
        "The group's test is a t-test over participants. Moments and delays leave out presses over "
        f"{WILD_SDS:g} robust SDs from the median of their speed and contrast, in logs.",
    ]
