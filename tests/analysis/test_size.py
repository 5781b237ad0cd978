import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from belieflab.analysis.size import analyze_sizes
from belieflab.configs.errors import UserError
from belieflab.observers.chains import burn_in
from belieflab.records import load_trials
from tests.support.commands import refusal, simulated_task, succeeds

TASKS = ("s2afc", "moa", "d2afc")
TRUE_M = {"tennis": 0.066, "baseball": 0.0745, "soccer": 0.22}
PLANTED = {"tennis": -0.1, "baseball": 0.2, "soccer": 0.0}
PLANTED_M = {name: TRUE_M[name] * np.exp(bias) for name, bias in PLANTED.items()}
PAIR_BIASES = {"baseball/tennis": 0.3, "soccer/baseball": -0.2, "soccer/tennis": 0.1}


def rows(result, model, parameter):
    own = result.estimates.dropna(subset="participant")
    return own[(own.model == model) & (own.parameter == parameter)]


def test_burn_in_ends_when_the_last_pair_has_crossed():
    low, middle, high = np.array([[1, 3, 3, 3, 5.0], [2, 2, 2, 5, 2], [9, 7, 6, 4, 4]])
    assert burn_in([low, middle]) == 1
    assert burn_in([low, middle, high]) == 4
    assert burn_in([low, middle, high[:4]]) is None


@pytest.mark.slow
def test_beliefs_are_recovered_and_the_thesis_intervals_are_too_narrow():
    folders = simulated_task("s2afc", "data", people=12)
    truths = {
        f.parent.name[4:]: json.loads((f / "session.json").read_bytes())["observer"]
        for f in folders
    }
    result = analyze_sizes(load_trials("data"))

    def checked(model, parameter):
        own = rows(result, model, parameter)
        truth = np.array([truths[row.participant][parameter][row.item] for row in own.itertuples()])
        return ((own.lower <= truth) & (truth <= own.upper)).mean(), np.median(
            abs(own["mean"] / truth - 1)
        )

    assert len(rows(result, "choices", "size_m")) == 36
    assert checked("choices", "size_m")[0] >= 0.85
    assert checked("choices", "size_m")[1] < 0.02
    assert checked("choices", "size_sigma")[0] >= 0.85
    assert checked("samples", "size_m")[0] < 0.7


@pytest.mark.parametrize("task", ["moa", "d2afc"])
def test_planted_biases_come_back_from_each_task_alone(task):
    simulated_task(task, "data", people=8, size_m=PLANTED_M, sigma_angle_rad=0.003)
    result = analyze_sizes(load_trials("data"))
    found = rows(result, task, "log_ratio_bias")
    truth = found["item"].map(PAIR_BIASES)
    assert len(found) == 24
    assert found.groupby("item")["mean"].mean().to_dict() == pytest.approx(PAIR_BIASES, abs=0.03)
    assert ((found.lower <= truth) & (truth <= found.upper)).mean() >= 0.8
    if task == "d2afc":
        assert rows(result, task, "sigma_angle_rad")["mean"].mean() == pytest.approx(
            0.003, rel=0.15
        )


def test_balls_left_at_a_limit_do_not_shrink_the_bias():
    simulated_task(
        "moa", "data", ["range_m=[0.69, 2.01]"], size_m=TRUE_M | {"baseball": 0.0745 * 1.6}
    )
    trials = load_trials("data")
    assert trials.at_limit.mean() > 0.25
    found = rows(analyze_sizes(trials), "moa", "log_ratio_bias").set_index("item")["mean"]
    assert found["baseball/tennis"] == pytest.approx(np.log(1.6), abs=0.035)


@pytest.mark.slow
@pytest.mark.parametrize("consistent", [True, False])
def test_the_network_and_the_correlations_tell_one_belief_from_two(consistent):
    for task in TASKS:
        simulated_task(task, "data", people=6, seed=0 if consistent or task == "s2afc" else 1)
    result = analyze_sizes(load_trials("data"))
    raw, believed = (
        np.median(abs(np.log(rows(result, m, "slope")["mean"]))) for m in ("moa", "network")
    )
    assert (believed < raw / 3) == consistent
    agreement = result.estimates.query("parameter == 'correlation'").set_index("item")
    assert (agreement.lower["s2afc and moa"] > 0.8) == consistent
    assert agreement["mean"]["moa and d2afc"] > 0.9
    verdicts = {(claim.name, claim.item): claim.verdict for claim in result.claims}
    assert (verdicts["beliefs-explain-moa", ""] == "supported") == consistent
    assert verdicts["tasks-agree", "moa and d2afc"] == "supported"
    draws = result.posteriors["choices"]["size_m"].sel(participant="sim02", item="soccer")
    own = rows(result, "choices", "size_m").query("participant == 'sim02' and item == 'soccer'")
    assert float(draws.mean()) == pytest.approx(own["mean"].item())


def analysed(ends=succeeds):
    ends("analyze", "data", "--out", "out")
    return Path("out/report.html").read_text(encoding="utf-8"), pd.read_csv("out/estimates.csv")


def test_a_person_who_always_answers_left_gets_a_statement_and_no_number():
    for task in TASKS:
        simulated_task(task, "data", always="left")
    report, estimates = analysed(refusal)
    assert estimates.empty
    assert "s2afc: answered left on 100% of trials" in report
    assert "d2afc: answered left on 100% of trials" in report
    assert "the moved ball does not follow the fixed one" in report


def test_a_person_who_guesses_gets_no_number():
    for task in TASKS:
        simulated_task(task, "data", people=3, lapse=1)
    result = analyze_sizes(load_trials("data"))
    assert result.estimates.empty
    assert result.unconverged == []


@pytest.mark.parametrize("soccer_m", [0.8, 0.06])
def test_a_bias_beyond_the_distances_shown_is_a_bound_that_holds(soccer_m):
    simulated_task("d2afc", "data", size_m=TRUE_M | {"soccer": soccer_m})
    found = rows(analyze_sizes(load_trials("data")), "d2afc", "log_ratio_bias").set_index("item")
    assert list(found["mean"].dropna().index) == ["baseball/tennis"]
    bound = found.loc["soccer/tennis", "lower" if soccer_m > 0.22 else "upper"]
    assert 0.3 < bound / np.log(soccer_m / 0.22) < 1


def adjustments(log_ratio, range_m=(0.4, 5)):
    """Return one pair's trials, given the log ratio by trial and by whether soccer is moved."""
    random, number = np.random.default_rng(0), np.arange(160)
    moved = random.permutation(number % 2 == 0)
    fixed_m = random.uniform(0.7, 2, 160)
    final_m = fixed_m * np.exp(log_ratio(number, moved) + random.normal(0, 0.1, 160))
    columns = {"fixed_distance_m": fixed_m, "final_distance_m": final_m.clip(*range_m)}
    for role, is_soccer in (("moved", moved), ("fixed", ~moved)):
        columns[f"{role}_object"] = np.where(is_soccer, "soccer", "tennis")
        columns[f"{role}_size_m"] = np.where(is_soccer, 0.22, 0.066)
    about = {"participant": "P", "experiment": "moa", "phase": "main", "valid": True}
    return pd.DataFrame(columns).assign(trial=number, **about)


def test_balls_always_left_at_the_limits_give_a_bound_or_a_true_reason():
    beyond = analyze_sizes(adjustments(lambda _, soccer: np.where(soccer, -1.8, 1.8), (0.6, 2.2)))
    assert beyond.estimates["mean"].isna().all()
    assert 1 < rows(beyond, "moa", "log_ratio_bias")["lower"].item() < 1.8
    assert "left at a limit in 160 of 160 trials" in beyond.left_out[0]

    pushed = analyze_sizes(adjustments(lambda *_: 3.0))
    assert pushed.estimates.empty
    assert "whichever ball was moved, it was mostly left at the far limit" in pushed.left_out[0]


@pytest.mark.parametrize("change", [0, 0.3])
def test_drift_is_named(change):
    result = analyze_sizes(
        adjustments(lambda n, soccer: np.where(soccer, -1, 1) * change * n / 160)
    )
    assert any("drifted" in note for note in result.left_out) == (change > 0)
    assert (result.statistics.query("statistic == 'drift'")["p"].item() < 0.001) == (change > 0)


def imported(case, task):
    succeeds("import", Path(__file__).with_name("size_cases") / case, "--as", task)
    return analysed()


def test_a_belief_over_the_largest_ball_is_a_bound():
    report, estimates = imported("ceiling.csv", "s2afc")
    sizes = estimates.query("parameter == 'size_m'")
    assert "P1, s2afc, ball: the belief is over 40 cm" in report
    assert sizes["mean"].isna().all()
    assert sizes["upper"].isna().all()
    assert sizes["lower"].tolist() == pytest.approx([0.4] * 4, abs=0.001)


def test_a_belief_under_the_smallest_ball_is_a_bound():
    shown_m = np.random.default_rng(0).uniform(0.1, 0.11, (2, 80))
    shown_m[0, 0] = 0.1
    trials = pd.DataFrame({"current_m": shown_m[0], "proposal_m": shown_m[1]})
    trials.assign(participant="P", object="ball", chosen_m=shown_m.min(axis=0)).to_csv("floor.csv")
    succeeds("import", "floor.csv", "--as", "s2afc")
    result = analyze_sizes(load_trials("data"))
    assert rows(result, "choices", "size_m")["mean"].isna().all()
    assert "the belief is under 10 cm" in result.left_out[-1]


def test_a_preference_for_the_smaller_ball_is_not_called_guessing():
    report, estimates = imported("chains.csv", "s2afc")
    assert "the smaller ball was taken in 32 of 40 trials" in report
    assert "like guesses" not in report
    assert estimates.query("parameter == 'size_m'")["mean"].isna().all()


def test_someone_who_is_always_right_has_a_threshold_under_the_smallest_step():
    report, estimates = imported("separated_d2afc.csv", "d2afc")
    own = estimates.query("participant == 'perfect' and parameter == 'sigma_angle_rad'").iloc[0]
    assert np.isnan(own["mean"])
    assert own["upper"] == pytest.approx(2 * (np.arcsin(0.033) - np.arcsin(0.033 / 1.105)))
    assert "perfect, d2afc, same-object trials: the threshold is under 0.0063 rad" in report


def test_no_result_depends_on_the_order_of_rows():
    for task in TASKS:
        simulated_task(task, "data", people=2)
    simulated_task("hand-span", "data", ["rounds=3"], 2)
    trials = load_trials("data")
    expected = analyze_sizes(trials)
    for other in (trials.sample(frac=1, random_state=0), trials.sort_values(["chosen_m", "rt_s"])):
        result = analyze_sizes(other)
        assert result.estimates.equals(expected.estimates)
        assert result.statistics.equals(expected.statistics)
        assert (result.claims, result.left_out) == (expected.claims, expected.left_out)


def test_a_bias_that_people_share_is_found_in_the_population():
    simulated_task("moa", "data", people=4, bias={"soccer": 1.4}, sigma_bias=0.05)
    result = analyze_sizes(load_trials("data"))
    verdicts = {claim.item: claim.verdict for claim in result.claims}
    assert verdicts["soccer/tennis"] == "supported" != verdicts["baseball/tennis"]
    bias = result.statistics.query("statistic == 'mean_log_bias'").set_index("item")
    assert 0 < bias["lower"]["soccer/tennis"] < np.log(1.4) < bias["upper"]["soccer/tennis"]


def test_chains_that_never_cross_and_half_finished_sessions():
    folders = simulated_task("s2afc", "data", people=3, size_m=PLANTED_M)
    for folder, share in zip(folders, (0.5, 0.07, 0.001), strict=True):
        log = folder / "events.jsonl"
        os.truncate(log, int(share * log.stat().st_size))
    report, estimates = analysed()
    assert "sim01, s2afc run 1 is unfinished" in report
    assert "sim02, s2afc, soccer: the chains never all crossed" in report
    assert "sim03, s2afc run 1 is unfinished, with 0 valid trials" in report
    sizes = estimates.query("model == 'choices' and parameter == 'size_m'").dropna(
        subset="participant"
    )
    assert set(sizes.participant) == {"sim01"}
    assert sizes.set_index("item")["mean"].to_dict() == pytest.approx(PLANTED_M, rel=0.05)


def test_a_limit_is_found_in_a_table_that_does_not_mark_it_and_practice_in_any_spelling():
    simulated_task("moa", "data", size_m=TRUE_M | {"tennis": 0.066 * 1.5})
    main = load_trials("data").query("phase == 'main'")
    clipped = main.assign(final_distance_m=main.final_distance_m.clip(upper=1.6), at_limit=None)
    practice = main.assign(phase="Training 1", final_distance_m=main.fixed_distance_m)
    found = rows(analyze_sizes(pd.concat([practice, clipped])), "moa", "log_ratio_bias")
    assert found.set_index("item")["mean"]["soccer/tennis"] == pytest.approx(-np.log(1.5), abs=0.03)


def test_phases_of_the_study_itself_are_kept_in_their_order():
    simulated_task("s2afc", "data")
    trials = load_trials("data").query("phase == 'main'")
    late = trials.trial > 675
    split = trials.assign(
        phase=np.where(late, "post-training", "pre-training"), trial=trials.trial - 675 * late
    )
    whole, halves = analyze_sizes(trials), analyze_sizes(split)
    for result in (halves, analyze_sizes(split.assign(onset_s=np.nan))):
        pd.testing.assert_frame_equal(result.estimates, whole.estimates)
    assert halves.left_out == ["sim01, s2afc: the phases pre-training, post-training are pooled."]


def test_reversed_keys_are_named():
    simulated_task("d2afc", "data")
    trials = load_trials("data")
    result = analyze_sizes(
        trials.assign(choice=trials.choice.map({"left": "right", "right": "left"}))
    )
    assert result.estimates.empty
    assert sum("reversed" in note for note in result.left_out) == 4


def test_an_object_with_two_sizes_is_refused():
    simulated_task("moa", "data")
    simulated_task("d2afc", "data", ["objects.soccer.diameter_m=0.2"])
    with pytest.raises(UserError, match=r"'soccer' is 0\.22 m across in sim01's moa and 0\.2 m"):
        analyze_sizes(load_trials("data"))


BASKETBALL = """
[objects.basketball]
diameter_m = 0.24
texture = "basketball.png"
step_m = 0.015
"""


def test_a_fourth_object_from_a_texture_file_runs_and_analyses():
    succeeds("init", ".")
    Image.new("RGB", (64, 32), "orange").save("protocols/basketball.png")
    for task in TASKS:
        with Path(f"protocols/{task}.toml").open("a", encoding="utf-8") as file:
            file.write(BASKETBALL)
        succeeds(
            "simulate",
            task,
            "--participants",
            1,
            "--observer",
            "size_m.basketball=0.28",
            "--observer",
            "sigma_bias=0",
        )
    Path("protocols/basketball.png").unlink()  # Sessions carry their textures.
    succeeds("replay", "data", "--verify")
    own = (
        analysed()[1].dropna(subset="participant").set_index(["model", "parameter", "item"])["mean"]
    )
    assert own["choices", "size_m", "basketball"] == pytest.approx(0.28, rel=0.04)
    for model in ("moa", "d2afc"):
        assert own[model, "log_ratio_bias", "basketball/soccer"] == pytest.approx(
            np.log(0.28 / 0.24), abs=0.08
        )
