"""Words that several parts of the report share."""

from math import isnan, log

from belieflab.analysis.puck.fits import BlockFit

CLEAR_LOG_BF = log(3)


def is_flat(fit: BlockFit) -> bool:
    """Tell whether the exponent's interval reaches down to 0."""
    power = fit.converged("power")
    return power is not None and power.summaries["exponent", ""]["lower"] <= 0


def in_phase(phase: str) -> str:
    return f"In the {phase} phase" if phase else "Over all trials"


def odds_text(odds: float) -> str:
    """Spell the odds of Newtonian over linear."""
    if isnan(odds):
        return ""
    larger = max(odds, 1 / max(odds, 1e-300))
    size = "over 1000" if larger >= 1000 else f"{larger:.3g}"
    return f"{size} for {'Newtonian' if odds >= 1 else 'linear'}"
