"""The records of haptic puck sliding. Distances and speeds refer to the release line."""

from belieflab.records.columns import column
from belieflab.records.schema import Record, Response, Trial


class HapticStimulus(Record):
    puck: str | None = column("Which puck was shot.", default=None)
    mass_kg: float = column("The puck's mass.")
    distance_m: float = column("From the release line to the target's centre.")
    gravity_m_s2: float = column("The acceleration of gravity.")


class Push(Response):
    release_speed_m_s: float | None = column(
        "The puck's speed at release, referred to the release line.", default=None
    )
    friction: float | None = column(
        "The table's coefficient of sliding friction, as calibrated for this sitting.", default=None
    )
    direction_deg: float | None = column(
        "The direction of the slide: positive to the right of the target.", default=None
    )
    let_go_m: float | None = column(
        "Where the hand let go: negative before the release line.", default=None
    )
    deceleration_m_s2: float | None = column("This slide's own braking.", default=None)
    vanish_s: float | None = column(
        "From the onset to the first frame without the puck.", default=None
    )
    lost_frames: int | None = column("How many tracker samples lacked the puck.", default=None)


class PuckHapticTrial(Push, HapticStimulus, Trial):
    """One push, and where it would have ended without the band."""

    slide_m: float | None = column(
        "How far a free slide at that speed goes, whether or not it was seen.", default=None
    )
    error_m: float | None = column(
        "The slide minus the distance: positive past the target's centre.", default=None
    )
