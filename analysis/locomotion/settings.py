"""The settings of the analysis of single walks. ``defaults.toml`` explains each."""

from typing import Annotated

from pydantic import Field

from belieflab.configs.settings import Count, Positive, Settings

TASK = "interception-walk"
MODELS = {
    "ilqg": "iLQG",
    "cba": "constant bearing",
    "smoothed": "smoothed bearing",
    "lead": "lead angle",
}


class MedianAndSigma(Settings):
    median: Positive
    sigma: Annotated[Positive, Field(le=5)]


class WalkPriors(Settings):
    delay_s: MedianAndSigma
    sigma_o: MedianAndSigma
    sigma_m: MedianAndSigma
    sigma_steer: MedianAndSigma
    jitter_rad: MedianAndSigma
    sway_rad: MedianAndSigma
    stride_hz: MedianAndSigma
    sway_s: MedianAndSigma
    b: MedianAndSigma
    k: MedianAndSigma
    smoothing_s: MedianAndSigma
    memory_s: MedianAndSigma
    pursuit: MedianAndSigma
    lead_gain: MedianAndSigma
    alpha: MedianAndSigma
    shortfall_m: MedianAndSigma
    expected_change_m_s: MedianAndSigma


class WalkAnalysisSettings(Settings):
    min_walks: Annotated[Count, Field(ge=4)]
    priors: WalkPriors
