"""Two arms on the same tasks. Of n pairs, b are solved by the first arm only and c by the second only."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from graftbench.core.stats.clusters import design_of
from graftbench.core.stats.normal import ALPHA, critical, upper_tail
from graftbench.core.stats.rates import Interval
from graftbench.core.stats.signs import least_clusters_to_differ, sign_flip

Fill: TypeAlias = Literal["against", "for"]
"""Missing cells scored all against the first arm, or all in its favour."""

Pair: TypeAlias = tuple[Hashable, bool | None, bool | None]
"""Its cluster, then whether each arm solved it; None where that cell is missing."""


class Counts(NamedTuple):
    b: int
    c: int
    n: int


def tally(pairs: Iterable[Pair], fill: Fill | None = None) -> list[Counts]:
    """The counts of each cluster. Without `fill`, pairs with a missing cell are left out."""
    clusters: dict[Hashable, list[int]] = {}
    for cluster, first, second in pairs:
        if first is None or second is None:
            if fill is None:
                continue
            first = fill == "for" if first is None else first
            second = fill == "against" if second is None else second
        counts = clusters.setdefault(cluster, [0, 0, 0])
        counts[0] += first > second
        counts[1] += first < second
        counts[2] += 1
    return [Counts(*counts) for counts in clusters.values()]


def tango_z(b: float, c: float, n: float, delta: float) -> float:
    """Tango's (1998) score for "the true difference is delta". It decreases in delta."""
    excess = b - c - n * delta
    if not excess:
        return 0.0
    w = -b - c + (2 * n - b + c) * delta
    q = (math.sqrt(max(0.0, w * w + 8 * n * c * delta * (1 - delta))) - w) / (4 * n)
    variance = n * (2 * q + delta * (1 - delta))
    return excess / math.sqrt(variance) if variance > 0 else math.copysign(math.inf, excess)


@lru_cache(maxsize=4096)
def tango(b: float, c: float, n: float, alpha: float = ALPHA) -> Interval | None:
    """The score interval of (b - c)/n. Counts may be fractional. None if n is 0."""
    if not n:
        return None
    z = critical(alpha)
    # Swapping the arms mirrors the interval, so one search serves both ends and the mirror is exact.
    return Interval(_lowest(b, c, n, z), 0.0 - _lowest(c, b, n, z))


def _lowest(b: float, c: float, n: float, z: float) -> float:
    outside, inside = -1.0, (b - c) / n
    for _ in range(52):
        middle = (outside + inside) / 2
        if tango_z(b, c, n, middle) > z:
            outside = middle
        else:
            inside = middle
    return inside


@dataclass(frozen=True, slots=True)
class Comparison:
    """First arm minus second, as proportions. The estimates are None if there are no pairs."""

    n: int = 0
    first_only: int = 0
    second_only: int = 0
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    p: float = 1.0
    """Exact and two-sided: the sign flip over clusters, which is McNemar's test where each is one pair."""
    clusters: int = 0
    design_effect: float = 1.0
    observed_effect: float = 1.0
    icc_floor: float = 0.0
    worst_case: Interval | None = None
    """The interval if the correlation within clusters is 1."""
    informative_clusters: int = 0
    """Those in which one arm solved more than the other."""
    alpha: float = ALPHA

    @property
    def clustered(self) -> bool:
        return self.clusters < self.n

    @property
    def can_reach_alpha(self) -> bool:
        """Whether p could have reached alpha, had every informative cluster pointed the same way."""
        return self.informative_clusters >= least_clusters_to_differ(self.alpha)

    def margin_p(self, margin: float) -> float:
        """One-sided, for "the first arm is less than `margin` worse"."""
        return self._margin_p(self.first_only, self.second_only, margin)

    def equivalence_p(self, margin: float) -> float:
        """The larger of the two one-sided p-values, for "the arms are within `margin` of each other"."""
        return max(self.margin_p(margin), self._margin_p(self.second_only, self.first_only, margin))

    def _margin_p(self, b: int, c: int, margin: float) -> float:
        effect = self.design_effect
        return upper_tail(tango_z(b / effect, c / effect, self.n / effect, -margin)) if self.n else 1.0


def compare_pairs(
    clusters: Iterable[Counts], *, alpha: float = ALPHA, icc_floor: float | None = None
) -> Comparison:
    """From the counts of each cluster. An independent pair is a cluster of one."""
    filled = [counts for counts in clusters if counts.n]
    if not filled:
        return Comparison(alpha=alpha)
    b, c, n = map(sum, zip(*filled, strict=True))
    scores = [(counts.b - counts.c, counts.n) for counts in filled]
    design = design_of(scores, b + c, icc_floor)
    low, high = tango(b / design.effect, c / design.effect, n / design.effect, alpha) or (None, None)
    return Comparison(
        n=n,
        first_only=b,
        second_only=c,
        difference=(b - c) / n,
        low=low,
        high=high,
        p=sign_flip(score for score, _ in scores),
        clusters=len(filled),
        design_effect=design.effect,
        observed_effect=design.observed,
        icc_floor=design.icc_floor,
        worst_case=tango(b / design.worst, c / design.worst, n / design.worst, alpha),
        informative_clusters=sum(score != 0 for score, _ in scores),
        alpha=alpha,
    )


def compare_totals(totals: Counts, *, alpha: float = ALPHA) -> Comparison:
    """From the totals of independent pairs, such as published counts or a judge's wins and losses."""
    b, c, n = totals
    singles = [Counts(1, 0, 1)] * b + [Counts(0, 1, 1)] * c + [Counts(0, 0, 1)] * (n - b - c)
    return compare_pairs(singles, alpha=alpha)
