from hashlib import sha256

import numpy as np
import pytest
from scipy import stats

from belieflab.records.random_stream import RandomStream


def test_the_stream_is_pinned():
    """If this fails, sessions on users' disks no longer verify or resume."""
    random = RandomStream(7, "P01").stream("feedback", 3)
    first = int(sha256(b'[[7, "P01", "feedback", 3], 0]').hexdigest()[:13], 16)
    assert random.uniform() == (first + 0.5) / 2**52
    assert random.uniform(1, 5) == pytest.approx(4.837573736917907, rel=1e-14)
    assert random.log_normal(2, 0.5) == pytest.approx(2.256921984150083, rel=1e-12)
    assert random.shuffled("abcde") == ["e", "c", "d", "b", "a"]
    assert [random.choice("abc", [1, 2, 3]) for _ in range(6)] == ["b", "b", "b", "b", "c", "c"]


def test_neighbouring_streams_are_uniform_and_unrelated():
    values = np.array([RandomStream(1, trial).uniform() for trial in range(4000)])
    assert stats.kstest(values, "uniform").pvalue > 0.01
    assert abs(np.corrcoef(values[1:], values[:-1])[0, 1]) < 0.05
