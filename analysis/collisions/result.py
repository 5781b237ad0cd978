"""From shots and the collisions that were shown to the transfer of mass beliefs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.cache import Job, run_jobs
from belieflab.analysis.claims import Claim
from belieflab.analysis.collisions.claims import transfer_claim
from belieflab.analysis.collisions.watching import Learned, Watching, find_watchings, learn
from belieflab.analysis.computing.parallel import Failure
from belieflab.analysis.population.means import add_population
from belieflab.analysis.population.measurements import PopulationParameter
from belieflab.analysis.posteriors import stack_by_model
from belieflab.analysis.puck.blocks import blocks_of
from belieflab.analysis.puck.fits import fit_blocks, withheld_blocks
from belieflab.analysis.puck.model import describe_priors
from belieflab.analysis.puck.order import CLOCK, require_order
from belieflab.analysis.puck.shots import shots_by_task
from belieflab.analysis.puck.tasks import KEYBOARD
from belieflab.analysis.results import (
    Progress,
    Result,
    Row,
    comparisons_table,
    estimates_table,
    no_progress,
    statistic,
    statistics_table,
)
from belieflab.analysis.sampling import interval
from belieflab.configs.analysis import AnalysisSettings, load_analysis_settings
from belieflab.configs.errors import UserError
from belieflab.records.names import natural_order

Watcher = tuple[Watching, Learned]
_LABELS = ("participant", "condition", "phase", "item")
_ABOUT = {"analysis": "collisions", "experiment": KEYBOARD.experiment}
_PERSON = ["participant", "condition"]
_FEWEST = 3
POPULATION = (PopulationParameter("mass_kg", "observation", "log", effects=False),)
"""This is an ideal observer's belief. The effects on people's own are in the puck analysis."""


@dataclass(frozen=True)
class CollisionResult(Result):
    groups: dict[tuple[str, str], list[Watcher]]
    """The people who watched, by phase and new puck."""


def analyze_collisions(
    trials: pd.DataFrame,
    collisions: pd.DataFrame,
    settings: AnalysisSettings | None = None,
    progress: Progress = no_progress,
) -> CollisionResult:
    """Infer what each person could learn from the collisions, and compare it with their shots.

    Parameters
    ----------
    trials, collisions
        The tables of ``load_trials`` and ``load_collisions``, with rows in any order. A column
        ``assumed`` may mark collisions that stand in for ones that were not recorded.
    settings
        The analysis settings. By default, the defaults.
    progress
        Is told of the fits as they are made.

    Returns
    -------
    CollisionResult
        With the tables and the claim ``transfer``.

    Examples
    --------
    >>> import subprocess, sys
    >>> from belieflab.records import load_collisions, load_trials
    >>> command = "-m belieflab.cli simulate puck-keyboard --participants 1"
    >>> _ = subprocess.run([sys.executable, *command.split()], check=True, capture_output=True)
    >>> analyze_collisions(load_trials("data"), load_collisions("data")).claims[0].people
    1
    """
    settings = settings or load_analysis_settings()
    if (shots := shots_by_task(trials).get(KEYBOARD)) is None:
        raise UserError(f"The collisions analysis needs trials of {KEYBOARD.experiment}.")
    require_order(shots, "collisions")
    blocks = blocks_of(shots, KEYBOARD)
    fitted = fit_blocks(blocks, settings, progress)
    missing = {block.participant for block in withheld_blocks(blocks, fitted, settings.puck)}
    collisions = collisions.fillna({"condition": ""}).assign(
        assumed=collisions.get("assumed", False)
    )
    order = [name for name in (*CLOCK, "phase", "number") if name in collisions]
    # Collisions that nothing else tells apart are put in one order by their velocities.
    collisions = collisions.sort_values([*order, "left_before_m_s", "right_before_m_s"])
    shots_of = dict(list(shots.loc[shots["usable"]].groupby(_PERSON)))
    found: list[Watching | str] = []
    people = collisions.groupby(_PERSON)
    for person, own in sorted(people, key=lambda pair: natural_order(pair[0][0])):
        fits = [
            fit for fit in fitted.fits if (fit.block.participant, fit.block.condition) == person
        ]
        found += find_watchings(own, shots_of.get(person, shots[:0]), fits)
    watchings = [one for one in found if isinstance(one, Watching)]
    results = run_jobs([_job(one, settings) for one in watchings], progress, "Watching collisions")
    groups, failed = defaultdict(list), []
    for one, learned in zip(watchings, results, strict=True):
        if isinstance(learned, Failure):
            failed.append(f"{one.participant}, {one.phase}, observation model: {learned}.")
            missing.add(one.participant)
        else:
            groups[one.phase, one.puck].append((one, learned))
    result = CollisionResult(
        estimates=estimates_table(
            _ABOUT | row for own in groups.values() for row in _estimates(own)
        ),
        comparisons=comparisons_table(()),
        statistics=statistics_table(
            _ABOUT | {"phase": phase, "item": puck} | row
            for (phase, puck), own in groups.items()
            for row in (*_variances(own), *_transfer(own))
        ),
        claims=list(_claims(groups, missing)),
        posteriors=stack_by_model(
            ("observation", dict(zip(_LABELS, _key(one), strict=True)), {"mass_kg": learned.final})
            for own in groups.values()
            for one, learned in own
        ),
        left_out=[one for one in found if isinstance(one, str)],
        unconverged=fitted.unconverged + failed,
        priors=describe_priors(settings.puck, [KEYBOARD], with_rivals=False),
        settings=settings,
        groups=dict(groups),
    )
    rows = (_ABOUT | row for own in groups.values() for row in _by_true_mass(own))
    return add_population(result, POPULATION, estimates_table(rows))


def mean_beliefs(watchers: Sequence[Watcher]) -> pd.DataFrame:
    """Return each person's new puck in kg: in truth, to the ideal observer, and in their shots."""
    return pd.DataFrame(
        {
            "participant": one.participant,
            "true": one.compared_kg,
            "observer": learned.final.mean(),
            "before": (one.belief(one.before) or {}).get("mean", np.nan),
            "after": (one.belief(one.after) or {}).get("mean", np.nan),
        }
        for one, learned in watchers
    )


def _claims(groups: dict[tuple[str, str], list[Watcher]], missing: set[str]) -> Iterator[Claim]:
    for number, ((phase, puck), watchers) in enumerate(groups.items(), 1):
        beliefs = mean_beliefs(watchers)
        withheld = len(missing - set(beliefs.dropna()["participant"]))
        yield transfer_claim(beliefs, withheld, f"transfer_{number}", phase=phase, item=puck)


def _key(one: Watching) -> tuple[str, ...]:
    return one.participant, one.condition, one.phase, one.puck


def _job(one: Watching, settings: AnalysisSettings) -> Job[Learned]:
    known = {
        puck: (
            fit.block,
            fit.noises.get("newtonian"),
            fit.posteriors["newtonian"].draws["mass_kg", puck],
        )
        for puck, fit in one.known.items()
    }
    own = (settings.puck, settings.collisions, settings.sampling)
    call = partial(learn, _key(one), one.partners, one.velocities, known, own)
    return Job(one.participant, ("collisions", *_key(one)), call)


def _estimates(watchers: Sequence[Watcher]) -> Iterator[Row]:
    for one, learned in watchers:
        about = {"model": "observation", "parameter": "mass_kg"}
        yield about | dict(zip(_LABELS, _key(one), strict=True)) | interval(learned.final)


def _by_true_mass(watchers: Sequence[Watcher]) -> Iterator[Row]:
    """Counterbalancing may give one puck several masses in a condition."""
    masses = {(one.condition, one.true_kg) for one, _ in watchers}
    for (one, _), row in zip(watchers, _estimates(watchers), strict=True):
        rotated = sum(condition == one.condition for condition, _ in masses) > 1
        yield row | {"item": f"{one.puck} ({one.true_kg:g} kg)" if rotated else one.puck}


def _variances(watchers: Sequence[Watcher]) -> Iterator[Row]:
    variances = defaultdict(list)
    for one, learned in watchers:
        models = {"interaction": learned.interaction_kg2, "observation": learned.observation_kg2}
        for model, by_count in models.items():
            for count, variance in by_count.items():
                name = f"mass_variance_after_{count}_kg2"
                variances[model, name].append(variance)
                who = {"participant": one.participant, "condition": one.condition}
                yield statistic(name, variance, model=model, **who)
    for (model, name), own in variances.items():
        yield statistic(name, np.mean(own), model=model, n=len(own))


def _transfer(watchers: Sequence[Watcher]) -> Iterator[Row]:
    """Compare beliefs in the shots with the truth, and with the observation model."""
    beliefs = mean_beliefs(watchers).dropna(subset="after")
    if beliefs.empty:
        return
    gaps = (beliefs["after"] - beliefs["observer"]).abs()
    yield statistic("gap_to_observation_kg", gaps.mean(), n=len(gaps))
    if len(beliefs) >= _FEWEST:
        test = stats.pearsonr(beliefs["after"], beliefs["observer"])
        yield statistic("r_observation", test.statistic, p=test.pvalue, n=len(beliefs))
    both = beliefs.dropna().set_index("participant")
    errors = both[["before", "after"]].sub(both["true"], axis=0).abs().groupby(level=0).mean()
    if errors.empty:
        return
    for when, own in errors.items():
        yield statistic(f"mass_abs_error_{when}_kg", own.mean(), n=len(own))
    yield statistic("people_closer", (errors["after"] < errors["before"]).sum(), n=len(errors))
    if len(errors) >= _FEWEST:
        test = stats.ttest_rel(errors["before"], errors["after"])
        yield statistic("transfer_f", test.statistic**2, p=test.pvalue, n=len(errors))
