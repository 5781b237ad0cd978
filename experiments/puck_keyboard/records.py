"""The records of keyboard puck sliding."""

from belieflab.physics.sliding import Slide, release_speed
from belieflab.records.columns import column
from belieflab.records.schema import PassiveTrial, Record, Response, Trial


class PuckStimulus(Record):
    puck: str | None = column("Which puck was shot.", default=None)
    mass_kg: float | None = column(
        "The puck's mass. A puck that never moves has none.", default=None
    )
    distance_m: float = column("From the puck to the target's centre.")
    force_n: float = column("The force on the puck while the key is down.")
    friction: float = column("The coefficient of sliding friction.")
    gravity_m_s2: float = column("The acceleration of gravity.")
    feedback: bool | None = column("Whether the outcome was shown.", default=None)


class PuckResponse(Response):
    press_s: float | None = column("From key down to key up.", default=None)


class PuckOutcome(Record):
    """Where the shot went, whether or not the participant saw it."""

    release_speed_m_s: float | None = column("The puck's speed at release.", default=None)
    slide_m: float | None = column(
        "How far a free slide at that speed goes, whether or not it was seen.", default=None
    )
    error_m: float | None = column(
        "The slide minus the distance: positive past the target's centre.", default=None
    )
    score: int | None = column("The points that were shown.", default=None)


class PuckKeyboardTrial(PuckOutcome, PuckResponse, PuckStimulus, Trial):
    """One shot."""


class Collision(PassiveTrial):
    """One collision that was shown. Rightward velocities are positive."""

    event = "collision"
    export_label = "puckcollisions"
    left_puck: str = column("The puck that came from the left.")
    right_puck: str = column("The puck that came from the right.")
    left_mass_kg: float = column("The left puck's mass.")
    right_mass_kg: float = column("The right puck's mass.")
    left_before_m_s: float = column(
        "The left puck's velocity before the impact; positive rightward."
    )
    right_before_m_s: float = column(
        "The right puck's velocity before the impact; positive rightward."
    )
    left_after_m_s: float = column("The left puck's velocity after the impact; positive rightward.")
    right_after_m_s: float = column(
        "The right puck's velocity after the impact; positive rightward."
    )


def slide_of(stimulus: PuckStimulus, press_s: float | None) -> Slide | None:
    """Return the slide that a press causes; none without a mass or a press."""
    if stimulus.mass_kg is None or press_s is None or press_s <= 0:
        return None
    speed_m_s = release_speed(stimulus.force_n, press_s, stimulus.mass_kg)
    return Slide(speed_m_s, stimulus.friction, stimulus.gravity_m_s2)
