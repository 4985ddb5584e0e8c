"""The design effect: how many correlated observations are worth one independent one."""

import math
from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

ICC_FLOOR = 0.2
"""The least correlation assumed within clusters. At the ceiling, no number of them can reveal their own."""


class Design(NamedTuple):
    effect: float
    """What counts are divided by."""
    observed: float
    """The inflation of variance that the data show, before the floor and the cap."""
    worst: float
    """The effect if everything in a cluster stood or fell together."""
    icc_floor: float


def floor_of(icc_floor: float | None) -> float:
    """The registered floor, or else the default."""
    return ICC_FLOOR if icc_floor is None else icc_floor


def inflation(size: float, correlation: float) -> float:
    return 1 + (size - 1) * correlation


def floor_with_repeats(floor: float, size: float, repeats: float) -> float:
    """The floor at which repeats count as perfectly correlated, in clusters of `size` that hold them.

    At temperature 0 they nearly are, and a run at the ceiling could not show otherwise. The design
    effect is then `repeats` times that of a single pass, and the interval no narrower.
    """
    if repeats <= 1:
        return floor
    return min(1.0, (repeats * inflation(size / repeats, floor) - 1) / (size - 1))


def correlation_lost_at(passes: Callable[[float], bool]) -> float:
    """The least floor, in hundredths, at which a claim no longer passes; infinite if it passes even at 1."""
    hundredths = bisect_left(range(101), True, key=lambda floor: not passes(floor / 100))
    return hundredths / 100 if hundredths <= 100 else math.inf


def weighted_size(sizes: Collection[int]) -> float:
    """The size of the cluster that the average observation is in."""
    return sum(size * size for size in sizes) / sum(sizes) if sizes else 1.0


def design_of(clusters: Sequence[tuple[int, int]], nonzero: int, icc_floor: float | None) -> Design:
    """`clusters` are (score, size), none empty; `nonzero` observations scored 1 or -1, and the rest 0."""
    k = len(clusters)
    n = sum(size for _, size in clusters)
    total = sum(score for score, _ in clusters)
    worst = weighted_size([size for _, size in clusters])
    floor = floor_of(icc_floor)
    if k == 1:
        return Design(worst, worst, worst, floor)
    # Both sums of squares are scaled by n² to stay whole, so that "no variance" is exactly 0.
    between = sum((score * n - size * total) ** 2 for score, size in clusters)
    overall = n * (nonzero * n - total * total)
    observed = k * (n - 1) * between / ((k - 1) * n * overall) if overall else 1.0
    return Design(min(worst, max(inflation(worst, floor), observed)), observed, worst, floor)
