"""Factors from a protocol file: loading, scheduling, simulating, visits and export."""

import json
import re
import shutil
from collections import Counter
from itertools import groupby, pairwise
from math import log
from pathlib import Path
from statistics import fmean, stdev

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from belieflab.configs.errors import UserError
from belieflab.configs.factors import balanced_latin_square
from belieflab.configs.protocol import Cell, Protocol
from belieflab.configs.rig import load_rig
from belieflab.records import load_collisions, load_trials
from belieflab.records.exporting.reading import load_export
from belieflab.records.session import read_header, read_session, read_sessions
from belieflab.session.design.schedule import session_outline
from belieflab.session.experiment import Instructions, PlannedTrial
from belieflab.session.finding import experiment_of
from belieflab.session.replay import session_clips
from belieflab.study.allocation_list import free_rows
from belieflab.study.folder import Study
from belieflab.study.monitoring.quality import assess
from belieflab.study.rig.checking import check_rig
from belieflab.study.simulation import cohort, true_traits
from belieflab.study.writing_up.methods import methods_paragraphs
from tests.support.bids import validator_errors
from tests.support.commands import EXPERIMENTS, SHORT, each, refusal, succeeds
from tests.support.people import enrol, sit

TWO_DAYS = """
[[phases]]
name = "training"
pucks = ["dots"]
trials = 2
feedback = true

[[phases]]
name = "test"
pucks = ["dots"]
trials = 3
feedback = false

[factors.group]
varies = "between"
levels.control = { phases.training.trials = 0 }
levels.trained = {}

[factors.day]
varies = "visit"
levels = ["first", "second"]
"""
ALL_KINDS = """
[factors.group]
varies = "between"
levels = ["a", "b"]
[factors.drug]
varies = "visit"
levels = ["placebo", "caffeine"]
[factors.hand]
varies = "block"
levels = ["left", "right"]
instructions = { left = "Use your left hand.", right = "Use your right hand." }
[factors.cue]
varies = "trial"
levels.usual = {}
"""
# For each task: settings that make it short, a level's change, and a column in which that shows.
TASKS = {
    "puck-keyboard": (SHORT, "physics.force_n = 6", "force_n"),
    "puck-haptic": (["trials=2"], "distance_m = [0.2, 0.2]", "distance_m"),
    "hand-span": ([], "objects.tennis.diameter_m = 0.5", "true_size_m"),
    "moa": (["trials_per_role=1", "practice_trials=1"], "start_m = [3, 3]", "fixed_distance_m"),
    "s2afc": (["trials_per_chain=2"], "objects.tennis.diameter_m = 0.5", "true_size_m"),
    "d2afc": (["trials_per_pair=1"], "objects.tennis.diameter_m = 0.1", "left_size_m"),
}
OWN_TASK = """
from belieflab.session.task import *


class Flash(Task):
    class Settings(Protocol):
        trials: int = 6
        size: float = 0.1

    class Columns(Trial):
        shown: float = target("The disc's size.")
        said: float = response("How large it seemed.")
        seen_before: int = column("Earlier trials.")
        side: str = column("Of the hand.")

    def stimulus(self, earlier):
        size, side = self.settings.size, self.levels["hand"]
        return {"shown": size, "seen_before": len(earlier), "side": side}

    def trial(self, shown):
        press = yield WaitForKey(Disc(shown))
        return {"said": press.rt_s}

    def feedback(self, trial):
        yield Show(Text(trial.hand), 0.1)

    def simulate(self, shown, gain=1.0):
        return {"said": gain * shown}
"""


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")
    return Path(path)


def protocol_of(text, task="puck-keyboard", overrides=()):
    return Study(None).protocol(task, write("protocol.toml", text), overrides)


def steps_of(protocol):
    return session_outline(experiment_of(cohort(protocol, 1, 0)[0]))


@pytest.fixture
def study():
    succeeds("init", ".", "--task", "puck-keyboard")
    write("protocols/puck-keyboard.toml", TWO_DAYS)


def visit(participant, **options):
    return read_session(sit(enrol(participant, **options).folder))


@pytest.mark.parametrize("task", TASKS)
def test_every_kind_of_factor_runs_in_a_shipped_task(task):
    short, change, column = TASKS[task]
    write("protocol.toml", f"{ALL_KINDS}levels.changed = {{ {change} }}")
    options = ["--participants", 1, *each("--set", short)]
    succeeds("simulate", task, *options, "--data", "plain")
    succeeds("simulate", task, *options, "--config", "protocol.toml")
    plain, trials = (load_trials(data).query("valid") for data in ("plain", "data"))

    sizes = trials.groupby(["group", "drug", "hand", "cue"]).size()
    assert sizes.tolist() == [len(plain)] * 8
    changed = set(trials.loc[trials.cue == "changed", column])
    assert float(re.findall(r"[\d.]+", change)[-1]) in changed - set(
        trials.loc[trials.cue == "usual", column]
    )
    for _, own in trials.groupby("run"):
        assert len(list(groupby(own.hand))) == 2
        assert len(list(groupby(own.cue))) > 2
        for _, phase in own.groupby("phase"):
            assert phase.trial.tolist() == list(range(1, len(phase) + 1))
    assert succeeds("replay", "data", "--verify").count("agree with the protocol") == 2
    session = read_sessions(Path("data"))[0]
    assert len(session_clips(session)) == len(session.presented)
    own_checks = assess(session).items[5:]
    assert all(
        f"hand={hand}, cue=usual" in i.text for i in own_checks for hand in ("left", "right")
    )
    pages = [
        s for s in session_outline(experiment_of(session.header)) if isinstance(s, Instructions)
    ]
    hands = [hand for hand, _ in groupby(trial.hand for trial in session.trials)]
    assert [(page.title[-5:], page.body) for page in pages if page.role == "level"] == [
        (f"({number}/2)", f"Use your {hand} hand.") for number, hand in enumerate(hands, 1)
    ]


def test_the_other_shipped_tasks_announce_the_number_of_mixed_trials():
    for task in EXPERIMENTS.keys() - {"hand-span"}:
        one_block = "factors.effort = false\n" if task == "reproduction" else ""
        cue = '[factors.cue]\nvaries = "trial"\nlevels = [1, 2, 3]'
        steps = steps_of(protocol_of(one_block + cue, task))
        last = [step for step in steps if isinstance(step, PlannedTrial)][-1]
        told = [step for step in steps if isinstance(step, Instructions) and step.role == "phase"]
        assert re.search(rf"\b{last.trial}\b", told[-1].body), task
        assert sum(getattr(step, "role", "") == "welcome" for step in steps) == 1


def test_mixed_levels_share_their_phases_and_rests_though_one_lacks_a_phase():
    text = TWO_DAYS.replace('"between"', '"trial"')
    text = text.replace("trained = {}", "trained = { phases.test.trials = 9 }")
    steps = steps_of(protocol_of(f"break_every = 5\n{text}"))
    assert [getattr(step, "role", None) or step.phase for step in steps] == [
        *("welcome", "phase", "training", "training", "phase"),
        *(["test"] * 5 + ["break"]) * 2,
        *("test", "test"),
    ]
    tests = [step.levels["group"] for step in steps if getattr(step, "phase", "") == "test"]
    assert Counter(tests) == {"control": 3, "trained": 9}


def test_a_session_resumed_in_any_place_goes_on_as_an_unbroken_one():
    succeeds("init", ".", "--task", "s2afc")
    write("protocols/s2afc.toml", f"{ALL_KINDS}levels.wide = {{ objects.tennis.step_m = 0.03 }}")
    folder = enrol("P1", "trials_per_chain=2", "practice_trials=1", task="s2afc").folder
    shutil.copytree("data", "whole")
    whole = load_trials(sit(Path("whole", *folder.parts[-2:])))
    for trials in (1, 20, 17, 9, None):
        sit(folder, trials)
    broken = load_trials(folder)
    assert broken.sitting.max() == 5
    assert broken.drop(columns=["sitting", "onset_s"]).equals(
        whole.drop(columns=["sitting", "onset_s"])
    )
    for _, chain in whole.query("phase == 'main'").groupby(["hand", "cue", "object", "chain"]):
        assert chain.current_m.iloc[1] == chain.chosen_m.iloc[0]


def test_a_task_of_ones_own_sees_its_level_and_the_files_that_a_level_names():
    succeeds("init", ".", "--task", "moa")
    write("tasks/flash.py", OWN_TASK)
    write("tasks/many.csv", "seen_before\n" + "0\n" * 4)
    levels = "levels.large = { size = 0.3, trials = 2, conditions_file = 'many.csv' }"
    write("protocols/flash.toml", ALL_KINDS + levels)
    succeeds("simulate", "flash", "--participants", 1, "--observer", "cue.large.hand.left.gain*=2")
    Path("tasks/many.csv").unlink()
    trials = load_trials("data")
    assert trials.side.equals(trials.hand)
    for (_, hand, cue), own in trials.groupby(["drug", "hand", "cue"]):
        assert own.seen_before.tolist() == list(range(6 if cue == "usual" else 2))
        assert set(own.shown) == {0.1 if cue == "usual" else 0.3}
        assert set(own.said / own.shown) == {2 if (hand, cue) == ("left", "large") else 1}
    assert "agree with the protocol" in succeeds("replay", "data", "--verify")
    experiment = experiment_of(read_sessions(Path("data"))[0].header)
    assert len(experiment.at_levels({"cue": "large"}).settings.condition_rows) == 4


@pytest.mark.parametrize(
    ("factor", "words"),
    [
        ('block"\nlevels.x = { display = "vr" }', "view=x changes display, .* within a sitting"),
        ('between"\nlevels.x = { version = "2" }', "view=x changes version"),
        ('visit"\nlevels.x = { trials_per_chian = 2 }', "view=x: .* mean 'trials_per_chain'"),
        ('trial"\nlevels.x = { blank_s = -1 }', "view=x: .*blank_s: .* greater than"),
        ('trial"\nlevels.x = { break_every = 9 }', "view=x changes break_every"),
        ('trial"\nlevels.x = {}\norder = "fixed"', "'order' does not apply"),
        ('block"\nlevels.X = {}\nlevels.x = {}', "two levels are called"),
        ('block"\nlevels.x = {}\ninstructions.x = "Go."', "'usual' has none"),
        ('block"', "at least 2"),
        (
            'block"\nlevels.x = { table.gap_m = 0.2 }\n[factors.gap]\nvaries = "visit"\n'
            "levels = { near = {}, far = { table.gap_m = 0.3 } }",
            "view=x and gap=far both change table.gap_m",
        ),
        ('block"\nlevels.x = {}\n[factors.chain]\nvaries = "visit"\nlevels = [1, 2]', "in use"),
    ],
)
def test_a_design_that_cannot_run_is_refused_as_it_loads(factor, words):
    with pytest.raises(UserError, match=words):
        protocol_of(f'[factors.view]\nlevels.usual = {{}}\nvaries = "{factor}', "s2afc")


def test_levels_that_are_wrong_only_together_are_found_and_a_visit_may_change_the_display():
    text = TWO_DAYS.replace(
        '["first", "second"]', "{ first = {}, second = { phases.test.trials = 0 } }"
    )
    with pytest.raises(UserError, match=r"group=control, day=second: .*no phase has any trials"):
        protocol_of(text)
    agreeing = protocol_of(text.replace("phases.test", "phases.training"))
    assert true_traits(cohort(agreeing, 1, 0)[0], {}, {"group": "control", "day": "second"})
    with pytest.raises(UserError, match=r"group=control: .* no 'training'.* prior"):
        protocol_of(TWO_DAYS[TWO_DAYS.index("[factors") :])
    text = '[factors.view]\nvaries = "visit"\nlevels = { flat = {}, vr = { display = "vr" } }'
    headers = cohort(protocol_of(text, "s2afc"), 2, 0)
    assert {header.protocol["display"] for header in headers} == {"screen", "vr"}


def test_the_check_of_a_rig_finds_a_level_that_does_not_fit_its_screen():
    def passes(degrees):
        text = '[factors.group]\nvaries = "between"\nlevels.a = {}\n'
        text += f"levels.b.separation_deg = {degrees}"
        findings = check_rig(load_rig().windowed(), protocol_of(text, "moa"), Path("data"), None)
        return next(finding for finding in findings if finding.check == "rig").passed

    assert (passes(18), passes(85)) == (True, False)


@pytest.mark.parametrize(
    ("name", "levels", "order"),
    [
        ("day", ["a", "b"], "fixed"),
        ("when", ["pre", "post", "follow-up"], "fixed"),
        ("drug", ["placebo", "caffeine"], "balanced"),
        ("dose", [1, 2], "balanced"),
    ],
)
def test_times_keep_their_order_and_other_levels_are_balanced(name, levels, order):
    text = f'[factors.{name}]\nvaries = "visit"\nlevels = {json.dumps(levels)}'
    assert protocol_of(text).factors[name].order == order


@pytest.mark.parametrize("size", range(1, 9))
def test_the_latin_square_balances_places_and_neighbours(size):
    rows = balanced_latin_square(size)
    places = Counter(pair for row in rows for pair in enumerate(row))
    neighbours = Counter(pair for row in rows for pair in pairwise(row))
    assert (len(places), len(neighbours)) == (size * size, size * (size - 1))
    assert len({*places.values(), *neighbours.values()}) == 1


def spread(counts, values):
    return max(counts[value] for value in values) - min(counts[value] for value in values)


@given(
    between=st.lists(st.integers(2, 3), max_size=2),
    visits=st.integers(1, 3),
    blocks=st.sampled_from([1, 2, 4]),
    conditions=st.integers(1, 2),
    seed=st.integers(0, 99),
    data=st.data(),
)
def test_allocation_is_balanced_for_any_factors_after_any_number_of_people(
    between, visits, blocks, conditions, seed, data, tmp_path_factory
):
    class WithConditions(Protocol):
        def cells(self):
            return [Cell(condition=f"c{number}") for number in range(conditions)]

    sizes = [("between", size) for size in between] + [("visit", visits), ("block", blocks)]
    factors = {
        f"f{number}": {"varies": varies, "levels": list("wxyz"[:size])}
        for number, (varies, size) in enumerate([*sizes, ("trial", 2)])
        if size > 1
    }
    protocol = WithConditions(experiment="any", version="1", display="screen", factors=factors)
    path = tmp_path_factory.mktemp("lists") / "allocation.csv"
    first, second = (free_rows(path, protocol, seed, pc, [], lambda _: None) for pc in (1, 2))
    orders = {"visits": (1, 2, 6)[visits - 1], "blocks": blocks}
    on_first = data.draw(st.integers(0, len(first)))

    def check(rows, most):
        for value_of in (
            lambda row: (row.condition, row.levels),
            lambda row: row.condition,
            *(lambda row, n=n: row.levels.split(", ")[n] for n in range(len(between))),
        ):
            assert spread(Counter(map(value_of, rows)), set(map(value_of, first))) <= most
        for group in {(row.condition, row.levels) for row in rows}:
            own = " ".join(r.counterbalance for r in rows if (r.condition, r.levels) == group)
            for name, count in orders.items():
                assert spread(Counter(own.split()), [f"{name}={n}" for n in range(count)]) <= most

    check(first[:on_first], 1)
    check(second[:on_first], 1)
    check(first[:on_first] + second[: data.draw(st.integers(0, len(first)))], 2)
    cells = conditions * orders["visits"] * blocks * (pd.Series(between, dtype=int).prod())
    assert len({row.key for row in first[:cells]}) == cells


def test_people_get_their_group_from_the_list_and_keep_it_over_their_visits(study):
    firsts = [visit(name).header for name in ("P1", "P2", "P3", "P4")]
    assert sorted(h.levels["group"] for h in firsts[:2]) == ["control", "trained"]
    assert {(h.visit, h.levels["day"], h.allocation.by) for h in firsts} == {(1, "first", "list")}
    assert "group=control" in Path("allocation.csv").read_text(encoding="utf-8")
    assert "P2: visit 2 of puck-keyboard (day=second)" in succeeds("status")

    second = visit("P2")
    assert second.header.levels == firsts[1].levels | {"day": "second"}
    assert len(second.trials) == {"control": 3, "trained": 5}[second.header.levels["group"]]
    status = succeeds("status")
    assert "P2: visit" not in status
    assert "1 finished" in status
    assert "No protocol has changed" in status
    assert "--visit N" in refusal("run", "puck-keyboard", "--participant", "P2")
    assert "merge" in refusal("run", "puck-keyboard", "--participant", "P9", "--visit", 2)

    succeeds("exclude", "P3", "--reason", "asleep")
    assert "P3: visit" not in succeeds("status")
    assert visit("P5").header.allocation.place == firsts[2].allocation.place
    again = visit("P1", visit=1)
    assert again.overrides == [
        "P1, puck-keyboard run 2: the visit was chosen by hand, where visit 2 was due."
    ]
    assert "are each visit 1" in succeeds("status")
    assert visit("P1").header.visit == 2


def test_a_new_version_between_two_visits_keeps_the_group(study):
    groups = [visit(name).header.levels["group"] for name in ("P1", "P2")]
    write("protocols/puck-keyboard.toml", f'version = "2"\n{TWO_DAYS}')
    later = [visit(name).header for name in ("P2", "P1")]
    assert [(h.levels["group"], h.visit) for h in later] == [(groups[1], 2), (groups[0], 2)]


def test_a_group_holds_in_all_tasks_and_an_observed_one_must_be_given(study):
    group = '[factors.group]\nvaries = "between"\nlevels = ["control", "trained"]\n'
    age = '[factors.age]\nvaries = "between"\nlevels = ["young", "old"]\nobserved = true'
    write("protocols/moa.toml", group + age)
    for name, level in (("P1", "trained"), ("P2", "trained"), ("P3", "trained")):
        by_hand = visit(name, levels={"group": level})
        with pytest.raises(UserError, match="--level age=young or --level age=old"):
            enrol(name, task="moa")
        header = enrol(name, task="moa", levels={"age": "old"}).header
        assert header.levels == {"group": "trained", "age": "old"}
        assert header.allocation.overrides == ()
    assert "where group=control was due" in by_hand.overrides[0]


def test_a_mistyped_id_or_an_unmerged_pc_shows_as_a_conflict(study, tmp_path_factory):
    other = tmp_path_factory.mktemp("pcs") / "second"
    shutil.copytree(".", other)
    write(
        other / "study.toml",
        Path("study.toml").read_text(encoding="utf-8").replace("pc = 1", "pc = 2"),
    )
    visit("P1"), visit("P11")
    assert "'group' varies between people, but is" in succeeds("rename", "P11", "P1")
    succeeds("rename", "P1", "P2", "--experiment", "puck-keyboard", "--run", 2)
    assert "Problems" not in succeeds("status")
    succeeds("merge", ".", "--data", other / "data")
    second = read_session(sit(enrol("P2", data=other / "data").folder)).header
    assert second.levels == read_header(Path("data/sub-P2/puck-keyboard_run-1")).levels | {
        "day": "second"
    }
    assert "are each" not in succeeds("merge", other)
    assert "P2: visit" not in succeeds("status")


def test_simulated_people_keep_their_traits_and_differ_by_level_as_told():
    text = f"{ALL_KINDS}levels.odd = {{}}"
    protocol = protocol_of(text, "moa", ["trials_per_role=1"])
    traits = {
        "drug": {"caffeine": {"size_m": {"tennis*": [1.2, 0.1]}}},
        "group": {"b": {"lapse": 0.5}},
    }
    headers, effects = cohort(protocol, 60, 3), []
    for header in headers:
        placebo, caffeine = (
            true_traits(header, traits, {"drug": n}) for n in ("placebo", "caffeine")
        )
        effects.append(log(caffeine["size_m"].pop("tennis") / placebo["size_m"].pop("tennis")))
        assert placebo == caffeine
        assert placebo["lapse"] == {"a": 0.02, "b": 0.5}[header.levels["group"]]
    assert (fmean(effects), stdev(effects)) == pytest.approx((log(1.2), 0.1), abs=0.03)

    options = ["--config", "protocol.toml", "--set", "trials_per_role=1", "--seed", 3]
    command = ["simulate", "moa", "--participants", 1, *options, "--observer"]
    assert "Did you mean 'caffeine'" in refusal(*command, "drug.cafeine.lapse=0")
    assert "less than or equal to 1" in refusal(*command, "group.b.lapse*=100")
    assert not Path("data").exists()
    succeeds(*command, "drug.caffeine.size_m.tennis*=[1.2,0.1]", "--observer", "group.b.lapse=0.5")
    for session in read_sessions(Path("data")):
        assert session.header.observer == true_traits(headers[0], traits, session.header.levels)


def test_collisions_are_numbered_through_the_blocks_and_have_their_level():
    text = '[factors.pace]\nvaries = "block"\nlevels.usual = {}\n'
    write("protocol.toml", f"{text}levels.fast.collisions.speed_m_s = [3, 4]")
    succeeds(
        "simulate",
        "puck-keyboard",
        "--participants",
        2,
        "--config",
        "protocol.toml",
        *each("--set", SHORT),
    )
    collisions = load_collisions("data")
    assert collisions.number.tolist() == list(range(1, 9)) * 2
    assert (collisions.left_before_m_s >= 3).equals(collisions.pace == "fast")
    assert set(collisions.pace[collisions.number == 1]) == {"usual", "fast"}


@pytest.mark.slow
def test_the_export_and_the_methods_tell_of_groups_and_visits(study):
    succeeds("simulate", "puck-keyboard", "--participants", 4)
    succeeds("init", ".", "--task", "hand-span")
    succeeds("simulate", "hand-span", "--participants", 1)
    succeeds("export", "--out", "shared")
    assert validator_errors("shared") == []
    assert Path(
        "shared/sub-sim01/ses-2/beh/sub-sim01_ses-2_task-puckkeyboard_run-2_beh.tsv"
    ).exists()
    people = pd.read_csv("shared/participants.tsv", sep="\t")
    assert people.group.value_counts().to_dict() == {"control": 2, "trained": 2}
    sizes = {
        ("control", "first"): 6,
        ("control", "second"): 6,
        ("trained", "first"): 10,
        ("trained", "second"): 10,
    }
    for trials in (load_export("shared"), pd.read_csv("shared/derivatives/tables/trials.csv")):
        assert trials.groupby(["group", "day"]).size().to_dict() == sizes

    sessions = [one for one in read_sessions(Path("data")) if one.header.visit]
    [(_, text)] = methods_paragraphs(sessions[:-1], [])
    assert "'control' for 2 and 'trained' for 2. Of these, 3 finished all 2 visits." in text
    assert "'control' (phases.training.trials = 0) and 'trained'" in text
    assert "'day' varied from visit to visit in a fixed order" in text
