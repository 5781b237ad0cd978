"""Walking to a moving target in words, for a methods section."""

from collections.abc import Iterable

from belieflab.configs.words import counted, listed
from belieflab.experiments.interception_walk.protocol import TargetCourse, WalkProtocol


def method_sentences(protocol: WalkProtocol) -> Iterable[str]:
    target = protocol.target
    if protocol.display == "vr":
        yield (
            "Participants walked at their own pace in a VR headset, whose position was recorded in "
            f"every frame. After a run-up of {protocol.vr.run_up_m:g} m,"
        )
    else:
        yield (
            f"Participants moved through a hall on a screen at {protocol.walker_speed_m_s:g} m/s, "
            f"in a first-person view {protocol.screen.field_of_view_deg:g}° wide. The mouse set "
            f"their turning rate, at {protocol.screen.turn_deg_s:g}°/s for each screen height. "
            f"After {protocol.screen.run_up_s:g} s of moving straight,"
        )
    yield (
        f"a post appeared {target.distance_m:g} m ahead, which they had to meet (Straub and "
        f"Rothkopf, 2024). It moved at {target.speed_m_s:g} m/s to the left or right, at "
        f"{listed(f'{one:g}°' for one in target.directions_deg)} from straight ahead. Its "
        f"{counted(len(protocol.courses), 'course')} came equally often: "
        f"{'; '.join(map(_course, protocol.courses.values()))}. A trial ended within "
        f"{protocol.contact_m:g} m of the post, when the post had been missed or had left the "
        f"arena, or after {protocol.longest_s:g} s. Coming within {protocol.reach_m:g} m was a "
        "hit, which participants were told. There were "
        f"{counted(protocol.repeats * len(protocol.stimuli()), 'trial')} in shuffled rounds, after "
        f"{counted(protocol.practice_trials, 'practice trial')}."
    )


def _course(course: TargetCourse) -> str:
    parts = []
    if course.hidden_s:
        parts.append(f"hidden from {course.hidden_s[0]:g} to {course.hidden_s[1]:g} s")
    if course.change_s:
        parts.append(f"{course.speed_factor:g} times as fast after {course.change_s:g} s")
    return " and ".join(parts) or "steady"
