"""The S-2AFC step: which objects' beliefs can be estimated, and both estimates of them."""

from itertools import combinations

import numpy as np
import pandas as pd

from belieflab.analysis.results import WITHHELD
from belieflab.analysis.size.chains import chains_of, fit_samples, settled_states
from belieflab.analysis.size.choices import fit_choices, gain_over_guessing
from belieflab.analysis.size.person import MIN_GAIN, Key, Pair, SizeEstimate, SizeParticipant

# Guesses make a random walk, which seems to pull toward its own middle. So chains must show more.
_MIN_CHAIN_GAIN = 2 * MIN_GAIN


def estimate_beliefs(person: SizeParticipant, trials: pd.DataFrame, objects: int) -> None:
    by_object = {str(name): own for name, own in trials.groupby("object")}
    person.chains = {name: chains_of(own) for name, own in by_object.items()}
    if person.is_one_sided("s2afc", trials["choice"]):
        return
    names = [name for name, own in by_object.items() if _has_settled(person, name, own)]
    if not names:
        return
    usable = trials.loc[trials["object"].isin(names)]
    posterior = fit_choices(usable, names, objects, person.settings, person.name)
    for name in names.copy():
        if gain_over_guessing(by_object[name], posterior, name) < _MIN_CHAIN_GAIN:
            person.note(
                f"s2afc, {name}", "the choices look like guesses, so no belief is estimated"
            )
            names.remove(name)
    if names and posterior.problem:
        person.unconverged.append(f"{person.name}, choices model: {posterior.problem}.")
    for (parameter, item), summary in posterior.summaries.items():
        if names and item in ("", *names):
            estimate = SizeEstimate(summary, posterior.draws[parameter, item])
            withheld = SizeEstimate(summary | WITHHELD, None)
            person.estimates[Key("choices", parameter, item)] = (
                withheld if posterior.problem else estimate
            )
    for name in names:
        _put_samples(person, name)
    _put_ratio_biases(person, names)


def _has_settled(person: SizeParticipant, name: str, trials: pd.DataFrame) -> bool:
    """Chains that stay apart speak against one belief, however sure a fit of one would look."""
    about, runs = f"s2afc, {name}", person.chains[name]
    if not person.has_enough(about, trials):
        return False
    if all(len(run.states_m) < 2 for run in runs):
        person.note(about, "without two chains there is no burn-in, so only 'choices' is fitted")
    elif all(run.burn_in is None for run in runs):
        steps = max(len(states) - 1 for run in runs for states in run.states_m)
        person.note(
            about, f"the chains never all crossed in {steps} steps, so no belief is estimated"
        )
        return False
    return True


def _put_samples(person: SizeParticipant, name: str) -> None:
    states_m = settled_states(person.chains[name])
    if len(states_m) >= person.settings.size.min_trials and np.ptp(states_m) > 0:
        size_m, sigma = fit_samples(states_m, person.draws_shape, person.random("samples", name))
        person.put(Key("samples", "size_m", name), size_m)
        person.put(Key("samples", "size_sigma", name), sigma)
    elif len(states_m):
        person.note(f"s2afc, {name}", "too few states follow burn-in for the thesis's estimator")


def _put_ratio_biases(person: SizeParticipant, names: list[str]) -> None:
    true_m = person.true_m
    for name in set(names) - set(true_m):
        person.note(f"s2afc, {name}", "its true size is unknown, so no bias is estimated")
    biases = {
        name: np.log(draws / true_m[name])
        for name in names
        if name in true_m and (draws := person.draws("choices", "size_m", name)) is not None
    }
    for first, second in combinations(biases, 2):
        pair = Pair.of(first, true_m[first], second, true_m[second])
        person.put(
            Key("choices", "log_ratio_bias", str(pair)), biases[pair.larger] - biases[pair.smaller]
        )
