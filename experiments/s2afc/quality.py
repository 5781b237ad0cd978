"""The quality checks for S-2AFC."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from belieflab.experiments.size_shared.quality import BallChoiceChecks
from belieflab.observers.chains import burn_in
from belieflab.physics.optics import Matrix
from belieflab.records.session import Session
from belieflab.session.quality.charts import Axis, Chart
from belieflab.session.quality.checks import MOST_CHARTS, Item, grade_of


class ChainChecks(BallChoiceChecks):
    caption = "Each line is one chain. They start apart, and should meet and then mix."

    def assess(self, session: Session) -> tuple[list[Item], list[Chart]]:
        objects: dict[str, dict[int, list[float]]] = {}
        trials: Sequence[Any] = session.trials
        for trial in trials:
            if trial.valid and trial.chain and trial.chosen_m:
                own = objects.setdefault(trial.object, {})
                own.setdefault(trial.chain, [trial.current_m]).append(trial.chosen_m)
        if not objects:
            return [Item("Chains crossed", "unknown", "There are no trials to tell from.")], []
        chains = {
            name: [np.array(own[n]) for n in sorted(own)] for name, own in sorted(objects.items())
        }
        steps = {name: burn_in(states_m) for name, states_m in chains.items()}
        parts = (f"{name}: {'no' if at is None else f'by step {at}'}" for name, at in steps.items())
        text, grade = f"{'; '.join(parts)}.", grade_of(None in steps.values())
        if grade == "look":
            text += " Where they have not, no belief is estimated."
            grade = "look" if session.finished else "unknown"
        shown = sorted(chains, key=lambda name: steps[name] is not None)[:MOST_CHARTS]
        return [Item("Chains crossed", grade, text)], [_chart(name, chains[name]) for name in shown]


def _chart(name: str, chains_m: Sequence[Matrix]) -> Chart:
    steps = Axis("step", 0, max(5, *(len(chain) - 1 for chain in chains_m)))
    sizes = Axis("diameter (cm)", 0.0, 100 * max(chain.max() for chain in chains_m))
    return Chart(name, steps, sizes, [], [list(enumerate(100 * chain)) for chain in chains_m])
