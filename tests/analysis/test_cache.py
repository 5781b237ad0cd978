"""Keeping fits on disk."""

import shutil
import subprocess
import sys
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from belieflab.analysis import cache
from belieflab.analysis.cache import Job, caching, forget, keep_only, run_job, run_jobs
from belieflab.analysis.computing.packing import fingerprint, unpack
from belieflab.analysis.costs.fit import ModelFit
from belieflab.analysis.report.section import Plot
from belieflab.analysis.size import analyze_sizes
from belieflab.analysis.size.beliefs import estimate_beliefs
from belieflab.records import load_trials
from tests.support.commands import simulated_task

FOLDER = Path("cache")


@pytest.fixture
def calls():
    with caching(FOLDER):
        yield []


def job(calls, value, participant="P01"):
    note = calls.append  # The list itself would be part of the function, and so of its key.
    return Job(participant, ("echo",), partial(lambda given: note(given) or given, value))


def test_a_result_comes_back_as_it_was(calls):
    value = [
        ModelFit({("a", "é"): np.eye(2)}, {}, None, 0.0, None),
        Plot("n", "t", "c", b"\0<"),
        (np.inf, 0.1),
    ]
    run_job(job(calls, value))
    [(posterior, *rest)] = run_jobs([job(calls, value)])
    assert len(calls) == 1
    assert rest == value[1:]
    assert posterior.draws["a", "é"].tolist() == [[1, 0], [0, 1]]


def test_values_that_differ_in_any_way_have_other_fingerprints():
    table = pd.DataFrame({"a": [1.0, 2.0], "b": ["x", None], "c": pd.array([True, None])})
    values = [
        1,
        1.0,
        "1",
        True,
        [1],
        (1,),
        {1: 1},
        b"1",
        np.ones(4),
        np.ones((2, 2)),
        np.ones(4, int),
    ]
    values += [
        table,
        table[::-1],
        table.assign(b=["x", "None"]),
        table.assign(c=pd.array([True, False])),
    ]
    values += [table.rename(columns={"a": "z"}), table.assign(a=[1.0, np.nextafter(2, 3)])]
    values += [partial(max, 1), partial(min, 1), partial(max, 2), partial(max, 1, default=0)]
    assert len(set(map(fingerprint, values))) == len(values)
    assert fingerprint(table) == fingerprint(table.copy())


def test_a_named_index_counts_in_a_fingerprint_and_row_numbers_do_not():
    cells = pd.DataFrame({"speed_deg_s": [3.0, 6.0], "mean_s": [3.4, 1.7]})
    faster = cells.assign(speed_deg_s=[4.0, 8.0])
    assert len({fingerprint(one.set_index("speed_deg_s")) for one in (cells, faster)}) == 2
    assert fingerprint(cells) == fingerprint(cells.set_axis([7, 8]))


def test_new_inputs_or_new_code_replace_the_old_fit(calls, monkeypatch):
    assert [run_job(job(calls, value)) for value in (1, 2, 2)] == [1, 2, 2]
    monkeypatch.setattr(cache, "CODE_VERSION", "another")
    run_job(job(calls, 2))
    assert calls == [1, 2, 2]
    assert len(list(FOLDER.rglob("*.npz"))) == 1


def test_editing_a_source_file_changes_the_code_version():
    shutil.copytree(str(files("belieflab.physics")), "belieflab/physics")

    def version():
        program = "from belieflab.analysis.cache import CODE_VERSION; print(CODE_VERSION, end='')"
        return subprocess.check_output([sys.executable, "-c", program], text=True)

    assert version() == cache.CODE_VERSION
    with Path("belieflab/physics/sliding.py").open("a", encoding="utf-8") as file:
        file.write("GRAVITY = 1.62\n")
    assert version() != cache.CODE_VERSION


def test_a_damaged_file_is_fitted_again_wherever_the_damage_is(calls):
    value = np.arange(3.0)
    run_job(job([], [value]))
    [path] = FOLDER.rglob("*.npz")
    whole = path.read_bytes()
    flipped = [
        whole[:i] + bytes([whole[i] ^ 0x55]) + whole[i + 1 :] for i in range(0, len(whole), 3)
    ]
    for damaged in (b"", whole[:100], whole[:-1], *flipped):
        path.write_bytes(damaged)
        assert run_job(job(calls, [value]))[0].tolist() == [0, 1, 2]
    assert len(calls) > len(flipped) / 2


def test_a_file_can_neither_hold_a_pickle_nor_build_a_foreign_class(calls):
    run_job(job(calls, [np.zeros(1)]))
    [path] = FOLDER.rglob("*.npz")
    with np.load(path) as stored:
        index = stored["index"]
    np.savez(path, np.array([{"pickled": 1}]), index=index)
    assert run_job(job(calls, [np.zeros(1)]))[0].tolist() == [0]
    for module, name in (("pathlib", "Path"), ("belieflab.analysis.cache", "Path")):
        with pytest.raises(ValueError, match="cannot be unpacked"):
            unpack(["record", [module, name, ["dict", ["list", []]]]], [])


@pytest.mark.parametrize(
    "withdraw", [lambda: forget(FOLDER, "p01"), lambda: keep_only(FOLDER, ["P010", "../é"])]
)
def test_a_withdrawal_deletes_that_persons_fits_and_the_groups(calls, withdraw):
    people = ["P01", "P01 (pilot)", None, "P010", "../é"]
    run_jobs([job([], "fit", who) for who in people])
    withdraw()
    assert len(list(FOLDER.glob("*/*.npz"))) == 2
    run_jobs([job(calls, "fit", who) for who in people[3:]])
    assert calls == []


def test_nothing_is_kept_unless_asked():
    calls = []
    run_jobs([job(calls, 1), job(calls, 1)])
    assert calls == [1, 1]
    assert not list(Path().iterdir())


def test_a_size_fit_that_fails_is_withheld_and_one_that_works_is_kept(calls, monkeypatch):
    note, count = calls.append, calls.count

    def estimate(person, trials):
        note(person.name)
        if count(person.name) == 1:
            raise RuntimeError("no valid start")
        estimate_beliefs(person, trials)

    monkeypatch.setattr("belieflab.analysis.size.result.estimate_beliefs", estimate)
    simulated_task("s2afc", "data")
    trials = load_trials("data")
    failed = analyze_sizes(trials)
    assert "the fit failed (RuntimeError: no valid start)" in failed.unconverged[0]
    assert failed.estimates.empty
    fresh, kept = analyze_sizes(trials), analyze_sizes(trials)
    assert fresh.unconverged == kept.unconverged == []
    assert fresh.estimates.equals(kept.estimates)
    assert len(calls) == 2
