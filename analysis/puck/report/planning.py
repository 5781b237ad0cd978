"""The questions and the true values of the puck analysis, for ``belieflab plan``."""

from collections.abc import Sequence

from belieflab.analysis.planning import (
    SIGNS,
    PlanAnswer,
    PlanItems,
    PlannedPerson,
    PlanQuestion,
    Traits,
    own_rows,
    recovery,
)
from belieflab.analysis.puck.claims import RuleEvidence, newtonian_verdict
from belieflab.analysis.puck.result import PuckResult
from belieflab.analysis.puck.rules import EXPONENTS


class NewtonianQuestion(PlanQuestion):
    def conclude(self, scores: Sequence[RuleEvidence]) -> int:
        return SIGNS[newtonian_verdict(scores)]


def plan_pucks(result: PuckResult, person: PlannedPerson) -> PlanItems:
    observer, share = person.observer, person.traits.get("linear_share", 0.0)
    # Where rules are mixed, the right answer is the population's, whoever happens to be drawn.
    kinds = (
        [(1.0, observer)]
        if not share
        else [
            (weight, person.draw({**person.traits, "linear_share": linear}))
            for weight, linear in ((share, 1.0), (1 - share, 0.0))
        ]
    )
    for row in own_rows(result):
        phase, parameter = row["phase"], row["parameter"]
        if (row["model"], parameter) == ("newtonian", "mass_kg"):
            if _exponent(observer, phase) == EXPONENTS["newtonian"]:  # Others have no true belief.
                yield recovery(row, phase, believed_kg(observer, phase, row["item"]))
        elif parameter == "exponent":
            yield recovery(row, phase, _exponent(observer, phase))
        elif (row["model"], parameter) == ("power", "sigma_action"):
            yield recovery(row, phase, observer[parameter])
    for group in (group for task in result.tasks for group in task.phases):
        question = NewtonianQuestion(
            f"Are most people Newtonian in the {group.phase} phase?", "yes", "no", "half are"
        )
        truth = sum(
            weight if _exponent(kind, group.phase) == EXPONENTS["newtonian"] else -weight
            for weight, kind in kinds
        )
        yield PlanAnswer(question, truth, group.evidence[0])


def believed_kg(observer: Traits, phase: str, puck: str) -> float:
    beliefs = observer["mass_kg"]
    return beliefs[phase][puck] if isinstance(beliefs, dict) else beliefs


def _exponent(observer: Traits, phase: str) -> float:
    return observer.get("phase_exponents", {}).get(phase, observer["exponent"])
