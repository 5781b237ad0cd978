"""The analyses' settings, each brought by its own folder."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from belieflab.analysis.costs.design.settings import default_design_text, load_design_settings
from belieflab.configs.analysis import commented_defaults, load_analysis_settings
from belieflab.configs.errors import UserError
from belieflab.observers.locomotion.settings import (
    default_locomotion_text,
    load_locomotion_settings,
)

UNCOMMENTED = re.sub(r"(?m)^# (\w+ = )", r"\1", commented_defaults())


def written(text):
    Path("analysis.toml").write_text(text, encoding="utf-8")
    return "analysis.toml"


def test_a_new_studys_file_sets_nothing_and_shows_every_default():
    assert pd.json_normalize(tomllib.loads(commented_defaults())).empty
    tables, usual = tomllib.loads(UNCOMMENTED), load_analysis_settings()
    assert tables.keys() > {"sampling", "puck", "costs"}
    for name, values in tables.items():
        assert getattr(usual, name).model_dump(mode="json") == values
    assert load_analysis_settings(written(commented_defaults())).puck == usual.puck


def test_pairs_lie_over_the_file_and_the_file_over_the_defaults():
    path = written("[puck]\nmin_trials = 7\nloss = 'absolute'\npriors.sigma_x.rate = 9")
    puck = load_analysis_settings(path, ["puck.min_trials=8", "puck.noise_from=1.10"]).puck
    assert (puck.min_trials, puck.loss, puck.noise_from) == (8, "absolute", "1.10")
    assert puck.priors.sigma_x.model_dump() == {"shape": 4, "rate": 9}


def test_a_misspelt_table_is_refused_and_that_of_a_removed_analysis_is_named():
    with pytest.raises(UserError, match="Did you mean 'puck'"):
        load_analysis_settings(written("[pucks]\nmin_trials = 7"))
    with pytest.raises(UserError, match="Did you mean 'min_trials'"):
        load_analysis_settings(written("[puck]\nmin_trails = 7"))
    with pytest.raises(UserError, match="no table 'draws'"):
        load_analysis_settings(overrides=["draws=7"])
    with pytest.warns(UserWarning, match=r"\[removed\]"):
        assert load_analysis_settings(written("[removed]\nmin_trials = 7")).puck.min_trials == 10


@pytest.mark.parametrize(
    ("text", "load"),
    [
        (UNCOMMENTED, load_analysis_settings),
        (default_design_text(), load_design_settings),
        (default_locomotion_text(), load_locomotion_settings),
    ],
    ids=["analysis", "design", "locomotion"],
)
def test_an_absurd_size_is_refused_by_name_in_every_setting(text, load):
    [flat] = pd.json_normalize(tomllib.loads(text)).to_dict("records")
    places = [p for p, value in flat.items() if type(value) in (int, float) and "seed" not in p]
    assert len(places) > 3
    for place in places:
        for value in ("1e308", "-1e308", "1e-308", "9" * 400):
            with pytest.raises(UserError, match=f"{place}: .* is out of range"):
                load(None, [f"{place}={value}"])


@pytest.mark.slow
def test_nothing_is_imported_for_the_sake_of_another_analysis():
    program = """
import sys
from belieflab.configs.analysis import commented_defaults, read_analysis_settings
import belieflab.analysis
commented_defaults()
settings = read_analysis_settings("analysis.toml")
assert "pandas" not in sys.modules
from belieflab.study.analysing import load_analyses
load_analyses(settings, ["puck"])
assert [name for name in sys.modules if name.endswith(".analysis") and name.count(".") > 2] == [
    "belieflab.analysis.puck.analysis"
]
load_analyses(settings)
assert not {"pymc", "arviz"} & set(sys.modules)
"""
    written(UNCOMMENTED)
    subprocess.run([sys.executable, "-c", program], check=True)
