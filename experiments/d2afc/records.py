"""The records of D-2AFC. Sizes are diameters; distances run to the centre."""

from belieflab.experiments.size_shared.records import Choice, Side
from belieflab.records import columns
from belieflab.records.columns import column
from belieflab.records.schema import Record, Trial


class D2afcStimulus(Record):
    left_object: str = column("The kind of the left ball.")
    right_object: str = column("The kind of the right ball.")
    left_size_m: float = column("The left ball's diameter.")
    right_size_m: float = column("The right ball's diameter.")
    left_distance_m: float = column("From the eye to the left ball's centre.")
    right_distance_m: float = column("From the eye to the right ball's centre.")
    spin_rad: float | None = column("How far both balls were turned.", default=None)


class D2afcTrial(Choice, D2afcStimulus, Trial):
    """Which ball is closer?"""

    choice: Side | None = columns.choice("The ball that seemed closer.", default=None)
