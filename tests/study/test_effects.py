"""A design's cells stay apart in any analysis, and the report gives its effects."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from belieflab.analysis import cache
from belieflab.analysis.puck import analyze_pucks
from belieflab.configs.errors import UserError
from belieflab.records import load_trials
from tests.support.commands import refusal, succeeds

POOLING = '''
import numpy as np
import belieflab.analysis as lab

def summary(trials):
    logs = np.log(trials.response / trials.target)
    half = 1.96 * logs.sem()
    return {"mean": logs.mean(), "lower": logs.mean() - half, "upper": logs.mean() + half}

class Pooling(lab.Analysis):
    """It would take all of a person's trials together."""

    roles = ("target", "response")

    def analyze(self, trials):
        fits = self.for_each(summary, trials, by=["participant"])
        return lab.Result(estimates=[who | own | {"parameter": "log_gain"} for who, own in fits])
'''
PUCKS = """
experiment = "puck-keyboard"

[[phases]]
name = "test"
pucks = ["dots"]
trials = 24
feedback = true

[conditions.only]
dots = 1.5

[factors.group]
varies = "between"
levels = ["control", "trained"]

[factors.day]
varies = "visit"
levels = ["first", "second"]
"""


def results(name):
    return pd.read_csv(f"results/{name}.csv")


def lab_with(columns, gain, *options):
    """Import 8 people with two halves of 30 trials. ``columns`` names the groups and the halves."""
    succeeds("init", ".", "--task", "moa")
    Path("analyses").mkdir(exist_ok=True)
    Path("analyses/pooling.py").write_text(POOLING, encoding="utf-8")
    random, rows = np.random.default_rng(0), []
    for person in range(8):
        own = random.normal(0, 0.05)
        for half, name in enumerate(("pre", "post")):
            for target in random.uniform(1, 3, 30):
                response = target * np.exp(own + gain(person % 2, half) + random.normal(0, 0.05))
                rows.append(
                    (f"P{person}", ("control", "trained")[person % 2], name, target, response)
                )
    table = pd.DataFrame(rows, columns=["participant", *columns, "target", "response"])
    table.to_csv("table.csv", index=False)
    succeeds("import", "table.csv", "--as", "production", *options)


def trained_gain(trained, half):
    return 0.3 * trained * half


def test_factors_stay_apart_and_a_new_formula_refits_no_person(monkeypatch):
    lab_with(("arm", "time"), trained_gain, "--factor", "group=arm", "--factor", "day=time")
    text = succeeds("analyze", "--only", "pooling")
    assert "Exploratory: 3 of 3 effects" in text
    people = results("estimates").dropna(subset="participant")
    assert people.groupby(["group", "day"]).size().tolist() == [4] * 4
    effects = results("effects").set_index("term")
    assert effects.contrast["group:day"] == "(trained - control) x (post - pre)"
    assert 0.2 < effects.lower["group:day"] < 0.3 < effects.upper["group:day"] < 0.4
    assert results("findings").empty

    stored = []
    monkeypatch.setattr(cache, "_store", lambda job, *_: stored.append(job.participant))
    text = succeeds(
        "analyze", "--only", "pooling", "--set", "population.formulas=log_gain ~ day*group"
    )
    assert set(stored) == {None}
    assert "[supported] The planned effects of log_gain ~ day*group" in text
    assert len(results("effects")) == len(results("findings")) == 3
    assert "Did you mean 'day'" in refusal(
        "analyze", "--set", "population.formulas=log_gain ~ days"
    )
    unknown = ("--only", "pooling", "--set", "population.formulas=gain ~ day")
    assert "The formula 'gain ~ day' gives no effect" in succeeds("analyze", *unknown)


def test_conditions_always_stay_apart_and_phases_where_they_differ():
    lab_with(("condition", "phase"), trained_gain)
    assert "differ in log_gain, so all phases are shown apart" in succeeds(
        "analyze", "--only", "pooling"
    )
    effect = results("effects").set_index("term").loc["condition:phase"]
    assert effect.contrast == "(trained - control) x (post - pre)"
    assert effect.lower < 0.3 < effect.upper


def test_phases_that_agree_are_pooled_and_the_report_says_so():
    lab_with(("condition", "phase"), lambda trained, half: 0.2 * trained)
    assert "are pooled, since fits to each of them agree" in succeeds(
        "analyze", "--only", "pooling"
    )
    people = results("estimates").dropna(subset="participant")
    assert people.phase.isna().all()
    assert people.groupby("condition").size().tolist() == [4, 4]


@pytest.mark.parametrize(("shift", "rows"), [(0.0, 1), (0.2, 2)])
def test_a_second_run_is_pooled_only_if_it_agrees(shift, rows):
    lab_with(("a", "b"), lambda *_: 0.0)
    table = pd.read_csv("table.csv").query("participant == 'P0'")
    noise = np.random.default_rng(1).normal(shift, 0.02, len(table))
    table = table.assign(target=table.target * 1.1, response=table.response * 1.1 * np.exp(noise))
    table.to_csv("again.csv", index=False)
    succeeds("import", "again.csv", "--as", "production", "--add")
    succeeds("analyze", "--only", "pooling")
    assert (results("estimates").participant == "P0").sum() == rows
    assert (results("estimates").participant == "P1").sum() == 1


@pytest.mark.slow
def test_a_puck_study_finds_the_planted_interaction():
    Path("design.toml").write_text(PUCKS, encoding="utf-8")
    traits = ["group.trained.day.second.mass_kg*=1.5", "sigma_action=0.08", "learning_rate=1"]
    options = [word for trait in traits for word in ("--observer", trait)]
    succeeds("simulate", "puck-keyboard", "--participants", 8, "--config", "design.toml", *options)
    with pytest.raises(UserError, match="several levels of the factor 'group'"):
        analyze_pucks(load_trials("data"))
    text = succeeds("analyze", "--only", "puck", "--set", "population.formulas=mass_kg ~ group*day")
    assert text.index("The planned effects") < text.index("square root")
    effect = results("effects").query("parameter == 'mass_kg' and term == 'group:day'").iloc[0]
    assert (effect.scale, effect.people) == ("log", 8)
    assert 0.1 < effect.lower < np.log(1.5) < effect.upper
    groups = results("estimates").query("participant.isna() and parameter == 'mass_kg'")
    assert len(groups.drop_duplicates(["group", "day"])) == len(groups) == 4
    assert results("findings").query("claim == 'newtonian'").condition.nunique() == 4


@pytest.mark.slow
def test_a_size_study_compares_two_conditions_within_people():
    design = '[factors.light]\nvaries = "block"\nlevels = ["bright", "dim"]\n'
    Path("design.toml").write_text(f'experiment = "hand-span"\n{design}', encoding="utf-8")
    options = ["--config", "design.toml", "--observer", "light.dim.size_m.soccer*=1.2"]
    succeeds("simulate", "hand-span", "--participants", 6, *options)
    succeeds("analyze")
    effects = results("effects").set_index("item")
    assert 0.1 < effects.lower["soccer"] < np.log(1.2) < effects.upper["soccer"]
    assert effects.lower["tennis"] < 0 < effects.upper["tennis"]
    assert len(results("findings").query("claim == 'size-bias'")) == 6
