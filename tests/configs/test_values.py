"""Text that looks like a number, and numbers that no setting can mean."""

import re
import tomllib
from functools import partial
from pathlib import Path

import pytest

from belieflab.configs.analysis import load_analysis_settings
from belieflab.configs.errors import UserError
from belieflab.configs.rig import load_rig
from belieflab.observers.locomotion.settings import load_locomotion_settings
from belieflab.records.kinds import stored_values
from belieflab.session.task import Task
from tests.support.commands import EXPERIMENTS, puck_protocol, refusal


def numbers_in(values, place=""):
    for key, value in values.items():
        if isinstance(value, dict):
            yield from numbers_in(value, f"{place}{key}.")
        elif key == "phases":
            yield from numbers_in({entry["name"]: entry for entry in value}, f"{place}{key}.")
        elif type(value) in (int, float) and key != "seed":
            yield place + key


@pytest.mark.parametrize(
    "text", ["1.10", "007", "1e3", "true", "1_000", "+5", "0x10", "inf", "1e308", "2031-05-06"]
)
def test_text_stays_as_typed(text):
    protocol = puck_protocol(
        f"version={text}", f"phases.prior.instructions={text}", f"phases.prior.name={text}"
    )
    assert protocol.version == protocol.phases[0].instructions == protocol.phases[0].name == text


def test_so_do_names_in_a_list_and_a_version_in_a_file():
    looks = [f"pucks.{name}={{design='dots', colour='#000000'}}" for name in ("1e3", "true")]
    assert puck_protocol(*looks, "phases.prior.pucks=[1e3, true]").phases[0].pucks == (
        "1e3",
        "true",
    )
    assert puck_protocol('version="1.10"', "phases.prior.instructions=[a] or [b]").version == "1.10"
    Path("p.toml").write_text("version = 1.10\n[physics]\nforce_n = 4.50", encoding="utf-8")
    protocol = EXPERIMENTS["puck-keyboard"].load_protocol(Path("p.toml"))
    assert protocol.version == "1.10"
    assert str(protocol.physics.force_n) == "4.5"


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_an_absurd_size_is_refused_by_name_in_every_setting(name):
    defaults, load = EXPERIMENTS[name].default_protocol_text(), EXPERIMENTS[name].load_protocol
    if issubclass(EXPERIMENTS[name], Task):  # Its defaults are comments in the file.
        defaults = re.sub(r"(?m)^# (?=[\w.]+ = [^.]|\[)", "", defaults)
    places = list(numbers_in(tomllib.loads(defaults)))
    assert len(places) > 3
    for place in places:
        for value in ("1e308", "-1e308", "1e-308", "9" * 400):
            with pytest.raises(UserError, match=f"{place}: .* is out of range"):
                load(None, [f"{place}={value}"])


def test_also_in_files_lists_observers_and_python():
    Path("p.toml").write_text("[conditions.a]\ndots = 1e308", encoding="utf-8")
    simulate = partial(refusal, "simulate", "puck-keyboard", "--participants", 1)
    assert "In p.toml: conditions.a.dots: 1e308" in simulate("--config", "p.toml")
    assert "distance_m: 1e-300" in simulate("--set", "distance_m=[1e-300, 2]")
    assert "sigma_x: 1e308" in simulate("--observer", "sigma_x=1e308")
    with pytest.raises(UserError, match=r"task\.target_z_m"):
        load_locomotion_settings().changed(task={"target_z_m": 1e300})
    with pytest.raises(UserError, match=r"log_prior_knee_deg_s\.mean"):
        load_analysis_settings(overrides=["timing.priors.log_prior_knee_deg_s.mean=1000"])


def test_a_seed_may_be_large_and_a_stored_protocol_always_opens():
    assert load_analysis_settings(overrides=[f"sampling.seed={2**40}"]).sampling.seed == 2**40
    stored = puck_protocol().model_dump() | {"break_every": 10**9}
    assert stored_values(stored)["break_every"] == 10**9


@pytest.mark.parametrize("load", [load_analysis_settings, load_locomotion_settings, load_rig])
def test_a_path_may_be_given_as_text(load):
    Path("empty.toml").touch()
    assert load("empty.toml") == load()
