import shutil
import subprocess
import sys
from collections import Counter, namedtuple
from pathlib import Path

import pytest

from belieflab.configs.errors import UserError
from belieflab.records import load_trials
from belieflab.study.folder import Study
from tests.support import people
from tests.support.commands import SHORT, each, puck_protocol, refusal, simulated, succeeds

RUN = ["run", "puck-keyboard", "--participant"]


def enrol(*arguments, **options):
    return people.enrol(*arguments, **options).header


def test_init_writes_the_thesis_with_counterbalancing_on():
    succeeds("init", "my study")
    protocol = Study.around(Path("my study/data")).protocol("puck-keyboard", None, ())
    assert protocol == puck_protocol("counterbalance.masses=true", "counterbalance.order=true")


def test_init_never_overwrites():
    succeeds("init", ".")
    Path("rig.toml").write_text("name = 'mine'", encoding="utf-8")
    assert "already" in refusal("init", ".")
    Path("protocols/puck-keyboard.toml").unlink()
    assert "has no protocols/puck-keyboard.toml" in refusal(*RUN, "P1")
    succeeds("init", ".")
    assert Path("rig.toml").read_text(encoding="utf-8") == "name = 'mine'"


def test_commands_find_the_study_from_a_folder_inside_it(monkeypatch):
    succeeds("init", ".")
    protocol = Path("protocols/puck-keyboard.toml")
    protocol.write_bytes(protocol.read_bytes().replace(b"trials = 200", b"trials = 7"))
    monkeypatch.chdir("protocols")
    succeeds("simulate", "puck-keyboard", "--participants", 1)
    assert len(load_trials("../data")) == 257


def test_conditions_stay_balanced_and_pilots_take_no_place():
    enrol("pilot", source="pilot")
    conditions = [enrol(f"P{number}").condition for number in range(6)]
    for count in (2, 4, 6):
        assert set(Counter(conditions[:count]).values()) == {count // 2}
    assert (enrol("P3").run, enrol("P3").condition) == (2, conditions[3])


def test_a_changed_protocol_needs_a_new_version():
    enrol("P1")
    with pytest.raises(UserError, match=r"physics\.force_n was 3\.0 and is now 4\.0"):
        enrol("P2", "physics.force_n=4")
    assert enrol("P2", "physics.force_n=4", "version=2").protocol["version"] == "2"
    assert enrol("me", "physics.force_n=4", source="pilot").source == "pilot"


def test_someone_elses_damaged_session_holds_nobody_up():
    enrol("P1")
    Path("data/sub-P1/puck-keyboard_run-1/session.json").write_bytes(b"{")
    warnings = []
    enrol("P2", warn=warnings.append)
    assert "session.json is missing or damaged" in warnings[0]


@pytest.mark.parametrize("again", ["p07", "P07", " p07 "])
def test_an_id_used_again_gets_an_offer_and_the_old_bytes_stay(again):
    enrol("p07")
    before = {path: path.read_bytes() for path in Path("data").rglob("*.json*")}
    text = refusal(*RUN, again)
    assert "--resume" in text
    assert "--new-run" in text
    assert {path: path.read_bytes() for path in Path("data").rglob("*.json*")} == before


def test_an_abandoned_pilot_does_not_hide_the_real_session_before_it():
    enrol("P1")
    enrol("P1", source="pilot")
    assert "needs a rig file" in refusal(*RUN, "P1", "--resume")


def test_a_pilot_and_a_real_session_are_never_resumed_as_each_other():
    enrol("real")
    enrol("trial", source="pilot")
    assert "unfinished pilot session" in (offer := refusal(*RUN, "trial"))
    assert "--resume" not in offer
    assert "real session" in refusal(*RUN, "real", "--resume", "--pilot")
    assert "would stay one" in refusal(*RUN, "trial", "--resume")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([*RUN, "a/b", "--pilot"], "cannot name a folder"),
        ([*RUN, "P1"], "needs a rig file"),
        ([*RUN, "P1", "--resume"], "no unfinished session"),
        ([*RUN, "P1", "--pilot", "--condition", "light"], "no condition 'light'"),
        ([*RUN, "P1", "--pilot", "--config", "lost.toml"], "no file lost.toml"),
        ([*RUN, "P1", "--pilot", "--data", "a-file/data"], "Cannot write to"),
        (["run", "puck", "--participant", "P1"], "puck-keyboard"),
        (["analyze", "nowhere"], "no folder nowhere"),
        (["analyze", "a-file"], "belieflab import"),
        (["analyze", "."], "holds no sessions"),
        (["import", "*.csv", "--as", "production"], "No file matches"),
        (["import", "a-file", "--as", "pucks"], "puck-keyboard"),
    ],
)
def test_mistakes_get_one_message(arguments, expected):
    Path("a-file").touch()
    assert expected in refusal(*arguments)


def test_a_full_disk_is_found_before_the_window_opens(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(5_000_000))
    assert "5 MB free" in refusal(*RUN, "P1", "--pilot")


def test_one_seed_gives_the_same_people_however_many_there_are():
    few, many = simulated(Path("few"), people=2), simulated(Path("many"), people=3)
    assert load_trials(few[1]).equals(load_trials(many[1]))
    assert not load_trials(simulated(Path("other"), seed=1)[0]).equals(load_trials(few[0]))


def test_a_puck_that_never_gets_a_turn_is_pointed_out():
    text = succeeds(
        "simulate", "puck-keyboard", "--participants", 1, "--set", "phases.feedback.trials=4"
    )
    assert "'feedback' ends before all its pucks" in text


def test_a_different_simulation_never_overwrites():
    command = ["simulate", "puck-keyboard", "--participants", 1, *each("--set", SHORT)]
    succeeds(*command)
    succeeds(*command)
    assert "seed was 0 and is now 1" in refusal(*command, "--seed", 1)
    assert len(load_trials("data")) == 16


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "belieflab.cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "simulate" in done.stdout
    assert not [name for name in ("psychopy", "pymc", "pandas") if name in done.stderr]
