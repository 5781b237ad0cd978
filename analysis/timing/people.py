"""One person's trials, and their fits: to their presses, and to their speed comparisons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

from belieflab.analysis.cache import Job
from belieflab.analysis.fitting import convergence_problem, fit_with_data
from belieflab.analysis.posteriors import estimate_rows, priors_of
from belieflab.analysis.practice import is_practice, practice_notes
from belieflab.analysis.results import Row
from belieflab.analysis.sampling import generator, interval
from belieflab.analysis.selection import check_one_cell, check_one_source
from belieflab.analysis.timing.effects import (
    CELL,
    FEWEST_IN_CELL,
    TASK,
    cell_moments,
    usable_presses,
)
from belieflab.analysis.timing.following import Following, Misfit, following, press_misfit
from belieflab.analysis.timing.model import COLUMNS, COMPARISONS, PRESSES, RIVALS, build_model
from belieflab.analysis.timing.predictions import (
    PressPrediction,
    perception_of,
    predict,
    some_draws,
)
from belieflab.analysis.timing.rivals import Effect, comparison_effects, press_effects
from belieflab.analysis.timing.settings import TimingSettings
from belieflab.configs.analysis import AnalysisSettings, Sampling
from belieflab.configs.errors import UserError
from belieflab.observers.speed import SLOWEST_TIMED_DEG_S, USUAL_PERCEPTION, Stimuli

USUAL = "usual"
EXPERIMENTS = {PRESSES: TASK, COMPARISONS: "speed-2afc"}
_STIMULUS = [*CELL, "distance_deg"]
_MOST_CONTRASTS, _MOST_SPEEDS = 24, 60
_LEVEL = 0.001


@dataclass(frozen=True)
class TimingFit:
    posterior: xr.Dataset
    estimates: list[Row]
    problem: str | None
    """Why it has not converged."""
    priors: list[str]
    widening: Effect
    """The log width at the person's faintest contrast, less that at their strongest."""
    prediction: PressPrediction | None
    """Comparisons at one contrast predict nothing of presses at others."""
    following: Following | None


@dataclass
class TimingParticipant:
    name: str
    presses: pd.DataFrame
    comparisons: pd.DataFrame
    cells: pd.DataFrame
    """The moments of their presses."""
    shown: Stimuli
    """What is predicted for them: their own stimuli, or without presses the default protocol's."""
    trained: Stimuli
    fittable: list[str] = field(default_factory=list)
    """The models for which they have the trials."""
    effects: dict[str, dict[str, Effect]] = field(default_factory=dict)
    """The regressions' effects, for each of those models in whose trials contrast varied."""
    fits: dict[str, TimingFit] = field(default_factory=dict)
    """Those that have converged."""
    predictions: dict[str, PressPrediction] = field(default_factory=dict)

    def trials(self, model: str) -> pd.DataFrame:
        return (self.presses if model == PRESSES else self.comparisons)[COLUMNS[model]]

    def contrasts(self, model: str) -> list[float]:
        return _contrasts(self.trials(model))

    def job(self, model: str, settings: AnalysisSettings) -> Job[TimingFit]:
        data = self.trials(model), self.shown, self.trained
        call = partial(_fit, self.name, model, *data, settings.timing, settings.sampling)
        return Job(self.name, ("timing", model), call)

    def misfit(self, model: str) -> Misfit | None:
        """Return how far a converged fit is from the data, unless they are too thin to tell."""
        if found := self.fits[model].following:
            return found.misfit
        return None if self.cells.empty else press_misfit(self.cells, self.predictions[model])


def read_people(
    trials: pd.DataFrame, settings: AnalysisSettings
) -> tuple[list[TimingParticipant], list[str]]:
    """Return each person with all that needs no fit, and what was left out."""
    check_one_source(trials)
    check_one_cell(trials)
    trials = trials.loc[trials["experiment"].isin(EXPERIMENTS.values())]
    if trials.empty:
        raise UserError(f"The timing analysis needs trials of {' or '.join(EXPERIMENTS.values())}.")
    trials = trials.sort_values("participant", ignore_index=True)
    presses, left_out = usable_presses(trials)
    compared = trials["experiment"] != TASK
    left_out += practice_notes(trials.loc[compared])
    people = []
    for name, own in trials.loc[~(compared & is_practice(trials))].groupby("participant"):
        people.append(person := _person(name, own, presses.loc[presses["participant"] == name]))
        left_out += _notes(person, own)
        for model in (m for m, task in EXPERIMENTS.items() if task in set(own["experiment"])):
            if reason := _why_no_fit(person.trials(model), model, settings.timing.min_trials):
                left_out.append(f"{name}, the fit to the {model}: {reason}.")
            else:
                person.fittable.append(model)
            if len(contrasts := person.contrasts(model)) == 1:
                left_out.append(f"{name}, the {model}: contrast did not vary, so no claim.")
            if len(contrasts) > 1 and model in person.fittable:
                person.effects[model] = (
                    press_effects(person.presses)
                    if model == PRESSES
                    else comparison_effects(person.comparisons)
                )
    return people, left_out


def describe_presses(person: TimingParticipant, settings: AnalysisSettings) -> None:
    """Add the intervals of the moments, and the usual observer's predictions."""
    if not person.cells.empty:
        random = generator(settings.sampling, person.name, "moments")
        person.cells = cell_moments(person.presses, random)
        assumed = settings.timing.model_dump(include={"time_cost", "motor_weber"})
        usual = USUAL_PERCEPTION._asdict() | assumed
        person.predictions[USUAL] = predict([usual], person.shown, person.trained)


def pooled_cells(people: Sequence[TimingParticipant], sampling: Sampling) -> pd.DataFrame:
    """Return the moments of these people's presses thrown together."""
    presses = pd.concat([person.presses for person in people])
    return cell_moments(presses, generator(sampling, "timing", "pooled"))


def contrasts_shown(people: Sequence[TimingParticipant]) -> list[float]:
    """Return those of the presses, lowest first, or without presses those that are predicted."""
    pressed = {contrast for person in people for contrast in person.presses["contrast"].unique()}
    return sorted(map(float, pressed or set(people[0].shown.contrast)))


def _person(name: str, own: pd.DataFrame, presses: pd.DataFrame) -> TimingParticipant:
    compared = own.loc[own["valid"] & (own["experiment"] != TASK)]
    compared = compared.reindex(columns=COLUMNS[COMPARISONS]).sort_values(COLUMNS[COMPARISONS])
    if (cells := cell_moments(presses)).empty:
        shown, trained = _papers_stimuli(0.1, 0.3, 0.8), _papers_stimuli(0.3)
    else:
        shown = _stimuli(presses.merge(cells.index.to_frame(index=False)))
        trained = _stimuli(own.loc[own["feedback"].fillna(False) & (own["experiment"] == TASK)])
    return TimingParticipant(name, presses, compared, cells, shown, trained)


def _papers_stimuli(*contrasts: float) -> Stimuli:
    """Return the paper's seven speeds and its distance, at each of these contrasts."""
    speeds_deg_s = np.linspace(3, 10, 7).round(4)
    contrast, speed_deg_s = np.array(list(product(contrasts, speeds_deg_s))).T
    return Stimuli(speed_deg_s, contrast, np.full(len(contrast), 10.4))


def _stimuli(trials: pd.DataFrame) -> Stimuli:
    return Stimuli(
        **dict(zip(_STIMULUS, np.unique(trials[_STIMULUS].to_numpy(float), axis=0).T, strict=True))
    )


def _contrasts(trials: pd.DataFrame) -> list[float]:
    return np.unique(trials.filter(like="contrast").to_numpy(float).round(4)).tolist()


def _notes(person: TimingParticipant, own: pd.DataFrame) -> Iterator[str]:
    presses, name = person.presses, person.name
    if wild := presses["wild"].sum():
        yield f"{name}: {wild} wild presses stay out of the moments. The fit takes them as lapses."
    if few := len(presses) - wild - person.cells["n"].sum():
        yield (
            f"{name}: {few:.0f} presses stay out of the moments, because their speed and contrast "
            f"have fewer than {FEWEST_IN_CELL}."
        )
    if void := (own["experiment"] != TASK).sum() - len(person.comparisons):
        yield f"{name}: {void} invalid comparisons."
    for column in ("phase", "condition"):
        if len(labels := sorted(set(presses[column].dropna()))) > 1:
            yield f"{name}: the {column}s {', '.join(labels)} are pooled."


def _why_no_fit(trials: pd.DataFrame, model: str, fewest: int) -> str | None:
    if len(trials) < fewest:
        return f"a fit needs {fewest} usable trials, not {len(trials)}"
    if len(_contrasts(trials)) > _MOST_CONTRASTS:
        return f"a fit takes at most {_MOST_CONTRASTS} different contrasts. Round them"
    if model == PRESSES:
        if trials["speed_deg_s"].nunique() > _MOST_SPEEDS:
            return f"a fit takes at most {_MOST_SPEEDS} different speeds. Round them"
        if trials["speed_deg_s"].min() < SLOWEST_TIMED_DEG_S:
            return f"the model times nothing slower than {SLOWEST_TIMED_DEG_S:g}°/s"
        return None
    ratio = trials["test_speed_deg_s"] / trials["ref_speed_deg_s"]
    answer = trials["test_faster"].astype(float)
    if answer.nunique() < 2:
        return "every response is the same"
    if ratio.nunique() < 2 or stats.spearmanr(ratio, answer, alternative="greater")[1] > _LEVEL:
        return "the responses do not clearly follow the speeds"
    return None


def _fit(
    name: str,
    model: str,
    trials: pd.DataFrame,
    shown: Stimuli,
    trained: Stimuli,
    settings: TimingSettings,
    sampling: Sampling,
) -> TimingFit:
    """Where contrast did not vary, its terms are at zero: a fit would only return their priors."""
    contrasts = _contrasts(trials)
    varied = len(contrasts) > 1
    built = build_model(trials, model if varied else RIVALS[model], settings)
    fitted = fit_with_data(
        lambda: built, data={}, settings=sampling, key=(name, model), pointwise=False
    )
    assumed = settings.model_dump(include={"time_cost", "motor_weber"})
    assumed |= {"prior_knee_deg_s": settings.priors.usual_knee_deg_s}
    assumed |= {"contrast_exponent": 0.0, "contrast_curvature": 0.0}
    observers = [assumed | values for values in some_draws(fitted.posterior)]
    draws = assumed | {name: own.to_numpy() for name, own in fitted.posterior.items()}
    perception = perception_of(draws)
    widening = np.log(perception.width(0, contrasts[0]) / perception.width(0, contrasts[-1]))
    return TimingFit(
        fitted.posterior,
        estimate_rows(fitted),
        convergence_problem(fitted),
        priors_of(built),
        Effect(*interval(widening).values()),
        predict(observers, shown, trained) if varied or model == PRESSES else None,
        following(trials, observers) if model == COMPARISONS else None,
    )
