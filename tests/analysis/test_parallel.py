"""Using all cores."""

import os
import sys
import threading
from functools import partial

import pytest
from matplotlib.figure import Figure

from belieflab.analysis.computing.parallel import Failure, in_processes, in_threads
from belieflab.analysis.report.style import ReportFigure, draw_all


@pytest.fixture(autouse=True)
def _two_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


def test_threads_run_side_by_side_and_a_failure_stops_nothing():
    both = threading.Barrier(2, timeout=20)
    first, second, failed, last = in_threads(
        [both.wait, both.wait, partial(int, "x"), partial(int, "3")]
    )
    assert {first, second} == {0, 1}
    assert "ValueError" in str(failed)
    assert last == 3


def test_workers_start_afresh_and_report_their_failures():
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + 1)  # A forked worker would inherit this.
    try:
        failed, own_limit, *workers = in_processes(
            [partial(int, "x"), sys.getrecursionlimit, *[os.getpid] * 10]
        )
    finally:
        sys.setrecursionlimit(limit)
    assert isinstance(failed, Failure)
    assert own_limit != limit + 1
    assert os.getpid() not in workers
    assert list(in_processes([os.getpid])) == [os.getpid()]


def test_workers_draw_the_same_figures_with_no_program_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", "")
    drawings = [ReportFigure(f"n{n}", "t", partial(Figure, (1 + n, 2)), "c") for n in range(12)]
    plots = draw_all(drawings, simulated=True)
    assert [plot.name for plot in plots] == [drawing.name for drawing in drawings]
    assert plots[-1:] == draw_all(drawings[-1:], simulated=True)
