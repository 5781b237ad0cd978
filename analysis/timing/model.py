"""The observer of ``observers/speed.py`` as PyMC models (Tank and Stocker 2014).

    m    ~ Normal(log(1 + v / 0.3), g(contrast) h(v))      the measurement of a speed v
    t̂    = (l E[v|m] - η / 2) / ((1 + w²) E[v²|m])         the best time to press
    t    ~ Normal(s t̂, w s t̂), or a lapse                  the press
    P(test faster) = lapse / 2 + (1 - lapse) P(E[v|m_test] > E[v|m_ref])

The integrals over v and m are numerical, and have no gradient. PyMC is loaded only when needed.
"""

from typing import Any

import pandas as pd

from belieflab.analysis.timing.choices import ComparisonIntegrals
from belieflab.analysis.timing.presses import PressIntegrals
from belieflab.analysis.timing.settings import TimingPriors, TimingSettings
from belieflab.configs.analysis import AnalysisSettings, load_analysis_settings
from belieflab.configs.errors import UserError, suggest
from belieflab.observers.speed import SOONEST_S

PRESSES, COMPARISONS = "presses", "comparisons"
RIVALS = {PRESSES: "presses-no-contrast", COMPARISONS: "comparisons-no-contrast"}
"""The same observer with its contrast terms at zero."""
COLUMNS = {
    PRESSES: ["contrast", "speed_deg_s", "distance_deg", "response_s"],
    COMPARISONS: [
        *("ref_speed_deg_s", "ref_contrast", "test_speed_deg_s", "test_contrast", "test_faster")
    ],
}


def build_model(
    trials: pd.DataFrame, model: str, settings: AnalysisSettings | TimingSettings | None = None
) -> Any:
    """Build the observer's model of one person's timed presses, or of their speed comparisons.

    Parameters
    ----------
    trials
        The trials to fit, in any order. Presses need the columns ``contrast``, ``speed_deg_s``,
        ``distance_deg`` and ``response_s``. Comparisons need ``ref_speed_deg_s``, ``ref_contrast``,
        ``test_speed_deg_s``, ``test_contrast`` and ``test_faster``.
    model
        "presses" or "comparisons". "presses-no-contrast" and "comparisons-no-contrast" are their
        rivals, in which contrast changes nothing.
    settings
        The analysis settings, or their ``timing``, which hold the priors.

    Returns
    -------
    pymc.Model
        It observes ``response_s`` or ``test_faster``. Its dimension ``trial`` has the table's row
        labels, sorted by stimulus.

    Examples
    --------
    >>> trials = pd.DataFrame({"contrast": [0.1, 0.8], "response_s": [2.4, 2.0]})
    >>> build_model(trials.assign(speed_deg_s=5.0, distance_deg=10.4), "presses").observed_RVs
    [response_s]
    """
    from belieflab.analysis.libraries import pm

    kinds = {name: kind for kind, rival in RIVALS.items() for name in (kind, rival)}
    if model not in kinds:
        raise UserError(f"There is no timing model '{model}'. {suggest(model, list(kinds))}")
    trials = _checked(trials, COLUMNS[kinds[model]])
    settings = settings or load_analysis_settings()
    priors = (settings if isinstance(settings, TimingSettings) else settings.timing).priors
    observe = _presses if kinds[model] == PRESSES else _comparisons
    with pm.Model(coords={"trial": trials.index}) as built:
        observe(trials, priors, contrast_matters=model not in RIVALS.values())
    return built


def _presses(trials: pd.DataFrame, priors: TimingPriors, contrast_matters: bool) -> None:
    from belieflab.analysis.libraries import pm, pt
    from belieflab.analysis.timing.operations import NumPyFunction, histogram

    # The prior's knee lies below any speed that is timed, so presses say nothing of it.
    perception = _perception(priors, priors.usual_knee_deg_s, contrast_matters)
    lateness = pm.LogNormal("lateness", priors.log_lateness.mean, priors.log_lateness.sd)
    time_cost = pm.Normal("time_cost", priors.time_cost.mean, priors.time_cost.sd)
    weber = pm.LogNormal("motor_weber", priors.log_motor_weber.mean, priors.log_motor_weber.sd)
    lapse = pm.LogitNormal("lapse", priors.logit_lapse.mean, priors.logit_lapse.sd)

    # Times are by contrast and measurement m, and p(m) is by contrast, speed and m.
    integrals = PressIntegrals(trials)
    perceive = NumPyFunction(integrals.perceive, takes=[1], gives=[2, 2, 3])
    bin_shares = NumPyFunction(integrals.bin_shares, takes=[2, 3, 0], gives=[2])
    mean_v, mean_v2, p_m = perceive(perception)
    best_s = (integrals.distance_deg * mean_v - time_cost / 2) / ((1 + weber**2) * mean_v2)
    best_s = pt.maximum(best_s, SOONEST_S)
    # The data fix the mean of press / arrival, so that has the prior, and the scale s follows.
    mean_best_s = (p_m * best_s[:, None, :]).sum(axis=-1)
    scale = lateness / (integrals.share_of_trials * mean_best_s / integrals.arrival_s).sum()
    aim_s = pm.Deterministic("scale", scale) * best_s
    p_t = (1 - lapse) * bin_shares(aim_s, p_m, weber) + lapse * integrals.lapse_shares
    observed = trials["response_s"].to_numpy()
    histogram("response_s", p_t, integrals.cell, integrals.edges_s, observed=observed, dims="trial")


def _comparisons(trials: pd.DataFrame, priors: TimingPriors, contrast_matters: bool) -> None:
    from belieflab.analysis.libraries import pm
    from belieflab.analysis.timing.operations import NumPyFunction

    knee = priors.log_prior_knee_deg_s
    knee_deg_s = pm.LogNormal("prior_knee_deg_s", knee.mean, knee.sd)
    perception = _perception(priors, knee_deg_s, contrast_matters)
    lapse = pm.LogitNormal("lapse", priors.logit_lapse.mean, priors.logit_lapse.sd)

    integrals = ComparisonIntegrals(trials)
    seems_faster = NumPyFunction(integrals.seems_faster, takes=[1], gives=[1])(perception)
    p_faster = lapse / 2 + (1 - lapse) * seems_faster
    observed = trials["test_faster"].to_numpy(int)
    pm.Bernoulli("test_faster", p_faster[integrals.pair], observed=observed, dims="trial")


def _perception(priors: TimingPriors, knee_deg_s: Any, contrast_matters: bool) -> Any:
    """Return the prior over speeds and the widths, in the order of ``Perception``'s fields."""
    from belieflab.analysis.libraries import pm, pt

    def normal(name: str) -> Any:
        prior = getattr(priors, name)
        return pm.Normal(name, prior.mean, prior.sd)

    def log_normal(name: str) -> Any:
        prior = getattr(priors, f"log_{name}")
        return pm.LogNormal(name, prior.mean, prior.sd)

    return pt.stack(
        [
            log_normal("prior_exponent"),
            knee_deg_s,
            log_normal("prior_flat_deg_s"),
            log_normal("sigma"),
            normal("contrast_exponent") if contrast_matters else 0.0,
            normal("contrast_curvature") if contrast_matters else 0.0,
            normal("speed_exponent"),
        ]
    )


def _checked(trials: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Return the model's columns as numbers, in an order that does not depend on the table's."""
    if missing := [name for name in columns if name not in trials]:
        raise UserError(f"This model needs the columns {', '.join(missing)}. Add them.")
    if "participant" in trials and trials["participant"].nunique() > 1:
        raise UserError("This is a model of one person. Select one participant's trials.")
    trials = trials[columns]
    if trials.empty or trials.isna().any(axis=None):
        raise UserError("The trials are empty or have gaps. Select the valid trials of one task.")
    trials = trials.astype(float)
    if not trials.drop(columns="test_faster", errors="ignore").gt(0).all(axis=None):
        raise UserError("Speeds, contrasts, distances and times must be over 0. Leave others out.")
    return trials.sort_index().sort_values(columns)
