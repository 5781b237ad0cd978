"""What users type on the command line arrives as they meant it."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer.core

from tests.support.commands import succeeds
from tests.support.people import take_part


@pytest.fixture(autouse=True)
def _as_on_windows(monkeypatch):
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(Path("home").resolve()))


@pytest.mark.parametrize("text", ["~5 min late", "~/5 min late", "$HOME %USERPROFILE%", "*"])
def test_a_note_is_stored_as_typed(text):
    take_part("P01")
    succeeds("note", "P01", text)
    assert f"P01: {text}" in succeeds("status")


def test_home_and_wildcards_work_in_paths():
    for number in (10, 2):
        take_part(f"P{number}", data=f"home/[lab]/pc{number}")
    text = succeeds("merge", "~/[lab]/pc*", "--data", "~/data")
    assert 0 < text.index("P2") < text.index("P10")
    Path("home/t.csv").write_text("participant,target,response\nA,1,2\nA,2,3", encoding="utf-8")
    succeeds("import", "~/*.csv", "--as", "production", "--data=~/data")
    succeeds("export", "~/da*", "--out", "~bids")
    assert len(list(Path("~bids").glob("sub-*"))) == 3
