import subprocess
import sys
from contextlib import ExitStack
from functools import partial, update_wrapper
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from scipy import stats

from belieflab.analysis import cache
from belieflab.analysis.planning import PlanQuestion
from belieflab.study.planning import plan
from belieflab.study.planning.power import (
    Outcome,
    PlanAnswer,
    Recovery,
    power_table,
    precision_table,
)
from tests.support.commands import each, phase_sizes, refusal, simulated_task, succeeds

SPANS = ["plan", "hand-span", "--participants", "3,6", "--observer", "bias.soccer=1.6"]
HOME = "plan/hand-span"


def table(folder, name):
    return pd.read_csv(Path(folder, f"{name}.csv"))


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.csv")}


@pytest.mark.parametrize("effect", [0.0, 0.6])
def test_power_and_precision_are_those_of_normal_theory(effect):
    question = PlanQuestion("Is it?", "up", "down", "no")
    cohorts = [
        [
            Outcome(
                [Recovery("x", "", effect, score, 3.92, abs(score - effect) < 1.96)],
                [PlanAnswer(question, effect, score)],
                True,
            )
            for score in scores
        ]
        for scores in np.random.default_rng(0).normal(effect, 1, (600, 20))
    ]
    power, precision = power_table(cohorts, [5, 20]), precision_table(cohorts, [5, 20])
    n = power.participants
    expected = (
        stats.nct.sf(stats.t.ppf(0.975, n - 1), n - 1, effect * np.sqrt(n)) if effect else 0.95
    )
    np.testing.assert_allclose(power.right, expected, atol=0.04)
    np.testing.assert_allclose(power.right + power.missed + power.wrong, 1)
    np.testing.assert_allclose(precision.group_error, 1 / np.sqrt(n), rtol=0.08)
    np.testing.assert_allclose(precision.coverage, 0.95, atol=0.01)


def test_a_puck_plan_follows_the_protocol_and_the_stated_effect():
    protocol = each("--set", phase_sizes(prior=40, feedback=200))
    options = ["--participants", "3,12", "--repeats", 1, "--observer", "naive_exponent=1"]
    text = succeeds("plan", "puck-keyboard", *options, *protocol)
    assert "(simulated data)" in text
    power = table("plan/puck-keyboard", "power")
    assert list(power.truth) == ["no", "no", "yes", "yes"]
    assert list(power.right) == [1, 1, 0, 1]  # Three people cannot show a majority.
    assert "Simulating" not in succeeds("plan", "puck-keyboard", *options, *protocol)
    precision = (
        table("plan/puck-keyboard", "precision")
        .query("participants == 3")
        .set_index(["parameter", "about"])
    )
    assert list(precision.true_mean["exponent"]) == [1, 0.5]
    assert list(precision.loc["mass_kg"].index) == ["feedback"]
    assert precision.person_error["exponent"].max() < 0.15


def test_an_interrupted_plan_goes_on_and_gives_the_unbroken_result(monkeypatch):
    outcome_of, calls = plan.outcome_of, []

    def stopping(*given):
        if len(calls) == 4:
            raise MemoryError("stopped")
        calls.append(given)
        return outcome_of(*given)

    update_wrapper(stopping, outcome_of)  # The cache takes it for the same function.
    monkeypatch.setattr(plan, "outcome_of", stopping)
    assert "For 2 of 6 people the fit failed" in refusal(*SPANS, "--repeats", 1)
    monkeypatch.setattr(plan, "outcome_of", outcome_of)
    assert "people (2)" in succeeds(*SPANS, "--repeats", 1)
    succeeds(*SPANS, "--repeats", 1, "--out", "unbroken")
    assert contents(HOME) == contents("unbroken")
    power = table(HOME, "power").query("participants == 6").set_index("question")
    assert list(power.filter(like="soccer", axis=0).truth) == ["too large"]
    assert list(power.filter(like="tennis", axis=0).truth) == ["as it is"]
    assert "people (6)" in succeeds(*SPANS, "--repeats", 2)
    assert "people (6)" in succeeds(*SPANS, "--repeats", 1, "--set", "rounds=2")


def test_mistakes_are_named_before_the_long_work():
    assert "whole numbers" in refusal("plan", "moa", "--participants", "8-16")
    assert "2 to 500" in refusal("plan", "moa", "--participants", "1,5000")
    assert "'bias'" in refusal("plan", "moa", "--participants", 4, "--observer", "bais.soccer=2")
    assert not Path("plan").exists()


def test_a_cluster_gives_the_same_numbers_though_a_worker_is_lost(monkeypatch):
    succeeds(*SPANS, "--repeats", 1, "--out", "here")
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
        assert "has 2 workers" in succeeds(*SPANS, "--repeats", 1, "--scheduler", address)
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
