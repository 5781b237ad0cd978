"""Do people follow Newton? Mass beliefs and noise from shots (Neupärtl 2022, section 4.3.2)."""

from belieflab.analysis.puck.blocks import Block, split_into_blocks
from belieflab.analysis.puck.fits import BlockFit, fit_blocks
from belieflab.analysis.puck.model import build_model
from belieflab.analysis.puck.result import PuckResult, TaskResult, analyze_pucks

__all__ = [
    "Block",
    "BlockFit",
    "PuckResult",
    "TaskResult",
    "analyze_pucks",
    "build_model",
    "fit_blocks",
    "split_into_blocks",
]
