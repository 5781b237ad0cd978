"""The priors of the size analysis's models, as the report lists them."""

from collections.abc import Collection
from math import exp

from belieflab.analysis.psychometric.function import MAX_LAPSE
from belieflab.analysis.size.adjustments import NOISE_LIMITS, OVERSHOOT_PRIOR_SD
from belieflab.analysis.size.consistency import MEAN_PRIOR_SD, SPREAD_PRIOR
from belieflab.analysis.size.network import MEDIAN_LIMITS_M, WIDTH_LIMITS
from belieflab.analysis.size.settings import SizePriors
from belieflab.configs.analysis import Normal


def size_priors(models: Collection[str], priors: SizePriors) -> list[str]:
    """Some priors follow from each person's trials, so one person's model cannot speak for all."""
    size = f"size_m ~ LogNormal(log of the true size, {priors.log_bias_sd:g})"
    lapse = f"lapse ~ Beta(1, {priors.lapse:g})"
    lines = {
        "choices": [size, _width(priors.log_size_sigma), lapse],
        "samples": [size, _width(priors.log_size_sigma)],
        "span": [size, _width(priors.log_span_sigma)],
        "moa": [
            f"log_ratio_bias ~ Normal(0, {priors.log_bias_sd:g})",
            f"overshoot ~ Normal(0, {OVERSHOOT_PRIOR_SD:g})",
            _flat("log_noise", NOISE_LIMITS),
        ],
        "d2afc": [
            "centre ~ Uniform over the levels shown, and half their range to either side",
            "log_width ~ Uniform from 1/200 of the levels' range to twice that range, in logs",
            f"{lapse}, up to {MAX_LAPSE:g}",
        ],
        "network": [_flat("log_median", MEDIAN_LIMITS_M), _flat("log_width", WIDTH_LIMITS)],
        "consistency": [
            f"mean_bias ~ Normal(0, {MEAN_PRIOR_SD:g})",
            f"spread ~ LogNormal(log {exp(SPREAD_PRIOR[0]):g}, {SPREAD_PRIOR[1]:g})",
            "correlation ~ Uniform(-1, 1)",
        ],
    }
    return [f"{model}: {line}" for model, own in lines.items() if model in models for line in own]


def _width(prior: Normal) -> str:
    return f"size_sigma ~ LogNormal({prior.mean:g}, {prior.sd:g})"


def _flat(name: str, limits: tuple[float, float]) -> str:
    return f"{name} ~ Uniform(log {limits[0]:g}, log {limits[1]:g})"
