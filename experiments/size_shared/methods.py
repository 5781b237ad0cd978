"""The sentences that the size-belief tasks share in a methods section."""

from belieflab.configs.words import after_practice, listed, was_or_were
from belieflab.experiments.size_shared.protocol import (
    DistanceProtocol,
    ObjectsProtocol,
    SizeProtocol,
)


def cues_sentence(protocol: DistanceProtocol) -> str:
    drawn = "Within the picture, visual angle was the only cue to distance."
    if protocol.viewing == "monocular":
        return f"Participants were told to cover one eye and to keep their head still. {drawn}"
    return (
        f"{drawn} Participants were not told to cover an eye, so binocular cues could show that "
        "both balls lay on the screen."
    )


def balls_sentence(protocol: ObjectsProtocol) -> str:
    balls = (f"{name} ({100 * one.diameter_m:g} cm)" for name, one in protocol.objects.items())
    return f"The balls, with their real diameters, were {listed(balls)}."


def trials_sentence(protocol: SizeProtocol, trials: int) -> str:
    practice = after_practice(protocol.practice_trials)
    return f"In all there {was_or_were(trials, 'trial')}{practice}, and none gave feedback."
