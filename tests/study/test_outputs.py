"""A command deletes or overwrites only what it can show that it wrote."""

import errno
import os
import random
import shutil
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

from belieflab.records.exporting.reading import load_export
from belieflab.study.outputs import outputs_about, using_outputs
from tests.support.commands import belieflab, each, refusal, succeeds
from tests.support.people import contents, take_part

STORED = Path(__file__).parents[1] / "records/format-1-study.tar.xz"
DESCRIPTION = "dataset_description.json"
SMALL_DESIGN = ["design", *each("--set", ["alpha=2", "beta=0.7", "trials=5"])]
KILLED_AT_A_CHANGE = """
import os, signal, sys
from belieflab.cli.app import main

left = int(sys.argv.pop(1))

def count_down(event, arguments):
    global left
    changes = event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "open")
    if changes and "bids" in str(arguments[0]) and not (event == "open" and arguments[1] == "r"):
        if (left := left - 1) == 0:
            os.kill(os.getpid(), signal.SIGTERM)

sys.addaudithook(count_down)
main()
"""


def add_spans(*people):
    """Import hand spans, whose analysis is the quickest."""
    rows = [
        f"{who},{name},{size + 0.002 * n + 0.001 * len(who) + 0.003 * int(who[-1])},{size}"
        for who in people
        for name, size in (("tennis", 0.067), ("soccer", 0.22))
        for n in range(4)
    ]
    table = Path(f"spans-{people[0]}.csv")
    table.write_text("\n".join(["participant,object,span_m,true_size_m", *rows]), encoding="utf-8")
    succeeds("import", table, "--as", "hand-span")


@pytest.fixture
def study(monkeypatch):
    succeeds("init", "study")
    monkeypatch.chdir("study")
    add_spans("P01", "P02")


@pytest.fixture
def stored_study(monkeypatch):
    shutil.unpack_archive(STORED, ".", filter="data")
    monkeypatch.chdir("my-study")


def about(*ids, data="data", also=()):
    return outputs_about(Path(data), ids, [Path(folder) for folder in also])


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)


def exported(folder="bids"):
    """A workbook holds the time of its making, and the manifest that workbook's checksum."""
    return {n: c if n[-4:] != "xlsx" and n[0] != "." else b"" for n, c in contents(folder).items()}


@contextmanager
def before_each_change(monkeypatch, action):
    def wrapped(real):
        def call(*arguments, **options):
            action()
            return real(*arguments, **options)

        return call

    with monkeypatch.context() as patch:
        for name in ("fsync", "mkdir", "replace", "unlink"):
            patch.setattr(os, name, wrapped(getattr(os, name)))
        yield


def failing_at(number, error):
    calls = count(1)

    def action():
        if next(calls) == number:
            raise error

    return action


@pytest.fixture(params=["first", "second"])
def export_due(request, study):
    """Return what an export should write, into a new folder or over an earlier export."""
    if request.param == "second":
        succeeds("export", "--out", "bids")
        shutil.copytree("bids", "before")
    succeeds("exclude", "P02", "--reason", "dozed")
    succeeds("export", "--out", "clean")
    return exported("clean")


def restore_the_export():
    shutil.rmtree("bids", ignore_errors=True)
    if Path("before").exists():
        shutil.copytree("before", "bids")


@pytest.mark.slow
def test_an_export_finishes_after_a_full_disk_at_each_write(export_due, monkeypatch):
    full = OSError(errno.ENOSPC, "No space left on device")
    changes = []
    with before_each_change(monkeypatch, lambda: changes.append(1)):
        succeeds("export", "--out", "bids")
    stops = 0
    for number in range(1, len(changes) + 1):
        restore_the_export()
        with before_each_change(monkeypatch, failing_at(number, full)):
            stops += "No space left" in belieflab("export", "--out", "bids").text
        succeeds("export", "--out", "bids")
        assert exported() == export_due, number
    assert stops > len(export_due)
    assert not any(b"P02" in content for content in contents("bids").values())


@pytest.mark.slow
def test_an_export_finishes_after_being_killed(export_due):
    for number in random.Random(Path("before").exists()).sample(range(1, 55), 3):
        restore_the_export()
        command = [sys.executable, "-c", KILLED_AT_A_CHANGE, str(number), "export", "--out", "bids"]
        killed = subprocess.run(command, capture_output=True, check=False)
        assert killed.returncode != 0
        assert not killed.stdout.endswith(b".json.\n")
        assert b"Traceback" not in killed.stderr
        succeeds("export", "--out", "bids")
        assert exported() == export_due, number


def test_wherever_an_export_stops_a_withdrawal_finds_all_of_it(study, monkeypatch):
    succeeds("export", "--out", "bids")
    states = []
    with before_each_change(monkeypatch, lambda: states.append(contents("bids"))):
        succeeds("export", "--out", "bids")
    assert len(states) > 30
    for state in states:
        shutil.rmtree("bids")
        write({f"bids/{name}": content for name, content in state.items()})
        about("p01").delete()
        assert set(contents("bids")) <= {".belieflab-export.json", "README", DESCRIPTION}
        assert b"P01" not in b"".join(contents("bids").values())


def test_an_export_gives_away_no_path(study):
    succeeds("export", "--out", "bids")
    assert Path.cwd().parent.name.encode() not in b"".join(contents("bids").values())


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["analyze"], "statistics.csv"),
        (["analyze"], "report.html"),
        (["demo"], "estimates.csv"),
        (["design"], "aims.csv"),
        (["locomotion"], "report.html"),
        (["plan", "hand-span", "--participants", "2"], "power.csv"),
    ],
)
def test_a_users_file_in_the_way_is_refused_before_any_work(study, command, name):
    write({f"thesis/{name}": b"mine"})
    assert f"{name} was not written by" in refusal(*command, "--out", "thesis")
    assert contents("thesis") == {name: b"mine"}


def test_a_users_files_beside_the_results_outlast_analyses_and_a_withdrawal(study):
    names = ("figures/puck_setup.svg", "figures/size_setup.svg", "posteriors/size_mine.nc")
    mine = dict.fromkeys((*names, "cached-fits/sub-p01/mine.txt"), b"mine")
    write({f"thesis/{name}": content for name, content in mine.items()})
    for _ in range(2):
        succeeds("analyze", "--out", "thesis")
    found = about("P01")
    ours = {Path("thesis", name).resolve() for name in contents("thesis").keys() - mine}
    assert found.own_files == ours
    found.delete()
    found.delete()
    assert contents("thesis") == mine


def test_an_edited_result_is_never_replaced_or_deleted(study):
    succeeds("analyze")
    edited = Path("results/statistics.csv")
    edited.write_bytes(b"with my labels")
    before = contents("results")
    assert "was changed since" in refusal("analyze")
    assert contents("results") == before
    found = about("P02")
    assert found.left == [f"{edited.resolve()}, which has been edited"]
    found.delete()
    assert contents("results") == {edited.name: b"with my labels"}
    assert "was not written by" in refusal("analyze")
    assert edited.read_bytes() == b"with my labels"


@pytest.mark.slow
def test_a_simulation_replaces_its_own_files_with_or_without_a_manifest():
    write({"design/figures/design_mine.svg": b"mine"})
    succeeds(*SMALL_DESIGN)
    first = contents("design")
    Path("design/.belieflab-design.json").unlink()
    succeeds(*SMALL_DESIGN, "--set", "seed=1")
    second = contents("design")
    assert second.keys() == first.keys()
    assert second["simulated.csv"] != first["simulated.csv"]
    assert second["figures/design_mine.svg"] == b"mine"


def test_a_part_of_the_data_leaves_the_groups_results_alone(study):
    succeeds("analyze")
    write({"results/cached-fits/sub-p02/0123456789abcdef.npz": b"a fit"})
    whole = contents("results")
    for part in ("data/sub-P01", "data/sub-P01/hand-span_run-1/trials.csv"):
        succeeds("analyze", part)
        assert "only a part" in refusal("analyze", part, "--out", "results")
    assert contents("results").items() >= whole.items()
    for name in ("sub-P01", "sub-P01_hand-span_run-1"):
        assert set(pd.read_csv(f"results/{name}/estimates.csv").participant.dropna()) == {"P01"}
    about("P01").delete()
    assert not list(Path("results").glob("sub-*"))
    assert list(contents("results")) == ["cached-fits/sub-p02/0123456789abcdef.npz"]


def test_only_someone_who_has_left_the_data_folder_loses_their_fits(study):
    take_part("P03")
    fit = Path("results/cached-fits/sub-p03/0123456789abcdef.npz")
    write({fit: b"a fit"})
    for options in ([], ["--pilots"]):
        succeeds("analyze", "--only", "size", *options)
        assert fit.exists()
    Path("data/sub-P03").rename("elsewhere")
    succeeds("analyze")
    assert not fit.parent.exists()


def test_a_copy_of_a_study_touches_only_its_own_outputs(study):
    for out in ("bids", "../bids"):
        succeeds("export", "--out", out)
    succeeds("analyze")
    shutil.copytree(".", "../copy")
    succeeds("export", "--out", "../copy/from-original")
    places = (".", "../bids", "../copy/from-original")
    before = list(map(contents, places))
    found = about("P01", data="../copy/data", also=[".."])
    found.delete()
    assert list(map(contents, places)) == before
    assert len(found.left) == 4
    assert all("another copy" in line for line in found.left)
    assert not list(Path("../copy/results").glob("*.*"))
    assert not list(Path("../copy/bids").glob("sub-*"))

    about("P01").delete()
    assert not [path for place in places for path in Path(place).glob("**/*_beh.tsv")]


def test_a_moved_study_owns_what_is_inside_it_and_asks_about_the_rest(study, monkeypatch):
    for out in ("bids", "../bids"):
        succeeds("export", "--out", out)
    monkeypatch.chdir("..")
    Path("study").rename("moved")
    found = about("P01", data="moved/data")
    assert found.descriptions == [f"the exported data in {Path('moved/bids').resolve()}"]
    assert [line.endswith(f"--also {Path('bids').resolve()}") for line in found.left] == [True]
    about("P01", data="moved/data", also=["bids"]).delete()
    assert not list(Path().glob("**/*_beh.tsv"))


def test_the_outputs_of_format_1_are_known_as_ours(stored_study):
    mine = ["results/figures/puck_setup.svg", "results/posteriors/puck_mine.nc"]
    mine += ["shared-data/sub-P01/mine.txt", "thesis/statistics.csv", "thesis/report.html"]
    write(dict.fromkeys(mine, b"mine"))
    assert about("nobody").descriptions == []
    found = about("p01")
    assert found.left == [f"{Path(mine[2]).resolve()}, which belieflab did not write"]
    found.delete()
    assert all(Path(name).read_bytes() == b"mine" for name in mine)
    left = {name for name in contents("results") if not name.startswith("cached-fits/sub-p02")}
    assert left == {"figures/puck_setup.svg", "posteriors/puck_mine.nc"}
    assert not list(Path("shared-data").rglob("*.?sv"))


@pytest.mark.parametrize("data", ["data", "../copy/data"])
def test_a_format_1_export_outside_the_study_is_only_the_originals(stored_study, data):
    outside = Path("shared-data").rename("../outside").resolve()
    Path("data/.outputs").write_text(f"{Path('results').resolve()}\n{outside}\n", encoding="utf-8")
    shutil.copytree(".", "../copy")
    about("P01", data=data).delete()
    assert (
        (outside / "sub-P01").exists() == Path("results/report.html").exists() == (data != "data")
    )


def test_an_export_waits_for_a_withdrawal_and_notes_do_not(study):
    command = [sys.executable, "-m", "belieflab.cli"]
    with using_outputs(Path("data/sub-P01"), pytest.fail):
        export = subprocess.Popen([*command, "export", "--out", "bids"], stdout=subprocess.PIPE)
        said = export.stdout.readline()
        succeeds("exclude", "P02", "--reason", "dozed")
    rest, _ = export.communicate()
    assert said.startswith(b"Waiting for another")
    assert b"Waiting" not in rest
    assert set(load_export("bids").participant) == {"P01"}


def test_a_read_only_data_folder_can_be_analysed(study, monkeypatch):
    real = Path.open

    def read_only(path, mode="r", *arguments, **options):
        if "data" in path.parts and not mode.startswith("r"):
            raise OSError(errno.EROFS, "Read-only file system")
        return real(path, mode, *arguments, **options)

    before = contents("data")
    monkeypatch.setattr(Path, "open", read_only)
    succeeds("analyze")
    assert Path("results/report.html").exists()
    assert contents("data") == before


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only there do file names follow the locale.")
def test_a_folder_name_that_the_locale_cannot_decode_works(study, monkeypatch):
    monkeypatch.chdir("..")
    Path("study").rename("Prüfung")
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for command in (["analyze"], ["export", "--out", "Größen"]):
        arguments = [sys.executable, "-m", "belieflab.cli", *command]
        done = subprocess.run(arguments, cwd="Prüfung", env=plain, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr
    assert len(about("P01", data="Prüfung/data").descriptions) == 3
