"""From a table of walks to estimates, comparisons and the claim."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from belieflab.analysis.cache import Job, run_jobs
from belieflab.analysis.computing.parallel import Failure
from belieflab.analysis.locomotion.paths.claims import ONLINE, model_based_claim, model_based_share
from belieflab.analysis.locomotion.paths.person import WalkingPerson, fit_models, in_doubt
from belieflab.analysis.locomotion.paths.steps import FEWEST_STEPS, WalkSteps, steps_of
from belieflab.analysis.locomotion.settings import MODELS, TASK
from belieflab.analysis.population.means import add_population
from belieflab.analysis.population.measurements import PopulationParameter
from belieflab.analysis.posteriors import stack_by_model
from belieflab.analysis.results import (
    WITHHELD,
    Progress,
    Result,
    Row,
    estimates_table,
    no_progress,
    statistic,
)
from belieflab.configs.analysis import AnalysisSettings
from belieflab.configs.words import counted
from belieflab.observers.locomotion.walkers import STEP_S

EVIDENCE_FIGURE = "walk_evidence"
POPULATION = tuple(
    PopulationParameter(name, model)
    for model in MODELS
    for own in [("alpha", "shortfall_m") if model == "ilqg" else ("b", "k")]
    for name in ("delay_s", "sigma_o", "sigma_m", *own)
)
_ABOUT = {"analysis": "locomotion", "experiment": TASK}


@dataclass(frozen=True)
class WalkResult(Result):
    people: list[WalkingPerson]


def analyze_walks(
    trials: pd.DataFrame, settings: AnalysisSettings, progress: Progress = no_progress
) -> WalkResult:
    """Fit each person's valid trials in each condition. Their column ``path`` has the samples."""
    own = settings.locomotion
    people, left_out, statistics = _read_people(trials, own.min_walks)
    jobs = [
        Job(
            one.participant,
            ("locomotion", one.condition),
            partial(
                fit_models, one.walks, one.on_foot, own.priors, settings.sampling, (one.label,)
            ),
        )
        for one in people
    ]
    unconverged = []
    for person, fits in zip(
        people, run_jobs(jobs, progress, "Fitting each person's walks"), strict=True
    ):
        if isinstance(fits, Failure):
            unconverged.append(f"{person.label}: {fits}.")
            continue
        person.fits = fits
        doubted = in_doubt(fits)
        unconverged += [f"{person.label}, {MODELS[one]}: {fits[one].problem}." for one in doubted]
        if beaten := [MODELS[one] for one in fits if fits[one].problem and one not in doubted]:
            left_out.append(
                f"{person.label}: the estimates under {' and '.join(beaten)}. A model that fits "
                "far worse than another is not run until it converges."
            )
    fitted = [(p, model, fit) for p in people for model, fit in p.fits.items()]
    conditions = {
        condition: [person for person in people if person.condition == condition]
        for condition in sorted({person.condition for person in people})
    }
    statistics += [
        _ABOUT | _whose(person) | statistic(name, getattr(fit.check, name), model=model)
        for person, model, fit in fitted
        for name in ("gap_deg", "spread_ratio")
    ]
    statistics += [row for name, group in conditions.items() for row in _share_rows(name, group)]
    left_out += [
        line for name, group in conditions.items() for line in _whose_populations(name, group)
    ]
    result = WalkResult(
        estimates=[
            _ABOUT | _whose(person) | {"model": model} | row
            for person, model, fit in fitted
            for row in fit.estimates
        ],
        comparisons=[
            row for name, group in conditions.items() for row in _comparisons(name, group)
        ],
        statistics=statistics,
        claims=[
            model_based_claim(group, name, EVIDENCE_FIGURE) for name, group in conditions.items()
        ],
        posteriors=stack_by_model(
            (model, _whose(person), fit.draws) for person, model, fit in fitted if not fit.problem
        ),
        priors=sorted({line for _, _, fit in fitted for line in fit.priors}),
        left_out=left_out,
        unconverged=unconverged,
        settings=settings,
        people=people,
    )
    return add_population(result, POPULATION, estimates_table(_own_models_rows(people)))


def _own_models_rows(people: Sequence[WalkingPerson]) -> Iterator[Row]:
    """Yield each person's estimates under their best model only. Anyone unexplained is missing."""
    winners = [name for name in MODELS if any(p.best == name and p.is_explained for p in people)]
    for person in (person for person in people if person.fits):
        for model in [str(person.best)] if person.is_explained else winners:
            for row in person.fits[model].estimates:
                missing = {} if person.is_explained else WITHHELD
                yield _ABOUT | _whose(person) | {"model": model} | row | missing


def _whose_populations(condition: str, people: Sequence[WalkingPerson]) -> Iterator[str]:
    for model, title in MODELS.items():
        others = [p.participant for p in people if not (p.best == model and p.is_explained)]
        if 0 < len(others) < len(people):
            where = f" in {condition}" if condition else ""
            yield (
                f"{', '.join(others)}: from the population under {title}{where}, since that model "
                "is not their best or does not fit."
            )


def _read_people(
    trials: pd.DataFrame, min_walks: int
) -> tuple[list[WalkingPerson], list[str], list[Row]]:
    """Steering and walking are never pooled: someone who did both has a condition for each."""
    people, left_out, statistics = [], [], []
    condition, display = trials["condition"].fillna(""), trials["display"].fillna("imported")
    if trials["display"].eq("screen").nunique() > 1:
        condition = (condition + ", " + display).str.removeprefix(", ")
    for (name, cell), own in trials.groupby([trials["participant"], condition]):
        label = f"{name}, {cell}" if cell else name
        found = (steps_of(np.array(path)) for path in own["path"])
        usable = [steps for steps in found if steps is not None]
        whose = _ABOUT | {"participant": name, "condition": cell}
        statistics += [
            whose | statistic(measure, own[column].astype(float).mean(), n=len(own))
            for measure, column in (("hit_rate", "hit"), ("speed_m_s", "walker_speed_m_s"))
        ]
        if short := len(own) - len(usable):
            left_out.append(
                f"{label}: {counted(short, 'walk')} with under {FEWEST_STEPS * STEP_S:g} s of "
                "moving toward the target."
            )
        if len(usable) < min_walks:
            left_out.append(f"{label}: a fit needs {min_walks} usable walks, not {len(usable)}.")
        else:
            on_foot = bool(own["display"].ne("screen").any())
            people.append(WalkingPerson(name, cell, WalkSteps.of(usable), on_foot))
    return people, left_out, statistics


def _whose(person: WalkingPerson) -> dict[str, str]:
    return {"participant": person.participant, "condition": person.condition}


def _comparisons(condition: str, people: Sequence[WalkingPerson]) -> Iterator[Row]:
    decided = [person for person in people if person.best]
    for rival in ONLINE if decided else ():
        about = _ABOUT | {"condition": condition, "model_a": "ilqg", "model_b": rival}
        for person in decided:
            yield about | _whose(person) | {"log_bf": person.log_bf(rival)}
        yield about | {"log_bf": sum(person.log_bf(rival) for person in decided)}


def _share_rows(condition: str, people: Sequence[WalkingPerson]) -> Iterator[Row]:
    if log_bfs := [person.log_bf(*ONLINE) for person in people if person.is_explained]:
        share = model_based_share(log_bfs)
        about = {"condition": condition, "n": len(log_bfs)}
        yield _ABOUT | statistic("model_based_share", share.pop("mean"), **share, **about)
