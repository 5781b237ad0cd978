"""What the report says about single walks."""

from belieflab.analysis.locomotion.paths.checking import MOST_GAP_DEG, SPREAD_RATIOS
from belieflab.analysis.locomotion.paths.claims import MISFIT_LOG_BF, ONLINE
from belieflab.analysis.locomotion.paths.person import WalkingPerson
from belieflab.analysis.locomotion.paths.result import WalkResult
from belieflab.analysis.locomotion.paths.steps import NEAREST_M
from belieflab.analysis.locomotion.report.walk_figures import walk_drawings
from belieflab.analysis.locomotion.settings import MODELS
from belieflab.analysis.report.section import ReportTable, Section
from belieflab.analysis.report.style import draw_all

_LONG_TABLE = 30
_COLUMNS = {
    "delay_s": "Delay (s)",
    "sigma_o": "σo",
    "sigma_m": "σm",
    "b": "b",
    "k": "k",
    "alpha": "α",
    "shortfall_m": "Shortfall (m)",
}
_METHOD = [
    "Each walk is cut into strides of 0.1 s, from the target's appearance until it is "
    f"{NEAREST_M:g} m away or passed. A model gives the probability of each stride's direction, "
    "given the path so far. The walker's percepts, beliefs and commands are unseen, and are "
    "integrated out by a Kalman filter (after Straub and Rothkopf 2022, and Schultheis, Straub and "
    "Rothkopf 2021). One walk in a hundred may ignore the target.",
    "All models have the same senses and the same body. They feel their own turning at once, see "
    "the target late and with noise that grows with the signal, and steer with noise. On foot, the "
    "head also sways with the strides. Constant bearing turns in proportion to the rate at which "
    "the target's bearing changes, with gains that are fitted to each person. Its smoothed rival "
    "also averages that rate over time, keeps it for a while when the target is hidden, and turns "
    "toward the target. The lead angle heads in front of the target, in proportion to its seen "
    "speed, and keeps that direction for a while when it is hidden. iLQG starts with no knowledge "
    "of the target's course, learns it with a Kalman filter, and at each step plans a path to the "
    "place where it expects to meet it, weighing the miss against effort (Straub and "
    "Rothkopf 2024).",
    "Bayes factors come from the sampler's estimate of each model's evidence. Since no model is "
    f"exactly right, each person's log Bayes factor is brought {MISFIT_LOG_BF:g} nearer to 0. "
    "The claim is "
    "supported if model-based people are the population's majority with 95% probability, and "
    "contradicted if they are its minority. Someone whom their best model does not fit counts as "
    "missing. A model's parameters mean little for people whom another model fits better, so its "
    "population is that of the people for whom it is the best and fits.",
]


def walk_section(result: WalkResult, simulated: bool) -> Section:
    decided = [person for person in result.people if person.best]
    tables = [_evidence_table(decided), _estimates_table(decided)] if decided else []
    plots = draw_all(walk_drawings(decided), simulated)
    return Section("Walking to a moving target: by sight or by belief?", [], plots, tables, _METHOD)


def _evidence_table(people: list[WalkingPerson]) -> ReportTable:
    rows = [
        [
            *(person.label, str(len(person.walks.steps)), MODELS[str(person.best)]),
            *(f"{person.log_bf(rival):z.1f}" for rival in ONLINE),
            *(f"{check.gap_deg:.1f}", f"{check.spread_ratio:.2f}", "yes" if check.passed else "no"),
        ]
        for person in people
        for check in [person.fits[str(person.best)].check]
    ]
    header = ["Participant", "Walks", "Best model", "Log BF, iLQG over constant bearing"]
    header += ["Over smoothed bearing", "Over lead angle"]
    header += ["Gap (°)", "Scatter, person / model", "It fits"]
    note = (
        f"The best model fits if its gap to the mean direction is at most {MOST_GAP_DEG:g}° in "
        f"every kind of trial, and the scatter's ratio is {SPREAD_RATIOS[0]:g} to "
        f"{SPREAD_RATIOS[1]:g}."
    )
    return ReportTable("Each person's best model", header, rows, note, len(rows) > _LONG_TABLE)


def _estimates_table(people: list[WalkingPerson]) -> ReportTable:
    rows = []
    for person in people:
        cells = {
            row["parameter"]: f"{row['mean']:.2g} [{row['lower']:.2g}, {row['upper']:.2g}]"
            for row in person.fits[str(person.best)].estimates
        }
        rows.append([person.label, MODELS[str(person.best)], *(cells.get(n, "") for n in _COLUMNS)])
    return ReportTable(
        "Estimates under each person's best model",
        ["Participant", "Model", *_COLUMNS.values()],
        rows,
        "Means with 95% intervals. estimates.csv has every parameter of every model.",
        len(rows) > _LONG_TABLE,
    )
