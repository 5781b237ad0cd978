"""A lab's own analysis: in the study folder, in another package, and in a notebook."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from belieflab.analysis.cache import Job, caching, run_job
from belieflab.analysis.computing.parallel import in_processes
from belieflab.configs.errors import UserError
from belieflab.configs.plugins import use_study
from belieflab.study.scaffolds.analysis import new_analysis
from tests.support.commands import refusal, succeeds
from tests.support.tables import import_tables, table

TASK = """
from belieflab.session.task import Cross, Show, Task, Trial, response, target

class Lengths(Task):
    class Columns(Trial):
        shown_cm: float = target("The length that was shown.")
        made_cm: float = response("The length that was made.")

    def stimulus(self, random):
        return {"shown_cm": random.uniform(5, 15)}

    def trial(self, shown_cm):
        yield Show(Cross(), 0.1)
        return {"made_cm": shown_cm}

    def simulate(self, shown_cm, random, slope=0.6, sigma_a=0.05):
        return {"made_cm": (10 + slope * (shown_cm - 10)) * random.lognormal(0, sigma_a)}
"""
ERRORS = """
from dataclasses import dataclass
from pathlib import Path
import pandas as pd
from belieflab.analysis import Analysis, Result

@dataclass
class Summary:
    table: pd.DataFrame

def summarise(trials, factor):
    from ._units import PER_CM
    with Path("calls.txt").open("a") as calls:
        calls.write("x")
    return Summary(pd.DataFrame({"mean": [factor * PER_CM * trials.target.mean()]}))

class Errors(Analysis):
    roles = ("target", "response")

    class Settings(Analysis.Settings):
        factor: float = 1.0

    def analyze(self, trials):
        own = self.for_each(summarise, trials, self.settings.factor)
        return Result(estimates=pd.concat(one.table.assign(**who) for who, one in own))
"""


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def forget_the_studys_modules():
    for name in [name for name in sys.modules if name.startswith("belieflab_study_")]:
        del sys.modules[name]


@pytest.fixture
def study(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    succeeds("init", ".")
    rows = [
        f"P{who},{target},{(10 + 0.6 * (target - 10)) * np.exp(0.05 * np.sin(who * target * 7)):g}"
        for who in (1, 2, 3)
        for target in np.linspace(5, 15, 21)
    ]
    write("lengths.csv", "\n".join(["participant,target,response", *rows]))
    succeeds("import", "lengths.csv", "--as", "production")
    write("analyses/mean_target.py", ERRORS)
    write("analyses/_units.py", "PER_CM = 1")
    yield
    use_study(None)


def means(*options):
    forget_the_studys_modules()
    succeeds("analyze", "--only", "mean-target", *options)
    return pd.read_csv("results/estimates.csv")["mean"].tolist(), len(
        Path("calls.txt").read_bytes()
    )


def test_its_fits_are_kept_until_a_setting_its_file_or_a_helper_changes(study):
    assert means() == means() == ([10] * 3, 3)
    assert means("--set", "mean-target.factor=2") == ([20] * 3, 6)
    write("analysis.toml", "[mean_target]\nfactor = 3")
    assert means() == ([30] * 3, 9)
    write("analyses/_units.py", "PER_CM = 10")
    assert means() == ([300] * 3, 12)
    write("analyses/mean_target.py", ERRORS.replace("target.mean()", "target.max()"))
    assert means() == ([450] * 3, 15)
    assert "Did you mean 'factor'" in refusal("analyze", "--set", "mean-target.facter=2")


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [("trials.target", "trials.traget", 15), ("class Errors", "clas Errors", 17)],
)
def test_a_mistake_is_named_by_its_line_and_the_others_still_report(study, old, new, line):
    write("analyses/broken.py", ERRORS.replace(old, new))
    text = refusal("analyze", "--only", "broken", "--only", "mean-target")
    assert f"broken.py, line {line}" in text
    assert set(pd.read_csv("results/estimates.csv").analysis) == {"mean-target"}
    assert f"broken.py, line {line}" in Path("results/report.html").read_text(encoding="utf-8")
    succeeds("analyze", "--only", "mean-target")


@pytest.mark.slow
def test_the_scaffold_finds_a_known_slope_and_states_its_claim(study):
    path = new_analysis(Path(), "central-tendency")
    assert len(path.read_text(encoding="utf-8").splitlines()) <= 80
    text = succeeds("analyze", "--only", "central-tendency", "--figures", "pdf")
    assert "[supported] Responses grow less than in proportion to the target." in text
    slopes = pd.read_csv("results/estimates.csv").query("parameter == 'slope'")
    assert slopes["mean"].tolist() == pytest.approx([0.6] * 4, abs=0.05)
    assert slopes.participant.isna().tolist() == [False] * 3 + [True]
    assert pd.read_csv("results/measurements.csv").groupby("parameter").scale.first().to_dict() == {
        "offset": "identity",
        "scatter": "log",
        "slope": "identity",
    }
    [row] = pd.read_csv("results/findings.csv").itertuples(index=False)
    assert row[:3] + row[6:8] == (
        "central-tendency",
        "production",
        "compression",
        "supported",
        3,
    )
    assert Path("results/figures/central-tendency_production.pdf").read_bytes()[:4] == b"%PDF"
    report = Path("results/report.html").read_text(encoding="utf-8")
    assert "slope ~ Normal(loc=1, scale=0.5)" in report
    assert "<details" not in report


@pytest.mark.parametrize("name", ["puck", "mean_target", "sampling", "../up", "Big", "1st", "nul"])
def test_a_bad_or_taken_name_is_refused(study, name):
    with pytest.raises(UserError):
        new_analysis(Path(), name)
    assert sorted(path.name for path in Path("analyses").iterdir()) == [
        "_units.py",
        "mean_target.py",
    ]


@pytest.mark.slow
def test_an_analysis_of_a_second_package_runs(study):
    write("site/other_lab/__init__.py", "")
    write("site/other_lab/errors.py", ERRORS)
    write("site/other_lab/_units.py", "PER_CM = 7")
    write(
        "site/other_lab-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: other-lab\nVersion: 1"
    )
    write(
        "site/other_lab-1.dist-info/entry_points.txt",
        "[belieflab.analyses]\ntheirs = other_lab.errors:Errors",
    )
    path = os.pathsep.join(filter(None, (str(Path("site").resolve()), os.getenv("PYTHONPATH"))))
    command = [sys.executable, "-m", "belieflab.cli", "analyze", "--only", "theirs"]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": path})
    assert pd.read_csv("results/estimates.csv")["mean"].tolist() == [70] * 3


@pytest.mark.slow
def test_workers_run_a_function_of_the_study(study, monkeypatch):
    means()
    [module] = [own for name, own in sys.modules.items() if name.endswith(".mean_target")]
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    calls = [partial(module.summarise, pd.DataFrame({"target": [n]}), 1) for n in range(12)]
    results = list(in_processes(calls))
    assert [one.table["mean"].item() for one in results] == list(range(12))
    assert all(isinstance(one, module.Summary) for one in results)


@pytest.mark.slow
def test_costs_and_plan_read_a_labs_task_by_its_roles(study):
    write("tasks/lengths.py", TASK)
    write("protocols/lengths.toml", "")
    Path("analyses/mean_target.py").unlink()
    succeeds("plan", "lengths", "--participants", 2, "--repeats", 1, "--observer", "sigma_a=0.1")
    precision = pd.read_csv("plan/lengths/precision.csv").set_index(["parameter", "about"])
    noise = precision.loc["sigma_a", "costs, actor_averaged, main"]
    unnamed = precision.loc["shrinkage", "costs, gain, main"]
    assert noise.true_mean == pytest.approx(0.1)
    assert noise.person_error < 0.03
    assert np.isnan(unnamed.true_mean)
    assert unnamed.person_interval > 0


def test_a_notebooks_function_is_fitted_again_when_anything_that_it_uses_changes():
    notebook = {"__name__": "__main__"}

    def after(cell):
        exec(cell, notebook)
        return run_job(Job("P01", ("mine",), partial(notebook["fit"], 1)))

    with caching("cache"):
        assert after("def helper(x): return x\nGAIN = 2\ndef fit(x): return GAIN * helper(x)") == 2
        [kept] = Path("cache").rglob("*.npz")
        stamp = kept.stat().st_mtime_ns
        assert after("UNUSED = 1") == 2
        assert kept.stat().st_mtime_ns == stamp
        assert after("GAIN = 3") == 3
        assert after("def helper(x): return 2 * x") == 6
        assert after("def fit(x, more=1): return x + more") == 2
        assert after("def fit(x, more=2): return x + more") == 3
        assert after("make = lambda k: lambda x: k * x\nfit = make(4)") == 4
        assert after("fit = make(5)") == 5


@pytest.mark.slow
def test_the_scaffold_does_not_take_a_constant_gain_for_compression():
    succeeds("init", ".", "--task", "moa")
    new_analysis(Path(), "compression")
    import_tables(table("t.csv", scale=0.85, trials=60, A=1, B=2, C=3, D=4))
    assert "[open] Responses grow less" in succeeds("analyze", "--only", "compression")
