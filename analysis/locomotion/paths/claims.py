"""The claim ``model-based``: most people steer by a belief about the target's course."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.special import log_expit, softmax

from belieflab.analysis.claims import Claim, Verdict, despite_withheld
from belieflab.analysis.grid import Array
from belieflab.analysis.locomotion.paths.checking import MOST_GAP_DEG, SPREAD_RATIOS
from belieflab.analysis.locomotion.paths.person import WalkingPerson
from belieflab.analysis.locomotion.paths.steps import is_hidden
from belieflab.analysis.locomotion.settings import MODELS, TASK
from belieflab.configs.words import counted

ONLINE = ("cba", "smoothed", "lead")
MISFIT_LOG_BF = 10.0
"""No model is exactly right, and over a thousand strides that alone can give iLQG a small lead in
someone who steers by sight. So each person's log Bayes factor is brought this much nearer to 0."""
_SHARES = (np.arange(1000) + 0.5) / 1000
_CERTAINTY = 0.95
_SURE = 1e3
_MOST_UNEXPLAINED = 1 / 3


def share_posterior(log_bfs: Sequence[float]) -> Array:
    """Return the weight of each share of model-based people, from a flat prior."""
    own = (np.sign(log_bfs) * np.maximum(np.abs(log_bfs) - MISFIT_LOG_BF, 0))[:, None]
    each = np.logaddexp(np.log(_SHARES) + log_expit(own), np.log1p(-_SHARES) + log_expit(-own))
    return softmax(each.sum(axis=0))


def model_based_share(log_bfs: Sequence[float]) -> dict[str, float]:
    weights = share_posterior(log_bfs)
    lower, upper = np.interp([0.025, 0.975], weights.cumsum(), _SHARES)
    return {"mean": float(weights @ _SHARES), "lower": float(lower), "upper": float(upper)}


def majority_verdict(log_bfs: Sequence[float], withheld: int = 0) -> Verdict:
    """Judge whether most people are model-based."""

    def decide(values: list[float]) -> Verdict:
        majority = share_posterior(values)[_SHARES > 0.5].sum()
        if majority >= _CERTAINTY:
            return "supported"
        return "contradicted" if majority <= 1 - _CERTAINTY else "open"

    return despite_withheld(decide, log_bfs, withheld, (-_SURE, _SURE))


def model_based_claim(people: Sequence[WalkingPerson], condition: str, figure: str) -> Claim:
    """Someone whom no model fits counts as missing: they could be of either kind."""
    decided = [person for person in people if person.best]
    explained = [person for person in decided if person.is_explained]
    log_bfs, withheld = (
        [person.log_bf(*ONLINE) for person in explained],
        len(people) - len(explained),
    )
    fits = len(decided) - len(explained) <= _MOST_UNEXPLAINED * len(decided)
    verdict = majority_verdict(log_bfs, withheld) if fits else "open"
    winners = Counter(str(person.best) for person in decided)
    parts = ", ".join(f"{title} for {winners[name]}" for name, title in MODELS.items())
    text = f"The best model is {parts}."
    if log_bfs:
        share = model_based_share(log_bfs)
        text += (
            f" The share of model-based people in the population is {share['mean']:.0%} "
            f"[{share['lower']:.0%}, {share['upper']:.0%}]."
        )
    if not fits:
        text += (
            " But none of the models fits these people. If their walks were imported, check the "
            "axes, and that target_visible is 0 in the run-up and while the target was hidden."
        )
    elif verdict == "open":
        text += " More people would decide it: that takes four at least, if all are of one kind."
        if not any(is_hidden(person.walks.steps).any() for person in people):
            text += " So would trials that hide the target."
    check = (
        f"The best model, walking the same trials on its own, keeps within {MOST_GAP_DEG:g}° of "
        f"the mean direction and within a factor of {SPREAD_RATIOS[1]:g} of the scatter for "
        f"{len(explained)} of {counted(len(decided), 'participant')}."
    )
    return Claim(
        "model-based",
        "Most people steer by a belief about the target's course, and not by sight alone.",
        verdict,
        len(explained),
        text,
        rivals=(
            "constant bearing, with each person's own best gains",
            "constant bearing that smooths and remembers what it sees, and turns toward the target",
            "heading in front of the target by its seen speed, and keeping that aim while hidden",
        ),
        check=check,
        check_passed=fits,
        withheld=withheld,
        experiment=TASK,
        condition=condition,
        figure=figure,
    )
