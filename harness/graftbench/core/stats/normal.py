"""The normal distribution, and the level that everything defaults to. SciPy is slow to load, so it waits."""

from functools import cache

ALPHA = 0.05
"""Two-sided, wherever a function takes `alpha`."""


@cache
def critical(alpha: float) -> float:
    """The exact two-sided quantile: 1.959964 for 0.05, not 1.96."""
    from scipy.special import ndtri

    return -float(ndtri(alpha / 2))


def upper_tail(z: float) -> float:
    from scipy.special import ndtr

    return float(ndtr(-z))
