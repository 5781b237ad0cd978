"""The interaction model (Neupärtl 2022, eq. 22 to 24), with the percept integrated out.

    percept   ~ LogNormal(median x, σx)
    intention = m √(2 μ g x0) / F · (percept / x0)^γ
    press     ~ LogNormal(mean, median or mode at the intention, σt)

γ is ½ under ``newtonian``, where m is the mass belief and x0 cancels; 1 under ``linear``; and free
under ``power``. All three share the prior on m, and so on the press at the middle distance x0: the
unit of length decides nothing. Without the percept, in the y and z of a block,

    y ~ Normal(log m + γ z + c σt², γ² σx² + σt²),   c = -½, 0 or 1 by the loss.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from belieflab.analysis.grid import Array
from belieflab.analysis.libraries import pm, pt
from belieflab.analysis.puck.blocks import Block
from belieflab.analysis.sampling import Parameter, Posterior, compile_model, sample
from belieflab.configs.analysis import AnalysisSettings, PuckPriors

EXPONENTS = {"newtonian": 0.5, "linear": 1.0}
MODELS = (*EXPONENTS, "power")
LOSS_SHIFT = {"quadratic": -0.5, "absolute": 0.0, "zero-one": 1.0}


@dataclass(frozen=True)
class Noise:
    sigma_x: float
    sigma_action: float


def build_model(pucks: int, priors: PuckPriors) -> Any:
    """Return one PyMC model for all three rules, so that it is compiled only once."""
    with pm.Model() as model:
        counts = pm.Data("counts", np.ones(pucks))
        means = pm.Data("means", np.zeros((2, pucks)))
        scatter = pm.Data("scatter", np.eye(2))
        loss_shift = pm.Data("loss_shift", np.array(0.0))
        # An exponent with an SD of 0 is fixed, and so is noise that is given as a positive value.
        exponent_prior = pm.Data("exponent_prior", np.zeros(2))
        fixed_noise = pm.Data("fixed_noise", np.zeros(2))

        mass_prior = pm.Data("mass_prior", np.ones(2))

        mass = pm.Gamma("mass", mass_prior[0], mass_prior[1], shape=pucks)
        free_x = pm.Gamma("sigma_x", priors.sigma_x.shape, priors.sigma_x.rate)
        free_t = pm.Gamma("sigma_action", priors.sigma_action.shape, priors.sigma_action.rate)
        sigma_x = pt.switch(fixed_noise[0] > 0, fixed_noise[0], free_x)
        sigma_t = pt.switch(fixed_noise[1] > 0, fixed_noise[1], free_t)
        gamma = exponent_prior[0] + exponent_prior[1] * pm.Normal("standard_exponent")

        variance = gamma**2 * sigma_x**2 + sigma_t**2
        expected = pt.log(mass) + gamma * means[1] + loss_shift * sigma_t**2
        between = pt.sum(counts * (means[0] - expected) ** 2)
        within = scatter[0, 0] - 2 * gamma * scatter[0, 1] + gamma**2 * scatter[1, 1]
        pm.Potential(
            "presses", -(counts.sum() * pt.log(variance) + (within + between) / variance) / 2
        )
    return model


def fit(
    block: Block, model: str, settings: AnalysisSettings, pucks: int, noise: Noise | None = None
) -> Posterior:
    """Sample one model for one block. ``pucks`` is the most that any block has."""
    priors = settings.puck.priors
    exponent = (
        (EXPONENTS[model], 0.0)
        if model in EXPONENTS
        else (priors.exponent.mean, priors.exponent.sd)
    )
    spare = (0, pucks - len(block.pucks))  # A spare puck has no shots, and keeps its prior.
    mass_prior = block.task.mass_prior(priors)
    compiled = _compiled(pucks, priors).with_data(
        mass_prior=(mass_prior.shape, mass_prior.rate),
        counts=np.pad(block.counts, spare),
        means=np.pad(block.means, ((0, 0), spare)),
        scatter=block.scatter,
        loss_shift=LOSS_SHIFT[settings.puck.loss],
        exponent_prior=exponent,
        fixed_noise=(noise.sigma_x, noise.sigma_action) if noise else (0.0, 0.0),
    )
    report = partial(_parameters, block, model, exponent, noise)
    return sample(compiled, report, settings.sampling, (block.label, block.condition, model))


@lru_cache(maxsize=4)
def _compiled(pucks: int, priors: PuckPriors) -> Any:
    return compile_model(build_model(pucks, priors))


def _parameters(
    block: Block,
    model: str,
    exponent: tuple[float, float],
    noise: Noise | None,
    draws: Mapping[str, Array],
) -> dict[Parameter, Array]:
    """Name what a model is about. ``factor`` is k in: intended press = k · distance^γ."""
    gamma = exponent[0] + exponent[1] * draws["standard_exponent"]
    parameters = {}
    for index, puck in enumerate(block.pucks):
        mass = draws["mass"][..., index]
        if model == "newtonian":
            parameters["mass_kg", puck] = mass
        else:
            middle_action = mass * block.action_per_kg[block.puck_index == index].mean()
            parameters["factor", puck] = middle_action / block.middle_m**gamma
    if model == "power":
        parameters["exponent", ""] = gamma
    if noise is None:
        parameters["sigma_total", ""] = np.hypot(gamma * draws["sigma_x"], draws["sigma_action"])
        parameters["sigma_x", ""] = draws["sigma_x"]
        parameters["sigma_action", ""] = draws["sigma_action"]
    return parameters
