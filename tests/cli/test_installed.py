"""The package as users get it: built, installed, and run far from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pandas as pd
import pytest

from belieflab.study.demo import demo_cohorts
from tests.support.commands import EXPERIMENTS

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.slow
def test_a_wheel_runs_the_demo_with_no_display_and_no_compiler(tmp_path):
    ignored = shutil.ignore_patterns(
        ".*", "build", "data", "*.egg-info", "belieflab-demo", "results"
    )
    source = shutil.copytree(ROOT, "source", ignore=ignored)
    subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", "dist", source], check=True)
    install = ["uv", "pip", "install", "--quiet", "--no-deps", "--python", sys.executable]
    subprocess.run([*install, "--target", "site", *Path("dist").glob("*.whl")], check=True)
    shutil.rmtree(source)
    Path("analysis.py").write_text("raise SystemExit('the user module')", encoding="utf-8")

    # Without site processing, the dependencies are found and the editable checkout is not.
    path = os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib")])
    env = os.environ | {"PYTHONPATH": path, "PYTENSOR_FLAGS": "cxx=", "DISPLAY": ""}
    command = [sys.executable, "-S", "-m", "belieflab.cli", "demo"]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)

    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr
    assert str(tmp_path / "belieflab-demo" / "report.html") in done.stdout
    assert "--pilot" in done.stdout
    for marker in ROOT.glob("*/py.typed"):
        for file in marker.parent.rglob("*.*"):
            is_shipped = Path("site/belieflab", file.relative_to(ROOT)).is_file()
            assert is_shipped or file.suffix in (".pyc", ".nbc", ".nbi"), file
    comparisons = pd.read_csv("belieflab-demo/comparisons.csv").dropna(subset="participant")
    linear = comparisons.query("log_bf < 0 and model_b == 'linear'")
    assert linear.participant.value_counts().to_dict() == {"sim07": 4, "sim08": 4}


def test_the_long_demo_has_every_task():
    assert set(demo_cohorts(everything=True)) == set(EXPERIMENTS)
