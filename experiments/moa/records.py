"""The records of the method of adjustment. Sizes are diameters; distances run to the centre."""

from belieflab.experiments.size_shared.records import Side
from belieflab.records.columns import column
from belieflab.records.schema import Record, Response, Trial
from belieflab.session.adjusting import AdjustmentPath


class MoaStimulus(Record):
    fixed_object: str = column("The kind of the fixed ball.")
    moved_object: str = column("The kind of the moved ball.")
    fixed_size_m: float = column("The fixed ball's diameter.")
    moved_size_m: float = column("The moved ball's diameter.")
    fixed_distance_m: float = column("From the eye to the fixed ball's centre.")
    start_distance_m: float | None = column(
        "From the eye to the moved ball's centre, at the start.", default=None
    )
    moved_side: Side | None = column("Where the moved ball was.", default=None)
    spin_rad: float | None = column("How far both balls were turned.", default=None)


class Adjusted(Response):
    final_distance_m: float | None = column(
        "From the eye to the moved ball's centre, as confirmed.", default=None
    )
    path: AdjustmentPath | None = column(
        "A JSON list of [seconds from onset, distance in m] at each change of motion. Between "
        "two of them the log distance is linear in time.",
        default=None,
    )


class MoaTrial(Adjusted, MoaStimulus, Trial):
    """One ball is moved until it seems as far away as the other."""

    at_limit: bool | None = column(
        "Whether the ball was left at an end of its range.", default=None
    )
