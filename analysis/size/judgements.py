"""The D-2AFC step (Neupärtl 2022, sections 3.4.2 and 3.4.3).

Two balls of one kind differ only in visual angle, so those trials give the perceptual noise. Let b
be log(believed / true size). Of two different balls, the one with the smaller log distance + b
seems closer, so their point of subjective equality gives the difference of their b.
"""

import numpy as np
import pandas as pd

from belieflab.analysis.grid import Array
from belieflab.analysis.psychometric import fit_psychometric
from belieflab.analysis.sampling import interval
from belieflab.analysis.size.person import MIN_GAIN, Judgements, Key, Pair, SizeParticipant
from belieflab.physics.optics import visual_angle

THRESHOLD_CORRECT = 0.75


def estimate_from_judgements(person: SizeParticipant, trials: pd.DataFrame) -> None:
    if person.is_one_sided("d2afc", trials["choice"]):
        return
    same = trials["left_object"] == trials["right_object"]
    _estimate_noise(person, trials.loc[same])
    for pair, own in Pair.split(trials.loc[~same], "left", "right"):
        _estimate_equality(person, pair, own)


def _estimate_noise(person: SizeParticipant, trials: pd.DataFrame) -> None:
    about = "d2afc, same-object trials"
    left, right = (
        visual_angle(trials[f"{s}_size_m"], trials[f"{s}_distance_m"]) for s in ("left", "right")
    )
    differ = left != right
    if not person.has_enough(about, trials.loc[differ]):
        return
    correct = ((left > right) == (trials["choice"] == "left"))[differ]
    levels = np.log((left - right).abs()[differ].to_numpy())
    person.discrimination = judged = _fit(person, about, levels, correct.to_numpy(float), floor=0.5)
    if judged.fit:
        threshold = judged.fit.level_at(THRESHOLD_CORRECT)
        if _within_levels(person, about, threshold, levels):
            person.put(Key("d2afc", "sigma_angle_rad"), np.exp(threshold))


def _estimate_equality(person: SizeParticipant, pair: Pair, trials: pd.DataFrame) -> None:
    about = f"d2afc, {pair}"
    if not person.has_enough(about, trials):
        return
    larger_left = trials["left_object"] == pair.larger
    right_over_left = np.log(trials["right_distance_m"] / trials["left_distance_m"])
    levels = np.where(larger_left, right_over_left, -right_over_left)
    chose_larger = (larger_left == (trials["choice"] == "left")).to_numpy(float)
    person.comparisons[pair] = judged = _fit(person, about, levels, chose_larger, floor=0.0)
    if judged.fit and _within_levels(person, about, judged.fit.centre, levels):
        person.put(Key("d2afc", "log_ratio_bias", str(pair)), judged.fit.centre)


def _fit(
    person: SizeParticipant, about: str, levels: Array, successes: Array, floor: float
) -> Judgements:
    if np.ptp(levels) > 0:
        random, prior = person.random(about), person.settings.size.priors.lapse
        totals = np.ones_like(levels)
        fit = fit_psychometric(levels, successes, totals, floor, random, person.draws_shape, prior)
        if fit.gain >= MIN_GAIN:
            return Judgements(levels, successes, fit)
    person.note(about, f"{_why_no_curve(levels, successes, floor)}, so nothing is estimated")
    return Judgements(levels, successes, None)


def _why_no_curve(levels: Array, successes: Array, floor: float) -> str:
    share, margin = successes.mean(), 3 / np.sqrt(len(levels))
    if floor == 0 and abs(share - 0.5) > 0.4:
        return "one ball nearly always seemed closer: the bias lies beyond the distances shown"
    agreeing = share if floor else np.mean((levels > np.median(levels)) == successes)
    if agreeing < 0.5 - margin / 2:
        return "the farther ball was chosen, as if the task or the keys were reversed"
    return "the answers do not clearly change with the distances"


def _within_levels(person: SizeParticipant, about: str, draws: Array, levels: Array) -> bool:
    """Beyond the levels that were shown, an estimate would only repeat the prior."""
    inside = bool(levels.min() <= interval(draws)["mean"] <= levels.max())
    if not inside:
        person.note(about, "the answers turn beyond the distances shown, so nothing is estimated")
    return inside
