"""Newtonian or linear? Mass beliefs and noise from shots (Neupärtl 2022, section 4.3.2)."""

from belieflab.analysis.puck.analysis import PuckResult, TaskResult, analyze_pucks
from belieflab.analysis.puck.blocks import Block, split_into_blocks
from belieflab.analysis.puck.fits import Fit, fit_blocks

__all__ = [
    "Block",
    "Fit",
    "PuckResult",
    "TaskResult",
    "analyze_pucks",
    "fit_blocks",
    "split_into_blocks",
]
