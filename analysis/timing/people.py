"""One person's fits: to their presses, and to their speed comparisons."""

from dataclasses import dataclass, field
from functools import partial

import pandas as pd
from scipy import stats

from belieflab.analysis.cache import Job
from belieflab.analysis.sampling import Posterior
from belieflab.analysis.timing.choices import fit_choices
from belieflab.analysis.timing.effects import CELL
from belieflab.analysis.timing.following import Following, following
from belieflab.analysis.timing.predictions import PressPrediction, predict, some_draws
from belieflab.analysis.timing.presses import fit_presses
from belieflab.analysis.timing.settings import TimingSettings
from belieflab.configs.analysis import AnalysisSettings, Sampling
from belieflab.observers.speed import SLOWEST_TIMED_DEG_S, Stimuli

PRESSES, COMPARISONS, USUAL = "presses", "comparisons", "usual"
COMPARED = ["ref_speed_deg_s", "ref_contrast", "test_speed_deg_s", "test_contrast", "test_faster"]
_MOST_CONTRASTS, _MOST_SPEEDS = 24, 60
_LEVEL = 0.001


@dataclass(frozen=True)
class TimingFit:
    posterior: Posterior
    prediction: PressPrediction
    following: Following | None = None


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
    fits: dict[str, TimingFit] = field(default_factory=dict)
    """Those that have converged."""
    predictions: dict[str, PressPrediction] = field(default_factory=dict)

    def job(self, model: str, settings: AnalysisSettings) -> Job[TimingFit]:
        trials = self.comparisons[COMPARED]
        if model == PRESSES:
            trials = self.presses[[*CELL, "distance_deg", "response_s"]]
        stimuli = self.shown, self.trained
        call = partial(_fit, self.name, model, trials, stimuli, settings.timing, settings.sampling)
        return Job(self.name, ("timing", model), call)

    def why_no_fit(self, model: str, fewest: int) -> str | None:
        trials = self.presses if model == PRESSES else self.comparisons
        if len(trials) < fewest:
            return f"a fit needs {fewest} usable trials, not {len(trials)}"
        if pd.unique(trials.filter(like="contrast").to_numpy().ravel()).size > _MOST_CONTRASTS:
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
    stimuli: tuple[Stimuli, Stimuli],
    settings: TimingSettings,
    sampling: Sampling,
) -> TimingFit:
    fit = fit_presses if model == PRESSES else fit_choices
    posterior = fit(name, trials, settings.priors, sampling)
    assumed = settings.model_dump(include={"time_cost", "motor_weber"})
    assumed["prior_knee_deg_s"] = settings.priors.usual_knee_deg_s
    observers = [assumed | values for values in some_draws(posterior)]
    prediction = predict(observers, *stimuli)
    return TimingFit(
        posterior, prediction, None if model == PRESSES else following(trials, observers)
    )
