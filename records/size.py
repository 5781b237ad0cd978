"""The records of the size-belief tasks. Sizes are diameters; distances run to the centre."""

from typing import Literal

from belieflab.records.schema import Record, Response, Trial

Side = Literal["left", "right"]

Path = tuple[tuple[float, float], ...]
"""(seconds from onset, value) at each change of motion. Between them the log value is linear."""


def other_side(side: Side) -> Side:
    return "right" if side == "left" else "left"


class Choice(Response):
    choice: Side | None = None


class S2afcStimulus(Record):
    object: str
    true_size_m: float | None = None
    chain: int | None = None
    current_m: float
    proposal_m: float
    proposal_side: Side | None = None
    spin_rad: float | None = None


class S2afcTrial(Choice, S2afcStimulus, Trial):
    """Which of two sizes looks right? The chosen one becomes the chain's state."""

    chosen_m: float | None = None


class MoaStimulus(Record):
    fixed_object: str
    moved_object: str
    fixed_size_m: float
    moved_size_m: float
    fixed_distance_m: float
    start_distance_m: float | None = None
    moved_side: Side | None = None
    spin_rad: float | None = None


class Adjusted(Response):
    final_distance_m: float | None = None
    path: Path | None = None


class MoaTrial(Adjusted, MoaStimulus, Trial):
    """One ball is moved until it seems as far away as the other."""

    at_limit: bool | None = None
    """Whether the ball was left at an end of its range, and so might have gone further."""


class D2afcStimulus(Record):
    left_object: str
    right_object: str
    left_size_m: float
    right_size_m: float
    left_distance_m: float
    right_distance_m: float
    spin_rad: float | None = None


class D2afcTrial(Choice, D2afcStimulus, Trial):
    """Which ball is closer?"""


class SpanStimulus(Record):
    object: str
    true_size_m: float | None = None


class Span(Response):
    span_m: float | None = None
    """The median of the frames."""
    frames_m: tuple[float, ...] | None = None
    hand_distance_m: float | None = None
    depth_file: str | None = None


class HandSpanTrial(Span, SpanStimulus, Trial):
    """One pose: an imagined ball between the palms."""
