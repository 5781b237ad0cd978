"""The claim that a real puck brings out Newtonian physics, which a key does not."""

from collections.abc import Mapping, Sequence

from belieflab.analysis.claims import Claim, Verdict
from belieflab.analysis.embodiment.players import PlayerFit
from belieflab.analysis.puck.claims import newtonian_claim
from belieflab.analysis.puck.rules import RIVALS
from belieflab.analysis.puck.tasks import HAPTIC, KEYBOARD


def embodiment_verdict(hand: Verdict, key: Verdict) -> Verdict:
    """Join the two groups' verdicts on a Newtonian majority.

    Both halves must hold. A keyboard group whose shots say little is no sign of a difference.
    """
    if hand == "contradicted" or key == "supported":
        return "contradicted"
    return "supported" if (hand, key) == ("supported", "contradicted") else "open"


def embodiment_claim(
    groups: Mapping[str, Sequence[PlayerFit]], withheld: Mapping[str, int]
) -> Claim:
    hand, key = (
        newtonian_claim(
            [one.fit.evidence for one in groups.get(task.name, ()) if one.fit.evidence],
            withheld.get(task.name, 0),
            task,
            "",
        )
        for task in (HAPTIC, KEYBOARD)
    )
    texts, checks = [], []
    for where, own in (("With a real puck", hand), ("At the keyboard", key)):
        if own.people:
            texts.append(f"{where}, a Newtonian majority is {own.verdict}. {own.text}")
            checks.append(f"{where}: {own.check}")
        else:
            texts.append(f"{where}, nobody has a fit from before any feedback. Run such a group.")
    return Claim(
        "embodiment",
        "Without feedback, most people follow Newton with a real puck, and not at the keyboard.",
        embodiment_verdict(hand.verdict, key.verdict),
        len({one.fit.block.participant for players in groups.values() for one in players}),
        " ".join(texts),
        rivals=(*RIVALS, "Newton in both tasks"),
        check=" ".join(checks),
        withheld=hand.withheld + key.withheld,
        figure="predictions",
    )
