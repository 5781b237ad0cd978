"""A key against a hand: does real interaction bring out physics? (Neupärtl 2022, section 7.3)."""

from belieflab.analysis.embodiment.result import EmbodimentResult, analyze_embodiment

__all__ = ["EmbodimentResult", "analyze_embodiment"]
