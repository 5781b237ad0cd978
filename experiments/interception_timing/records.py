"""The records of interception timing."""

from belieflab.records.columns import column
from belieflab.records.schema import Record, Response, Trial


class TimingStimulus(Record):
    speed_deg_s: float = column("The grating's speed, in visual angle.")
    contrast: float = column(
        "The grating's largest departure from the mean luminance, as a share of it."
    )
    distance_deg: float = column("From the grating's centre to the ring's.")
    feedback: bool | None = column("Whether the outcome was shown.", default=None)
    training: bool = column(
        "Whether the trial is training, which is not meant to be analysed.",
        default=False,
        json_schema_extra={"tidy": False},
    )
    phases_rad: tuple[float, ...] | None = column(
        "A JSON list of the phases of the harmonics in rad, the lowest first.", default=None
    )


class TimedPress(Response):
    response_s: float | None = column(
        "From the frame that removed the grating to the key going down.", default=None
    )
    shown_s: float | None = column("How long the grating was on the screen.", default=None)


class TimingTrial(TimedPress, TimingStimulus, Trial):
    """When would the vanished grating reach the ring?"""

    error_s: float | None = column(
        "The response minus the true time of arrival: positive if late.", default=None
    )
    error_deg: float | None = column(
        "How far past the ring's centre the grating's was at the press.", default=None
    )
    hit: bool | None = column(
        "Whether the grating's centre was inside the ring at the press.", default=None
    )


def timing_outcome(
    speed_deg_s: float, distance_deg: float, response_s: float, ring_radius_deg: float
) -> dict[str, float | bool]:
    """Return the columns that follow from a press, whether or not the participant saw them."""
    error_deg = speed_deg_s * response_s - distance_deg
    hit = abs(error_deg) <= ring_radius_deg
    return {"error_s": error_deg / speed_deg_s, "error_deg": error_deg, "hit": hit}
