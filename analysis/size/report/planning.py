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
from belieflab.analysis.size.bias import biases_of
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
    pairs = {f"{a}/{b}": (a, b) for a in own for b in own}
    for row in own_rows(result):
        parameter, item = row["parameter"], row["item"]
        if row["model"] in ("samples", "network"):
            continue
        if parameter in ("size_m", "size_sigma"):
            yield recovery(row, item, observer[parameter][item])
        elif parameter == "sigma_angle_rad":
            yield recovery(row, "", observer[parameter])
        elif parameter == "log_ratio_bias":
            larger, smaller = pairs[item]
            yield recovery(row, item, own[larger] - own[smaller])
    for (_, _, item), [(score, _, _)] in biases_of(result.measurements, result.true_m).items():
        if item in typical:
            text, truth = f"How large is '{item}' believed to be?", typical[item]
        else:
            larger, smaller = pairs[item]
            text = f"How large is '{larger}' believed to be, beside '{smaller}'?"
            truth = typical[larger] - typical[smaller]
        yield PlanAnswer(PlanQuestion(text, "too large", "too small", "as it is"), truth, score)
