"""Online against model-based control of walking to a moving target (Straub and Rothkopf 2024)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from belieflab.analysis.locomotion.comparison import Comparison, compare_agents
from belieflab.analysis.locomotion.fits import AgentFit, FitWarning, fit_cba, fit_ilqg
from belieflab.analysis.locomotion.reading import read_walks
from belieflab.analysis.locomotion.success import success_rates
from belieflab.analysis.locomotion.walks import Walks, simulate_walks
from belieflab.observers.locomotion.settings import load_locomotion_settings

if TYPE_CHECKING:
    from belieflab.analysis.locomotion.paths.model import build_model

__all__ = [
    "AgentFit",
    "Comparison",
    "FitWarning",
    "Walks",
    "build_model",
    "compare_agents",
    "fit_cba",
    "fit_ilqg",
    "load_locomotion_settings",
    "read_walks",
    "simulate_walks",
    "success_rates",
]


def __getattr__(name: str) -> Any:
    if name == "build_model":  # PyMC is slow to load.
        return import_module(f"{__name__}.paths.model").build_model
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
