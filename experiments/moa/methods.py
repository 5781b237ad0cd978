"""The method of adjustment in words, for a methods section."""

from collections.abc import Iterable
from math import comb

from belieflab.configs.words import counted, from_to
from belieflab.experiments.moa.protocol import MoaProtocol
from belieflab.experiments.size_shared.methods import balls_sentence, cues_sentence, trials_sentence


def method_sentences(protocol: MoaProtocol) -> Iterable[str]:
    pairs = comb(len(protocol.objects), 2)
    yield (
        f"Two different balls were shown on lines from the eye {protocol.separation_deg:g}° apart, "
        f"each starting at {from_to(protocol.start_m, 'm')}. "
        f"Participants moved one along its line, "
        f"within {from_to(protocol.range_m, 'm')}, until both seemed equally far (method of "
        f"adjustment; Neupärtl, 2022). {cues_sentence(protocol)} {balls_sentence(protocol)} "
        f"In each pair, each ball "
        f"was the moved one in {counted(protocol.trials_per_role, 'trial')}."
    )
    yield trials_sentence(protocol, 2 * pairs * protocol.trials_per_role)
