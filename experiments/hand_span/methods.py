"""The hand span in words, for a methods section."""

from collections.abc import Iterable

from belieflab.configs.words import counted, was_or_were
from belieflab.experiments.hand_span.protocol import HandSpanProtocol
from belieflab.experiments.size_shared.methods import balls_sentence


def method_sentences(protocol: HandSpanProtocol) -> Iterable[str]:
    yield (
        "Participants held an imagined ball between parallel palms, in front of a depth camera "
        f"(Neupärtl, 2022). {balls_sentence(protocol)} "
        f"There {was_or_were(protocol.rounds, 'round')}, with "
        "each ball once in random order. The span was the median gap between the palms over "
        f"{counted(protocol.frames, 'frame')}. A pose was void if those took over "
        f"{protocol.max_capture_s:g} s, or spread by over {100 * protocol.max_spread_m:g} cm."
    )
