"""One psychometric function as a PyMC model. PyMC is loaded only when needed."""

from typing import Any, get_args

import numpy as np
import pandas as pd

from belieflab.analysis.psychometric.function import (
    FALSE_ALARM_PRIOR,
    MAX_FALSE_ALARM,
    MAX_LAPSE,
    prior_limits,
    usual_log_width,
)
from belieflab.analysis.psychometric.settings import PsychometricSettings
from belieflab.configs.analysis import AnalysisSettings, load_analysis_settings
from belieflab.configs.errors import UserError, suggest
from belieflab.records.columns import CurveKind

LOG = "log-"
MODELS = [prefix + kind for prefix in ("", LOG) for kind in get_args(CurveKind)]
_FAR_SPANS = 20


def build_model(
    trials: pd.DataFrame,
    model: str,
    settings: AnalysisSettings | PsychometricSettings | None = None,
) -> Any:
    """Build the model of one psychometric function: a cumulative normal with lapses.

        P(choice) = lapse × guess + (1 - lapse) (floor + (1 - floor) Φ((x - centre) / width))

    Parameters
    ----------
    trials
        One person's trials of one function. It needs the columns ``level``, and ``choice``, which
        is true for a success: a right answer, a "yes", or the answer for high levels.
    model
        "forced-choice", "yes-no" or "comparison". With "log-" before it, x is the log of the level.
    settings
        The analysis settings, or their ``psychometric``. The priors, ``alternatives`` and
        ``falls`` are used.

    Returns
    -------
    pymc.Model
        It observes ``choice``, and gives ``threshold``, ``slope``, ``lapse``, and for yes/no
        ``false_alarm``. Its dimension ``trial`` has the table's row labels.

    Examples
    --------
    >>> trials = pd.DataFrame({"level": [0.1, 0.2, 0.4], "choice": [False, True, True]})
    >>> build_model(trials, "log-forced-choice").deterministics
    [threshold, slope]
    """
    from belieflab.analysis.libraries import pm, pt

    if model not in MODELS:
        raise UserError(f"There is no psychometric model '{model}'. {suggest(model, MODELS)}")
    settings = settings or load_analysis_settings()
    own = settings if isinstance(settings, PsychometricSettings) else settings.psychometric
    kind, is_log, sign = (
        model.removeprefix(LOG),
        model.startswith(LOG),
        -1 if own.falls is True else 1,
    )
    x = sign * _scaled_levels(trials, is_log)
    (centres, (low, high)), usual = prior_limits(x), usual_log_width(x)
    far = _FAR_SPANS * np.ptp(centres)
    x = x.clip(centres[0] - far, centres[1] + far)  # An infinite level would have no gradient.

    with pm.Model(coords={"trial": trials.index}) as built:
        centre = pm.Uniform("centre", *centres)
        width = pt.exp(
            pm.TruncatedNormal("log_width", usual, own.log_slope_sd, lower=low, upper=high)
        )
        lapse = pm.Truncated("lapse", pm.Beta.dist(1, own.lapse_prior), 0, MAX_LAPSE)
        if kind == "forced-choice":
            floor = guess = 1 / (2 if own.alternatives == "auto" else own.alternatives)
        elif kind == "yes-no":
            false_alarms = pm.Beta.dist(1, FALSE_ALARM_PRIOR)
            floor, guess = pm.Truncated("false_alarm", false_alarms, 0, MAX_FALSE_ALARM), 0.5
        else:
            floor, guess = 0.0, 0.5

        attentive = floor + (1 - floor) * pm.math.invprobit((x - centre) / width)
        p_choice = lapse * guess + (1 - lapse) * attentive
        pm.Bernoulli("choice", p_choice, observed=trials["choice"].to_numpy(int), dims="trial")

        pm.Deterministic("threshold", pt.exp(sign * centre) if is_log else sign * centre)
        pm.Deterministic("slope", 1 / width)
    return built


def _scaled_levels(trials: pd.DataFrame, is_log: bool) -> Any:
    if missing := [name for name in ("level", "choice") if name not in trials]:
        raise UserError(f"This model needs the columns {', '.join(missing)}. Add them.")
    if "participant" in trials and trials["participant"].nunique() > 1:
        raise UserError("This is a model of one person. Select one participant's trials.")
    if trials["level"].isna().any() or not trials["choice"].isin([0, 1, False, True]).all():
        raise UserError("Each trial needs a level, and a choice that is true or false.")
    levels = trials["level"].to_numpy(float)
    if is_log and levels.min(initial=0) < 0:
        raise UserError("A log scale cannot have negative levels. Leave out 'log-'.")
    with np.errstate(divide="ignore"):
        x = np.log(levels) if is_log else levels
    if len(set(x[np.isfinite(x)])) < 2:
        raise UserError("A psychometric function needs trials at two or more levels.")
    return x
