"""Haptic puck sliding in words, for a methods section."""

from collections.abc import Iterable

from belieflab.configs.words import after_practice, from_to, listed, was_or_were
from belieflab.experiments.puck_haptic.protocol import PuckHapticProtocol


def method_sentences(protocol: PuckHapticProtocol) -> Iterable[str]:
    masses = listed((f"{mass:g} kg ('{name}')" for name, mass in protocol.conditions.items()), "or")
    yield (
        f"Participants wore a VR headset and pushed a real, tracked puck of {masses} along a real "
        f"table, at a virtual target {from_to(protocol.distance_m, 'm')} past a release line "
        f"(drawn uniformly; Neupärtl, 2022). There {was_or_were(protocol.trials, 'trial')}"
        f"{after_practice(protocol.practice_trials)}. The puck and the target vanished at the "
        "release, so there was no feedback. The measure was the speed of the free slide, referred "
        "to the line with the table's measured friction."
    )
