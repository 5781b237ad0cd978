"""Online against model-based control of walking to a moving target (Straub and Rothkopf 2024)."""

from belieflab.analysis.locomotion.comparison import Comparison, compare_agents
from belieflab.analysis.locomotion.fits import AgentFit, FitWarning, fit_cba, fit_ilqg
from belieflab.analysis.locomotion.reading import read_walks
from belieflab.analysis.locomotion.success import success_rates
from belieflab.analysis.locomotion.walks import Walks, simulate_walks
from belieflab.observers.locomotion.settings import load_locomotion_settings

__all__ = [
    "AgentFit",
    "Comparison",
    "FitWarning",
    "Walks",
    "compare_agents",
    "fit_cba",
    "fit_ilqg",
    "load_locomotion_settings",
    "read_walks",
    "simulate_walks",
    "success_rates",
]
