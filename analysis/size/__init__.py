"""Size beliefs, and the errors about distance that follow (Neupärtl 2022, chapter 3)."""

from belieflab.analysis.size.models import build_model
from belieflab.analysis.size.result import SizeResult, analyze_sizes

__all__ = ["SizeResult", "analyze_sizes", "build_model"]
