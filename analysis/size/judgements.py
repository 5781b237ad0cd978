"""The D-2AFC step (Neupärtl 2022, sections 3.4.2 and 3.4.3).

Two balls of one kind differ only in visual angle, so those trials give the perceptual noise. Let b
be log(believed / true size). Of two different balls, the one with the smaller log distance + b
seems closer, so their point of subjective equality gives the difference of their b.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from belieflab.analysis.grid import Array
from belieflab.analysis.psychometric.function import (
    MAX_LAPSE,
    FunctionPriors,
    fit_psychometric,
    prior_limits,
)
from belieflab.analysis.size.person import MIN_GAIN, Judgements, Key, Pair, SizeParticipant
from belieflab.analysis.size.settings import SizePriors
from belieflab.configs.errors import UserError
from belieflab.physics.optics import visual_angle

THRESHOLD_CORRECT = 0.75
SAME_OBJECT = "same-object trials"


@dataclass(frozen=True)
class CurveTrials:
    """The trials of one psychometric function."""

    levels: Array
    successes: Array
    floor: float


def curves_of(trials: pd.DataFrame) -> dict[Pair | str, CurveTrials]:
    """For like balls, success is being right. For a pair, it is calling the larger ball closer."""
    curves: dict[Pair | str, CurveTrials] = {}
    same = trials.loc[trials["left_object"] == trials["right_object"]]
    left, right = (
        visual_angle(same[f"{side}_size_m"], same[f"{side}_distance_m"]).to_numpy(float)
        for side in ("left", "right")
    )
    correct = (left > right) == (same["choice"] == "left").to_numpy()
    differ = left != right
    curves[SAME_OBJECT] = CurveTrials(np.log(abs(left - right)[differ]), 1.0 * correct[differ], 0.5)
    for pair, own in Pair.split(trials, "left", "right"):
        larger_left = own["left_object"] == pair.larger
        right_over_left = np.log(own["right_distance_m"] / own["left_distance_m"])
        levels = np.where(larger_left, right_over_left, -right_over_left)
        chose_larger = (larger_left == (own["choice"] == "left")).to_numpy(float)
        curves[pair] = CurveTrials(levels, chose_larger, 0.0)
    return curves


def d2afc_model(trials: pd.DataFrame, priors: SizePriors) -> Any:
    from belieflab.analysis.libraries import pm, pt

    curves = {str(name): own for name, own in curves_of(trials).items() if len(set(own.levels)) > 1}
    if not curves:
        raise UserError("The model 'd2afc' needs trials at two or more differences in distance.")
    which = np.repeat(range(len(curves)), [len(own.levels) for own in curves.values()])
    level, success = np.hstack([[own.levels, own.successes] for own in curves.values()])
    floor = np.array([own.floor for own in curves.values()])[which]
    centres, log_widths = np.stack([prior_limits(own.levels) for own in curves.values()], axis=-1)
    pairs = [name for name in curves if name != SAME_OBJECT]
    with pm.Model(coords={"curve": list(curves), "trial": range(len(which))}) as model:
        centre = pm.Uniform("centre", *centres, dims="curve")
        width = pt.exp(pm.Uniform("log_width", *log_widths, dims="curve"))
        lapse = pm.Truncated("lapse", pm.Beta.dist(1, priors.lapse), 0, MAX_LAPSE, dims="curve")

        attentive = floor + (1 - floor) * pm.math.invprobit((level - centre[which]) / width[which])
        p_success = lapse[which] / 2 + (1 - lapse[which]) * attentive
        pm.Bernoulli("success", p_success, observed=success, dims="trial")

        if SAME_OBJECT in curves:
            seen = (THRESHOLD_CORRECT - 0.5) / (0.5 * (1 - lapse[0]))
            pm.Deterministic("sigma_angle_rad", pt.exp(centre[0] + width[0] * pm.math.probit(seen)))
        if pairs:
            model.add_coord("pair", pairs)
            pm.Deterministic("log_ratio_bias", centre[-len(pairs) :], dims="pair")
    return model


def estimate_from_judgements(person: SizeParticipant, trials: pd.DataFrame) -> None:
    if person.is_one_sided("d2afc", trials["choice"]):
        return
    for name, curve in curves_of(trials).items():
        about = f"d2afc, {name}"
        if not person.has_enough(about, len(curve.levels)):
            continue
        judged = _fit(person, about, curve)
        if isinstance(name, Pair):
            person.comparisons[name] = judged
        else:
            person.discrimination = judged
        if judged.fit is None:
            continue
        if isinstance(name, Pair):
            key, draws = Key("d2afc", "log_ratio_bias", str(name)), judged.fit.centre
            shown, what, spell = curve.levels, "bias", "{:.2f}".format
        else:
            key = Key("d2afc", "sigma_angle_rad")
            draws = np.exp(judged.fit.level_at(THRESHOLD_CORRECT))
            shown, what, spell = np.exp(curve.levels), "threshold", "{:.2g} rad".format
        if (estimate := person.put_within(key, draws, shown)).is_bound:
            text = f"the {what} is {estimate.bound_text(spell)}"
            if isinstance(name, Pair):
                text += ". One ball mostly seemed closer, at all the distances shown"
            elif draws.mean() < shown.min():
                text += f". Even the smallest step, {spell(shown.min())}, was mostly judged rightly"
            else:
                text += f". Even the largest step, {spell(shown.max())}, was often judged wrongly"
            person.note(about, f"{text}, so only this bound can be given", no_estimate=True)


def _fit(person: SizeParticipant, about: str, curve: CurveTrials) -> Judgements:
    levels, successes = curve.levels, curve.successes
    if np.ptp(levels) < 1e-9:
        reason = "all trials had the same difference in distance"
    elif _is_reversed(curve):
        reason = "the farther ball was chosen, as if the task or the keys were reversed"
    else:
        random, prior = person.random(about), FunctionPriors(person.settings.priors.lapse)
        totals, shape = np.ones_like(levels), person.draws_shape
        fit = fit_psychometric(levels, successes, totals, curve.floor, random, shape, prior)
        if fit.gain >= MIN_GAIN:
            return Judgements(levels, successes, fit)
        reason = "the answers are not clearly better than guesses"
    person.give_up(about, reason)
    return Judgements(levels, successes, None)


def _is_reversed(curve: CurveTrials) -> bool:
    """Whether answers go against the distances, by three standard errors."""
    count = len(curve.levels)
    if curve.floor:
        return bool(curve.successes.mean() < 0.5 - 1.5 / np.sqrt(count))
    if np.ptp(curve.successes) == 0:
        return False
    return bool(np.corrcoef(curve.levels, curve.successes)[0, 1] < -3 / np.sqrt(count))
