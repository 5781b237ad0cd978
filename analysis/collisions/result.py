"""From shots and the collisions that were shown to the transfer of mass beliefs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.cache import Job, run_jobs
from belieflab.analysis.collisions.watching import Learned, Watching, find_watchings, learn
from belieflab.analysis.computing.parallel import Failure
from belieflab.analysis.posteriors import stack_by_model
from belieflab.analysis.puck import fit_blocks
from belieflab.analysis.puck.blocks import blocks_of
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

Watcher = tuple[Watching, Learned]
_LABELS = ("participant", "condition", "phase", "item")
_ABOUT = {"analysis": "collisions", "experiment": KEYBOARD.experiment}
_PERSON = ["participant", "condition"]
_FEWEST = 3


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

    The tables are from ``load_trials`` and ``load_collisions``. A column ``assumed`` may mark
    collisions that stand in for ones that were not recorded.
    """
    settings = settings or load_analysis_settings()
    if (shots := shots_by_task(trials).get(KEYBOARD)) is None:
        raise UserError(f"The collisions analysis needs trials of {KEYBOARD.experiment}.")
    fitted = fit_blocks(blocks_of(shots, KEYBOARD), settings, progress)
    collisions = collisions.fillna({"condition": ""}).assign(
        assumed=collisions.get("assumed", False)
    )
    shots_of = dict(list(shots.loc[shots["usable"]].groupby(_PERSON)))
    found: list[Watching | str] = []
    for person, own in collisions.groupby(_PERSON, sort=False):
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
        else:
            groups[one.phase, one.puck].append((one, learned))
    return CollisionResult(
        estimates=estimates_table(
            _ABOUT | row for own in groups.values() for row in _estimates(own)
        ),
        comparisons=comparisons_table(()),
        statistics=statistics_table(
            _ABOUT | {"phase": phase, "item": puck} | row
            for (phase, puck), own in groups.items()
            for row in (*_variances(own), *_transfer(own))
        ),
        posteriors=stack_by_model(
            ("observation", dict(zip(_LABELS, _key(one), strict=True)), {"mass_kg": learned.final})
            for own in groups.values()
            for one, learned in own
        ),
        left_out=[one for one in found if isinstance(one, str)],
        unconverged=fitted.unconverged + failed,
        settings=settings,
        groups=dict(groups),
    )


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
    by_mass = defaultdict(list)
    for one, learned in watchers:
        about = {
            "model": "observation",
            "parameter": "mass_kg",
            "phase": one.phase,
            "item": one.puck,
        }
        yield (
            about
            | {"participant": one.participant, "condition": one.condition}
            | interval(learned.final)
        )
        by_mass[one.condition, one.true_kg].append(learned.final)
    for (condition, true_kg), draws in by_mass.items():
        rotated = sum(other == condition for other, _ in by_mass) > 1
        item = about["item"] + f" ({true_kg:g} kg)" * rotated
        yield about | {"condition": condition, "item": item} | interval(np.mean(draws, axis=0))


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
