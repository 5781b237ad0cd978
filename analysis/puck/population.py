"""The puck parameters whose population is estimated."""

from scipy import stats

from belieflab.analysis.population.measurements import PopulationParameter
from belieflab.analysis.puck.settings import PuckSettings
from belieflab.analysis.puck.tasks import TASKS, ShootingTask


def mass_parameter(settings: PuckSettings, task: ShootingTask) -> PopulationParameter:
    prior = task.mass_prior(settings.priors)
    gamma = stats.gamma(prior.shape, scale=1 / prior.rate)
    return PopulationParameter("mass_kg", "newtonian", "log", gamma, task.experiment)


def exponent_parameter(settings: PuckSettings) -> PopulationParameter:
    prior = settings.priors.exponent
    return PopulationParameter("exponent", "power", "identity", stats.norm(prior.mean, prior.sd))


def puck_parameters(settings: PuckSettings) -> list[PopulationParameter]:
    """The noise is that under the power rule. A fixed rule makes any other look noisy."""
    return [
        *(mass_parameter(settings, task) for task in TASKS.values()),
        exponent_parameter(settings),
        PopulationParameter("sigma_total", "power", "log"),
    ]
