"""The records of S-2AFC. Sizes are diameters; distances run to the centre."""

from belieflab.experiments.size_shared.records import Choice, Side
from belieflab.records.columns import column
from belieflab.records.schema import Record, Trial


class S2afcStimulus(Record):
    object: str = column("The kind of ball.")
    true_size_m: float | None = column("The real diameter of such a ball.", default=None)
    chain: int | None = column("Which of the object's Markov chains, from 1.", default=None)
    current_m: float = column("The diameter that is the chain's state.")
    proposal_m: float = column("The diameter that was proposed.")
    proposal_side: Side | None = column("Where the proposed ball stood.", default=None)
    spin_rad: float | None = column("How far both balls were turned.", default=None)


class S2afcTrial(Choice, S2afcStimulus, Trial):
    """Which of two sizes looks right? The chosen one becomes the chain's state."""

    choice: Side | None = column("The ball whose size looked right.", default=None)
    chosen_m: float | None = column(
        "The chosen diameter, which becomes the chain's state.", default=None
    )
