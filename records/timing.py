"""The records of interception timing, and of the speed comparisons that predict it."""

from belieflab.records.schema import Record, Response, Trial


class TimingStimulus(Record):
    speed_deg_s: float
    contrast: float
    distance_deg: float
    """From the grating's centre to the ring's."""
    feedback: bool | None = None
    training: bool = False
    phases_rad: tuple[float, ...] | None = None
    """Of the grating's harmonics, the lowest first."""


class TimedPress(Response):
    response_s: float | None = None
    """From the frame that removed the grating to the key going down."""
    shown_s: float | None = None
    """How long the grating was really on the screen."""


class TimingTrial(TimedPress, TimingStimulus, Trial):
    """When would the vanished grating reach the ring?"""

    error_s: float | None = None
    """Positive if the press was late."""
    error_deg: float | None = None
    """How far past the ring's centre the grating's was at the press."""
    hit: bool | None = None


class SpeedComparison(Trial):
    """Which of two gratings seemed faster?"""

    ref_speed_deg_s: float
    ref_contrast: float
    test_speed_deg_s: float
    test_contrast: float
    test_faster: bool | None = None


def timing_outcome(
    speed_deg_s: float, distance_deg: float, response_s: float, ring_radius_deg: float
) -> dict[str, float | bool]:
    """Return the columns that follow from a press, whether or not the participant saw them."""
    error_deg = speed_deg_s * response_s - distance_deg
    hit = abs(error_deg) <= ring_radius_deg
    return {"error_s": error_deg / speed_deg_s, "error_deg": error_deg, "hit": hit}
