"""The examples in the docstrings of the readers, the measurements and the locomotion models."""

import doctest
from importlib import import_module

import pytest

EXAMPLES = {
    "configs.analysis": ["load_analysis_settings"],
    "records.loading": ["load_trials", "load_collisions"],
    "records.exporting.reading": ["load_export"],
    "physics.palms": ["palm_gap"],
    "physics.release": ["estimate_release"],
    "observers.locomotion.settings": ["load_locomotion_settings"],
    "analysis.locomotion.walks": ["simulate_walks"],
    "analysis.locomotion.reading": ["read_walks"],
    "analysis.locomotion.fits": ["fit_cba", "fit_ilqg"],
    "analysis.locomotion.success": ["success_rates"],
    "analysis.locomotion.comparison": ["compare_agents"],
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "name"), [(module, name) for module, names in EXAMPLES.items() for name in names]
)
def test_an_example_runs_in_an_empty_folder(module, name):
    function = getattr(import_module(f"belieflab.{module}"), name)
    (example,) = doctest.DocTestFinder().find(function)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted > 0
    assert result.failed == 0
