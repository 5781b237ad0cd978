"""The records of keyboard puck sliding."""

from belieflab.physics.sliding import Slide, release_speed
from belieflab.records.schema import PassiveTrial, Record, Response, Trial


class PuckStimulus(Record):
    puck: str | None = None
    mass_kg: float | None = None
    distance_m: float
    force_n: float
    friction: float
    gravity_m_s2: float
    feedback: bool | None = None


class PuckResponse(Response):
    press_s: float | None = None


class PuckOutcome(Record):
    """Where the shot went, whether or not the participant saw it."""

    release_speed_m_s: float | None = None
    slide_m: float | None = None
    error_m: float | None = None
    """Positive past the target's centre."""
    score: int | None = None


class PuckKeyboardTrial(PuckOutcome, PuckResponse, PuckStimulus, Trial):
    """One shot."""


class Collision(PassiveTrial):
    """One collision that was shown. Rightward velocities are positive."""

    event = "collision"
    left_puck: str
    right_puck: str
    left_mass_kg: float
    right_mass_kg: float
    left_before_m_s: float
    right_before_m_s: float
    left_after_m_s: float
    right_after_m_s: float


def slide_of(stimulus: PuckStimulus, press_s: float | None) -> Slide | None:
    """Return the slide that a press causes; none without a mass or a press."""
    if stimulus.mass_kg is None or press_s is None or press_s <= 0:
        return None
    speed_m_s = release_speed(stimulus.force_n, press_s, stimulus.mass_kg)
    return Slide(speed_m_s, stimulus.friction, stimulus.gravity_m_s2)
