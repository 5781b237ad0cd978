"""The ``cba``, ``smoothed``, ``lead`` and ``ilqg`` models in PyMC."""

from math import log
from typing import Any

import numpy as np
import pandas as pd

from belieflab.analysis.libraries import pm
from belieflab.analysis.locomotion.paths.distribution import (
    constant_bearing_walks,
    ilqg_walks,
    leading_walks,
)
from belieflab.analysis.locomotion.paths.steps import CHANNELS, IN_WALK, WalkSteps, steps_of
from belieflab.analysis.locomotion.settings import MODELS, WalkPriors
from belieflab.configs.analysis import AnalysisSettings, load_analysis_settings
from belieflab.configs.errors import UserError, suggest

_WALK_ID = ("participant", "run", "phase", "trial", "attempt")
_PLACEHOLDER = WalkSteps(np.zeros((2, 3)), np.ones((2, 3, IN_WALK + 1)))


def build_model(samples: pd.DataFrame, model: str, settings: AnalysisSettings | None = None) -> Any:
    """Return a PyMC model of one person's walks in one condition.

    Parameters
    ----------
    samples
        A table like that of ``load_samples``: a row for each sample, with ``trial``, ``time_s``,
        ``x_m``, ``z_m``, ``target_x_m``, ``target_z_m`` and ``target_visible``. The head's
        sway is modelled unless ``display`` is "screen" throughout.
    model
        "cba", "smoothed", "lead" or "ilqg".
    settings
        The analysis settings, for the priors.

    Returns
    -------
    pymc.Model
        It observes ``direction``, that of each stride of 0.1 s. Its log likelihood has one term
        for each walk. Walks that are too short are left out.

    Examples
    --------
    >>> time_s = np.arange(0, 2, 0.05)
    >>> walk = {"trial": 1, "time_s": time_s, "x_m": 0.0, "z_m": 1.3 * time_s, "display": "screen"}
    >>> samples = pd.DataFrame(walk).assign(target_x_m=0.0, target_z_m=3.0, target_visible=1)
    >>> build_model(samples, "cba").free_RVs
    [delay_s, sigma_o, sigma_m, sigma_steer, jitter_rad, b, k]
    """
    if model not in MODELS:
        raise UserError(f"The locomotion analysis has no model '{model}'. {suggest(model, MODELS)}")
    if missing := [name for name in ("trial", *CHANNELS) if name not in samples]:
        raise UserError(f"A model of walks needs the columns {', '.join(missing)}.")
    if not np.isfinite(samples[list(CHANNELS)].apply(pd.to_numeric, errors="coerce")).all(
        axis=None
    ):
        raise UserError("Some samples of the walks are no numbers. Leave those rows out.")
    walks = samples.groupby([name for name in _WALK_ID if name in samples], dropna=False)
    found = (
        steps_of(own.sort_values("time_s")[list(CHANNELS)].to_numpy(float)) for _, own in walks
    )
    if not (usable := [steps for steps in found if steps is not None]):
        raise UserError("No walk is long enough for a model. Check that they are in m and s.")
    on_foot = "display" not in samples or bool(samples["display"].ne("screen").any())
    priors = (settings or load_analysis_settings()).locomotion.priors
    return model_of(model, priors, on_foot, WalkSteps.of(usable))


def model_of(name: str, priors: WalkPriors, on_foot: bool, walks: WalkSteps = _PLACEHOLDER) -> Any:
    """Return a model with its data, which by default are placeholders for `fit_with_data`."""

    def prior(parameter: str) -> Any:
        own = getattr(priors, parameter)
        return pm.LogNormal(parameter, log(own.median), own.sigma)

    with pm.Model() as model:
        steps = pm.Data("steps", walks.steps, dims=("walk", "step", "channel"))
        observed = pm.Data("observed", walks.directions, dims=("walk", "step"))

        # Every walker has the same eyes and the same body.
        walker = {
            "delay_s": prior("delay_s"),
            "sigma_o": prior("sigma_o"),
            "sigma_m": prior("sigma_m"),
            "sigma_steer": prior("sigma_steer"),
            "jitter_rad": prior("jitter_rad"),
            "sway_rad": prior("sway_rad") if on_foot else 0.0,
            "stride_hz": prior("stride_hz") if on_foot else 0.0,
            "sway_s": prior("sway_s") if on_foot else 0.0,
        }
        if name == "ilqg":
            ilqg_walks(
                "direction",
                steps,
                observed,
                alpha=prior("alpha"),
                shortfall_m=prior("shortfall_m"),
                expected_change_m_s=prior("expected_change_m_s"),
                **walker,
            )
        elif name == "lead":
            leading_walks(
                "direction",
                steps,
                observed,
                b=prior("b"),
                k=prior("k"),
                lead_gain=prior("lead_gain"),
                smoothing_s=prior("smoothing_s"),
                memory_s=prior("memory_s"),
                **walker,
            )
        else:
            constant_bearing_walks(
                "direction",
                steps,
                observed,
                b=prior("b"),
                k=prior("k"),
                smoothing_s=prior("smoothing_s") if name == "smoothed" else 0.0,
                memory_s=prior("memory_s") if name == "smoothed" else 0.0,
                pursuit=prior("pursuit") if name == "smoothed" else 0.0,
                **walker,
            )
    return model
