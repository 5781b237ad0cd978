"""The questions and the true values of the size analysis, for ``belieflab plan``."""

from math import log

from belieflab.analysis.planning import (
    PlanAnswer,
    PlanItems,
    PlannedPerson,
    PlanQuestion,
    own_rows,
    recovery,
)
from belieflab.analysis.size.result import SizeResult


def plan_sizes(result: SizeResult, person: PlannedPerson) -> PlanItems:
    observer = person.observer
    usual = person.draw({**person.traits, "sigma_bias": 0.0})
    own, typical = (
        {
            name: log(believed[name] / true_m)
            for name, true_m in result.true_m.items()
            if name in believed
        }
        for believed in (observer["size_m"], usual["size_m"])
    )
    for row in own_rows(result):
        parameter, item = row["parameter"], row["item"]
        if row["model"] in ("samples", "network"):
            continue
        if parameter in ("size_m", "size_sigma"):
            yield recovery(row, item, observer[parameter][item])
        if parameter == "size_m":
            question = PlanQuestion(
                f"How large is '{item}' believed to be?", "too large", "too small", "as it is"
            )
            yield PlanAnswer(question, typical[item], log(row["mean"] / result.true_m[item]))
        elif parameter == "sigma_angle_rad":
            yield recovery(row, "", observer[parameter])
        elif parameter == "log_ratio_bias":
            larger, smaller = next((a, b) for a in own for b in own if f"{a}/{b}" == item)
            yield recovery(row, item, own[larger] - own[smaller])
            question = PlanQuestion(
                f"How large is '{larger}' believed to be, beside '{smaller}'?",
                *("too large", "too small", "as it is"),
            )
            yield PlanAnswer(question, typical[larger] - typical[smaller], row["mean"])
