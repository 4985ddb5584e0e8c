"""Success rates, with Wilson's score interval: unlike mean ± z·SE, it has width at the ceiling."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from graftbench.core.stats.clusters import design_of
from graftbench.core.stats.normal import ALPHA, critical, upper_tail


class Interval(NamedTuple):
    low: float
    high: float


def wilson(x: float, n: float, alpha: float = ALPHA) -> Interval | None:
    """For x of n, which may be fractional. None if n is 0."""
    if not n:
        return None
    z = critical(alpha)
    centre, reach = x + z * z / 2, z * math.sqrt(max(0.0, x * (n - x) / n) + z * z / 4)
    return Interval(
        (centre - reach) / (n + z * z) if x > 0 else 0.0, (centre + reach) / (n + z * z) if x < n else 1.0
    )


def threshold_p(x: float, n: float, threshold: float) -> float:
    """One-sided score p for "the rate is above the threshold": the test that Wilson's interval inverts."""
    excess, variance = x - n * threshold, n * threshold * (1 - threshold)
    if not variance:
        return 0.0 if excess > 0 else 1.0
    return upper_tail(excess / math.sqrt(variance))


@dataclass(frozen=True, slots=True)
class Rate:
    """The estimates are None if n is 0."""

    successes: int = 0
    n: int = 0
    rate: float | None = None
    low: float | None = None
    high: float | None = None
    clusters: int = 0
    design_effect: float = 1.0
    observed_effect: float = 1.0
    icc_floor: float = 0.0
    worst_case: Interval | None = None
    """The interval if the correlation within clusters is 1."""

    def threshold_p(self, threshold: float) -> float:
        """One-sided, for "the rate is above the threshold". For "below", take it from 1."""
        return threshold_p(self.successes / self.design_effect, self.n / self.design_effect, threshold)


def estimate_rate(
    clusters: Iterable[tuple[int, int]], *, alpha: float = ALPHA, icc_floor: float | None = None
) -> Rate:
    """From the (successes, n) of each cluster. An independent observation is a cluster of one."""
    filled = [(x, n) for x, n in clusters if n]
    if not filled:
        return Rate()
    x, n = map(sum, zip(*filled, strict=True))
    design = design_of(filled, x, icc_floor)
    low, high = wilson(x / design.effect, n / design.effect, alpha) or (None, None)
    return Rate(
        successes=x,
        n=n,
        rate=x / n,
        low=low,
        high=high,
        clusters=len(filled),
        design_effect=design.effect,
        observed_effect=design.observed,
        icc_floor=design.icc_floor,
        worst_case=wilson(x / design.worst, n / design.worst, alpha),
    )
