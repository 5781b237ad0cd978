"""Reading walks from a file."""

from pathlib import Path

import pytest

from belieflab.analysis.locomotion import load_locomotion_settings, read_walks, simulate_walks
from belieflab.configs.errors import UserError


def test_a_file_from_a_german_spreadsheet_gives_the_walks():
    settings = load_locomotion_settings()
    walks = simulate_walks("cba", settings, 2)
    table = walks.table().rename(columns=str.upper)
    text = "Simulated walks\n\n" + table.to_csv(sep=";", decimal=",", index=False)
    Path("paths.csv").write_text(text, "utf-8")
    for source in ("paths.csv", table):
        read = read_walks(source, settings)
        assert read.walker_m == pytest.approx(walks.walker_m)
        assert read.simulated


def test_a_cell_that_is_no_number_is_named():
    Path("paths.csv").write_text("time_s,x_m,z_m\n0,0,0\n0.1,lost,0\n", "utf-8")
    with pytest.raises(UserError, match="line 3: in x_m, 'lost' is not a number"):
        read_walks("paths.csv", load_locomotion_settings())
