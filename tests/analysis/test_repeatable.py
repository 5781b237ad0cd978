"""One seed gives the same numbers, whatever the state of any cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import succeeds


@pytest.mark.slow
def test_a_pcs_first_analysis_equals_its_later_ones():
    """The first compiles the model, and the second reads it from PyTensor's cache."""
    succeeds("init", ".", "--task", "moa")
    succeeds("new", "task", "own")
    succeeds("new", "analysis", "slopes")
    succeeds("simulate", "own", "--participants", 2)

    def tables(hash_seed):
        folder = Path("compiled").resolve().as_posix()
        flags = {"PYTENSOR_FLAGS": f"base_compiledir={folder}", "PYTHONHASHSEED": hash_seed}
        command = [sys.executable, "-m", "belieflab.cli", "analyze", "--only", "slopes"]
        subprocess.run(command, env=os.environ | flags, check=True, capture_output=True)
        return {path.name: path.read_bytes() for path in Path("results").glob("*.csv")}

    first = tables("1")
    assert b",slope," in first["estimates.csv"]
    for fits in ("sub-sim02", "group"):
        shutil.rmtree(f"results/cached-fits/{fits}")
    assert tables("2") == first


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only there does a variable name the folder.")
@pytest.mark.parametrize("module", ["libraries", "timing.operations"])
def test_the_samplers_load_where_arviz_cannot_write_its_cache(module):
    Path("arviz").write_bytes(b"a file, where its folder would be")
    command = [sys.executable, "-c", f"import belieflab.analysis.{module}"]
    subprocess.run(command, env=os.environ | {"XDG_CACHE_HOME": str(Path.cwd())}, check=True)
