"""D-2AFC in words, for a methods section."""

from collections.abc import Iterable
from math import comb

from belieflab.configs.words import counted, listed
from belieflab.experiments.d2afc.protocol import D2afcProtocol
from belieflab.experiments.size_shared.methods import balls_sentence, cues_sentence, trials_sentence


def method_sentences(protocol: D2afcProtocol) -> Iterable[str]:
    pairs, standards = comb(len(protocol.objects) + 1, 2), protocol.standards
    places = listed((f"{one.distance_m:g}" for one in standards), "or")
    same = listed((f"{one.sd_same_m:g}" for one in standards), "or")
    different = listed((f"{one.sd_different_m:g}" for one in standards), "or")
    yield (
        f"Two balls were shown on lines from the eye {protocol.separation_deg:g}° apart, and "
        f"participants chose the closer (Neupärtl, 2022). {cues_sentence(protocol)} "
        f"{balls_sentence(protocol)} One "
        f"ball was at {places} m. The other's distance was Gaussian around it, with an SD of "
        f"{same} m for balls of one kind and {different} m for different ones, drawn again within "
        f"{100 * protocol.min_difference_m:g} cm or past {protocol.max_difference_sd:g} SD. Each "
        f"pair, those of one kind included, had {counted(protocol.trials_per_pair, 'trial')}."
    )
    yield trials_sentence(protocol, pairs * protocol.trials_per_pair)
