"""The interaction model (Neupärtl 2022, eq. 22 to 24), with the percept integrated out.

    percept   ~ LogNormal(median x, σx)
    intention = m √(2 μ g x0) · (percept / x0)^γ,   over the force F where the action is a press
    action    ~ LogNormal(mean, median or mode at the intention, σt)

γ is ½ under ``newtonian``, where m is the mass belief and x0 cancels; 1 under ``linear``; and free
under ``power``. All three share the prior on m, and so on the action at the middle distance x0: the
unit of length decides nothing. Without the percept, in the y and z of a block,

    y ~ Normal(log m + γ z + c σt², γ² σx² + σt²),   c = -½, 0 or 1 by the loss.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from belieflab.analysis.grid import Array
from belieflab.analysis.puck.blocks import Block
from belieflab.analysis.puck.settings import PuckSettings
from belieflab.analysis.sampling import Parameter, Posterior, compile_once, sample
from belieflab.configs.analysis import Gamma, Sampling

EXPONENTS = {"newtonian": 0.5, "linear": 1.0}
MODELS = (*EXPONENTS, "power")
LOSS_SHIFT = {"quadratic": -0.5, "absolute": 0.0, "zero-one": 1.0}
_USUAL_EXPONENTS = EXPONENTS | {"power": 0.75}
_PER_BLOCK, _PER_PUCK = 12, 3


@dataclass(frozen=True)
class FixedNoise:
    sigma_x: float
    sigma_action: float


@dataclass(frozen=True)
class Variables:
    """Values of the model's own variables, with one row for each draw."""

    log_mass: Array
    """With one column for each puck. The others have one column."""
    gamma: Array
    sigma_x: Array
    sigma_t: Array

    @property
    def sigma_total(self) -> Array:
        return np.hypot(self.gamma * self.sigma_x, self.sigma_t)

    def expected_y(self, block: Block, loss: str) -> Array:
        """Return each draw's mean of y, for each shot."""
        slope = self.gamma * block.y_and_z[1]
        return self.log_mass[:, block.puck_index] + slope + LOSS_SHIFT[loss] * self.sigma_t**2


def build_model(pucks: int, chains: int, sigma_x_prior: Gamma, sigma_t_prior: Gamma) -> Any:
    """Return one PyMC model for all three rules and both tasks, so that it is compiled only once.

    Each variable has one independent copy for each chain. The data are one vector, because every
    further container adds to the time of compiling.
    """
    from belieflab.analysis.libraries import pm, pt

    size = _PER_BLOCK + _PER_PUCK * pucks
    with pm.Model(check_bounds=False) as model:
        data = pm.Data("data", np.ones(size))
        values = (data[index] for index in range(size))
        shape, rate, gamma_mean, gamma_sd, usual_gamma, fixed_x, fixed_t, *rest = values
        shift, shots, yy, yz, zz, *own = rest

        def add_gamma_prior(name: str, log_value: Any, shape: Any, rate: Any) -> None:
            pm.Potential(f"{name}_prior", shape * log_value - rate * pt.exp(log_value))

        # The data pin down the total noise and leave its split open. In σx and σt that is a curved
        # ridge, on which chains diverge. The Jacobian to log σx and log σt is constant.
        total, split = pm.Flat("log_total", shape=chains), pm.Flat("split", shape=chains)
        log_x, log_t = total - pt.softplus(-split) / 2, total - pt.softplus(split) / 2
        log_x -= pt.log(usual_gamma)
        add_gamma_prior("sigma_x", log_x, sigma_x_prior.shape, sigma_x_prior.rate)
        add_gamma_prior("sigma_t", log_t, sigma_t_prior.shape, sigma_t_prior.rate)

        # An exponent with an SD of 0 is fixed, and so is noise that is given as a positive value.
        gamma = gamma_mean + gamma_sd * pm.Normal("standard_exponent", shape=chains)
        sigma_x = pt.switch(fixed_x > 0, fixed_x, pt.exp(log_x))
        sigma_t = pt.switch(fixed_t > 0, fixed_t, pt.exp(log_t))

        squares = yy - 2 * gamma * yz + gamma**2 * zz
        for puck in range(pucks):
            count, mean_y, mean_z = own[puck::pucks]
            log_mass = pm.Flat(f"log_mass_{puck}", shape=chains)
            add_gamma_prior(f"mass_{puck}", log_mass, shape, rate)
            squares += count * (mean_y - log_mass - gamma * mean_z - shift * sigma_t**2) ** 2
        variance = gamma**2 * sigma_x**2 + sigma_t**2
        pm.Potential("actions", -(shots * pt.log(variance) + squares / variance) / 2)
    return model


def fit(
    block: Block,
    model: str,
    settings: PuckSettings,
    sampling: Sampling,
    noise: FixedNoise | None = None,
) -> Posterior:
    """Sample one model for one block. No other block has any say in the draws."""
    priors = settings.priors
    mass_prior = block.task.mass_prior(priors)
    exponent = (
        (EXPONENTS[model], 0.0)
        if model in EXPONENTS
        else (priors.exponent.mean, priors.exponent.sd)
    )
    # One compiled model serves 1 or 2 pucks, the next 3 or 4. A spare puck keeps its prior.
    pucks = max(2, 1 << (len(block.pucks) - 1).bit_length())
    own = np.pad([block.counts, *block.means], ((0, 0), (0, pucks - len(block.pucks))))
    data = [
        *(mass_prior.shape, mass_prior.rate, *exponent, _USUAL_EXPONENTS[model]),
        *((noise.sigma_x, noise.sigma_action) if noise else (0.0, 0.0)),
        *(LOSS_SHIFT[settings.loss], len(block.action), *block.scatter[np.triu_indices(2)]),
        *own.ravel(),
    ]
    compiled = compile_once(
        build_model, pucks, sampling.chains, priors.sigma_x, priors.sigma_action
    )
    report = partial(_parameters, block, model, exponent, noise)
    key = (block.task.name, block.participant, block.condition, block.phase, model)
    return sample(compiled.with_data(data=data), report, sampling, key, in_one_batch=True)


def split_noise(gamma: float, log_total: Array, logit_share: Array) -> tuple[Array, Array]:
    """Return σx and σt, from the total noise and the share of its variance that is perceptual."""
    total = np.exp(log_total)
    return total * np.sqrt(expit(logit_share)) / gamma, total * np.sqrt(expit(-logit_share))


def variables_of(
    block: Block, model: str, posterior: Posterior, noise: FixedNoise | None, step: int = 1
) -> Variables:
    """Turn every ``step``-th draw of the reported parameters back into the model's variables."""
    draws = {
        key: values.reshape(-1, 1)[::step].astype(float) for key, values in posterior.draws.items()
    }
    name = "mass_kg" if model == "newtonian" else "factor"
    scales = np.hstack([draws[name, puck] for puck in block.pucks])
    ones = np.ones((len(scales), 1))
    gamma = ones * EXPONENTS[model] if model in EXPONENTS else draws["exponent", ""]
    if model != "newtonian":
        scales = scales * block.middle_m**gamma / block.mean_action_per_kg
    if noise:
        return Variables(np.log(scales), gamma, ones * noise.sigma_x, ones * noise.sigma_action)
    return Variables(np.log(scales), gamma, draws["sigma_x", ""], draws["sigma_action", ""])


def _parameters(
    block: Block,
    model: str,
    exponent: tuple[float, float],
    noise: FixedNoise | None,
    draws: Mapping[str, Array],
) -> dict[Parameter, Array]:
    """Name what a model is about. ``factor`` is k in: intended action = k · distance^γ."""
    gamma = exponent[0] + exponent[1] * draws["standard_exponent"]
    parameters = {}
    for index, (puck, per_kg) in enumerate(zip(block.pucks, block.mean_action_per_kg, strict=True)):
        mass = np.exp(draws[f"log_mass_{index}"])
        if model == "newtonian":
            parameters["mass_kg", puck] = mass
        else:
            parameters["factor", puck] = mass * per_kg / block.middle_m**gamma
    if model == "power":
        parameters["exponent", ""] = gamma
    if noise is None:
        sigma_x, sigma_t = split_noise(_USUAL_EXPONENTS[model], draws["log_total"], draws["split"])
        parameters["sigma_total", ""] = np.hypot(gamma * sigma_x, sigma_t)
        parameters["sigma_x", ""] = sigma_x
        parameters["sigma_action", ""] = sigma_t
    return parameters
