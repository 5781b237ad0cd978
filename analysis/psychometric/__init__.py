"""Psychometric functions, for any task with a level and a choice."""

from belieflab.analysis.psychometric.model import build_model
from belieflab.analysis.psychometric.result import PsychometricResult, analyze_psychometric

__all__ = ["PsychometricResult", "analyze_psychometric", "build_model"]
