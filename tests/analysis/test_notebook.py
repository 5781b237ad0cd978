"""The notebook tutorial runs, and finds what it simulated."""

import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

from belieflab.analysis import convergence_problem
from belieflab.analysis.libraries import pytensor
from belieflab.analysis.puck import analyze_pucks

NOTEBOOK = Path(__file__).resolve().parents[2] / "docs" / "notebook.ipynb"


@pytest.mark.slow
def test_the_notebook_runs_and_its_sampler_agrees_with_the_report(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    cells = json.loads(NOTEBOOK.read_text(encoding="utf-8"))["cells"]
    names = {}
    plt.switch_backend("agg")
    with pytensor.config.change_flags(cxx=""):  # As on a lab's PC, which has no compiler.
        for cell in (cell for cell in cells if cell["cell_type"] == "code"):
            assert cell["outputs"] == []
            exec("".join(cell["source"]), names)
    plt.close("all")

    fits = names["fits"]
    assert [convergence_problem(one) for one in fits.values()] == [None, None]
    assert list(names["comparison"].index) == ["power", "newtonian"]
    assert "exponent" not in [prior.name for prior in names["power"].free_RVs]
    assert fits["power"].posterior["rising_exponent"].mean() == pytest.approx(1, abs=0.2)
    assert Path("presses.pdf").is_file()

    reported = analyze_pucks(names["trials"]).fits[0].posteriors["newtonian"].draws
    for (name, _), draws in reported.items():
        if name != "sigma_total":
            sampled = fits["newtonian"].posterior[name].to_numpy()
            levels = [0.025, 0.25, 0.5, 0.75, 0.975]
            below = [(sampled < value).mean() for value in np.quantile(draws, levels)]
            assert below[1:-1] == pytest.approx(levels[1:-1], abs=0.05), name
            assert below[::4] == pytest.approx(levels[::4], abs=0.02), name
