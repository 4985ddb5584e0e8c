"""The normal distribution, and the level that everything defaults to."""

import math
from functools import cache
from statistics import NormalDist

ALPHA = 0.05
"""Two-sided, wherever a function takes `alpha`."""


@cache
def critical(alpha: float) -> float:
    """The exact two-sided quantile: 1.959964 for 0.05, not 1.96."""
    return -NormalDist().inv_cdf(alpha / 2)


def upper_tail(z: float) -> float:
    # 1 - cdf(z) would round to 0 long before the tail does.
    return math.erfc(z / math.sqrt(2)) / 2
