"""The simulations behind figures 3 to 6 of Straub and Rothkopf (2024)."""

import warnings
from dataclasses import dataclass
from typing import get_args

import pandas as pd

from belieflab.analysis.locomotion.fair_contest import fair_contest
from belieflab.analysis.locomotion.fits import AgentFit, FitWarning, fit_cba, fit_ilqg
from belieflab.analysis.locomotion.success import Recheck, recheck_worst_cell, success_rates
from belieflab.analysis.locomotion.walks import AGENTS, Agent, Walks, simulate_walks
from belieflab.analysis.results import Progress, no_progress
from belieflab.observers.locomotion.settings import LocomotionSettings, MotorReading

CLAIMED_RATE = 0.75
"""The paper reports that iLQG's success never falls below this."""
# The paper judges by eye whether the fits are close. These limits are ours.
SAME_PATH_M = 0.05
ROUND_TRIP_TOLERANCE = 0.2


@dataclass(frozen=True)
class RoundTrip:
    """A test of whether α can be recovered from the gains of constant bearing.

    Constant bearing is fitted to iLQG's walks at ``alpha``. iLQG is then fitted to new walks that
    are simulated with the fitted gains.
    """

    alpha: float
    cba_fit: AgentFit
    ilqg_fit: AgentFit


@dataclass(frozen=True, eq=False)
class Robustness:
    """Success rates over the grid of noise and delay, for one interpretation of the motor noise."""

    motor_reading: MotorReading
    rates: pd.DataFrame
    worst: Recheck


@dataclass(frozen=True, eq=False)
class Comparison:
    """All simulations and fits that the report shows."""

    settings: LocomotionSettings
    mutual_fits: tuple[AgentFit, AgentFit]
    """Constant bearing fitted to iLQG's walks, and the reverse."""
    round_trips: list[RoundTrip]
    examples: dict[tuple[Agent, float], Walks]
    """A few trials to plot, by agent and sensory noise."""
    chosen: Robustness
    """With the motor noise of the settings. ``other`` has the other interpretation."""
    other: Robustness
    noiseless_cba_miss_m: dict[float, float]
    """Constant bearing's final distance from the target without any noise, by delay."""
    fair: pd.DataFrame
    """The paper's contest beside a fair one, as in ``fair_contest.csv``."""

    @property
    def success(self) -> pd.DataFrame:
        return self.chosen.rates

    @property
    def recovery(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"alpha": trip.alpha, **trip.cba_fit.estimates}
            | {"alpha_recovered": trip.ilqg_fit.estimates["alpha"]}
            for trip in self.round_trips
        )


def compare_agents(settings: LocomotionSettings, progress: Progress = no_progress) -> Comparison:
    """Fit each agent to the other's walks, and test both against noise and delay.

    Parameters
    ----------
    settings
        The task, both agents' parameters, and the sizes of the simulations.
    progress
        Wraps the slow loops to show their progress. By default nothing is shown.

    Returns
    -------
    Comparison
        All that the report of ``belieflab locomotion`` shows.

    Examples
    --------
    >>> from belieflab.analysis.locomotion import load_locomotion_settings
    >>> settings = load_locomotion_settings().changed(
    ...     fits={"alphas": 0.01}, grid={"delay_s": 0.0, "sigma_o": 0.1, "sigma_m": 0.1}
    ... )
    >>> compare_agents(settings).recovery["alpha_recovered"].round(2).tolist()
    [0.01]
    """
    alphas = settings.fits.alphas
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FitWarning)  # Each fit keeps its cautions for the report.
        mutual = mutual_fits(settings)
        due = progress(alphas, "Fitting each agent to the other", len(alphas))
        trips = [round_trip(settings, alpha) for alpha in due]
    readings = sorted(get_args(MotorReading), key=lambda one: one != settings.noise.motor_reading)
    chosen, other = (_robustness(settings, reading, progress) for reading in readings)
    misses = {
        delay_s: _noiseless_cba_miss_m(settings, delay_s) for delay_s in settings.grid.delay_s
    }
    fair = fair_contest(settings, progress)
    return Comparison(settings, mutual, trips, _examples(settings), chosen, other, misses, fair)


def mutual_fits(settings: LocomotionSettings) -> tuple[AgentFit, AgentFit]:
    return _cba_from_ilqg(settings), _ilqg_from_cba(settings)


def round_trip(settings: LocomotionSettings, alpha: float) -> RoundTrip:
    cba_fit = _cba_from_ilqg(settings.changed(ilqg={"alpha": alpha}))
    return RoundTrip(alpha, cba_fit, _ilqg_from_cba(settings.changed(cba=cba_fit.estimates)))


def _cba_from_ilqg(settings: LocomotionSettings) -> AgentFit:
    return fit_cba(simulate_walks("ilqg", settings, settings.fits.trials))


def _ilqg_from_cba(settings: LocomotionSettings) -> AgentFit:
    # With the same noise in both fits, their errors could cancel. So this one has another seed.
    reseeded = settings.changed(seed=settings.seed + 1)
    return fit_ilqg(simulate_walks("cba", reseeded, settings.fits.trials))


def _examples(settings: LocomotionSettings) -> dict[tuple[Agent, float], Walks]:
    own = settings.examples
    noise = {"delay_s": own.delay_s, "sigma_m": own.sigma_m}
    return {
        (agent, level): simulate_walks(
            agent, settings.changed(noise=noise | {"sigma_o": level}), own.trials
        )
        for agent in AGENTS
        for level in own.sigma_o
    }


def _robustness(
    settings: LocomotionSettings, reading: MotorReading, progress: Progress
) -> Robustness:
    settings = settings.changed(noise={"motor_reading": reading})
    rates = success_rates(settings, progress)
    return Robustness(reading, rates, recheck_worst_cell(settings, rates))


def _noiseless_cba_miss_m(settings: LocomotionSettings, delay_s: float) -> float:
    still = settings.changed(
        noise={"delay_s": delay_s, "sigma_o": 0.0, "sigma_m": 0.0},
        task={"target_position_sd_m": 0.0, "target_velocity_sd_m_s": 0.0},
    )
    return float(simulate_walks("cba", still, 1).miss_m[0])
