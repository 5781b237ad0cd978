import sys
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from belieflab.configs.plugins import use_study
from tests.support.desktop import xvfb

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
# Hypothesis also draws literals from the modules that happen to be loaded, which no seed fixes.
providers._get_local_constants = lambda: providers._local_constants

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the outside data in ../shared/data are not here")
    return SHARED_DATA


@pytest.fixture(scope="session")
def desktop():
    if sys.platform != "linux":
        pytest.skip("key events are injected with Xvfb and xdotool, which need Linux")
    with xvfb() as started:
        yield started


@pytest.fixture(autouse=True)
def _work_in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    use_study(None)
