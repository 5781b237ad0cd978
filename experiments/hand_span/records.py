"""The records of the hand span."""

from belieflab.records.columns import column, file_column
from belieflab.records.schema import Record, Response, Trial


class SpanStimulus(Record):
    object: str = column("The kind of ball.")
    true_size_m: float | None = column("The real diameter of such a ball.", default=None)


class Span(Response):
    span_m: float | None = column(
        "The gap between the palms: the median over the frames.", default=None
    )
    frames_m: tuple[float, ...] | None = column(
        "A JSON list of each frame's gap between the palms, in m.", default=None
    )
    hand_distance_m: float | None = column("From the camera to the hands.", default=None)
    depth_file: str | None = file_column(
        "The file of the pose's depth image, which stays in the lab."
    )


class HandSpanTrial(Span, SpanStimulus, Trial):
    """One pose: an imagined ball between the palms."""
