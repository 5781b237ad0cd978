"""What the presses show without any model: their moments, and the effect of contrast."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.grid import Array
from belieflab.analysis.practice import is_practice
from belieflab.analysis.results import Row
from belieflab.analysis.selection import check_one_source
from belieflab.configs.errors import UserError

TASK = "interception-timing"
CELL = ["contrast", "speed_deg_s"]
MOMENTS = ("mean_s", "variance_s2", "skewness")
FEWEST_IN_CELL = 5
WILD_SDS = 3.5
_IN_TIME = ["run", "sitting", "onset_s", "phase", "trial"]
_LEAST_LOG_SD = 0.05
_FEWEST_TO_JUDGE = 20
_LEAST_SLOPE = 0.25  # Of log press on log arrival. Right timing has 1.
_RESAMPLES = 200
_Z = float(stats.norm.ppf(0.975))


def contrast_effect(trials: pd.DataFrame) -> pd.DataFrame:
    """Return how much later the presses are at the lowest contrast than at the highest.

    This describes the presses, and holds them against no rival. It takes milliseconds.

    Parameters
    ----------
    trials
        A table from ``load_trials``.

    Returns
    -------
    pandas.DataFrame
        ``value`` is the log ratio of the mean presses, averaged over speeds, with its 95% interval
        and two-sided ``p``. There is a row for each person, and with two or more a last one for the
        group, which has no participant.

    Examples
    --------
    >>> trials = pd.DataFrame({"contrast": [0.1, 0.8] * 6, "response_s": [2.1, 1.9, 2.3, 2.1] * 3})
    >>> trials = trials.assign(participant="A", experiment=TASK, valid=True, speed_deg_s=5.0)
    >>> contrast_effect(trials)["value"].round(3).tolist()
    [0.095]
    """
    check_one_source(trials)
    presses = usable_presses(trials)[0]
    if presses["contrast"].nunique() < 2:
        raise UserError(f"An effect of contrast needs valid {TASK} trials at two contrasts.")
    cells = {name: cell_moments(own) for name, own in presses.groupby("participant")}
    ends = presses["contrast"].min(), presses["contrast"].max()
    rows = effect_rows({name: log_ratios(own, *ends) for name, own in cells.items()})
    return pd.DataFrame(rows, columns=["participant", "value", "lower", "upper", "p", "n"])


def usable_presses(trials: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return the valid presses after training, with wild ones marked, and what was left out.

    They are sorted by person and stimulus. Their ``order`` is that in time, and ``clipped_s`` has
    the wild ones moved to the limit.
    """
    columns = ["participant", *CELL, "distance_deg", "response_s", *_IN_TIME, "condition"]
    own = trials.loc[trials["experiment"] == TASK]
    training, own = is_practice(own), own.reindex(columns=[*columns, "valid"])
    valid = own["valid"].eq(True)
    notes = [f"{training.sum()} training trials."] if training.any() else []
    for name, count in own.loc[~training & ~valid].groupby("participant").size().items():
        notes.append(f"{name}: {count} void or invalid presses.")
    own = own.loc[valid & ~training, columns].sort_values(columns)
    if own["distance_deg"].nunique() > 1:
        other = own["distance_deg"] != (usual_deg := own["distance_deg"].mode()[0])
        notes.append(f"{other.sum()} presses at another distance than {usual_deg:g}°.")
        own = own.loc[~other]
    own = own.reset_index(drop=True)
    own["order"] = own.groupby(["participant", *_IN_TIME], dropna=False).ngroup()
    for name, theirs in own.groupby("participant"):
        if reason := _why_no_timing(theirs):
            notes.append(f"{name}, all presses: {reason}.")
            own = own.loc[own["participant"] != name]
        elif _is_sorted_by_response(theirs):
            notes.append(f"{name}: the trials are numbered by response, so drift is not checked.")
            own.loc[theirs.index, "order"] = 0
    own = own.copy()
    own[CELL] = own[CELL].astype(float).round(4)  # 10 * 0.01 and 0.1 are one contrast.
    keys, log_s = [own[name] for name in ("participant", *CELL)], np.log(own["response_s"])
    median = log_s.groupby(keys).transform("median")
    off = (log_s - median).abs()
    spread = (off.groupby(keys).transform("median") / stats.norm.ppf(0.75)).clip(_LEAST_LOG_SD)
    reach = WILD_SDS * spread
    clipped_s = np.exp(log_s.clip(median - reach, median + reach))
    return own.assign(wild=off > reach, clipped_s=clipped_s), notes


def cell_moments(presses: pd.DataFrame, random: np.random.Generator | None = None) -> pd.DataFrame:
    """Return the moments of each contrast and speed; with a generator, bootstrap intervals too."""
    rows = []
    for cell, own in presses.loc[~presses["wild"]].groupby(CELL)["response_s"]:
        if len(own) >= FEWEST_IN_CELL:
            row = dict(zip(CELL, cell, strict=True)) | {"n": len(own)} | _moments(own.to_numpy())
            if random is not None:
                again = _moments(random.choice(own.to_numpy(), (_RESAMPLES, len(own))))
                for name, values in again.items():
                    row[f"{name}_lower"], row[f"{name}_upper"] = np.quantile(values, [0.025, 0.975])
            rows.append(row)
    return pd.DataFrame(rows, columns=None if rows else [*CELL, "n", *MOMENTS]).set_index(CELL)


def log_ratios(cells: pd.DataFrame, lower: float, higher: float) -> pd.DataFrame:
    """Return, by speed, the log ratio of two contrasts' mean presses and its sampling variance."""
    if not {lower, higher} <= set(cells.index.get_level_values("contrast")):
        return pd.DataFrame(columns=["value", "variance"], dtype=float)
    log_s, variance = np.log(cells["mean_s"]), cells.eval("variance_s2 / n / mean_s ** 2")
    both = {"value": log_s[lower] - log_s[higher], "variance": variance[lower] + variance[higher]}
    return pd.DataFrame(both).dropna()


def effect_rows(people: Mapping[str, pd.DataFrame], slope: bool = False) -> Iterator[Row]:
    """Test the mean of each person's log ratios, or their slope for each doubling of speed."""
    values = []
    for name, ratios in people.items():
        if len(ratios) < (2 if slope else 1):
            continue
        weights = np.full(len(ratios), 1 / len(ratios))
        if slope:
            x = np.log2(ratios.index.to_numpy(float))
            weights = (x - x.mean()) / ((x - x.mean()) ** 2).sum()
        value, error = weights @ ratios["value"], np.sqrt(weights**2 @ ratios["variance"])
        if error > 1e-9:  # Else each cell has one value only.
            values.append(value)
            test = {"p": 2 * stats.norm.sf(abs(value) / error), "n": len(ratios)}
            yield {"participant": name} | _within(value, _Z * error) | test
    if len(values) > 1 and np.ptp(values) > 0:
        test = stats.ttest_1samp(values, 0)
        reach = test.confidence_interval().high - np.mean(values)
        yield _within(np.mean(values), reach) | {"p": test.pvalue, "n": len(values)}


def _why_no_timing(presses: pd.DataFrame) -> str | None:
    """Name a person who clearly did not do the task. Too few trials are never taken for that."""
    if len(presses) < _FEWEST_TO_JUDGE:
        return None
    if presses["response_s"].nunique() == 1:
        return "every response is the same"
    if presses["speed_deg_s"].nunique() > 1:
        line = stats.linregress(-np.log(presses["speed_deg_s"]), np.log(presses["response_s"]))
        if line.slope + 3 * line.stderr < _LEAST_SLOPE:
            return "the responses do not follow the speed"
    return None


def _is_sorted_by_response(presses: pd.DataFrame) -> bool:
    """An import numbers trials by their rows, which says nothing of time if those were sorted."""
    if not presses["order"].is_unique:
        return False
    steps = presses.sort_values("order").groupby(CELL)["response_s"].diff().dropna()
    return len(steps) >= _FEWEST_TO_JUDGE and not steps.min() < 0 < steps.max()


def _within(value: float, reach: float) -> Row:
    return {"value": float(value), "lower": float(value - reach), "upper": float(value + reach)}


def _moments(values: Array) -> dict[str, Array]:
    off = values - values.mean(axis=-1, keepdims=True)
    skewness = (off**3).mean(axis=-1) / np.maximum((off**2).mean(axis=-1), 1e-12) ** 1.5
    moments = values.mean(axis=-1), values.var(axis=-1, ddof=1), skewness
    return dict(zip(MOMENTS, moments, strict=True))
