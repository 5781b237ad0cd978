"""The embodiment analysis in words and tables."""

from collections.abc import Iterator
from math import isnan
from statistics import fmean

from belieflab.analysis.embodiment import EmbodimentResult
from belieflab.analysis.embodiment.contrasts import MIN_PEOPLE
from belieflab.analysis.embodiment.report.figures import embodiment_drawings
from belieflab.analysis.embodiment.result import by_true_mass
from belieflab.analysis.report.section import (
    Headline,
    ReportTable,
    Section,
    Statistics,
    p_text,
    spelled,
)
from belieflab.analysis.report.style import draw_all

_TITLE = "Embodiment: a key against a hand"
_METHOD = [
    "This follows Neupärtl (2022, section 7.3). The keyboard group is each person's first phase, "
    "before any feedback. Both groups are fitted with the model of the puck analysis. A press "
    "counts as the impulse 0.9 N × press, and the keyboard's friction is chosen so that both "
    "groups' mean mass beliefs match.",
    "A group's distance from Newton is the root mean square of its population's exponents less "
    "½. The haptic group is called nearer if that has a probability of 97.5%, also when the "
    "keyboard group's exponents are moved to the haptic task's distances, as an affine rule would "
    "move them.",
    "The stronger claim is supported if a Newtonian majority is supported with the real puck and "
    "contradicted at the keyboard, each by the rule of the puck analysis. The tasks differ in more "
    "than touch, so it does not say why.",
    "Tests between the groups take them as different people: Mann-Whitney, and Brown-Forsythe for "
    "the spread of the masses. Tests between the rules are Wilcoxon's signed-rank test. No p-value "
    "is corrected for the number of tests. The tasks differ in their distances and numbers of "
    "trials, and the haptic group's masses truly differ.",
]
_ROWS = {
    "sigma_total": "Total noise (log units)",
    "posterior_sd": "SD of the belief's posterior",
    "mean_absolute_error_m": "Mean absolute error (m)",
    "error_sd_m": "SD of the errors (m)",
    "mean_relative_error": "Mean error over distance",
}


def embodiment_section(result: EmbodimentResult, simulated: bool) -> Section:
    if not result.groups:
        nothing = Headline("No haptic session could be fitted.", "What was left out says why.")
        return Section(_TITLE, [nothing], method=_METHOD)
    look_up = Statistics(result.statistics)
    findings = [
        _mass_finding(result),
        *_contrast_findings(result, look_up),
    ]
    plots = draw_all(embodiment_drawings(result), simulated)
    return Section(_TITLE, findings, plots, [_table(result, look_up)], _METHOD)


def _mass_finding(result: EmbodimentResult) -> Headline:
    beliefs = [
        f"{fmean(player.mass_kg for player in players):.3f} kg for the puck of {true_kg:g} kg"
        for true_kg, players in by_true_mass(result.groups["haptic"]).items()
    ]
    return Headline(
        f"The mean mass belief was {', and '.join(beliefs)}.",
        "That presumes that people knew the table's friction, which they could only feel.",
    )


def _contrast_findings(result: EmbodimentResult, look_up: Statistics) -> Iterator[Headline]:
    if len(result.groups) < 2 or min(map(len, result.groups.values())) < MIN_PEOPLE:
        yield Headline(f"Comparing the groups needs {MIN_PEOPLE} people in each task.")
        return
    contrasts = (
        (
            "Mass beliefs differed between people",
            "mass_sd_kg",
            "",
            "brown_forsythe_mass",
            "SD",
            " kg",
        ),
        (
            "Actions scattered",
            "median_sigma_total",
            "power",
            "mann_whitney_sigma_total",
            "total noise",
            "",
        ),
    )
    for headline, name, model, test, label, unit in contrasts:
        keyboard, haptic = (look_up(name, "", model, item=group) for group in result.groups)
        p = look_up(test, "", model, cell="p")
        yield Headline(
            f"{headline} by {haptic:.3f}{unit} with a real puck, and by {keyboard:.3f}{unit} at "
            "the keyboard.",
            f"That is the {label} ({p_text(p)}).",
        )


def _table(result: EmbodimentResult, look_up: Statistics) -> ReportTable:
    header = ["Median over people"]
    for group in result.groups:
        header += [f"{group.capitalize()}: Newtonian", "linear", "between rules"]
    rows = []
    for measure, label in _ROWS.items():
        rows.append([label])
        for group in result.groups:
            medians = (
                look_up(f"median_{measure}", "", rule, item=group)
                for rule in ("newtonian", "linear")
            )
            rows[-1] += [spelled(median, ".3f") for median in medians]
            rows[-1].append(p_text(look_up(f"wilcoxon_{measure}", "", item=group, cell="p")))
    friction = look_up("matched_friction", "", item="keyboard")
    note = "" if isnan(friction) else f"The keyboard's friction was set to {friction:.3g}."
    return ReportTable("The two groups under the two rules", header, rows, note)
