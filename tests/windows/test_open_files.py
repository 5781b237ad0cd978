"""Windows will not replace, move or delete a file that Excel has open, or that is read-only."""

import re
import stat
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from belieflab.records import load_trials, names
from tests.support.commands import belieflab, refusal, succeeds
from tests.support.people import contents, sit, take_part
from tests.support.tables import import_tables, table

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks open files")

CHANGES = {
    "import": ["import", "fixed.csv", "--as", "production", "--replace"],
    "merge": ["merge", "other"],
    "rename": ["rename", "P1", "P9"],
    "withdraw": ["withdraw", "P1", "--confirm", "P1"],
}
TABLE = Path("data/sub-P1/production_run-1/trials.csv")


@contextmanager
def open_in_excel(path):
    """Hold a file as Excel does: others may read it, and nothing more."""
    import _winapi as win

    access, share_read = win.GENERIC_READ | win.GENERIC_WRITE, 1
    handle = win.CreateFile(str(path), access, share_read, win.NULL, win.OPEN_EXISTING, 0, win.NULL)
    try:
        yield
    finally:
        win.CloseHandle(handle)


@pytest.fixture(params=CHANGES)
def change(request):
    import_tables(table("t.csv", P1=1, P2=2))
    succeeds("exclude", "P1", "--trials", "1-3", "--reason", "warming up")
    succeeds("merge", "data", "--data", "other")
    import_tables(table("fixed.csv", P1=1, P2=2, changed=1), "--replace", "--data", "other")
    return CHANGES[request.param]


@pytest.mark.parametrize("held", [TABLE, Path("data", names.NOTES)], ids=lambda path: path.stem)
def test_a_change_is_whole_or_is_refused_while_excel_has_a_file(change, held):
    before = load_trials("data")
    with open_in_excel(held):
        outcome = belieflab(*change)
        assert load_trials("data").equals(before) == outcome.failed, outcome.text
    if outcome.failed:
        assert re.search("has (it|the file) open", outcome.text), outcome.text
        succeeds(*change)
    assert not load_trials("data").equals(before)
    assert not [name for name in contents("data") if "incoming" in name or "partial" in name]
    succeeds("replay", "data", "--verify")


def test_a_folder_restored_as_read_only_can_be_changed(change):
    before = load_trials("data")
    for path in filter(Path.is_file, Path("data").rglob("*")):
        path.chmod(stat.S_IREAD)
    succeeds(*change)
    assert not load_trials("data").equals(before)
    assert "could not" not in succeeds("tables", "data")
    succeeds("replay", "data", "--verify")


def test_a_session_goes_on_while_excel_has_its_table():
    folder = take_part("P1", trials=3)
    with open_in_excel(folder / "trials.csv"):
        sit(folder)
        assert len(load_trials("data")) == 16
    succeeds("tables", "data")
    assert len((folder / "trials.csv").read_bytes().splitlines()) == 1 + 16


def test_an_export_is_left_whole_while_excel_has_one_of_its_tables():
    import_tables(table("t.csv", P1=1, P2=2))
    succeeds("export", "--out", "bids")
    before = contents("bids")
    succeeds("exclude", "P2", "--reason", "asleep")
    with open_in_excel("bids/derivatives/tables/trials.xlsx"):
        assert "trials.xlsx" in refusal("export", "--out", "bids")
    assert contents("bids") == before


def test_an_id_can_change_only_its_letter_case():
    import_tables(table("t.csv", p1=1))
    succeeds("rename", "p1", "P1")
    assert [path.name for path in Path("data").glob("sub-*")] == ["sub-P1"]
    assert set(load_trials("data").participant) == {"P1"}
