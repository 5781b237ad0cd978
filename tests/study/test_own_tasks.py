"""Finding a lab's tasks, their mistakes, and data that outlive them."""

import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client, LocalCluster

from belieflab.analysis.computing import cluster, parallel
from belieflab.configs.errors import UserError
from belieflab.records import load_collisions, load_trials, stored_columns
from belieflab.records.exporting.reading import load_export
from belieflab.records.session import read_session
from belieflab.session.task import Disc
from belieflab.study.language import texts_for
from belieflab.study.simulation import cohort, simulate_one
from tests.support.commands import refusal, succeeds
from tests.support.own_tasks import IMPORT, Participant, write_file, write_task

FORMAT_1 = Path(__file__).parents[1] / "records/format-1"
LISTS = ["path", "frames_m", "phases_rad"]
OLD_TIMING = "data/sub-sim01/interception-timing_run-1"
SOURCE = """
class Aiming(Task):
    "A place is shown, and then named."

    class Settings(Protocol):
        trials: int = 12

    class Columns(Trial):
        place_deg: float = target("Where it was.")
        said_deg: float = response("Where it was said to be.")
        choice: int = column("A number under a name that other tasks give to text.", ge=0)
        marks: list[str] | None = column("Some marks.", default=None)

    def stimulus(self, random):
        return {"place_deg": random.uniform(-9, 9), "choice": 1, "marks": ["a", "b"]}

    def trial(self, place_deg):
        press = yield WaitForKey(Disc(0.1))
        return {"said_deg": press.rt_s}

    def simulate(self, place_deg, random):
        return {"said_deg": place_deg + random.normal(0, 1)}
"""
SIMULATED, RECORDED = (Path(f"data/sub-{who}/aiming_run-1") for who in ("sim01", "P1"))


def pressing(*keys):
    def script(person):
        for key in keys:
            yield from person.see(Disc)
            yield from person.tap(key)

    return Participant(script)


def in_a_process(*commands, path=(), after=""):
    """Run commands one after another in a new Python, with more folders on its path."""
    program = "from tests.support.commands import succeeds\n"
    program += "".join(f"print(succeeds(*{command.split()!r}))\n" for command in commands) + after
    folders = [*map(os.path.abspath, path), Path(__file__).parents[2], os.getenv("PYTHONPATH", "")]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, map(str, folders)))}
    done = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def task(monkeypatch):
    succeeds("init", ".", "--task", "moa")
    task = write_task(SOURCE, monkeypatch)
    succeeds("simulate", "aiming", "--participants", 2)
    return task


@pytest.mark.parametrize(
    "later",
    [
        None,
        "def broken(:",
        SOURCE.replace("said_deg", "told_m").replace("choice: int", "choice: str"),
    ],
    ids=["deleted", "broken", "changed"],
)
def test_a_session_needs_no_code(task, later, monkeypatch):
    before = load_trials("data")
    write_file("aiming.py", IMPORT + (later or ""), monkeypatch)
    if later is None:
        Path("tasks/aiming.py").unlink()
        assert "their task is not here" in succeeds("replay", "data", "--verify")
    pd.testing.assert_frame_equal(load_trials("data"), before)
    assert read_session(SIMULATED).roles == {"target": "place_deg", "response": "said_deg"}
    status = succeeds("status")
    assert "aiming: 2 simulated finished" in status
    assert "Not read" not in status
    succeeds("quality")
    assert "In main they do" in (SIMULATED / "quality.html").read_text(encoding="utf-8")
    succeeds("note", "sim01", "Sleepy.")
    succeeds("exclude", "sim02", "--reason", "Asleep.")
    Path("other").mkdir()
    succeeds("merge", "data", "--data", "other")
    succeeds("export", "other", "--out", "bids")
    pd.testing.assert_frame_equal(load_export("bids"), before[before.participant == "sim01"])
    book = pd.read_csv("bids/derivatives/tables/codebook.csv", index_col="column")
    assert list(book.loc["said_deg"]) == ["deg", "Where it was said to be.", "aiming"]
    assert b"A place is shown" in next(Path("bids").rglob("*_beh.json")).read_bytes()


def test_tasks_may_give_one_name_to_columns_of_different_types(task):
    shutil.copytree(FORMAT_1 / "sub-sim01/d2afc_run-1", "data/sub-sim01/d2afc_run-1")
    assert set(load_trials("data").choice.dropna()) <= {1, "left", "right"}
    succeeds("export", "--out", "bids")
    book = pd.read_csv("bids/derivatives/tables/codebook.csv", index_col="column")
    assert "In d2afc: The ball that seemed closer." in book.meaning["choice"]


def test_format_1_opens_from_its_log_alone(monkeypatch):
    known = load_trials(FORMAT_1), load_collisions(FORMAT_1)
    monkeypatch.setattr(stored_columns, "installed_task", lambda name: None)
    for table, alone in zip(known, (load_trials(FORMAT_1), load_collisions(FORMAT_1)), strict=True):
        assert len(table)
        for name in table.dropna(axis=1, how="all").drop(columns=LISTS, errors="ignore"):
            assert alone[name].dtype.kind == table[name].dtype.kind, name
            assert alone[name].dropna().tolist() == table[name].dropna().tolist()


def test_the_source_is_copied_merged_and_withdrawn_with_the_files(monkeypatch):
    task = write_task(
        SOURCE.replace("    def stimulus", '    files = "*.png"\n\n    def stimulus'), monkeypatch
    )
    Path("tasks/unused.png").write_bytes(b"a picture")
    succeeds("simulate", task.name, "--participants", 1, "--data", "second")
    Path("data").mkdir()
    succeeds("merge", "second")
    (copy,), (picture,) = SIMULATED.glob("source/*"), SIMULATED.glob("files/*")
    assert copy.read_bytes() == Path("tasks/aiming.py").read_bytes()
    assert picture.read_bytes() == b"a picture"
    assert "Not read" not in succeeds("status")
    succeeds("withdraw", "sim01", "--confirm", "sim01")
    assert not SIMULATED.parent.exists()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("uniform(-9, 9)", "uniform(-8, 8)"),
        ("        marks:", '        more: int = column("New.", default=1)\n        marks:'),
        ("trials: int = 12", "trials: int = 12\n        needed: int"),
    ],
)
def test_a_changed_source_is_named_when_the_log_no_longer_fits(task, old, new, monkeypatch):
    pressing("space", "escape").run(task)
    log = (RECORDED / "events.jsonl").read_bytes()
    changed = write_task(SOURCE.replace(old, new), monkeypatch)
    told = "source has changed since this session began (aiming.py)"
    assert told in pressing().run(changed, "--resume").text
    assert (RECORDED / "events.jsonl").read_bytes() == log
    if "more" not in new:
        assert told in refusal("replay", RECORDED, "--verify")


def test_a_harmless_change_resumes_and_both_versions_are_kept(task, monkeypatch):
    pressing("space", "escape").run(task, "--set", "trials=2")
    changed = write_task(SOURCE + "# A remark.\n", monkeypatch)
    assert "Finished. 2 trials" in pressing("space").run(changed, "--resume").text
    assert len(list(RECORDED.glob("source/aiming.*.py.txt"))) == 2
    assert "aiming.py has changed" in refusal("simulate", "aiming", "--participants", 2)


@pytest.mark.parametrize(
    ("source", "what"),
    [
        ("x = 1\ndef broken(:\n", "line 2: SyntaxError"),
        ("import no_such_package\n", "line 1: ModuleNotFoundError"),
        ("import sys\nsys.exit()\n", "line 2: SystemExit"),
        (IMPORT + SOURCE.replace("random.uniform", "randon.uniform"), "line 16: NameError"),
        (IMPORT + SOURCE.replace("place_deg + ", "place_deg / 0 + "), "line 23: ZeroDivisionError"),
    ],
)
def test_a_mistake_is_named_by_its_line_and_stops_nothing_else(task, source, what, monkeypatch):
    write_file("faulty.py", source, monkeypatch)
    assert f"faulty.py, {what}" in refusal("simulate", "faulty", "--participants", 1)
    for command in ("status", "export --out bids", "simulate aiming --participants 3", "init ."):
        succeeds(*command.split())


def test_a_mistake_in_a_helper_during_a_sitting_has_no_traceback(monkeypatch):
    write_file("_help.py", "def hint(trial):\n    return 1 / (trial.trial - 2)\n", monkeypatch)
    more = "\n    def waits_after(self, trial):\n        return hint(trial) > 9\n"
    task = write_task("from ._help import hint\n" + SOURCE + more, monkeypatch)
    told = pressing("space", "space").run(task).text
    assert "_help.py, line 2: ZeroDivisionError" in told
    assert "Traceback" not in told
    assert "2 trials are saved" in told


def test_a_task_has_the_name_of_its_file(task, monkeypatch):
    write_file("other.py", IMPORT + SOURCE + '\n    name = "aiming"\n', monkeypatch)
    assert "has the name of its file, 'other'" in refusal("simulate", "other", "--participants", 1)


def test_a_table_is_imported_by_the_declared_columns(task):
    table = "participant,place_deg,answer,choice\nA,-3,-2.5,1\nA,0,0,2\nA,4,,3\n"
    Path("t.csv").write_text(table, encoding="utf-8")
    succeeds("import", "t.csv", "--as", "aiming", "--column", "said_deg=answer")
    trials = load_trials("data/sub-A")
    assert (list(trials.place_deg), list(trials.choice)) == ([-3, 0, 4], [1, 2, 3])
    assert (list(trials.said_deg[:2]), list(trials.valid)) == ([-2.5, 0], [True, True, False])
    Path("t.csv").write_text("participant,place_deg,said_deg,choice\nB,1,1,-1\n", encoding="utf-8")
    assert "choice of trial 1 does not fit" in refusal("import", "t.csv", "--as", "aiming")


def test_a_misspelt_heading_is_refused_and_a_former_tasks_is_not():
    succeeds("init", ".", "--task", "moa")
    texts = Path("texts/en.toml").read_text(encoding="utf-8")
    Path("texts/en.toml").write_text(texts + '[gone]\nstripes = "Stripes"\n', encoding="utf-8")
    assert texts_for(Path(), "moa", "en").check
    Path("texts/en.toml").write_text(texts.replace("[moa", "[mao"), encoding="utf-8")
    with pytest.raises(UserError, match="'mao' is not one of the headings"):
        texts_for(Path(), "moa", "en")


def test_a_header_cannot_name_a_path_as_its_task(task):
    header = json.loads((SIMULATED / "session.json").read_bytes()) | {"experiment": "../../x"}
    (SIMULATED / "session.json").write_text(json.dumps(header), encoding="utf-8")
    assert "is missing or damaged" in refusal("export", "--out", "bids")


@pytest.mark.slow
def test_no_code_is_run_from_data_or_from_a_merged_study(task, monkeypatch):
    theirs, ran = Path("theirs"), Path("ran").resolve()
    write_task(SOURCE.replace("-9, 9", "5, 20").replace("= 12", "= 40"), monkeypatch)
    succeeds("simulate", "aiming", "--participants", 1, "--data", theirs / "data")
    Path("tasks/aiming.py").unlink()
    shutil.rmtree("data")
    Path("data").mkdir()
    session, trap = theirs / SIMULATED, f"open({str(ran)!r}, 'w')"

    def plant(*folders, as_study=True):
        for folder in folders:
            for name in ("aiming.py", "task.py", "tasks/aiming.py", "analyses/costs2.py"):
                (folder / name).parent.mkdir(exist_ok=True)
                (folder / name).write_text(trap, encoding="utf-8")
            if as_study:
                (folder / "study.toml").touch()

    plant(theirs, theirs / "data", session.parent, session, session / "source")
    next(session.glob("source/*.txt")).write_text(trap, encoding="utf-8")
    succeeds("merge", theirs)
    plant(Path("data"), SIMULATED.parent, as_study=False)
    for command in ("status", "quality", "replay --verify", "export --out bids", "analyze"):
        succeeds(*command.split(), "data")
    assert set(pd.read_csv("results/estimates.csv").analysis) == {"costs"}
    for marked in (Path("data"), SIMULATED.parent, SIMULATED):  # Each is then the nearest "study".
        plant(marked)
        for command in ("quality", "replay --verify"):
            succeeds(*command.split(), SIMULATED / "events.jsonl")
    assert len(load_trials(theirs)) == 40
    assert not ran.exists()
    refusal("simulate", "aiming", "--participants", 1, "--data", theirs)
    assert ran.exists()  # Working in that study does run its tasks, so the trap works.


@pytest.mark.slow
def test_a_task_of_a_second_package_runs_and_finding_tasks_imports_nothing_slow():
    files = {
        "lab_tasks/__init__.py": "",
        "lab_tasks/anything.py": IMPORT + SOURCE,
        "lab_tasks-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: lab-tasks\nVersion: 1\n",
        "lab_tasks-1.dist-info/entry_points.txt": "[belieflab.tasks]\naiming=lab_tasks.anything\n",
    }
    for name, text in files.items():
        Path("site", name).parent.mkdir(parents=True, exist_ok=True)
        Path("site", name).write_text(text, encoding="utf-8")
    shutil.copytree(FORMAT_1, "old")
    unwanted = "import sys; assert not {'psychopy', 'pymc'} & set(sys.modules)"
    in_a_process("status old", path=["site"], after=unwanted)
    told = in_a_process("simulate aiming --participants 1", "replay data --verify", path=["site"])
    assert "12 trials agree with the protocol" in told
    assert len(load_trials("data")) == 12


@pytest.mark.slow
def test_the_timing_task_and_its_analysis_can_be_deleted():
    succeeds("init", ".")
    study = Path("study.toml").read_text(encoding="utf-8")
    ordered = study.replace("order = []", 'order = ["moa", "interception-timing"]')
    Path("study.toml").write_text(ordered, encoding="utf-8")
    shutil.copytree(FORMAT_1 / "sub-sim01/interception-timing_run-1", OLD_TIMING)
    succeeds(
        "simulate",
        "interception-timing",
        "--participants",
        1,
        "--data",
        "second",
        "--set",
        "version=2",
    )
    succeeds("rename", "sim01", "new", "--data", "second")
    for marker in Path(__file__).parents[2].glob("*/py.typed"):
        shutil.copytree(marker.parent, f"copy/belieflab/{marker.parent.name}")
    shutil.rmtree("copy/belieflab/experiments/interception_timing")
    shutil.rmtree("copy/belieflab/analysis/timing")
    told = in_a_process(
        *("--help", "merge second", "simulate moa --participants 1 --set trials_per_role=12"),
        *("status", "quality", "replay data --verify", "init fresh"),
        *("export --out bids --version 1 --version 2", "analyze"),
        path=["copy"],
        after="from belieflab.study.language import texts_for; import pathlib\n"
        "assert texts_for(pathlib.Path(), 'moa', 'en').check",
    )
    assert told.count("their task is not here") == 2
    assert not Path("fresh/protocols/interception-timing.toml").exists()
    assert load_export("bids").response_s.count() == load_trials("data").response_s.count() > 100


@pytest.mark.slow
def test_spawned_workers_and_dask_workers_find_a_labs_task(task, monkeypatch):
    def calls(task, folder):
        headers = cohort(task.load_protocol(), 4, 0)
        return [partial(simulate_one, header, Path(folder).resolve(), {}) for header in headers]

    monkeypatch.setattr(parallel, "_CALLS_PER_PROCESS", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    list(parallel.in_processes(calls(task, "spawned")))
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=1, **options) as local,
        Client(local, set_as_default=False) as client,
    ):
        list(cluster._spread(client, calls(task, "dask")))
        edited = write_task(SOURCE.replace("-9, 9", "-5, 5"), monkeypatch)
        assert "another version of aiming.py" in str(
            next(cluster._spread(client, calls(edited, "later")))
        )
    assert len(load_trials("dask")) == 48
    assert load_trials("dask").equals(load_trials("spawned"))
