"""Sizes as independent draws from a log-normal: the model of ``samples`` and of ``span``."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from belieflab.analysis.grid import Array, zoomed_grid
from belieflab.configs.analysis import Normal

_PRIOR_SDS = 6
_POINTS = (400, 48)


@dataclass(frozen=True)
class ObservedSizes:
    """One object's sizes."""

    sizes_m: Array
    expected_m: float
    """The median of the prior."""

    def log_density(
        self, bias_sd: float, width: Normal, log_size: Array, log_sigma: Array
    ) -> Array:
        logs = np.log(self.sizes_m)
        squares = (logs.var() + (logs.mean() - log_size) ** 2) / np.exp(2 * log_sigma)
        prior = ((log_size - np.log(self.expected_m)) / bias_sd) ** 2
        prior = prior + ((log_sigma - width.mean) / width.sd) ** 2
        return -len(logs) * (log_sigma + squares / 2) - prior / 2

    def fit(
        self, bias_sd: float, width: Normal, shape: tuple[int, ...], random: np.random.Generator
    ) -> Array:
        """Draw the median and the width."""
        ends = np.log([float(np.median(self.sizes_m)), self.expected_m])
        limits = [
            (ends.min() - 2 * bias_sd, ends.max() + 2 * bias_sd),
            (width.mean - _PRIOR_SDS * width.sd, width.mean + _PRIOR_SDS * width.sd),
        ]
        grid = zoomed_grid(lambda *at: self.log_density(bias_sd, width, *at), limits, _POINTS)
        return np.exp(grid.draw(shape, random))


def lognormal_model(
    objects: Mapping[str, ObservedSizes], bias_sd: float, width: Normal, observed: str
) -> Any:
    from belieflab.analysis.libraries import pm, pt

    which = np.repeat(range(len(objects)), [len(own.sizes_m) for own in objects.values()])
    sizes_m = np.concatenate([own.sizes_m for own in objects.values()])
    expected_m = [own.expected_m for own in objects.values()]
    with pm.Model(coords={"object": list(objects), "trial": range(len(which))}) as model:
        size_m = pm.LogNormal("size_m", np.log(expected_m), bias_sd, dims="object")
        size_sigma = pm.LogNormal("size_sigma", width.mean, width.sd, dims="object")
        belief = pt.log(size_m[which]), size_sigma[which]
        pm.LogNormal(observed, *belief, observed=sizes_m, dims="trial")
    return model
