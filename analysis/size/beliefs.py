"""The S-2AFC step: which objects' beliefs can be estimated, and both estimates of them."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.grid import Array
from belieflab.analysis.size.chains import chains_of, settled_states
from belieflab.analysis.size.choices import ObjectChoices, fit_choices, log_likelihood
from belieflab.analysis.size.lognormal import ObservedSizes
from belieflab.analysis.size.person import MIN_GAIN, Key, Pair, SizeParticipant

# Guesses make a random walk, which seems to pull toward its own middle. So chains must show more.
_MIN_CHAIN_GAIN = 2 * MIN_GAIN
_CLEAR_PREFERENCE = 0.002


def estimate_beliefs(person: SizeParticipant, trials: pd.DataFrame) -> None:
    person.chains = {str(name): chains_of(own) for name, own in trials.groupby("object")}
    if person.is_one_sided("s2afc", trials["choice"]):
        return
    objects = {
        name: own
        for name, own in ObjectChoices.by_object(trials).items()
        if person.has_enough(f"s2afc, {name}", len(own.current_m)) and _has_settled(person, name)
    }
    if not objects:
        return
    random = person.random("choices")
    lapse, beliefs = fit_choices(objects, person.settings.priors, person.draws_shape, random)
    for name, own in objects.items():
        if _gain_over_guessing(own, beliefs[name], lapse) < _MIN_CHAIN_GAIN:
            person.give_up(f"s2afc, {name}", _why_no_belief(own))
        else:
            person.put(Key("choices", "lapse"), lapse)
            _put_belief(person, name, own, beliefs[name])
    _put_ratio_biases(person, list(objects))


def _has_settled(person: SizeParticipant, name: str) -> bool:
    """Chains that stay apart speak against one belief, however sure a fit of one would look."""
    about, runs = f"s2afc, {name}", person.chains[name]
    if all(len(run.states_m) < 2 for run in runs):
        person.note(about, "without two chains there is no burn-in, so only 'choices' is fitted")
    elif all(run.burn_in is None for run in runs):
        steps = max(len(states) - 1 for run in runs for states in run.states_m)
        person.give_up(about, f"the chains never all crossed in {steps} steps")
        return False
    return True


def _gain_over_guessing(choices: ObjectChoices, belief: Array, lapse: Array) -> float:
    """Return how much likelier an object's choices are under the fit than from a coin."""
    attentive = choices.attentive(*np.log(np.median(belief, axis=(1, 2))))
    return float(log_likelihood(attentive, float(np.median(lapse))) + len(attentive) * np.log(2))


def _why_no_belief(choices: ObjectChoices) -> str:
    differ = choices.current_m != choices.proposal_m
    took_larger = (choices.took_proposal == (choices.proposal_m > choices.current_m))[differ]
    larger, count = int(took_larger.sum()), len(took_larger)
    most = max(larger, count - larger)
    if 2 * stats.binom.sf(most - 1, count, 0.5) < _CLEAR_PREFERENCE:
        return (
            f"the {'larger' if most == larger else 'smaller'} ball was taken in {most} of {count} "
            "trials, but the choices do not show where the belief lies"
        )
    return "the choices do not clearly favour any size"


def _put_belief(person: SizeParticipant, name: str, choices: ObjectChoices, belief: Array) -> None:
    shown_m = np.concatenate([choices.current_m, choices.proposal_m])
    size = person.put_within(Key("choices", "size_m", name), belief[0], shown_m)
    if size.is_bound:
        person.note(
            f"s2afc, {name}",
            f"the belief is {size.bound_text(lambda size_m: f'{100 * size_m:.3g} cm')}. The sizes "
            f"shown, {100 * shown_m.min():.3g} to {100 * shown_m.max():.3g} cm, allow only a bound",
            no_estimate=True,
        )
        return
    person.put(Key("choices", "size_sigma", name), belief[1])
    states_m, priors = settled_states(person.chains[name]), person.settings.priors
    if len(states_m) >= person.settings.min_trials and np.ptp(states_m) > 0:
        size_m, sigma = ObservedSizes(states_m, choices.expected_m).fit(
            priors.log_bias_sd,
            priors.log_size_sigma,
            person.draws_shape,
            person.random("samples", name),
        )
        person.put(Key("samples", "size_m", name), size_m)
        person.put(Key("samples", "size_sigma", name), sigma)
    elif len(states_m):
        text = "too few different states follow burn-in for the thesis's estimator"
        person.note(f"s2afc, {name}", text)


def _put_ratio_biases(person: SizeParticipant, names: list[str]) -> None:
    true_m, biases = person.true_m, {}
    for name in names:
        if (draws := person.draws("choices", "size_m", name)) is None:
            continue
        if name in true_m:
            biases[name] = np.log(draws / true_m[name])
        else:
            text = "its true size is unknown, so no bias is estimated"
            person.note(f"s2afc, {name}", text, no_estimate=True)
    for first, second in combinations(biases, 2):
        pair = Pair.of(first, true_m[first], second, true_m[second])
        person.put(
            Key("choices", "log_ratio_bias", str(pair)), biases[pair.larger] - biases[pair.smaller]
        )
