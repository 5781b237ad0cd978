"""The claim that people fall short to save effort, where a design varies effort within people.

That they fall shorter where it takes more effort is not enough: so does someone who has not fully
learned the heavier mouse or puck. That is one factor on all responses. Effort leaves other marks.

- If errors cost about in proportion to their size, people give up a share of their uncertainty.
  So noise widens the gap between the efforts. A prior about the hand's way does that too, but it
  lengthens light responses as it shortens heavy ones, and it leaves next to no gap without noise.
  A low prior about the target can hide the first, and a miscalibration the second. But then the
  light responses overshoot, unless a fourth cause, a gain under 1, hides that too.
- If errors cost more steeply, people give up about the same length at every target. So the line
  through the responses has a negative offset, the more so the greater the effort. A pull to the
  middle gives a positive offset, and a miscalibration leaves it as it is or scales it down.

All is read off the responses, and tested over people. The fits only check that the account holds.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.claims import LEVEL, Claim, Verdict, despite_withheld, verdict_of_mean
from belieflab.analysis.costs.describing import log_slope, mean_with_interval
from belieflab.analysis.costs.effort import STATEMENT
from belieflab.analysis.costs.joint.cells import JointSeries
from belieflab.analysis.costs.joint.fit import JointFit, joint_check
from belieflab.analysis.costs.series import Series
from belieflab.analysis.results import Row, statistic

RIVALS = (
    "a gain or a power law",
    "a prior about the target",
    "a calibration that differs between the efforts",
    "a pull toward the hand's usual way",
)
CONTRASTS = {
    "shortfall": "Shortfall at the greatest effort",
    "gap": "Gap: that shortfall, minus the one at the least effort",
    "gap_by_noise": "Noise widens the gap by",
    "shortfall_by_noise": "Noise raises the shortfall, over both efforts, by",
    "light_shortfall_by_noise": "Noise raises the shortfall at the least effort by",
    "light_shortfall": "Shortfall at the least effort and the least noise",
    "sharp_gap": "Gap without noise, minus a quarter of that with it",
    "offset": "Fixed length given up at the greatest effort, without noise",
    "offset_gap": "Fixed length given up at the greatest effort, minus that at the least",
}
"""Effort makes each positive. The last two are in typical targets, and the rest in log units."""
_GUARDS = ("shortfall_by_noise", "sharp_gap", "offset")
"""Each rules out a rival of one mark, and is tested on one side. The two marks share the 5%."""
_OFFSET_MARK = "people give up a fixed length that grows with the effort"
_NOISE_MARK = "noise widens the gap by shortening responses"
_FOUR_RIVALS = (
    "Without effort, that would take four causes at once: a gain under 1, a calibration that "
    "differs between the efforts, a prior below the targets, and a prior about the hand's way."
)
_LEAST_RATIO = 1.05
_LEAST_SPREAD = 0.1  # Targets that differ by less, in log units, show no offset.


def varies_effort(series: JointSeries) -> bool:
    return bool(series.effort_weights.max() > _LEAST_RATIO * series.effort_weights.min())


def contrasts(people: Sequence[JointSeries]) -> pd.DataFrame:
    """Return `CONTRASTS` for each person. What the design lacks is NaN."""
    cells = [_cells(one) for one in people]
    noise = pd.concat(cells).groupby("noise")["spread"].mean().sort_values()
    sharp, noisy = noise.index[[0, -1]]
    rows = []
    for own in cells:
        wide = own.pivot_table(["shortfall", "offset"], ["noise", "others"], "effort", dropna=False)
        # Only where both efforts were met, so that no other factor passes for effort.
        wide = wide.loc[wide["shortfall"].iloc[:, [0, -1]].notna().all(axis=1)]
        by_noise = wide.groupby("noise").mean().reindex(noise.index)
        light, heavy = by_noise["shortfall"].iloc[:, 0], by_noise["shortfall"].iloc[:, -1]
        offsets, gap = by_noise["offset"], heavy - light
        row = {"shortfall": heavy.mean(), "gap": gap.mean(), "offset": offsets.iloc[0, -1]}
        row["light_shortfall"] = light.iloc[0]
        row["offset_gap"] = (offsets.iloc[:, -1] - offsets.iloc[:, 0]).mean()
        if sharp != noisy:
            of = {"gap": gap, "shortfall": (light + heavy) / 2, "light_shortfall": light}
            row |= {f"{name}_by_noise": one[noisy] - one[sharp] for name, one in of.items()}
            row["sharp_gap"] = gap[sharp] - gap[noisy] / 4
        rows.append(row)
    return pd.DataFrame(rows, columns=list(CONTRASTS), dtype=float)


def contrast_rows(series: JointSeries) -> Iterator[Row]:
    """Yield the contrasts that do not depend on which level is the noisier."""
    if varies_effort(series):
        own = contrasts([series]).iloc[0]
        for name in ("shortfall", "gap", "offset_gap"):
            yield series.about() | statistic(f"effort_{name}", own[name])


def judge(table: pd.DataFrame, withheld: int = 0) -> tuple[Verdict, str]:
    """Return the verdict from people's contrasts, and the reason."""
    found = {name: _clearly(own, withheld, name in _GUARDS) for name, own in table.items()}
    holds = {name for name, verdict in found.items() if verdict == "supported"}
    if found["gap"] == "contradicted":
        return "contradicted", "People clearly go further where that takes more effort."
    if found["shortfall"] == "contradicted":
        return "contradicted", "People clearly overshoot, even where that takes the most effort."
    if not holds >= {"gap", "shortfall"}:
        return "open", (
            "It is not clear that people fall short, and more so with more effort. More people, or "
            "a larger difference in effort, would decide."
        )
    lengthens = found["light_shortfall_by_noise"] == "contradicted"
    overshoots = found["light_shortfall"] == "contradicted"
    widens = holds >= {"gap_by_noise", "shortfall_by_noise", "sharp_gap"} and not lengthens
    if holds >= {"offset", "offset_gap"}:
        also = f", or that {_NOISE_MARK}" if widens else ""
        return "supported", f"No miscalibration explains that {_OFFSET_MARK}{also}."
    if widens and not overshoots:
        return "supported", f"No miscalibration explains that {_NOISE_MARK}. {_FOUR_RIVALS}"
    remedy = (
        "More people, or a larger difference in noise, would decide, unless effort shortens all "
        "responses by one factor, as under the cost quadratic-effort."
    )
    if overshoots:
        remedy = (
            "These people are miscalibrated, for they overshoot at the least effort. More practice "
            "at each effort would decide."
        )
    elif table["gap_by_noise"].isna().all():
        remedy = "To decide, also vary the perceptual noise within people."
    return "open", (
        "The gap is clear, but someone who has not fully learned the more effortful condition "
        f"would show it too. {remedy}"
    )


def _clearly(values: pd.Series, withheld: int, one_sided: bool) -> Verdict:
    known, missing = values.dropna().tolist(), withheld + int(values.isna().sum())
    if not one_sided:
        return verdict_of_mean(known, missing)

    def decide(own: list[float]) -> Verdict:
        clear = (
            len(set(own)) > 1 and stats.ttest_1samp(own, 0, alternative="greater").pvalue < LEVEL
        )
        return "supported" if clear else "open"

    return despite_withheld(decide, known, missing, [-max(map(abs, known), default=0.0)])


def without_varied_effort(joined: Sequence[JointSeries], series: Sequence[Series]) -> list[str]:
    """Return a note for each person of one task who met only one level of effort."""
    if not (counted := {one.first.participant for one in joined if varies_effort(one)}):
        return []
    return [
        f"{who}, from the claim about effort: they have enough trials at only one effort."
        for who in sorted({one.participant for one in series} - counted)
    ]


def by_group(fits: Sequence[JointFit]) -> dict[tuple[str, ...], list[JointFit]]:
    """Sort those whose effort varied by the levels that their model does not span."""
    groups = defaultdict(list)
    for fit in (fit for fit in fits if varies_effort(fit.series)):
        groups[tuple(fit.series.first.labels(fit.series.spanned, True).values())].append(fit)
    return dict(sorted(groups.items()))


def varied_effort_claims(fits: Sequence[JointFit], everyone: Sequence[Series]) -> Iterator[Claim]:
    """Yield the claim for each group of one task. There is none if effort did not vary."""
    for own in by_group(fits).values():
        first = own[0].series
        labels = first.first.labels(first.spanned, True)
        there = {one.participant for one in everyone if one.labels(first.spanned, True) == labels}
        withheld = len(there - {fit.series.first.participant for fit in own})
        table = contrasts([fit.series for fit in own])
        (verdict, reason), (passed, check) = judge(table, withheld), joint_check(own)
        if verdict == "supported" and not passed:
            reason += " But no cost that was asked for fits the responses."
        yield Claim(
            "effort",
            STATEMENT,
            verdict,
            len(own),
            f"At the greatest effort people fall short by {_spelled(table['shortfall'])} log "
            f"units, which is {_spelled(table['gap'])} more than at the least. {reason}",
            rivals=RIVALS,
            check=check,
            check_passed=passed or verdict != "supported",
            withheld=withheld,
            figure=f"{first.first.figure_name}_efforts",
            **labels,
        )


def spelled_contrasts(table: pd.DataFrame) -> Mapping[str, str]:
    return {CONTRASTS[str(name)]: _spelled(own) for name, own in table.items() if own.notna().any()}


def shortfall(series: Series, log_target: float) -> float:
    """Return by how many log units the line through the responses lies under a target."""
    x, y = np.log(series.usual)
    slope = np.nan_to_num(log_slope(*series.usual)[0], nan=1.0)
    return float(log_target - y.mean() - slope * (log_target - x.mean()))


def middle_target(series: JointSeries) -> float:
    return float(np.log(np.concatenate([cell.target for cell in series.cells])).mean())


def _cells(series: JointSeries) -> pd.DataFrame:
    middle, rows = middle_target(series), []
    named = {*series.changes["effort"], *series.changes.get("sigma_p", ())}
    noise_factors = [
        n for n in series.changes.get("sigma_p", ()) if n not in series.changes["effort"]
    ]
    for cell, effort in zip(series.cells, series.effort_weights, strict=True):
        target, response = cell.usual
        slope = np.nan_to_num(log_slope(target, response)[0], nan=1.0)
        offset = np.nan
        if np.log(target).std() > _LEAST_SPREAD:  # The noise grows with the target, hence ratios.
            offset = -np.polyfit(cell.scale / target, response / target, 1)[0]
        rows.append(
            {
                "effort": effort,
                "noise": str([cell.levels[name] for name in noise_factors]),
                "others": str([cell.levels[name] for name in series.spanned if name not in named]),
                "shortfall": shortfall(cell, middle),
                "offset": offset,
                "spread": np.std(np.log(response) - slope * np.log(target)),
            }
        )
    return pd.DataFrame(rows)


def _spelled(values: pd.Series) -> str:
    mean = mean_with_interval("", values.dropna().to_numpy())
    interval = f" [{mean['lower']:z.3f}, {mean['upper']:z.3f}]" if "lower" in mean else ""
    return f"{mean['value']:z.3f}{interval}"
