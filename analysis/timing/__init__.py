"""Biased perception, biased action (Tank and Stocker 2014)."""

from belieflab.analysis.timing.analysis import TimingResult, analyze_timing
from belieflab.analysis.timing.effects import contrast_effect

__all__ = ["TimingResult", "analyze_timing", "contrast_effect"]
