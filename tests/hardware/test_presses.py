import pytest
from hypothesis import given
from hypothesis import strategies as st

from belieflab.hardware.keyboard import KeyEvent, PressTracker


def durations(*batches):
    tracker = PressTracker()
    events = [[KeyEvent("space", down, time_s) for down, time_s in batch] for batch in batches]
    return [p.duration_s for batch in events for p in tracker.feed(batch) if p.up_s is not None]


DOWN, UP = (True, 1.0), (False, 1.25)


@pytest.mark.parametrize(
    "batches",
    [
        [[DOWN], [UP]],
        [[DOWN, UP]],
        [[UP, DOWN]],
        [[UP], [DOWN]],
        [[DOWN, (True, 1.1)], [(True, 1.2), UP]],
        [[(False, 0.5)], [DOWN], [UP]],
        [[DOWN, DOWN, UP, UP]],
    ],
    ids=[
        "apart",
        "one batch",
        "reversed",
        "reversed apart",
        "auto-repeat",
        "stray release",
        "twice",
    ],
)
def test_one_press_gives_one_duration(batches):
    assert durations(*batches) == [0.25]


@given(st.lists(st.integers(1, 3000), min_size=2, max_size=20), st.randoms(use_true_random=False))
def test_any_batching_gives_the_same_durations(gaps_ms, random):
    events = [(index % 2 == 0, sum(gaps_ms[: index + 1])) for index in range(len(gaps_ms))]
    cuts = sorted(random.sample(range(len(events)), random.randint(0, len(events))))
    batches = [events[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    for batch in batches:
        random.shuffle(batch)
    assert durations(*batches) == gaps_ms[1::2]
