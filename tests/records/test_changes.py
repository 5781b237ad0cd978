"""An import, a merge, a renaming and a withdrawal happen whole or not at all."""

import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path
from random import Random

import pytest

from belieflab.records import load_trials
from tests.support.commands import belieflab, succeeds
from tests.support.people import contents
from tests.support.tables import import_tables, table

COMMANDS = {
    "import": ["import", "fixed.csv", "--as", "production", "--replace"],
    "merge": ["merge", "other"],
    "rename": ["rename", "P1", "P9"],
    "withdraw": ["withdraw", "P1", "--confirm", "P1"],
}
DISK_CALLS = ("fsync", "rename", "replace", "mkdir", "unlink")
KILLED_AT = """
import os, sys
left = [int(sys.argv.pop(1))]
def counted(call):
    def wrapped(*arguments, **options):
        if "data" in str(arguments[0]) or isinstance(arguments[0], int):
            left[0] -= 1
            if not left[0]:
                os._exit(9)
        return call(*arguments, **options)
    return wrapped
for name in {calls}:
    setattr(os, name, counted(getattr(os, name)))
from belieflab.cli.app import main
main()
"""


@pytest.fixture(params=COMMANDS)
def change(request):
    """Return a command, with the trials that count before and after it."""
    import_tables(table("t.csv", P1=1, P2=2))
    succeeds("exclude", "P1", "--trials", "1-3", "--reason", "warming up")
    shutil.copytree("data", "start")
    shutil.copytree("data", "other")
    import_tables(table("fixed.csv", P1=1, P2=2, P3=3, changed=1), "--replace", "--data", "other")
    before = load_trials("data")
    succeeds(*COMMANDS[request.param])
    after = load_trials("data")
    assert not after.equals(before)
    return COMMANDS[request.param], before, after


def start_again():
    shutil.rmtree("data")
    shutil.copytree("start", "data")


def check_whole_or_nothing_and_finish(command, before, after):
    found = load_trials("data")
    assert found.equals(before) or found.equals(after)
    if found.equals(before) or command[0] != "rename":
        succeeds(*command)
    assert load_trials("data").equals(after)
    assert not [name for name in contents("data") if "incoming" in name or "partial" in name]
    succeeds("replay", "data", "--verify")


def test_a_disk_that_fills_at_any_write(change, monkeypatch):
    def full_after(call, calls, first_failure):
        def wrapped(*arguments, **options):
            if next(calls) >= first_failure and not Path(str(arguments[0])).exists():
                failures.append(call)
                raise OSError(28, "No space left on device")
            return call(*arguments, **options)

        return wrapped

    for first_failure in count():
        start_again()
        calls, failures = count(), []
        with monkeypatch.context() as patch:
            for name in ("fsync", "mkdir"):
                patch.setattr(os, name, full_after(getattr(os, name), calls, first_failure))
            belieflab(*change[0])
        check_whole_or_nothing_and_finish(*change)
        if not failures:
            break
    assert first_failure > 5


@pytest.mark.slow
def test_a_kill_at_random_points(change):
    program = KILLED_AT.format(calls=DISK_CALLS)

    def is_killed(at):
        start_again()
        command = [sys.executable, "-c", program, str(at), *change[0]]
        status = subprocess.run(command, capture_output=True, check=False).returncode
        assert status in (0, 9)
        check_whole_or_nothing_and_finish(*change)
        return status == 9

    random, at, kills = Random(1), 0, 0
    while is_killed(at := at + random.randint(1, int(os.environ.get("BELIEFLAB_KILL_STEP", 18)))):
        kills += 1
    assert kills > 2


def test_a_folder_that_will_not_move_leaves_everything_as_it_was(monkeypatch):
    def rename(source, target, real=os.rename):
        if "sub-P2" in str(source):
            raise PermissionError(13, "in use", str(source))
        real(source, target)

    import_tables(table("t.csv", P1=1, P2=2))
    before = contents("data")
    monkeypatch.setattr(os, "rename", rename)
    table("t.csv", P1=1, P2=2, changed=1)
    assert "in use" in import_tables("t.csv", "--replace", run=belieflab).text
    assert contents("data") == before
