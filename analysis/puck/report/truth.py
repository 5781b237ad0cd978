"""The true values of simulated puck players, for ``belieflab plan``."""

from collections.abc import Sequence
from math import hypot, nan

from belieflab.analysis.claims import Verdict
from belieflab.analysis.planning import Traits, look_up
from belieflab.analysis.puck.rules import EXPONENTS
from belieflab.analysis.puck.tasks import HAPTIC
from belieflab.analysis.results import Row


def puck_trait(row: Row) -> str | None:
    is_haptic, phase = row["experiment"] == HAPTIC.experiment, row["phase"]
    traits = {
        ("newtonian", "mass_kg"): "mass_kg" if is_haptic else f"mass_kg.{phase}.{row['item']}",
        ("power", "exponent"): "exponent" if is_haptic else f"exponent_shifts.{phase}",
        ("power", "sigma_total"): "sigma_action",
    }
    return traits.get((row["model"], row["parameter"]))


def true_puck_value(row: Row, observer: Traits) -> float:
    """Whatever their rule, a person's mass is that for which their middle action is right."""
    exponent = true_exponent(observer, row["phase"])
    if (trait := puck_trait(row)) is None:
        return nan
    if row["parameter"] == "sigma_total":
        return hypot(exponent * observer["sigma_x"], observer["sigma_action"])
    return exponent if row["parameter"] == "exponent" else look_up(observer, trait)


def true_exponent(observer: Traits, phase: str) -> float:
    return observer["exponent"] + observer.get("exponent_shifts", {}).get(phase, 0.0)


def true_majority(people: Sequence[Traits], phase: str) -> Verdict:
    count = sum(abs(true_exponent(one, phase) - EXPONENTS["newtonian"]) < 1e-9 for one in people)
    return "supported" if 2 * count > len(people) else "contradicted"
