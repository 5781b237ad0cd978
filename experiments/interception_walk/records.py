"""The records of walking to a moving target.

Seen from above, x is to the right and z ahead, from the line at which the target appears.
"""

from typing import Literal

from belieflab.records.columns import Samples, column, samples_column
from belieflab.records.schema import Record, Response, Trial

Ending = Literal["met", "missed", "escaped", "timeout", "edge"]


class WalkStimulus(Record):
    course: str | None = column("What the target did, by its name in the protocol.", default=None)
    distance_m: float | None = column("How far ahead the target appeared.", default=None)
    direction_deg: float | None = column(
        "Where the target moved: 0 is away, 90 to the right and -90 to the left.", default=None
    )
    target_speed_m_s: float | None = column("The target's first speed.", default=None)
    hidden_from_s: float | None = column("When the target was hidden.", default=None)
    hidden_until_s: float | None = column("When it was shown again.", default=None)
    change_s: float | None = column("When the target changed its speed.", default=None)
    later_speed_m_s: float | None = column("Its speed from then on.", default=None)


class WalkResponse(Response):
    ending: Ending | None = column(
        "Why the walk ended: it met the target, or missed it and went away, or the target escaped "
        "from the arena, or the time was up, or it was stopped before the play area's edge.",
        default=None,
    )
    path: Samples | None = samples_column(
        "The walk, seen from above. x is to the right and z ahead, but an import keeps its own "
        "axes.",
        time_s="From the target's appearance; in an import, from the walk's first sample.",
        x_m="The walker's place; in VR, that of their head.",
        z_m="The walker's place; in VR, that of their head.",
        target_x_m="The target's place, also while it was hidden.",
        target_z_m="The target's place, also while it was hidden.",
        target_visible="1 while the target was shown, and else 0.",
    )


class WalkTrial(WalkResponse, WalkStimulus, Trial):
    """One walk to a moving target."""

    closest_m: float | None = column("The walker's least distance from the target.", default=None)
    hit: bool | None = column("Whether that was within reach.", default=None)
    duration_s: float | None = column(
        "From the target's appearance to the last sample.", default=None
    )
    walker_speed_m_s: float | None = column("The walker's mean speed.", default=None)
