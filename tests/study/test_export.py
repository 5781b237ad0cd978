import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from belieflab.configs.errors import UserError
from belieflab.records import load_collisions, load_trials
from belieflab.records.exporting.reading import load_export
from belieflab.records.kinds import TASKS, load_task
from tests.support.bids import validator_errors
from tests.support.commands import refusal, simulated_task, succeeds
from tests.support.people import contents, take_part

FIXTURES = Path(__file__).parents[1] / "records/format-1"
TABLES = {
    "production": "target,response\n1,1.25\n2,\n3,2.5e0",
    "psychometric": "level,choice\n1,1\n2,0",
    "reproduction": "distance,reproduced,way\n0.2,0.18,0.29\n0.4,0.3,0.48",
    "speed-2afc": (
        "ref_speed_deg_s,ref_contrast,test_speed_deg_s,test_contrast,test_faster\n"
        "4,0.5,5,0.1,1\n4,0.5,3,0.1,0"
    ),
}
ORDER = ["participant", "experiment", "run"]


def cells(path):
    return [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]


def in_order(trials):
    return trials.sort_values(ORDER, kind="stable", ignore_index=True).sort_index(axis=1)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """An export of every kind of session, in which the tracker loses the puck for a sample."""
    root = tmp_path_factory.mktemp("export")
    shutil.copytree(FIXTURES, root / "data")
    for kind, text in TABLES.items():
        (root / "t.csv").write_text(text, encoding="utf-8")
        who = ["--value", "participant=sim 02", "--value", "source=simulated"]
        succeeds("import", root / "t.csv", "--as", kind, *who, "--data", root / "data")
    few = ["practice_trials=0", "repeats=1", "target.directions_deg=[90]"]
    simulated_task("interception-walk", root / "data", few)
    stream = root / "data/sub-sim01/puck-haptic_run-1/streams/tracker_sitting-1.csv"
    lines = stream.read_bytes().splitlines(keepends=True)
    lines[5] = b",".join(lines[5].split(b",")[:3]) + b"," * 13 + b"\r\n"
    stream.write_bytes(b"".join(lines) + b"9.1,44")
    succeeds("export", root / "data", "--out", root / "bids")
    return root


def test_the_validator_passes_every_kind_and_would_notice_a_fault(whole):
    assert validator_errors(whole / "bids") == []
    shutil.copytree(whole / "bids", "broken")
    next(Path("broken").rglob("*_motion.json")).write_bytes(b"{}")
    assert validator_errors("broken") != []


def test_every_kind_reads_back_to_the_same_trials(whole):
    logged = load_trials(whole / "data")
    assert set(logged.experiment) == set(TASKS.names())
    assert not logged.valid.all()
    back = load_export(whole / "bids")
    pd.testing.assert_frame_equal(in_order(back), in_order(logged), check_exact=True)


def test_pandas_alone_reads_the_same_numbers_and_the_collisions(whole):
    folder = whole / "data/sub-sim01/puck-keyboard_run-1"
    for task, logged in (
        ("keyboard", load_trials(folder)),
        ("collisions", load_collisions(folder)),
    ):
        path = whole / f"bids/sub-sim01/beh/sub-sim01_task-puck{task}_run-1_beh.tsv"
        table = pd.read_csv(path, sep="\t")
        numbers = logged.select_dtypes("float").columns
        assert len(table) > 3
        np.testing.assert_allclose(table[numbers], logged[numbers], rtol=1e-12)


def test_every_column_is_in_the_codebook_with_its_unit(whole):
    for task in (load_task(name).description() for name in TASKS.names()):
        columns = [*task.trial_columns.values(), *task.passive_columns.values()]
        assert all(column.meaning for column in columns)
    for table in (whole / "bids").rglob("*_beh.tsv"):
        sidecar = json.loads(table.with_suffix(".json").read_bytes())
        assert all(sidecar[name]["Description"] for name in cells(table)[0])
        assert sidecar["TaskDescription"].startswith("Simulated data")
    book = pd.read_csv(whole / "bids/derivatives/tables/codebook.csv", index_col="column")
    assert list(book.index) == list(pd.read_csv(whole / "bids/derivatives/tables/trials.csv"))
    names = ["press_s", "release_speed_m_s", "speed_deg_s", "gravity_m_s2", "force_n", "slide_m"]
    assert list(book.unit[names]) == ["s", "m/s", "deg/s", "m/s^2", "N", "m"]
    for name in ("README", "dataset_description.json"):
        assert b"Simulated data" in (whole / "bids" / name).read_bytes()


@pytest.mark.parametrize(("system", "stream"), [("qualisys", "tracker"), ("headset", "head")])
def test_motion_has_its_channels_no_header_and_the_logged_poses(whole, system, stream):
    (path,) = (whole / "bids").rglob(f"*tracksys-{system}_*_motion.tsv")
    head, *channels = cells(path.with_name(path.name.replace("_motion", "_channels")))
    assert head[:5] == ["name", "component", "type", "tracked_point", "units"]
    rows = cells(path)
    assert {len(row) for row in rows} == {len(channels)}
    assert all(re.fullmatch(r"n/a|-?\d+(\.\d+)?", cell) for row in rows for cell in row)

    values = pd.read_csv(path, sep="\t", header=None).to_numpy()
    by = {(kind, part): values[:, n] for n, (_, part, kind, *_) in enumerate(channels)}
    session = whole / "data/sub-sim01/puck-haptic_run-1"
    logged = pd.read_csv(session / f"streams/{stream}_sitting-1.csv")
    logged = logged[:-1] if stream == "tracker" else logged
    assert np.isnan(logged.x_m[4]) == (stream == "tracker")
    for axis in "xyz":
        np.testing.assert_array_equal(by["POS", axis], logged[f"{axis}_m"])
    x, y, z, w = (by["ORNT", f"quat_{part}"] for part in "xyzw")
    np.testing.assert_allclose(2 * (x * y - z * w), logged.r12, atol=1e-4)
    np.testing.assert_allclose(2 * (x * z + y * w), logged.r13, atol=1e-4)
    np.testing.assert_allclose(2 * (y * z + x * w), logged.r32, atol=1e-4)
    np.testing.assert_allclose(by["LATENCY", "n/a"], logged.time_s - logged.time_s[0], atol=1e-6)
    onset = cells(path.with_name(path.name.replace("_motion", "_events")))[1][0]
    assert float(onset) + logged.time_s[0] == pytest.approx(load_trials(session).onset_s[0])


def test_the_tidy_table_has_the_trials_that_count_in_both_forms(whole):
    logged = load_trials(whole / "data").query(
        "valid and phase not in ['practice', 'training-1', 'training-2']"
    )
    tables = whole / "bids/derivatives/tables"
    for table in (pd.read_csv(tables / "trials.csv"), pd.read_excel(tables / "trials.xlsx")):
        assert list(table.experiment) == list(logged.experiment)
        for name in ("press_s", "span_m", "response"):
            np.testing.assert_allclose(table[name], logged[name], rtol=1e-12)
    with (tables / "trials.csv").open(encoding="utf-8", newline="") as file:
        assert {row["feedback"] for row in csv.DictReader(file)} == {"TRUE", "FALSE", ""}


def test_no_date_address_or_free_text_leaves_the_lab(whole):
    for name in ("P1", "SECRETout"):
        take_part(name, "version=of 2031-05-06", "phases.prior.instructions=Ask SECRET")
    take_part("SECRETpilot", source="pilot")
    table = "participant,target,response,void_reason\nP2,1,1,SECRET rang\nP2,2,2,\nP2,3,,"
    Path("SECRET.csv").write_text(table, encoding="utf-8")
    succeeds("import", "SECRET.csv", "--as", "production")
    succeeds("note", "P1", "SECRET")
    succeeds("exclude", "SECRETout", "--reason", "SECRET")
    assert "SECRETout is excluded" in succeeds("export", "--out", "bids")
    for name, content in [*contents("bids").items(), *contents(whole / "bids").items()]:
        if not name.endswith(".xlsx"):
            rest = re.sub(rb"1900-01-0\dT00:00", b"", content)  # The made-up times of scans.
            assert not re.search(rb"SECRET|\d{4}-\d\d-\d\d|127\.0\.0\.1|Linux", rest), name
    reasons = load_export("bids").query("not valid").void_reason
    assert list(reasons) == ["marked invalid in the table", "response is missing or infinite"]


def test_an_import_that_voids_a_long_press_keeps_its_reason():
    Path("shots.csv").write_text("participant,distance_m,press_s\na,2,1\na,3,1.2\na,4,25", "utf-8")
    succeeds("import", "shots.csv", "--as", "puck-keyboard")
    succeeds("export", "--out", "bids")
    (reason,) = load_export("bids").query("not valid").void_reason
    assert reason == "press_s is over timing.max_press_s, 10"


def test_awkward_ids_and_labels_stay_apart_and_stay_text():
    ids = ["007", "P_1", "P1", "p-1", "Jörg", "李"]
    for name in ids:
        take_part(name, "phases.prior.name==1+1", "phases.feedback.name=n/a")
    take_part("P1", source="pilot")
    assert "P_1 is sub-P1x2" in succeeds("export", "--out", "bids", "--pilots")
    assert validator_errors("bids") == []
    assert len({path.name.casefold() for path in Path("bids").glob("sub-*")}) == 7
    back = load_export("bids")
    assert set(back.participant) == {*ids, "P1 (pilot)"}
    assert {"=1+1", "n/a"} < set(back.phase)
    assert b",'=1+1," in Path("bids/derivatives/tables/trials.csv").read_bytes()
    first = openpyxl.load_workbook("bids/derivatives/tables/trials.xlsx")["trials"][2]
    assert {cell.value: cell.data_type for cell in first}.items() >= {("007", "s"), ("=1+1", "s")}


def test_protocols_are_pooled_only_when_asked_and_then_numbered():
    take_part("P1")
    take_part("P2", "version=b", "physics.force_n=4")
    assert "--version" in refusal("export", "--out", "bids")
    assert "is version 'b'" in succeeds("export", "--out", "bids", "--version", 1, "--version", "b")
    table = pd.read_csv("bids/derivatives/tables/trials.csv")
    assert set(zip(table.protocol, table.force_n, strict=True)) == {(1, 3.0), (2, 4.0)}


def test_a_second_export_drops_the_excluded_and_keeps_the_labs_own_work():
    take_part("P1")
    take_part("P2")
    succeeds("export", "--out", "bids")
    for name in ("LICENSE", "README"):
        Path("bids", name).write_bytes(b"ours")
    succeeds("exclude", "P2", "--reason", "dozed")
    for _ in range(2):
        assert "README has your edits" in succeeds("export", "--out", "bids")
    files = contents("bids")
    assert files["LICENSE"] == files["README"] == b"ours"
    assert [path.name for path in Path("bids").glob("sub-*")] == ["sub-P1"]
    Path("bids/participants.tsv").write_bytes(b"with ages")
    assert "would be overwritten" in refusal("export", "--out", "bids")
    assert contents("bids") == files | {"participants.tsv": b"with ages"}


def test_mistakes_get_one_message():
    take_part("me", source="pilot")
    assert "need --pilots" in refusal("export", "--out", "bids")
    take_part("P1")
    assert "among the raw data" in refusal("export", "--out", "data/bids")
    assert "is not empty" in refusal("export", "--out", ".")
    succeeds("export", "--out", "bids")
    table = next(Path("bids").rglob("*keyboard*_beh.tsv"))
    table.write_bytes(table.read_bytes().replace(b".", b","))
    with pytest.raises(UserError, match="line 2 is not as it was exported"):
        load_export("bids")
