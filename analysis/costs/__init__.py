"""Why people undershoot: noise, and the costs of errors and effort (Neupärtl 2022, ch. 5 and 6)."""

from belieflab.analysis.costs.aims import optimal_aim, simulate_responses, weber_fraction
from belieflab.analysis.costs.result import CostResult, analyze_costs

__all__ = ["CostResult", "analyze_costs", "optimal_aim", "simulate_responses", "weber_fraction"]
