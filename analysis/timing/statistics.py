"""The timing analysis's descriptive figures, tests and checks, as rows."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.results import Row, statistic
from belieflab.analysis.sampling import interval
from belieflab.analysis.timing.effects import MOMENTS, effect_rows, log_ratios
from belieflab.analysis.timing.model import COMPARISONS
from belieflab.analysis.timing.people import EXPERIMENTS, TimingParticipant
from belieflab.analysis.timing.rivals import drift


def pair_name(lower: float, higher: float, speed_deg_s: float | None = None) -> str:
    return f"{lower:g}/{higher:g}" + ("" if speed_deg_s is None else f" at {speed_deg_s:g} deg/s")


def contrast_pairs(contrasts: Sequence[float]) -> list[tuple[float, float]]:
    """Return the lowest with the highest, and then each with the next."""
    ends = [(contrasts[0], contrasts[-1])] if len(contrasts) > 1 else []
    return list(dict.fromkeys([*ends, *pairwise(contrasts)]))


def moment_rows(cells: pd.DataFrame, **about: str) -> Iterator[Row]:
    for (contrast, speed_deg_s), row in cells.iterrows():
        for name in MOMENTS:
            ends = {end: row.get(f"{name}_{end}") for end in ("lower", "upper")}
            item = f"{contrast:g} at {speed_deg_s:g} deg/s"
            yield statistic(name, row[name], item=item, n=row.get("n"), **ends | about)


def effect_statistics(
    people: Sequence[TimingParticipant], contrasts: Sequence[float]
) -> Iterator[Row]:
    for pair in contrast_pairs(contrasts):
        ratios = {person.name: log_ratios(person.cells, *pair) for person in people}
        about = {"statistic": "contrast_effect", "item": pair_name(*pair)}
        yield from (about | row for row in effect_rows(ratios))
        slope = about | {"statistic": "contrast_effect_slope"}
        yield from (slope | row for row in effect_rows(ratios, slope=True))
        for speed in sorted({speed for own in ratios.values() for speed in own.index}):
            at = {name: own.loc[own.index == speed] for name, own in ratios.items()}
            yield from (about | {"item": pair_name(*pair, speed)} | row for row in effect_rows(at))


def prediction_statistics(person: TimingParticipant) -> Iterator[Row]:
    for model, prediction in person.predictions.items():
        about, table = {"participant": person.name, "model": model}, prediction.table()
        for name in MOMENTS:
            ends = prediction.draws(name).quantile([0.025, 0.975], axis=1).to_numpy()
            table[f"{name}_lower"], table[f"{name}_upper"] = ends
        yield from moment_rows(table, **about)
        yield _from_draws("scale", prediction.scale) | about
        yield statistic("given_up", table["given_up"].max(), **about)
        for pair in contrast_pairs(sorted(set(prediction.contrast))):
            if (ratios := prediction.log_ratios(*pair)).empty:
                continue
            yield _from_draws("contrast_effect", ratios.mean(), item=pair_name(*pair)) | about
            for speed, own in ratios.iterrows():
                yield _from_draws("contrast_effect", own, item=pair_name(*pair, speed)) | about
        if not (cells := person.cells).empty:
            off_s = cells["mean_s"] - table["mean_s"]
            # A prediction's own uncertainty is no misfit. A fit's comes from these very presses.
            spread = np.diag(table["variance_s2"] / cells["n"])
            if model == COMPARISONS:
                spread = spread + np.cov(prediction.draws("mean_s"))
            chi2 = off_s @ np.linalg.solve(spread, off_s)
            error = np.sqrt(((off_s / cells["mean_s"]) ** 2).mean())
            test = {"p": stats.chi2.sf(chi2, len(cells)), "n": len(cells)}
            yield statistic("mean_rms_error", error, **test | about)


def following_statistics(person: TimingParticipant) -> Iterator[Row]:
    if (fit := person.fits.get(COMPARISONS)) is None or (found := fit.following) is None:
        return
    about = {"participant": person.name, "model": COMPARISONS, "experiment": "speed-2afc"}
    for item, value in found.log_likelihoods.items():
        yield statistic("log_likelihood", value, item=item, n=len(person.comparisons), **about)
    predicted, observed, trials = found.bins.T
    yield statistic("share_error", np.average(abs(predicted - observed), weights=trials), **about)
    if len(found.matches) > 2:
        r = np.corrcoef(found.matches[:, 1:].T)[0, 1]
        yield statistic("r_matches", r, n=len(found.matches), **about)


def claim_statistics(person: TimingParticipant) -> Iterator[Row]:
    """Yield what the claim rests on, and the check for drift."""
    for model, effects in person.effects.items():
        about = {"participant": person.name, "experiment": EXPERIMENTS[model]}
        yield from (statistic(name, **one._asdict() | about) for name, one in effects.items())
        if fit := person.fits.get(model):
            yield statistic("widening", **fit.widening._asdict() | about, model=model)
    for model in person.fits:
        if misfit := person.misfit(model):
            about = {"participant": person.name, "experiment": EXPERIMENTS[model], "model": model}
            yield statistic("misfit", misfit.excess, p=misfit.p, **about)
    if found := drift(person.presses):
        yield statistic("drift", found[0], p=found[1], participant=person.name)


def _from_draws(name: str, draws: np.typing.ArrayLike, **about: str) -> Row:
    summary = interval(np.asarray(draws))
    return statistic(name, summary.pop("mean"), **summary | about)
