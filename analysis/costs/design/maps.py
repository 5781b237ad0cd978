"""What given costs predict, before there are any data (Neupärtl 2022, figures 41 and 47)."""

import numpy as np
import pandas as pd

from belieflab.analysis.costs.aims import optimal_aim, simulate_responses
from belieflab.analysis.costs.design.settings import DesignSettings
from belieflab.analysis.report.standalone import StandaloneOutput

TILES = 19
_PARAMETERS = ("alpha", "beta", "sigma_p", "sigma_a")
OUTPUT = StandaloneOutput(
    "design",
    {
        "aims.csv": ("target", *_PARAMETERS, "aim"),
        "simulated.csv": ("participant", "condition", "source", "target", "response", *_PARAMETERS),
    },
)


def cost_name(alpha: float, beta: float) -> str:
    return f"alpha {alpha:g} beta {beta:g}"


def aim_maps(settings: DesignSettings) -> pd.DataFrame:
    """Return the aim at the middle target, for each cost function and pair of noises."""
    noise = np.linspace(*settings.noise_range, TILES)
    table = pd.DataFrame(
        [
            (np.mean(settings.targets), *own, p, a)
            for own in settings.costs
            for a in noise
            for p in noise
        ],
        columns=["target", *_PARAMETERS],
    )
    return table.assign(aim=optimal_aim(*table.to_numpy().T))


def simulated_trials(settings: DesignSettings) -> pd.DataFrame:
    """Return a table for ``import --as production``. A trial without an aim has no response."""
    parts, noise = [], {"sigma_p": settings.sigma_p, "sigma_a": settings.sigma_a}
    for number in range(1, settings.participants + 1):
        for place, (alpha, beta) in enumerate(settings.costs):
            random = np.random.default_rng([settings.seed, number, place])
            target = random.uniform(*settings.targets, settings.trials)
            response = simulate_responses(target, alpha, beta, **noise, seed=random)
            about = {"participant": f"sim{number:02}", "condition": cost_name(alpha, beta)}
            trials = {"source": "simulated", "target": target, "response": response}
            parts.append(pd.DataFrame(about | trials | {"alpha": alpha, "beta": beta} | noise))
    return pd.concat(parts, ignore_index=True)
