from itertools import accumulate, cycle

import pytest

from belieflab.configs.errors import UserError
from belieflab.configs.rig import load_rig
from belieflab.hardware.screen_checks import check_refresh, measure_refresh


def measured(*intervals_s):
    return measure_refresh(accumulate(cycle(intervals_s)).__next__)


def test_jitter_and_a_few_dropped_frames_do_not_spoil_the_rate():
    rate_hz = measured(*[1 / 59.94 + 0.001, 1 / 59.94 - 0.001] * 6, 2 / 59.94)
    assert rate_hz == pytest.approx(59.94, abs=0.1)
    check_refresh(rate_hz, load_rig().screen)


@pytest.mark.parametrize(
    ("intervals_s", "expected"),
    [
        ((1 / 144,), "is 144.0 Hz"),
        ((0.004, 0.017, 0.04), "could not be measured"),
        ((0,), "could not"),
    ],
)
def test_another_or_no_rate_is_refused(intervals_s, expected):
    with pytest.raises(UserError, match=expected):
        check_refresh(measured(*intervals_s), load_rig().screen)
