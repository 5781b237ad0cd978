"""What each exported column means. A column that is not described here is not exported."""

from collections.abc import Iterable
from typing import Any

_UNITS = {
    **{"_m_s2": "m/s^2", "_deg_s": "deg/s", "_m_s": "m/s", "_s": "s", "_m": "m"},
    **{"_kg": "kg", "_n": "N", "_deg": "deg", "_rad": "rad"},
}
_SIDES = ("left", "right")
_MEANINGS = {
    "participant_id": "The participant's BIDS label. Unlike 007, no program reads it as a number.",
    "participant": "The participant's ID.",
    "experiment": "The task.",
    "protocol": "Numbers the task's protocols in this data set; most studies have only 1.",
    "run": "Counts the participant's sessions of this task.",
    "sitting": "1, and one more after each resumption of the session.",
    "display": "Whether the task ran on a screen or in a VR headset.",
    "condition": "The participant's condition.",
    "phase": "The part of the session. Practice is not meant to be analysed.",
    "trial": "Counts the trials of a phase, from 1.",
    "attempt": "Counts the attempts at a trial. A void attempt was repeated.",
    "valid": "Whether the attempt counts.",
    "source": "Where the data come from.",
    "onset_s": "When the stimulus appeared, from the start of the sitting.",
    "rt_s": "From the stimulus to the start of the response.",
    "void_reason": "Why the attempt does not count, in the program's words.",
    "dropped_frames": "Refreshes of the display without a new frame, until the response.",
    # Pucks
    "puck": "Which puck was shot.",
    "mass_kg": "The puck's mass. A puck that never moves has none.",
    "distance_m": "To the target's centre: from the puck, or if haptic from the release line.",
    "force_n": "The force on the puck while the key is down.",
    "friction": "The coefficient of sliding friction.",
    "gravity_m_s2": "The acceleration of gravity.",
    "feedback": "Whether the outcome was shown.",
    "press_s": "From key down to key up.",
    "release_speed_m_s": "The puck's speed at release; if haptic, referred to the release line.",
    "slide_m": "How far a free slide at that speed goes, whether or not it was seen.",
    "error_m": "The slide minus the distance: positive past the target's centre.",
    "score": "The points that were shown.",
    "direction_deg": "The direction of the slide: positive to the right of the target.",
    "let_go_m": "Where the hand let go: negative before the release line.",
    "deceleration_m_s2": "This slide's own braking.",
    "vanish_s": "From the onset to the first frame without the puck.",
    "lost_frames": "How many tracker samples lacked the puck.",
    # Collisions
    "number": "Counts the collisions of a phase, from 1.",
    **{f"{side}_puck": f"The puck that came from the {side}." for side in _SIDES},
    **{f"{side}_mass_kg": f"The {side} puck's mass." for side in _SIDES},
    **{
        f"{side}_{when}_m_s": f"The {side} puck's velocity {when} the impact; positive rightward."
        for side in _SIDES
        for when in ("before", "after")
    },
    # Sizes
    "object": "The kind of ball.",
    "true_size_m": "The real diameter of such a ball.",
    "chain": "Which of the object's Markov chains, from 1.",
    "current_m": "The diameter that is the chain's state.",
    "proposal_m": "The diameter that was proposed.",
    "proposal_side": "Where the proposed ball stood.",
    "spin_rad": "How far both balls were turned.",
    "choice": "The chosen ball: of the right size in s2afc, the closer one in d2afc.",
    "chosen_m": "The chosen diameter, which becomes the chain's state.",
    **{f"{ball}_object": f"The kind of the {ball} ball." for ball in ("fixed", "moved", *_SIDES)},
    **{f"{ball}_size_m": f"The {ball} ball's diameter." for ball in ("fixed", "moved", *_SIDES)},
    **{f"{b}_distance_m": f"From the eye to the {b} ball's centre." for b in ("fixed", *_SIDES)},
    "start_distance_m": "From the eye to the moved ball's centre, at the start.",
    "final_distance_m": "From the eye to the moved ball's centre, as confirmed.",
    "moved_side": "Where the moved ball was.",
    "at_limit": "Whether the ball was left at an end of its range.",
    "path": (
        "A JSON list of [seconds from onset, distance in m] at each change of motion. Between "
        "two of them the log distance is linear in time."
    ),
    "span_m": "The gap between the palms: the median over the frames.",
    "frames_m": "A JSON list of each frame's gap between the palms, in m.",
    "hand_distance_m": "From the camera to the hands.",
    "depth_file": "The file of the pose's depth image, which stays in the lab.",
    # Timing
    "speed_deg_s": "The grating's speed, in visual angle.",
    "contrast": "The grating's largest departure from the mean luminance, as a share of it.",
    "distance_deg": "From the grating's centre to the ring's.",
    "training": "Whether the trial is training, which is not meant to be analysed.",
    "phases_rad": "A JSON list of the phases of the harmonics in rad, the lowest first.",
    "response_s": "From the frame that removed the grating to the key going down.",
    "shown_s": "How long the grating was on the screen.",
    "error_s": "The response minus the true time of arrival: positive if late.",
    "error_deg": "How far past the ring's centre the grating's was at the press.",
    "hit": "Whether the grating's centre was inside the ring at the press.",
    "ref_speed_deg_s": "The reference grating's speed.",
    "ref_contrast": "The reference grating's contrast.",
    "test_speed_deg_s": "The test grating's speed.",
    "test_contrast": "The test grating's contrast.",
    "test_faster": "Whether the test grating was judged the faster.",
    # Production
    "target": "The magnitude to be produced, in the study's own unit.",
    "response": "The magnitude that was produced, in the same unit.",
}
_SOURCES = {
    "human": "Recorded from a person by belieflab.",
    "pilot": "A pilot session.",
    "simulated": "Simulated: made by a model, not by a person.",
    "imported": "Imported from another program's table.",
}
LIST_COLUMNS = ("path", "frames_m", "phases_rad")


def described(columns: Iterable[str]) -> list[str]:
    return [name for name in columns if name in _MEANINGS]


def entry(column: str) -> dict[str, Any]:
    """Return a column's description as BIDS has it."""
    found: dict[str, Any] = {"Description": _MEANINGS[column]}
    unit = next((unit for end, unit in _UNITS.items() if column.endswith(end)), None)
    if unit and column not in LIST_COLUMNS:  # In BIDS, a column with a unit holds single numbers.
        found["Units"] = unit
    return found | ({"Levels": _SOURCES} if column == "source" else {})
