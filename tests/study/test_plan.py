import subprocess
import sys
from contextlib import ExitStack
from functools import partial, update_wrapper
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

from belieflab.analysis import cache
from belieflab.study.planning import plan
from belieflab.study.planning.pilot import PilotGroup
from belieflab.study.planning.power import PlanQuestion, power_table, precision_table
from belieflab.study.planning.studies import CohortOutcome
from tests.support.commands import each, phase_sizes, refusal, simulated_task, succeeds

SPANS = ["plan", "hand-span", "--participants", "3,6", "--observer", "bias.soccer=1.6"]
HOME = "plan/hand-span"
GROUPS = 'experiment = "hand-span"\n[factors.group]\nvaries = "between"\nlevels = ["a", "b"]\n'


def table(folder, name):
    return pd.read_csv(Path(folder, f"{name}.csv"))


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.csv")}


@pytest.mark.parametrize(
    ("right", "is_claim", "expected"),
    [
        (1, False, [0.5, 0.4, 0.1, 0.6]),
        (-1, True, [0.1, 0.4, 0.5, 0.5]),
        (0, False, [0.4, 0.0, 0.6, 0.6]),
        (0, True, [0.5, 0.0, 0.5, 0.5]),
    ],
)
def test_answers_are_counted_against_the_truth_and_a_missing_one_is_open(right, is_claim, expected):
    question = PlanQuestion("Is it?", "", right, {8: [1] * 5 + [0] * 3 + [-1]}, is_claim)
    found = power_table([question], [8], 10).iloc[0]
    assert list(found[["right", "missed", "wrong", "found"]]) == pytest.approx(expected)


def test_precision_is_that_of_normal_theory():
    about = {"parameter": "x", "about": "", "truth": 0.0, "width": 3.92}
    outcomes = [
        CohortOutcome(
            [],
            [],
            [
                about | {"participant": n, "mean": x, "covers": abs(x) < 1.96}
                for n, x in enumerate(own)
            ],
            [],
            0,
        )
        for own in np.random.default_rng(0).normal(0, 1, (300, 20))
    ]
    precision = precision_table(outcomes, [5, 20])
    np.testing.assert_allclose(precision.group_error, 1 / np.sqrt([5, 20]), rtol=0.08)
    np.testing.assert_allclose(precision.coverage, 0.95, atol=0.01)


@pytest.mark.slow
def test_a_puck_plan_follows_the_protocol_and_the_stated_effect():
    protocol = each("--set", phase_sizes(prior=40, feedback=200))
    options = ["--participants", "3,12", "--repeats", 1, "--observer", "naive_exponent=1"]
    options += each("--observer", ["learning_rate=1", "sigma_action=0.1"])
    text = succeeds("plan", "puck-keyboard", *options, *protocol)
    assert "(simulated data)" in text
    power = table("plan/puck-keyboard", "power")
    assert list(power.truth) == ["no", "no", "yes", "yes"]
    assert list(power.right) == [1, 1, 0, 1]  # Three people cannot show a majority.
    assert "Simulating" not in succeeds("plan", "puck-keyboard", *options, *protocol)
    exponents = table("plan/puck-keyboard", "precision").query("parameter == 'exponent'")
    assert list(exponents.true_mean) == [1, 1, 0.5, 0.5]
    assert exponents.person_error.max() < 0.15


@pytest.mark.slow
def test_a_plan_gives_the_power_of_each_planned_effect():
    succeeds("init", ".", "--task", "hand-span")
    Path("design.toml").write_text(GROUPS, encoding="utf-8")
    Path("analysis.toml").write_text('[population]\nformulas = ["size_m ~ group + age"]', "utf-8")
    with Path("study.toml").open("a", encoding="utf-8") as file:
        file.write('[form.age]\ntype = "number"\nquestion = "Age?"\nmin = 18\nmax = 60\n')
    options = ["--config", "design.toml", "--observer", "group.b.size_m.soccer*=2"]
    succeeds("plan", "hand-span", "--participants", "4,10", "--repeats", 1, *options)
    power = table(HOME, "power").set_index(["question", "participants"])
    soccer, tennis = (
        power.loc[f"The effect on size_m ({name}) of group, b - a"] for name in ("soccer", "tennis")
    )
    assert (set(soccer.truth), list(soccer.right)) == ({"up by 0.69 in log units"}, [0, 1])
    age = power.loc["The effect on size_m (soccer) of age, per unit"]
    assert set(tennis.truth) == set(age.truth) == {"no effect"}


def test_people_drawn_from_a_pilot_have_its_correlations_and_its_uncertainty():
    random = np.random.default_rng(0)
    pilot = random.multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], 12)
    group = PilotGroup({}, [], np.array([3.0, 5.0]), pilot - pilot.mean(axis=0))
    studies = np.array([group.draw(50, random) for _ in range(2000)])
    changes, seen = studies[..., 1] - studies[..., 0], np.diff(pilot).std(ddof=1)
    assert changes.mean() == pytest.approx(2, abs=0.02)
    assert np.median(changes.std(axis=1)) == pytest.approx(seen, rel=0.08)
    assert changes.mean(axis=1).std() == pytest.approx(seen * np.sqrt(1 / 12 + 1 / 50), rel=0.15)


@pytest.mark.slow
def test_a_plan_from_a_pilot_has_people_like_the_pilots():
    simulated_task("hand-span", "data", people=8, bias={"tennis": 1.5}, sigma_bias=0.02)
    succeeds("analyze")
    command = ["plan", "hand-span", "--participants", 6, "--repeats", 1, "--from", "results"]
    assert "the pilot's posterior of size_m" in succeeds(
        *command, "--observer", "size_m.soccer*=0.7"
    )
    sizes = table(HOME, "precision").set_index("about").true_mean
    assert sizes["size, span, tennis"] == pytest.approx(1.5 * 0.066, rel=0.15)
    assert sizes["size, span, soccer"] == pytest.approx(0.7 * 0.22, rel=0.15)
    assert "cannot fix it" in refusal(*command, "--observer", "size_m.tennis=0.1")
    assert "has no parameter of moa" in refusal(*["plan", "moa", *command[2:]])
    with Path("results/measurements.csv").open("a", encoding="utf-8") as file:
        file.write("edited")
    assert "as 'belieflab analyze' wrote it" in refusal(*command)


@pytest.mark.slow
def test_an_interrupted_plan_goes_on_and_gives_the_unbroken_result(monkeypatch):
    cohort_outcome, calls = plan.cohort_outcome, []

    def stopping(*given):
        if calls:
            raise MemoryError("stopped")
        calls.append(given)
        return cohort_outcome(*given)

    update_wrapper(stopping, cohort_outcome)  # The cache takes it for the same function.
    monkeypatch.setattr(plan, "cohort_outcome", stopping)
    assert "In 1 of 2 repeats the fit failed" in refusal(*SPANS, "--repeats", 2)
    monkeypatch.setattr(plan, "cohort_outcome", cohort_outcome)
    assert "studies (1)" in succeeds(*SPANS, "--repeats", 2)
    succeeds(*SPANS, "--repeats", 2, "--out", "unbroken")
    assert contents(HOME) == contents("unbroken")
    power = table(HOME, "power").query("participants == 6").set_index("question")
    assert list(power.filter(like="soccer", axis=0).truth) == ["yes"]
    assert list(power.filter(like="tennis", axis=0).truth) == ["no effect"]
    assert "studies (1)" in succeeds(*SPANS, "--repeats", 1, "--set", "rounds=2")


def test_mistakes_are_named_before_the_long_work():
    assert "whole numbers" in refusal("plan", "moa", "--participants", "8-16")
    assert "2 to 500" in refusal("plan", "moa", "--participants", "1,5000")
    assert "'bias'" in refusal("plan", "moa", "--participants", 4, "--observer", "bais.soccer=2")
    assert not Path("plan").exists()


def test_a_cluster_gives_the_same_numbers_though_a_worker_is_lost(monkeypatch):
    succeeds(*SPANS, "--repeats", 2, "--out", "here")
    simulated_task("puck-keyboard", "data", phase_sizes(feedback=40))
    succeeds("analyze", "--only", "puck", "--out", "fitted-here")
    with ExitStack() as stack:
        options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
        cluster = stack.enter_context(LocalCluster(n_workers=0, **options))
        client = stack.enter_context(Client(cluster, set_as_default=False))
        address, workers = cluster.scheduler_address, []
        for _ in range(2):
            command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads=1"]
            command += ["--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
            workers.append(
                stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            )
            stack.callback(workers[-1].kill)
        client.wait_for_workers(2, timeout=120)
        store = cache._store

        def lose_a_worker(job, *rest):
            if job.name[0] == "plan":
                workers[0].kill()
            store(job, *rest)

        monkeypatch.setattr(cache, "_store", lose_a_worker)
        monkeypatch.setattr(plan, "in_processes", partial(pytest.fail, "fitted here"))
        assert "has 2 workers" in succeeds(*SPANS, "--repeats", 2, "--scheduler", address)
        assert workers[0].wait(10) != 0
        assert contents(HOME) == contents("here")

        # The workers are other processes, so this breaks only a fit that is made here.
        monkeypatch.setattr("belieflab.analysis.puck.fits.Regression", None)
        succeeds("analyze", "--only", "puck", "--out", "fitted-there", "--scheduler", address)
        for name in ("estimates", "comparisons", "statistics"):
            here, there = (table(folder, name) for folder in ("fitted-here", "fitted-there"))
            pd.testing.assert_frame_equal(there, here)

        monkeypatch.setattr(cache, "CODE_VERSION", "older")
        assert "another version" in refusal(*SPANS, "--repeats", 1, "--scheduler", address)
    monkeypatch.setattr("belieflab.analysis.computing.cluster._CONNECT_S", 0.2)
    assert "No Dask scheduler answers" in refusal(*SPANS, "--scheduler", address)
