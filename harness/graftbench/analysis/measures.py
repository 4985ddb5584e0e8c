"""The two kinds of result that `compare` takes: solved or not, and a number."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from graftbench.core.stats.clusters import ICC_FLOOR, floor_with_repeats, weighted_size
from graftbench.core.stats.normal import critical
from graftbench.core.stats.paired import Comparison, Fill, compare_pairs, tally
from graftbench.core.stats.power import TARGET, PairedClaim, power, size_for
from graftbench.core.stats.rates import Rate, estimate_rate
from graftbench.core.stats.scores import Mean, ScorePair, compare_scores, estimate_mean, filled


@dataclass(frozen=True)
class Solved:
    repeats: float
    """How many times, on average, a pair was run."""
    is_proportion = True

    def compare(
        self, pairs: Sequence[ScorePair], fill: Fill | None = None, floor: float = ICC_FLOOR
    ) -> Comparison:
        clusters = tally(((cluster, _solved(a), _solved(b)) for cluster, a, b in pairs), fill)
        size = weighted_size([counts.n for counts in clusters])
        return compare_pairs(clusters, icc_floor=floor_with_repeats(floor, size, min(self.repeats, size)))

    def levels(self, complete: Sequence[ScorePair], found: Comparison) -> list[Rate]:
        # Against an arm that solves nothing, the first-only counts of a cluster are its successes.
        firsts = tally((cluster, bool(first), False) for cluster, first, _ in complete)
        seconds = tally((cluster, bool(second), False) for cluster, _, second in complete)
        return [
            estimate_rate(((c.b, c.n) for c in side), icc_floor=found.icc_floor) for side in (firsts, seconds)
        ]

    def clusters_to_show(self, found: Comparison) -> int | None:
        """How many would have four chances in five of showing a difference, if it is as these suggest."""
        if not found.difference:
            return None
        shares = sorted((found.first_only / found.n, found.second_only / found.n), reverse=True)
        claim = PairedClaim("superiority", *shares)
        pairs = size_for(lambda n: power(claim, n))
        return pairs and math.ceil(pairs * found.design_effect * found.clusters / found.n)


@dataclass(frozen=True)
class Scores:
    least: float
    most: float
    """What a missing score is taken to lie between: 0 and 1 if all do, and else the extremes that occur."""

    @classmethod
    def of(cls, scores: Iterable[float | None]) -> "Scores":
        known = [score for score in scores if score is not None]
        least, most = min(known), max(known)
        return cls(0.0, 1.0) if least >= 0 and most <= 1 else cls(least, most)

    @property
    def is_proportion(self) -> bool:
        return (self.least, self.most) == (0, 1)

    def compare(
        self, pairs: Sequence[ScorePair], fill: Fill | None = None, floor: float = ICC_FLOOR
    ) -> Comparison:
        """The t-test measures the correlation within clusters, and so needs no floor."""
        return compare_scores(filled(pairs, fill, self.least, self.most) if fill else pairs)

    def levels(self, complete: Sequence[ScorePair], found: Comparison) -> list[Mean]:
        firsts = estimate_mean((cluster, first or 0.0) for cluster, first, _ in complete)
        seconds = estimate_mean((cluster, second or 0.0) for cluster, _, second in complete)
        return [firsts, seconds] if firsts and seconds else []

    def clusters_to_show(self, found: Comparison) -> int | None:
        if not found.difference or found.high is None:
            return None
        z = critical(found.alpha)
        error = (found.high - found.difference) / z
        return math.ceil(found.clusters * ((z + critical(2 * (1 - TARGET))) * error / found.difference) ** 2)


Measure: TypeAlias = Solved | Scores


def _solved(score: float | None) -> bool | None:
    return None if score is None else bool(score)
