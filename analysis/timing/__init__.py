"""Biased perception, biased action (Tank and Stocker 2014)."""

from belieflab.analysis.timing.effects import contrast_effect
from belieflab.analysis.timing.model import build_model
from belieflab.analysis.timing.result import TimingResult, analyze_timing

__all__ = ["TimingResult", "analyze_timing", "build_model", "contrast_effect"]
