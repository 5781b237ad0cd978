"""The size claims, on made-up estimates whose population is known."""

from itertools import combinations

import numpy as np
import pytest

from belieflab.analysis.size.claims.agreement import size_claims
from belieflab.analysis.size.consistency import agreements
from belieflab.analysis.size.person import FirstSetting, Key, Pair, SizeParticipant
from belieflab.configs.analysis import load_analysis_settings
from benchmarks.impostors import size as impostors

TRUE_M = {"soccer": 0.22, "baseball": 0.0745, "tennis": 0.066}


def people_with(biases, error_sd=0.02, first_rank=0.5, extra=0.0):
    """``biases`` are by person, task and object. ``extra`` is added to soccer/tennis in MoA."""
    settings, people = load_analysis_settings(), []
    for number, own in enumerate(biases):
        person = SizeParticipant(f"P{number}", settings.size, settings.sampling, TRUE_M)
        person.tasks, person.first_settings = ["s2afc", "moa"], [FirstSetting(first_rank, 79)] * 3
        for model, task, added in zip(("choices", "moa"), own, (0, extra), strict=True):
            for (a, first), (b, second) in combinations(zip(TRUE_M, task, strict=True), 2):
                bias = first - second + (added if (a, b) == ("soccer", "tennis") else 0)
                draws = person.random(model, a, b).normal(bias, error_sd, 400)
                person.put(Key(model, "log_ratio_bias", str(Pair(a, b))), draws)
        people.append(person)
    return people


def correlated(r, people=12):
    z = np.random.default_rng(0).multivariate_normal([0, 0], [[1, r], [r, 1]], (people, 3))
    return 0.15 * z.swapaxes(1, 2)


def verdicts(people):
    return [claim.verdict for claim in size_claims(agreements(people))]


@pytest.mark.parametrize(
    ("r", "people", "verdict"),
    [(0.9, 12, "supported"), (0.99, 4, "open"), (0, 8, "open"), (-0.6, 12, "contradicted")],
)
def test_the_verdict_follows_the_population(r, people, verdict):
    assert verdicts(people_with(correlated(r, people))) == [verdict] * 2


def test_uncertain_estimates_decide_nothing():
    assert verdicts(people_with(correlated(0.9), error_sd=0.6)) == ["open"] * 2


def test_what_everyone_shares_is_no_agreement():
    own = correlated(0, 6) / 3
    unrelated = np.vstack([own, own * [[1], [-1]]])
    assert "supported" not in verdicts(people_with(unrelated + np.array([0, 0.4, -0.2])))


def test_one_person_does_not_carry_a_claim():
    biases = correlated(0, 8) / 3
    biases[0] = [0.6, -0.6, 0]
    claim = size_claims(agreements(people_with(biases)))[0]
    assert claim.verdict == "open"
    assert "rests on one person" in claim.text


def test_sticking_to_the_first_setting_is_agreement_but_no_explanation():
    assert verdicts(people_with(correlated(0.9), first_rank=0.08)) == ["contradicted", "supported"]


def test_biases_that_no_sizes_could_produce_fail_the_check():
    claims = size_claims(agreements(people_with(correlated(0.9), extra=0.8)))
    assert [(claim.verdict, claim.check_passed) for claim in claims] == [("open", False)] * 2


@pytest.mark.parametrize(("missing", "verdict"), [(1, "supported"), (10, "open")])
def test_people_without_an_estimate_can_leave_a_claim_open(missing, verdict):
    people = people_with(correlated(0.9, 30))
    for person in people[:missing]:
        person.estimates.clear()
    claim = size_claims(agreements(people))[0]
    assert (claim.verdict, claim.people, claim.withheld) == (verdict, 30 - missing, missing)


@pytest.mark.slow
def test_sticking_is_found_in_the_trials():
    trials = impostors.study(impostors.sticking, np.random.default_rng(0), people=8)
    assert impostors.explain_verdict(trials) == "contradicted"
