"""Why people undershoot: noise, and the costs of errors and effort (Neupärtl 2022, ch. 5 and 6).

The models and the figures are imported when they are first used, as their libraries load slowly.
"""

from typing import TYPE_CHECKING

from belieflab.analysis.computing.lazy_names import on_first_use
from belieflab.analysis.costs.aims import optimal_aim, simulate_responses, weber_fraction
from belieflab.analysis.costs.joint.functions import Cost, cost_function
from belieflab.analysis.costs.result import CostResult, analyze_costs
from belieflab.observers.aiming import best_aim

if TYPE_CHECKING:
    from belieflab.analysis.costs.distribution import aimed_response
    from belieflab.analysis.costs.model import build_model
    from belieflab.analysis.costs.report.figures import (
        plot_conditions,
        plot_cost_map,
        plot_evidence,
        plot_weber_fractions,
    )
    from belieflab.analysis.costs.report.joint import plot_efforts, plot_joint_responses
    from belieflab.analysis.costs.report.people import plot_cost_curves, plot_responses
    from belieflab.analysis.costs.report.tasks import plot_tasks

_NAMES = {
    "distribution": ("aimed_response",),
    "model": ("build_model",),
    "report.figures": ("plot_conditions", "plot_cost_map", "plot_evidence", "plot_weber_fractions"),
    "report.joint": ("plot_efforts", "plot_joint_responses"),
    "report.tasks": ("plot_tasks",),
    "report.people": ("plot_cost_curves", "plot_responses"),
}
__all__ = [
    "Cost",
    "CostResult",
    "aimed_response",
    "analyze_costs",
    "best_aim",
    "build_model",
    "cost_function",
    "optimal_aim",
    "plot_conditions",
    "plot_cost_curves",
    "plot_cost_map",
    "plot_efforts",
    "plot_evidence",
    "plot_joint_responses",
    "plot_responses",
    "plot_tasks",
    "plot_weber_fractions",
    "simulate_responses",
    "weber_fraction",
]
__getattr__ = on_first_use(__name__, _NAMES)
