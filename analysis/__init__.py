"""The analyses, each in a folder of its own, and what they share.

The names here are what a lab's own analysis needs. Each is imported when it is first used.
"""

from typing import TYPE_CHECKING

from belieflab.analysis.computing.lazy_names import on_first_use

if TYPE_CHECKING:
    from belieflab.analysis.base import Analysis
    from belieflab.analysis.cache import Job, run_jobs
    from belieflab.analysis.claims import Claim, despite_withheld, verdict_of_mean
    from belieflab.analysis.fitting import convergence_problem, fit, fit_with_data
    from belieflab.analysis.population.measurements import PopulationParameter
    from belieflab.analysis.posteriors import estimate_rows, priors_of, stack_posteriors
    from belieflab.analysis.report.style import ReportFigure
    from belieflab.analysis.results import Result

_NAMES = {
    "base": ("Analysis",),
    "cache": ("Job", "run_jobs"),
    "claims": ("Claim", "despite_withheld", "verdict_of_mean"),
    "fitting": ("convergence_problem", "fit", "fit_with_data"),
    "population.measurements": ("PopulationParameter",),
    "posteriors": ("estimate_rows", "priors_of", "stack_posteriors"),
    "report.style": ("ReportFigure",),
    "results": ("Result",),
}
__all__ = [
    "Analysis",
    "Claim",
    "Job",
    "PopulationParameter",
    "ReportFigure",
    "Result",
    "convergence_problem",
    "despite_withheld",
    "estimate_rows",
    "fit",
    "fit_with_data",
    "priors_of",
    "run_jobs",
    "stack_posteriors",
    "verdict_of_mean",
]
__getattr__ = on_first_use(__name__, _NAMES)
