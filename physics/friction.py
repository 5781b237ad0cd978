"""The table's friction, from the deceleration of free slides."""

from collections.abc import Sequence

import numpy as np

from belieflab.configs.devices import FrictionCalibration
from belieflab.configs.errors import UserError

GRAVITY_M_S2 = 9.81
MAX_SCATTER = 0.1


def fit_friction(decelerations_m_s2: Sequence[float], date: str) -> FrictionCalibration:
    """Return μ = a / g, or refuse slides that disagree."""
    values = np.array(decelerations_m_s2) / GRAVITY_M_S2
    mean, sd = float(values.mean()), float(values.std(ddof=1))
    if not sd <= MAX_SCATTER * mean:
        raise UserError(
            f"The slides gave frictions from {values.min():.3f} to {values.max():.3f}, and may "
            f"scatter by {MAX_SCATTER:.0%} at most. Clean the table and the puck, and let go early."
        )
    return FrictionCalibration(
        date=date, friction=round(mean, 4), sd=round(sd, 4), slides=len(values)
    )
