"""The records of haptic puck sliding. Distances and speeds refer to the release line."""

from belieflab.records.schema import Record, Response, Trial


class HapticStimulus(Record):
    puck: str | None = None
    mass_kg: float
    distance_m: float
    gravity_m_s2: float


class Push(Response):
    release_speed_m_s: float | None = None
    friction: float | None = None
    """The table's, as calibrated for this sitting."""
    direction_deg: float | None = None
    """Positive to the right of the target."""
    let_go_m: float | None = None
    """Where the hand let go; negative before the line."""
    deceleration_m_s2: float | None = None
    vanish_s: float | None = None
    """From the onset to the first frame without the puck."""
    lost_frames: int | None = None


class PuckHapticTrial(Push, HapticStimulus, Trial):
    """One push, and where it would have ended without the band."""

    slide_m: float | None = None
    error_m: float | None = None
