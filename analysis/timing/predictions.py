"""The presses that an observer predicts, with the uncertainty of their fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from belieflab.analysis.grid import Array
from belieflab.analysis.timing.effects import CELL, MOMENTS
from belieflab.observers.speed import Action, Moments, Perception, Stimuli, adapted, press_moments

Values = dict[str, float]
"""An observer's parameters by name."""
_DRAWS = 120
PRIOR_SPEEDS_DEG_S = np.geomspace(0.5, 20, 40)


@dataclass(frozen=True)
class PressPrediction:
    """Each array has a row for each draw of the observer."""

    contrast: Array
    speed_deg_s: Array
    moments: dict[str, Array]
    scale: Array
    log_prior: Array
    """At ``PRIOR_SPEEDS_DEG_S``, up to a constant."""

    def draws(self, moment: str) -> pd.DataFrame:
        """Return a moment with a row for each contrast and speed, and a column for each draw."""
        cells = pd.MultiIndex.from_arrays([self.contrast, self.speed_deg_s], names=CELL)
        return pd.DataFrame(self.moments[moment].T, cells)

    def table(self) -> pd.DataFrame:
        return pd.DataFrame({name: self.draws(name).mean(axis=1) for name in self.moments})

    def log_ratios(self, lower: float, higher: float) -> pd.DataFrame:
        """Return the effect of contrast on the mean press, by speed and draw."""
        log_s = np.log(self.draws("mean_s"))
        if not {lower, higher} <= set(self.contrast):
            return pd.DataFrame()
        return (log_s.loc[lower] - log_s.loc[higher]).dropna()


def perception_of(values: Mapping[str, Any]) -> Perception:
    return Perception(*(values[name] for name in Perception._fields))


def some_draws(posterior: xr.Dataset) -> list[Values]:
    flat = {str(name): draws.to_numpy().ravel() for name, draws in posterior.items()}
    chosen = np.linspace(0, len(flat["sigma"]) - 1, _DRAWS).astype(int)
    return [{name: float(draws[index]) for name, draws in flat.items()} for index in chosen]


def predict(observers: Sequence[Values], shown: Stimuli, trained: Stimuli) -> PressPrediction:
    """An observer without a scale gets the one that puts the trained stimuli on time."""
    moments, scales, priors = [], [], []
    for values in observers:
        perception = perception_of(values)
        action = Action(values.get("scale", 1.0), values["time_cost"], values["motor_weber"])
        if "scale" not in values and len(trained.contrast):
            action = adapted(perception, action, trained)
        moments.append(press_moments(perception, action, shown))
        scales.append(action.scale)
        priors.append(perception.log_prior(PRIOR_SPEEDS_DEG_S))
    by_name = dict(zip(Moments._fields, np.swapaxes(moments, 0, 1), strict=True))
    return PressPrediction(
        shown.contrast, shown.speed_deg_s, by_name, np.array(scales), np.array(priors)
    )


def pooled(tables: Sequence[pd.DataFrame], counts: Sequence[pd.Series]) -> pd.DataFrame:
    """Return the moments of several people's presses thrown together, as the paper pools them."""
    every = pd.concat([t.assign(n=n) for t, n in zip(tables, counts, strict=True)]).dropna()
    mean, variance, skewness = (every[name] for name in MOMENTS)
    share = every["n"] / every["n"].groupby(CELL).transform("sum")
    off = mean - (share * mean).groupby(CELL).transform("sum")
    third = skewness * variance**1.5 + 3 * variance * off + off**3
    sums = [(share * own).groupby(CELL).sum() for own in (mean, variance + off**2, third)]
    return pd.DataFrame(dict(zip(MOMENTS, (*sums[:2], sums[2] / sums[1] ** 1.5), strict=True)))
