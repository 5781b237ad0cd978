"""S-2AFC in words, for a methods section."""

from collections.abc import Iterable

from belieflab.configs.words import counted, from_to, listed
from belieflab.experiments.s2afc.protocol import S2afcProtocol
from belieflab.experiments.size_shared.methods import balls_sentence, trials_sentence


def method_sentences(protocol: S2afcProtocol) -> Iterable[str]:
    chains = sum(len(entry.chain_starts_m) for entry in protocol.objects.values())
    steps = listed(f"{100 * one.step_m:g} cm ({name})" for name, one in protocol.objects.items())
    ahead_m, shown = protocol.table.distance_m + protocol.seat_back_m, "in a VR headset"
    if protocol.display == "screen":
        gaze = "straight ahead" if protocol.view == "level" else "down at the table"
        shown = (
            "in perspective on a screen, as seen by an eye "
            f"{100 * protocol.table.eye_above_m:g} cm over the table that looks {gaze}"
        )
    yield (
        f"Two balls of one kind and of different sizes stood {100 * protocol.table.gap_m:g} cm "
        f"apart on a table, {ahead_m:g} m ahead, {shown}. "
        "Participants chose the one whose size looked right, which became the state of a Markov "
        f"chain (Neupärtl, 2022). {balls_sentence(protocol)} The {chains} interleaved chains had "
        f"{counted(protocol.trials_per_chain, 'trial')} each. A proposal was a Gaussian step "
        f"with an SD of {steps}, drawn again outside {from_to(protocol.step_limits_sd, 'SD')}."
    )
    if protocol.display == "vr" and protocol.adaptation_s:
        yield f"Each sitting began with {protocol.adaptation_s:g} s of looking around the room."
    yield trials_sentence(protocol, chains * protocol.trials_per_chain)
