"""The questions and the true values of the collisions analysis, for ``belieflab plan``."""

from belieflab.analysis.collisions.result import CollisionResult
from belieflab.analysis.planning import PlanAnswer, PlanItems, PlannedPerson, PlanQuestion
from belieflab.analysis.puck.report.planning import believed_kg


def plan_transfer(result: CollisionResult, person: PlannedPerson) -> PlanItems:
    for (phase, puck), watchers in result.groups.items():
        for one, _ in watchers:
            if one.before is None or one.after is None:
                continue
            fits = (one.before, one.after)
            true_kg = [believed_kg(person.observer, fit.block.phase, puck) for fit in fits]
            found_kg = [(one.belief(fit) or {})["mean"] for fit in fits]
            truth, score = (
                abs(a - one.true_kg) - abs(b - one.true_kg) for a, b in (true_kg, found_kg)
            )
            question = PlanQuestion(
                f"Where does the {phase} phase move beliefs about {puck}?",
                *("toward the truth", "away from the truth", "nowhere"),
            )
            yield PlanAnswer(question, truth, score)
