"""From each person's estimates to the population's, for every analysis.

An analysis fits people one by one. This layer takes each fit as a measurement with a known error,
and fits a mixed model to these. See docs/population.md. Each name is imported when it is first
used.
"""

from typing import TYPE_CHECKING

from belieflab.analysis.computing.lazy_names import on_first_use

if TYPE_CHECKING:
    from belieflab.analysis.population.effects import build_model, estimate_effects
    from belieflab.analysis.population.figures import plot_effects, plot_population
    from belieflab.analysis.population.means import add_population, population_mean

_NAMES = {
    "effects": ("build_model", "estimate_effects"),
    "figures": ("plot_effects", "plot_population"),
    "means": ("add_population", "population_mean"),
}
__all__ = [
    "add_population",
    "build_model",
    "estimate_effects",
    "plot_effects",
    "plot_population",
    "population_mean",
]
__getattr__ = on_first_use(__name__, _NAMES)
