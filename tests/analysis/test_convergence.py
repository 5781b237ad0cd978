import numpy as np
import pytest
from scipy.signal import lfilter

from belieflab.analysis.convergence import r_hat_and_ess
from belieflab.analysis.libraries import az


@pytest.mark.parametrize("memory", [-0.6, 0, 0.5, 0.99])
@pytest.mark.parametrize("shape", [(4, 750), (2, 101), (3, 10)])
@pytest.mark.parametrize("fault", ["none", "shifted", "wider", "ties"])
def test_the_diagnostics_are_arvizs(memory, shape, fault):
    draws = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=shape))
    faulty = {
        "none": draws[0],
        "shifted": draws[0] + 2,
        "wider": draws[0] * 4,
        "ties": draws[0].round(),
    }
    draws[0] = faulty[fault]
    r_hat, ess = r_hat_and_ess(draws)
    assert r_hat == pytest.approx(az.rhat(draws), rel=1e-3)
    assert ess == pytest.approx(az.ess(draws), rel=0.05 if shape[1] == 10 else 0.005)


def test_chains_that_never_moved_do_not_pass():
    assert np.isnan(r_hat_and_ess(np.ones((4, 100)))).all()
    assert r_hat_and_ess(np.repeat([[1.0], [2.0]], 100, axis=1))[0] > 2
