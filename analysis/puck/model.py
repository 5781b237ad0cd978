"""The interaction model (Neupärtl 2022, eq. 22 to 24) and its rivals, in PyMC.

    percept   ~ LogNormal(median x, σx)
    intention = m √(2 μ g x0) · growth(percept),   over the force F where the action is a press
    action    ~ LogNormal(mean, median or mode at the intention, σt)

``growth`` is one of the four rules of ``rules.py``, and x0 is a series' middle distance. With the
percept integrated out, the log action is normal with the variance γ² σx² + σt², where γ is the
rule's slope on log axes. That of ``affine`` varies a little, and is taken at x0. A share of this
variance drifts from shot to shot, as in ``drift.py``.

This is the one definition. The quadrature of ``evidence.py`` is tested against its ``logp``.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from belieflab.analysis.puck.blocks import Block, blocks_of
from belieflab.analysis.puck.drift import simulate_noise
from belieflab.analysis.puck.rules import EXPONENTS, LOSS_SHIFT, MODELS
from belieflab.analysis.puck.settings import LogUniform, PuckSettings
from belieflab.analysis.puck.shots import shots_by_task
from belieflab.analysis.puck.tasks import HAPTIC, KEYBOARD_PHYSICS, ShootingTask
from belieflab.configs.analysis import AnalysisSettings, load_analysis_settings
from belieflab.configs.errors import UserError, suggest


def build_model(
    trials: pd.DataFrame, model: str, settings: AnalysisSettings | PuckSettings | None = None
) -> Any:
    """Return one rule for the shots of one task, as a PyMC model.

    Each person has their own parameters in each phase, as in the report. The noise is always
    fitted, whatever ``puck.noise_from`` says.

    Parameters
    ----------
    trials
        Needs ``distance_m`` and ``press_s``, and may have the other columns of `analyze_pucks`.
        Without ``force_n`` and ``friction`` the default protocol's are taken. Where
        ``participant``, ``phase`` or ``puck`` has several values, it becomes a dimension, and so
        does ``condition`` if a person has several. Shots are ordered by ``run`` and ``trial``, or
        else by the table's index.
    model
        "newtonian", "linear", "affine" or "power".
    settings
        The analysis settings, or their ``puck``: the priors, the loss and ``drift``.

    Returns
    -------
    pymc.Model
        It observes ``press_s``, or ``impulse_n_s`` in the haptic task, along the dimension
        ``shot``. With drift, the likelihood of a shot is that given the earlier ones.

    Examples
    --------
    >>> shots = pd.DataFrame({"distance_m": [1, 2, 3, 4], "press_s": [0.6, 0.8, 1.1, 1.2]})
    >>> [prior.name for prior in build_model(shots, "newtonian").free_RVs]
    ['mass_kg', 'sigma_x', 'sigma_action', 'log_drift_share', 'log_drift_shots']
    """
    from belieflab.analysis.libraries import pm, pt
    from belieflab.analysis.puck.pointwise import drifting_logp

    if model not in MODELS:
        raise UserError(f"There is no puck model '{model}'. {suggest(model, MODELS)}")
    settings = settings or load_analysis_settings()
    own = settings if isinstance(settings, PuckSettings) else settings.puck
    blocks, rows = _blocks(trials)
    shots, task, priors = _one_table(blocks), blocks[0].task, own.priors
    coords = _coords(shots)
    series = tuple(dim for dim in coords if dim != "puck") or None
    x, x0 = shots["distance_m"].to_numpy(), shots["middle_m"].to_numpy()

    def per_shot(variable: Any) -> Any:
        """Pick each shot's value by its participant, phase and puck."""
        dims = list(coords)[: variable.ndim]
        index = tuple(pd.Index(coords[dim]).get_indexer(shots[dim]) for dim in dims)
        return variable[index] if dims else variable

    with pm.Model(coords=coords | {"shot": rows}) as built:
        # Under a rival, this is the mass for which the action at the middle distance is right.
        mass = task.mass_prior(priors)
        mass_kg = pm.Gamma("mass_kg", mass.shape, mass.rate, dims=tuple(coords) or None)
        sigma_x = pm.Gamma("sigma_x", priors.sigma_x.shape, priors.sigma_x.rate, dims=series)
        motor = priors.sigma_action
        sigma_action = pm.Gamma("sigma_action", motor.shape, motor.rate, dims=series)

        if model == "affine":
            c = per_shot(_log_uniform("offset_m", priors.offset_m, series))
            log_growth, slope = pt.log((x + c) / (x0 + c)), x0 / (x0 + c)
        elif model == "power":
            exponent = pm.Normal("exponent", priors.exponent.mean, priors.exponent.sd, dims=series)
            log_growth, slope = per_shot(exponent) * np.log(x / x0), per_shot(exponent)
        else:
            log_growth, slope = EXPONENTS[model] * np.log(x / x0), EXPONENTS[model]

        log_intention = pt.log(per_shot(mass_kg) * shots["action_per_kg"].to_numpy()) + log_growth
        mu = log_intention + LOSS_SHIFT[own.loss] * per_shot(sigma_action) ** 2
        sigma = pt.sqrt((slope * per_shot(sigma_x)) ** 2 + per_shot(sigma_action) ** 2)

        name = "impulse_n_s" if task == HAPTIC else "press_s"
        observed = {"observed": shots["action"].to_numpy(), "dims": "shot"}
        if own.drift:
            share = _log_uniform("drift_share", priors.drift_share, series)
            correlation = 1 - 1 / _log_uniform("drift_shots", priors.drift_shots, series)
            position = shots["position"].to_numpy()
            pm.CustomDist(
                name,
                *pt.broadcast_arrays(mu, sigma, per_shot(share), per_shot(correlation)),
                logp=partial(drifting_logp, position),
                random=partial(_drifting_random, position),
                **observed,
            )
        else:
            pm.LogNormal(name, mu, sigma, **observed)
    return built


def describe_priors(
    settings: PuckSettings, tasks: Iterable[ShootingTask], with_rivals: bool = True
) -> list[str]:
    """List the priors of `build_model` for a report, without the wait for PyMC to load."""
    priors = settings.priors
    gammas = {f"mass_kg ({task.name} task)": task.mass_prior(priors) for task in tasks}
    gammas |= {"sigma_x": priors.sigma_x, "sigma_action": priors.sigma_action}
    normals = {"exponent": priors.exponent} if with_rivals else {}
    ranges = {"offset_m": priors.offset_m} if with_rivals else {}
    if settings.drift:
        ranges |= {"drift_share": priors.drift_share, "drift_shots": priors.drift_shots}
    return [
        *(f"{name} ~ Gamma(shape={p.shape:g}, rate={p.rate:g})" for name, p in gammas.items()),
        *(f"{name} ~ Normal(mean={own.mean:g}, sd={own.sd:g})" for name, own in normals.items()),
        *(f"{name} ~ LogUniform({own.lower:g}, {own.upper:g})" for name, own in ranges.items()),
    ]


def _log_uniform(name: str, prior: LogUniform, dims: tuple[str, ...] | None) -> Any:
    from belieflab.analysis.libraries import pm, pt

    log_value = pm.Uniform(f"log_{name}", np.log(prior.lower), np.log(prior.upper), dims=dims)
    return pm.Deterministic(name, pt.exp(log_value), dims=dims)


def _drifting_random(position: Any, mu: Any, sigma: Any, *drift: Any, rng: Any, size: Any) -> Any:
    share, correlation = (np.broadcast_to(one, size or mu.shape) for one in drift)
    return np.exp(mu + sigma * simulate_noise(position, share, correlation, rng))


def _blocks(trials: pd.DataFrame) -> tuple[list[Block], list[Any]]:
    """Return the series, and for each of their shots the label of its row in ``trials``."""
    defaults: dict[str, Any] = {"participant": ""}
    if "press_s" in trials:
        defaults |= KEYBOARD_PHYSICS
    absent = {name: value for name, value in defaults.items() if name not in trials}
    by_task = shots_by_task(trials.assign(**absent))
    if len(by_task) > 1:
        raise UserError("A puck model takes one task. Select its trials by the column experiment.")
    for task, shots in by_task.items():
        if blocks := blocks_of(shots, task):
            rows = shots.loc[shots["usable"], "row"]
            return blocks, list(rows) if rows.is_unique else list(range(len(rows)))
    raise UserError("There is no valid shot with a positive distance and action to model.")


def _one_table(blocks: Sequence[Block]) -> pd.DataFrame:
    return pd.concat(
        pd.DataFrame(
            block.about
            | {
                "puck": np.array(block.pucks)[block.puck_index],
                "position": np.arange(len(block.action)),
                "distance_m": block.distance_m,
                "middle_m": block.middle_m,
                "action_per_kg": block.action_per_kg,
                "action": block.action,
            }
        )
        for block in blocks
    )


def _coords(shots: pd.DataFrame) -> dict[str, list[str]]:
    dims = [
        dim for dim in ("participant", "condition", "phase", "puck") if shots[dim].nunique() > 1
    ]
    if "condition" in dims and shots.groupby("participant")["condition"].nunique().max() == 1:
        dims.remove("condition")
    return {dim: list(shots[dim].unique()) for dim in dims}
