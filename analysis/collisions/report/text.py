"""The collisions analysis in words and tables."""

from collections.abc import Iterator, Sequence
from math import isnan

from belieflab.analysis.collisions import CollisionResult
from belieflab.analysis.collisions.report.figures import collision_drawings, mean_variances
from belieflab.analysis.collisions.result import Watcher
from belieflab.analysis.report.section import (
    Headline,
    ReportTable,
    Section,
    Statistics,
    p_text,
    spelled,
    with_interval,
)
from belieflab.analysis.report.style import ReportFigure, draw_all
from belieflab.analysis.sampling import interval


def collisions_section(result: CollisionResult, simulated: bool) -> Section:
    title = "Collisions: is a mass learned by watching?"
    if not result.groups:
        nothing = Headline("Nothing could be fitted.", "What was left out says why.")
        return Section(title, [nothing], method=_method(result))
    found = Statistics(result.statistics)
    findings, tables = [], []
    drawings: list[ReportFigure] = []
    if any(one.assumed for own in result.groups.values() for one, _ in own):
        text = (
            "Imported tables hold none, so the observation model was given simulated ones, drawn "
            "as the protocol would for these masses. Beliefs inferred from presses do not depend "
            "on them."
        )
        findings.append(Headline("The collisions that people saw are not in these data.", text))
    for number, ((phase, puck), watchers) in enumerate(result.groups.items(), 1):
        about = f"{puck} in the {phase} phase" if len(result.groups) > 1 else puck
        findings += _transfer_findings(about, phase, puck, found)
        findings.append(_variance_finding(about, watchers))
        tables.append(_people_table(about, watchers))
        drawings += collision_drawings(number, about, watchers)
    return Section(title, findings, draw_all(drawings, simulated), tables, _method(result))


def _transfer_findings(about: str, phase: str, puck: str, found: Statistics) -> Iterator[Headline]:
    def value(name: str, cell: str = "value") -> float:
        return found(name, phase, item=puck, cell=cell)

    if not isnan(gap := value("gap_to_observation_kg")):
        r, p = value("r_observation"), value("r_observation", "p")
        yield Headline(
            f"The later presses with {about} imply masses {gap:.2f} kg from an ideal observer's, "
            "on average.",
            ""
            if isnan(r)
            else f"The two correlate by {r:.2f} ({p_text(p)}), across all true masses.",
        )


def _variance_finding(about: str, watchers: Sequence[Watcher]) -> Headline:
    watching, shooting = (
        ", ".join(f"{variance:.2g} kg² after {count}" for count, variance in own.items())
        for own in mean_variances(watchers)
    )
    text = f"{watching} collisions."
    if shooting:
        text += f" For the known pucks it is {shooting} shots with each."
    return Headline(f"An ideal observer's belief about {about} has a variance of", text)


def _people_table(about: str, watchers: Sequence[Watcher]) -> ReportTable:
    header = ["Participant", "Condition", "True", "Presses before", "Presses after"]
    rows = [
        [
            *(one.participant, one.condition, spelled(one.compared_kg, "g") or "not compared"),
            *(with_interval(one.belief(fit)) for fit in (one.before, one.after)),
            *(with_interval(interval(learned.final)), str(len(one.partners))),
        ]
        for one, learned in watchers
    ]
    header += ["Ideal observer", "Collisions"]
    return ReportTable(f"The mass of {about} (kg)", header, rows, "Brackets hold 95% intervals.")


def _method(result: CollisionResult) -> list[str]:
    return [
        "The ideal observer is the observation model of Neupärtl (2022, section 4.3.3). It sees "
        "each of a collision's four speeds with log-normal noise of "
        f"{result.settings.collisions.sigma_speed:g}, with the mode at the truth, and knows that "
        "collisions are elastic. It starts from that participant's beliefs about the known pucks, "
        "as inferred from their presses with feedback. Its posterior comes from numerical "
        "integration.",
        "Beliefs before and after the collisions are those of the Newtonian model in the puck "
        "analysis, so they presume that rule. The claim is supported if people's absolute errors "
        "shrink (a paired t-test), and if both the change of their log belief and the later log "
        "belief rise with the true mass (Pearson's r). Each test is two-sided at 5%.",
    ]
