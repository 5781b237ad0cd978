"""A withdrawal deletes all that belieflab wrote of a person, and nothing else."""

import os
import shutil
import stat
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from belieflab.records import load_trials
from tests.support.commands import refusal, succeeds
from tests.support.people import contents, take_part
from tests.support.tables import import_tables, table


def withdraw(name, *options):
    return succeeds("withdraw", name, "--confirm", name, *options)


def files_holding(value, folder="."):
    return [name for name, content in contents(folder).items() if value.encode() in content]


def a_target_of(path):
    return str(pd.read_csv(path).target[5])


@pytest.mark.slow
@pytest.mark.parametrize("how", ["replace", "rename"])
def test_a_person_is_found_under_every_id_that_they_have_had(how):
    succeeds("init", "study")
    os.chdir("study")
    import_tables(table("../t.csv", Zq70=1, Keep=2))
    import_tables(table("../t.csv", Zq70=1, Keep=2, changed=1), "--replace")
    succeeds("analyze")
    succeeds("export", "--out", "bids")
    if how == "replace":
        import_tables(table("../t.csv", Zq07=1, Keep=2, changed=1), "--replace")
    else:
        succeeds("rename", "Zq70", "Zq07")
    assert "corrected to Zq07" in refusal("withdraw", "Zq70", "--confirm", "Zq70")
    withdraw("Zq07")
    assert not files_holding(a_target_of("../t.csv"))
    left = [
        n for n, data in contents(".").items() if b"zq" in n.lower().encode() or b"Zq70" in data
    ]
    assert left == ["data/withdrawn/sub-Zq07.txt"]
    assert "have withdrawn" in import_tables(table("../t.csv", Zq70=1))
    assert set(load_trials(".").participant) == {"Keep"}


def test_what_format_1_replaced_under_an_earlier_id_is_found():
    stored = Path(__file__).parents[1] / "records/format-1-study.tar.xz"
    shutil.unpack_archive(stored, ".", filter="data")
    os.chdir("my-study")
    assert len(files_holding(a_target_of("tables/d.csv"), "data")) == 4
    assert "d.csv, which names them" in withdraw("Q03")
    for folder in ("data", "shared-data"):
        assert not files_holding(a_target_of("tables/d.csv"), folder)
    assert Path("data/replaced/1/sub-Q02").exists()


def test_someone_who_now_has_their_earlier_id_keeps_all_their_data():
    import_tables(table("t.csv", P70=1))
    import_tables(table("t.csv", P07=1), "--replace")
    import_tables(table("u.csv", P70=2))
    before = contents("data/sub-P70")
    withdraw("P07")
    assert contents("data/sub-P70") == before
    assert not files_holding(a_target_of("t.csv"), "data")


def test_a_labs_own_files_are_left_and_listed():
    succeeds("init", ".")
    folder = take_part("P1")
    take_part("P10")
    shutil.copytree(folder.parent, "backup/sub-P1")
    shutil.copy(folder / "events.jsonl", folder / "events (conflicted copy).jsonl")
    (folder / "photo.jpg").write_bytes(b"mine")
    Path("all.csv").write_text("participant,age\nP1,23\n", encoding="utf-16")
    Path("others.csv").write_text("participant,age\nP10,31\n", encoding="utf-8")
    with zipfile.ZipFile("payments.xlsx", "w", zipfile.ZIP_DEFLATED) as workbook:
        workbook.writestr("xl/sharedStrings.xml", "<t>P1</t>")
    backup = contents("backup")
    left = withdraw("P1").partition("Left for you")[2]
    for name in ("photo.jpg", "all.csv", "payments.xlsx", "backup"):
        assert name in left
    assert "others.csv" not in left
    assert "P10" not in left
    assert (contents(folder), contents("backup")) == ({"photo.jpg": b"mine"}, backup)
    assert set(load_trials(".").participant) == {"P10"}


def test_read_only_files_are_deleted_as_on_windows(monkeypatch):
    def unlink(path, real=os.unlink, **options):
        if not Path(path).stat().st_mode & stat.S_IWRITE:
            raise PermissionError(13, "Access is denied", str(path))
        real(path, **options)

    take_part("P1")
    succeeds("note", "P1", "late")
    for path in filter(Path.is_file, Path("data").rglob("*")):
        path.chmod(stat.S_IREAD)
    monkeypatch.setattr(os, "unlink", unlink)
    withdraw("P1")
    assert not files_holding("P1", "data")


def test_a_changed_table_with_their_mistyped_id_does_not_bring_them_back():
    import_tables(table("t.csv", P70=1))
    succeeds("rename", "P70", "P07")
    withdraw("P07")
    assert "has since withdrawn" in import_tables(table("t.csv", P70=1, changed=1), run=refusal)
    import_tables(table("u.csv", P70=2), "--distinct")
    assert len(load_trials("data")) == 24
