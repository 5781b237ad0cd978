import numpy as np
import pandas as pd
import pytest

from belieflab.analysis.size import analyze_sizes
from belieflab.analysis.size.report.text import size_section
from belieflab.analysis.size.spans import SpanPair, span_statistics
from belieflab.records import load_trials
from tests.support.commands import simulated_task

TRUE_M = {"tennis": 0.066, "baseball": 0.0745, "soccer": 0.22}


def statistics(span_of):
    random = np.random.default_rng(0)
    beliefs = [
        (f"P{n}", name, size_m * random.lognormal(0, 0.15))
        for n in range(12)
        for name, size_m in TRUE_M.items()
    ]
    pairs = [
        SpanPair(who, name, span_of(name, size_m, random), size_m, 0.1, np.nan)
        for who, name, size_m in beliefs
    ]
    return pd.DataFrame(span_statistics(pairs, 0)).set_index("statistic")


def test_spans_that_follow_the_beliefs_agree_and_their_common_stretch_is_found():
    found = statistics(lambda _, size_m, random: 1.1 * size_m * random.lognormal(0, 0.03))
    assert 1.05 < found.lower["span_over_belief"] < 1.1 < found.upper["span_over_belief"]
    assert found.lower["r_span_belief"] > 0.9


def test_knowing_that_a_soccer_ball_is_larger_is_no_agreement():
    found = statistics(lambda name, _, random: TRUE_M[name] * random.lognormal(0, 0.15))
    assert found.lower["r_span_belief"] < 0 < found.upper["r_span_belief"]


def test_one_pose_has_no_interval_however_many_frames_and_several_poses_cover():
    simulated_task("hand-span", "one", people=1)
    trials = load_trials("one")
    trials["frames_m"] = [tuple(span_m + np.linspace(0, 1e-3, 40)) for span_m in trials.span_m]
    result = analyze_sizes(trials)
    assert sorted(result.estimates.dropna(subset="participant")["mean"]) == pytest.approx(
        sorted(trials.span_m)
    )
    assert result.estimates.lower.isna().all()
    assert "Nobody has a belief from S-2AFC" in size_section(result, True).findings[0].text

    simulated_task("hand-span", "many", ["rounds=3"], 40, size_m=TRUE_M)
    rows = analyze_sizes(load_trials("many")).estimates.dropna(subset="participant")
    covered = (rows.lower < rows["item"].map(TRUE_M)) & (rows["item"].map(TRUE_M) < rows.upper)
    assert 0.88 < covered.mean() <= 1
    assert (rows.upper / rows.lower).median() < 1.2
