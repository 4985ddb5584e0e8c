"""Two arms' numeric scores on the same tasks: a paired t-test in which clusters are the observations."""

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeAlias

from graftbench.core.stats.normal import ALPHA
from graftbench.core.stats.paired import Comparison, Fill
from graftbench.core.stats.signs import mcnemar

ScorePair: TypeAlias = tuple[Hashable, float | None, float | None]
"""Its cluster, then each arm's score; None where that is missing."""

_ROUNDING = 1e-12


class Mean(NamedTuple):
    n: int
    clusters: int
    mean: float
    low: float | None = None
    high: float | None = None
    p: float | None = None
    """For "the true mean is 0". Like the interval, it is None unless the clusters differ."""


def estimate_mean(values: Iterable[tuple[Hashable, float]], alpha: float = ALPHA) -> Mean | None:
    """Of all the values, with the cluster-robust (CR1) error and one degree of freedom less than clusters."""
    from scipy.stats import ttest_1samp

    clusters: dict[Hashable, list[float]] = {}
    for cluster, value in values:
        clusters.setdefault(cluster, []).append(value)
    if not clusters:
        return None
    k, n = len(clusters), sum(map(len, clusters.values()))
    mean = math.fsum(value for own in clusters.values() for value in own) / n
    # One number for each cluster, whose plain standard error is the robust one. With equal sizes, its mean.
    shares = [mean + (math.fsum(own) - len(own) * mean) * k / n for own in clusters.values()]
    if max(shares) - min(shares) <= _ROUNDING * max(1, abs(mean)):
        return Mean(n, k, mean if abs(mean) > _ROUNDING else 0.0)
    test = ttest_1samp(shares, 0)
    low, high = test.confidence_interval(1 - alpha)
    return Mean(n, k, mean, float(low), float(high), float(test.pvalue))


def compare_scores(pairs: Iterable[ScorePair], alpha: float = ALPHA) -> Comparison:
    """On the complete pairs. `first_only` and `second_only` count those in which that arm scored higher."""
    differences = [(cluster, a - b) for cluster, a, b in pairs if a is not None and b is not None]
    found = estimate_mean(differences, alpha)
    if found is None:
        return Comparison(alpha=alpha)
    return Comparison(
        n=found.n,
        first_only=sum(difference > 0 for _, difference in differences),
        second_only=sum(difference < 0 for _, difference in differences),
        difference=found.mean,
        low=found.low,
        high=found.high,
        # With no spread there is no t, but the clusters still all point one way.
        p=mcnemar(found.clusters if found.mean else 0, 0) if found.p is None else found.p,
        clusters=found.clusters,
        informative_clusters=len({cluster for cluster, difference in differences if difference}),
        alpha=alpha,
    )


def filled(pairs: Iterable[ScorePair], fill: Fill, least: float, most: float) -> list[ScorePair]:
    first, second = (least, most) if fill == "against" else (most, least)
    return [(cluster, first if a is None else a, second if b is None else b) for cluster, a, b in pairs]
