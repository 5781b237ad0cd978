"""How often the size claims are supported by simulated people of whom they are false, or true.

The sessions have the thesis's lengths. Fitting them is most of the work, so each is fitted once,
for a pool of people from which every study draws its own. Where MoA has nothing to do with a
person's other tasks, each study also deals out the pool's MoA sessions anew.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from belieflab.analysis.size.adjustments import estimate_from_adjustments
from belieflab.analysis.size.claims.agreement import beliefs_explain_moa, tasks_agree
from belieflab.analysis.size.consistency import agreement_of
from belieflab.analysis.size.person import SizeParticipant
from belieflab.analysis.size.result import analyze_sizes
from belieflab.configs.analysis import load_analysis_settings
from benchmarks.impostors.tally import PeopleKind, tally

PEOPLE, POOL, UNUSUAL = 16, 120, 10
NAMES = np.array(["tennis", "baseball", "soccer"])
TRUE_M = np.array([0.066, 0.0745, 0.22])
# Log biases like those of Neupärtl (2022, section 3.4.1 and table 1): shared, and people's own.
SHARED, SPREAD = np.array([0.05, 0.18, 0.01]), 0.15
BELIEF_WIDTH, SETTING_NOISE = 0.09, 0.13
BELIEFS_WITH_D2AFC = 0.5
SETTINGS = load_analysis_settings()
Aims = Callable[[int, np.random.Generator], np.ndarray]
"""Gives a person of the pool their mean log(final / fixed distance), by fixed and moved ball."""


@cache
def own_biases(person: int) -> np.ndarray:
    """Return z-scores by task, S-2AFC and D-2AFC, and object. Those past the pool are unusual."""
    random, r = np.random.default_rng([1, person]), BELIEFS_WITH_D2AFC
    if person >= POOL:
        return np.tile(random.permutation([2.0, -2.0, 0.0]), (2, 1))
    return random.multivariate_normal([0, 0], [[1, r], [r, 1]], 3).T


def s2afc_session(believed_m: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    ball, chain = np.repeat(range(3), 3), np.tile(range(3), 3)
    state_m, rows = random.uniform(0.03, 0.07, 9) + 0.08 * chain, []
    for _ in range(150):
        step_m = random.normal(0, np.array([0.01, 0.01, 0.015])[ball])
        shown_m = np.array([state_m, np.maximum(state_m + step_m, 0.005)])
        appeal = -np.log(shown_m) - np.log(shown_m / believed_m[ball]) ** 2 / 2 / BELIEF_WIDTH**2
        taken = np.argmax(appeal + random.gumbel(size=(2, 9)), axis=0)
        taken = np.where(random.random(9) < 0.02, random.integers(2, size=9), taken)
        state_m = shown_m[taken, range(9)]
        rows.append([*shown_m, state_m])
    table = pd.DataFrame(np.hstack(rows).T, columns=["current_m", "proposal_m", "chosen_m"])
    return table.assign(
        experiment="s2afc",
        object=np.tile(NAMES[ball], 150),
        true_size_m=np.tile(TRUE_M[ball], 150),
        chain=np.tile(chain, 150),
        choice=random.choice(["left", "right"], len(table)),
    )


def d2afc_session(biases: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    """Trials with two balls of one kind bear on no claim, and are left out."""
    left, right = random.permuted(np.repeat([*combinations(range(3), 2)], 100, axis=0), axis=1).T
    standard_m = random.choice([0.9, 1.2], len(left))
    other_m = standard_m * (1 + 0.28 * np.clip(random.normal(size=len(left)), -2, 2))
    left_m, right_m = random.permuted([standard_m, other_m], axis=0)
    seems_farther = np.log(left_m / right_m) + biases[left] - biases[right]
    seems_farther += random.logistic(0, 0.08, len(left))
    columns = {"left_distance_m": left_m, "right_distance_m": right_m}
    columns |= {"choice": np.where(seems_farther > 0, "right", "left")}
    return pd.DataFrame(columns | balls("left", left) | balls("right", right)).assign(
        experiment="d2afc"
    )


def balls(role: str, which: np.ndarray) -> dict[str, np.ndarray]:
    return {f"{role}_object": NAMES[which], f"{role}_size_m": TRUE_M[which]}


@cache
def fitted(person: int) -> SizeParticipant:
    random = np.random.default_rng([2, person])
    beliefs, judged = SHARED + SPREAD * own_biases(person)
    sessions = [s2afc_session(TRUE_M * np.exp(beliefs), random), d2afc_session(judged, random)]
    trials = pd.concat(sessions).rename_axis("trial").reset_index()
    about = {"participant": str(person), "run": 1, "phase": "main", "valid": True}
    return analyze_sizes(trials.assign(**about)).people[0]


@cache
def fitted_moa(aims: Aims, person: int, drift: float) -> SizeParticipant:
    random = np.random.default_rng([3, person])
    fixed, moved = random.permutation([*permutations(range(3), 2)] * 80).T
    errors, trial = aims(person, random)[fixed, moved], np.arange(len(fixed))
    noise = random.normal(0, SETTING_NOISE, len(fixed))
    if aims is sticking:
        _, first, pair = np.unique(fixed + moved, return_index=True, return_inverse=True)
        side = np.sign(fixed - moved)
        noise += np.where(trial == first[pair], 0, side * (side * noise)[first][pair])
    wandering = random.normal(0, drift, (len(fixed), 3)).cumsum(axis=0)
    errors += wandering[trial, fixed] - wandering[trial, moved]
    fixed_m = random.uniform(0.7, 2, len(fixed))
    final_m = np.clip(fixed_m * np.exp(errors + noise), 0.4, 5)
    columns = {"trial": trial, "fixed_distance_m": fixed_m, "final_distance_m": final_m}
    columns |= balls("fixed", fixed) | balls("moved", moved)
    adjuster = SizeParticipant(str(person), SETTINGS.size, SETTINGS.sampling)
    estimate_from_adjustments(adjuster, pd.DataFrame(columns))
    return adjuster


def study(
    aims: Aims,
    random: np.random.Generator,
    people: int = PEOPLE,
    unusual: int = 0,
    drift: float = 0,
    deal_anew: bool = False,
) -> pd.DataFrame:
    """Return a row for each person of the pool who takes part, and whose MoA session they get."""
    chosen = random.choice(POOL, people - unusual, replace=False)
    sessions = random.choice(POOL, len(chosen), replace=False) if deal_anew else chosen
    rare = POOL + random.choice(UNUSUAL, unusual, replace=False)
    table = pd.DataFrame({"person": [*chosen, *rare], "session": [*sessions, *rare]})
    return table.assign(aims=[aims] * people, drift=drift)


def of_biases(z_scores: np.ndarray) -> np.ndarray:
    biases = SHARED + SPREAD * z_scores
    return np.subtract.outer(biases, biases)


def related(with_beliefs: float, with_d2afc: float) -> Aims:
    def aims(person: int, random: np.random.Generator) -> np.ndarray:
        wanted, r = np.array([with_beliefs, with_d2afc]), BELIEFS_WITH_D2AFC
        weights = np.linalg.solve([[1, r], [r, 1]], wanted)
        rest = random.normal(0, np.sqrt(1 - weights @ wanted), 3)
        return of_biases(weights @ own_biases(person) + rest)

    return aims


def unrelated(person: int, random: np.random.Generator) -> np.ndarray:
    return of_biases(0.7 * random.standard_t(3, 3))


def shared_ratio(person: int, random: np.random.Generator) -> np.ndarray:
    """Everyone keeps nearly the same ratio for a pair, which fits the average belief."""
    jitter = np.triu(random.normal(0, 0.04, (3, 3)), 1)
    return of_biases(np.zeros(3)) + jitter - jitter.T


def own_ratio(person: int, random: np.random.Generator) -> np.ndarray:
    """The larger ball always fills the same multiple of the smaller one's angle."""
    true_ratios = np.subtract.outer(np.log(TRUE_M), np.log(TRUE_M))
    return np.sign(true_ratios) * random.normal(np.log(2), 0.2) - true_ratios


def sticking(person: int, random: np.random.Generator) -> np.ndarray:
    """The first setting of a pair comes from the beliefs, and `fitted_moa` then repeats it."""
    return of_biases(own_biases(person)[0])


def one_agrees(person: int, random: np.random.Generator) -> np.ndarray:
    if person >= POOL:
        return of_biases(1.5 * own_biases(person)[0])
    return of_biases(random.normal(0, 0.4, 3))


def people_of(table: pd.DataFrame) -> list[SizeParticipant]:
    people = []
    for row in table.itertuples():
        person, moa = fitted(row.person), fitted_moa(row.aims, row.session, row.drift)
        estimates, tasks = person.estimates | moa.estimates, [*person.tasks, "moa"]
        people.append(
            replace(person, estimates=estimates, tasks=tasks, first_settings=moa.first_settings)
        )
    return people


def explain_verdict(table: pd.DataFrame) -> str:
    agreement = agreement_of(people_of(table), ("choices", "moa"))
    return beliefs_explain_moa(agreement, tasks_agree(agreement)).verdict


def agree_verdict(table: pd.DataFrame) -> str:
    return tasks_agree(agreement_of(people_of(table), ("moa", "d2afc"))).verdict


def impostor(name: str, aims: Aims, **options: float) -> PeopleKind:
    return PeopleKind(name, False, partial(study, aims, deal_anew=True, **options))


THESIS = related(with_beliefs=0.65, with_d2afc=0.88)
KINDS = [
    PeopleKind("the thesis's correlations", True, partial(study, THESIS)),
    impostor("unrelated, with heavy tails and drift", unrelated, drift=0.005),
    impostor("a shared ratio of angles for each pair", shared_ratio),
    impostor("an own ratio of angles for all pairs", own_ratio),
    impostor("unrelated, but for one extreme person", one_agrees, unusual=1),
    PeopleKind("5 people with the thesis's correlations", True, partial(study, THESIS, people=5)),
    impostor("5 unrelated people", unrelated, people=5, drift=0.005),
]
# The thesis's table 1 gives this, once the mean bias of each pair is taken out.
WEAKER = PeopleKind("a correlation of 0.53", True, partial(study, related(0.53, 0.88)))
STICKING = PeopleKind("sticking to the first choice", False, partial(study, sticking))

if __name__ == "__main__":
    tally("beliefs-explain-moa", [*KINDS, STICKING, WEAKER], explain_verdict)
    tally("tasks-agree", KINDS, agree_verdict)
