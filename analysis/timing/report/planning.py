"""The questions and the true values of the timing analysis, for ``belieflab plan``."""

from belieflab.analysis.planning import (
    PlanAnswer,
    PlanItems,
    PlannedPerson,
    PlanQuestion,
    own_rows,
    recovery,
)
from belieflab.analysis.timing.model import PRESSES
from belieflab.analysis.timing.predictions import predict
from belieflab.analysis.timing.result import TimingResult
from belieflab.analysis.timing.rivals import DELAY, PROPORTIONAL_DELAY
from belieflab.analysis.timing.statistics import pair_name

_QUESTIONS = {
    DELAY: "When do people press at the lowest contrast?",
    PROPORTIONAL_DELAY: "When do they press, once a slower reaction is allowed for?",
}


def plan_timing(result: TimingResult, person: PlannedPerson) -> PlanItems:
    observer, [fitted] = person.observer, result.people
    for row in own_rows(result):
        if row["parameter"] in observer:
            yield recovery(row, "", observer[row["parameter"]])
    ends, rows = (result.contrasts[0], result.contrasts[-1]), result.statistics
    effects = rows.loc[(rows["statistic"] == "contrast_effect") & rows["model"].isna()]
    for row in effects.loc[effects["item"] == pair_name(*ends)].to_dict("records"):
        ratios = predict([dict(observer)], fitted.shown, fitted.trained).log_ratios(*ends)
        truth = float(ratios.to_numpy().mean())
        named = {"parameter": "contrast_effect", "mean": row["value"]}
        yield recovery(row | named, "the log delay", truth)
        for name, effect in fitted.effects.get(PRESSES, {}).items():
            question = PlanQuestion(_QUESTIONS[name], "later", "sooner", "alike")
            yield PlanAnswer(question, truth, effect.value)
