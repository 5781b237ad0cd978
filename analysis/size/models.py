"""Each model of the size analysis as a PyMC model, from a table of trials."""

from typing import Any

import pandas as pd

from belieflab.analysis.practice import is_practice
from belieflab.analysis.size.adjustments import moa_model
from belieflab.analysis.size.chains import chains_of, settled_states
from belieflab.analysis.size.choices import choices_model, expected_size_m
from belieflab.analysis.size.consistency import consistency_model
from belieflab.analysis.size.judgements import d2afc_model
from belieflab.analysis.size.lognormal import ObservedSizes, lognormal_model
from belieflab.analysis.size.network import network_model
from belieflab.analysis.size.order import in_order
from belieflab.analysis.size.person import TASK_OF_MODEL
from belieflab.analysis.size.result import analyze_sizes
from belieflab.analysis.size.spans import spans_by_object
from belieflab.configs.analysis import AnalysisSettings, load_analysis_settings
from belieflab.configs.errors import UserError, suggest

_COLUMNS = {
    "choices": ["object", "current_m", "proposal_m", "chosen_m"],
    "samples": ["object", "chain", "current_m", "chosen_m"],
    "span": ["object", "span_m"],
    "moa": ["fixed_object", "moved_object", "fixed_distance_m", "final_distance_m"],
    "d2afc": [
        *(
            f"{side}_{what}"
            for what in ("object", "size_m", "distance_m")
            for side in ("left", "right")
        ),
        "choice",
    ],
}
_MODELS = (*_COLUMNS, "network", "consistency")


def build_model(trials: pd.DataFrame, model: str, settings: AnalysisSettings | None = None) -> Any:
    """Return one of the size analysis's models, with its data.

    Parameters
    ----------
    trials
        One person's trials, with the columns that docs/size-model.md lists for the model. Practice,
        invalid trials and other tasks are left out, where the table marks them. ``network`` and
        ``consistency`` build on other models' estimates, and take a table from ``load_trials``:
        the first of one person, the second of several people and two tasks.
    model
        "choices", "samples", "span", "moa", "d2afc", "network" or "consistency".
    settings
        The analysis settings, for their priors.

    Returns
    -------
    pymc.Model
        With one observed variable. The report's numbers are its posterior, computed on grids.

    Examples
    --------
    >>> spans = pd.DataFrame({"object": "tennis", "span_m": [0.071, 0.068, 0.074]})
    >>> [prior.name for prior in build_model(spans, "span").free_RVs]
    ['size_m', 'size_sigma']
    """
    if model not in _MODELS:
        raise UserError(f"The size analysis has no model '{model}'. {suggest(model, _MODELS)}")
    settings = settings or load_analysis_settings()
    if model == "consistency":
        found = [one for one in analyze_sizes(trials, settings).agreements if one.contrasts]
        if len(found) != 1:
            raise UserError(
                "The model 'consistency' needs people with a pair of objects in two tasks, and no "
                "third task. Select two by the column 'experiment'."
            )
        return consistency_model(found[0])
    if "participant" in trials and trials["participant"].nunique() > 1:
        raise UserError(f"The model '{model}' is of one person. Select one by 'participant'.")
    if model == "network":
        return network_model(analyze_sizes(trials, settings).people)
    trials, priors = _usable(trials, model), settings.size.priors
    if model == "samples":
        return lognormal_model(
            _states(trials), priors.log_bias_sd, priors.log_size_sigma, "state_m"
        )
    if model == "span":
        spans = spans_by_object(trials)
        return lognormal_model(spans, priors.log_bias_sd, priors.log_span_sigma, "span_m")
    return {"choices": choices_model, "moa": moa_model, "d2afc": d2afc_model}[model](trials, priors)


def _usable(trials: pd.DataFrame, model: str) -> pd.DataFrame:
    if missing := [name for name in _COLUMNS[model] if name not in trials]:
        raise UserError(f"The model '{model}' needs the columns {', '.join(missing)}.")
    usable = ~is_practice(trials) & trials[_COLUMNS[model]].notna().all(axis=1)
    if "valid" in trials:
        usable &= trials["valid"].astype(bool)
    if "experiment" in trials:
        usable &= trials["experiment"] == TASK_OF_MODEL[model]
    if model == "moa":
        usable &= trials["fixed_object"] != trials["moved_object"]
    if not usable.any():
        raise UserError(
            f"The model '{model}' needs valid trials of {TASK_OF_MODEL[model]} beyond the "
            f"practice, with values in {', '.join(_COLUMNS[model])}."
        )
    return in_order(trials.loc[usable])


def _states(trials: pd.DataFrame) -> dict[str, ObservedSizes]:
    objects = {
        str(name): ObservedSizes(states_m, expected_size_m(own, own["chosen_m"].to_numpy(float)))
        for name, own in trials.groupby("object")
        if len(states_m := settled_states(chains_of(own)))
    }
    if not objects:
        raise UserError("No object has chains that all crossed. The model 'choices' needs none.")
    return objects
