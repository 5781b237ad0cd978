"""Each agent's mean path in one condition, as a smooth function of its log parameters."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.interpolate import CubicSpline

from belieflab.analysis.locomotion.walks import (
    NoiseStream,
    converged_plans,
    run_cba,
    run_ilqg,
    walker_paths_m,
    world_of,
)
from belieflab.configs.errors import UserError
from belieflab.observers.locomotion.ilqg import Plan, make_plans
from belieflab.observers.locomotion.loop import NoiseSamples
from belieflab.observers.locomotion.settings import LocomotionSettings
from belieflab.observers.locomotion.system import Array
from belieflab.observers.locomotion.world import Interception

_ALPHAS = np.logspace(-6, 1, 29)
_FEWEST_KNOTS = 5


@dataclass(frozen=True)
class MeanPaths:
    """Every mean path uses the same noise samples, so that the fit's objective is smooth."""

    world: Interception
    delay_s: float
    c_m: float
    seed: int
    trials: int

    @cached_property
    def _samples(self) -> NoiseSamples:
        return NoiseStream.FITS.sample(self.world, self.seed, self.trials // 2).mirrored()

    def cba(self, log_b_k: Array) -> Array:
        b, k = np.exp(log_b_k)
        states = run_cba(self.world, self.delay_s, self._samples, b, k, self.c_m)
        return walker_paths_m(self.world.task, states).mean(axis=0)

    def noiseless_cba(self, log_b_k: Array) -> Array:
        """Return a path for each row of parameters."""
        (b, k), samples = np.exp(log_b_k.T), NoiseSamples.none(self.world, len(log_b_k))
        states = run_cba(self.world, self.delay_s, samples, b, k, self.c_m)
        return walker_paths_m(self.world.task, states)

    def ilqg(self, log_alpha: Array) -> Array:
        return self._mean_path_under(*converged_plans(self.world, np.exp(log_alpha)))

    @cached_property
    def ilqg_curve(self) -> CubicSpline:
        """Interpolate the mean path over log α, in the range where iLQG converges."""
        plans = make_plans(self.world, _ALPHAS)
        first = max((at + 1 for at, plan in enumerate(plans) if not plan.converged), default=0)
        paths_m = np.array([self._mean_path_under(plan) for plan in plans[first:]])
        if len(paths_m) < _FEWEST_KNOTS or not np.isfinite(paths_m).all():
            raise UserError(
                "iLQG has no settled path in this task. Bring task.duration_s nearer to the time "
                "that the walker needs, or lower the noise."
            )
        return CubicSpline(np.log(_ALPHAS[first:]), paths_m)

    def _mean_path_under(self, plan: Plan) -> Array:
        states = run_ilqg(self.world, self.delay_s, self._samples, plan)
        return walker_paths_m(self.world.task, states).mean(axis=0)


_cached_mean_paths = lru_cache(maxsize=16)(MeanPaths)


def mean_paths(settings: LocomotionSettings) -> MeanPaths:
    """Return a condition's mean paths. They are cached, so several people's fits share them."""
    own = (settings.noise.delay_s, settings.cba.c_m, settings.seed, settings.fits.trials)
    return _cached_mean_paths(world_of(settings), *own)
