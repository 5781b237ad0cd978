"""Random orders, and Gaussian samples within limits, for the size tasks."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from belieflab.records.random_stream import RandomStream

KeyT = TypeVar("KeyT")


def order_without_repeats(counts: Mapping[KeyT, int], random: RandomStream) -> list[KeyT]:
    """Use each key as often as its count, and never twice running. A single key has to repeat.

    Keys are drawn in proportion to what is left of them. One that has more than half of what is
    left must come now, or its last two would meet: that is all it takes never to get stuck.
    """
    left = dict(counts)
    order: list[KeyT] = []
    for remaining in range(sum(left.values()), 0, -1):
        allowed = [key for key, count in left.items() if 2 * count > remaining]
        allowed = allowed or [key for key, count in left.items() if count and [key] != order[-1:]]
        order.append(random.choice(allowed, [left[key] for key in allowed]))
        left[order[-1]] -= 1
    return order


def limited_normal(
    mean: float,
    sd: float,
    limits_sd: tuple[float, float],
    random: RandomStream,
    accept: Callable[[float], bool] = lambda _: True,
) -> float:
    """Draw from a Gaussian, and again while the draw is too near the mean or too far from it."""
    while True:
        step = random.normal()
        if limits_sd[0] <= abs(step) <= limits_sd[1] and accept(mean + step * sd):
            return mean + step * sd
