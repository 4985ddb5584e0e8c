"""The chance that a claim passes, summed over every table that could occur, and the size that it needs.

Clusters count as ⌊n/D⌋ independent pairs, which is an approximation. In a Holm family of m, pass alpha/m.
NumPy and SciPy are slow to load, so they are imported where they are used.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeAlias

from graftbench.core.stats.clusters import floor_of, inflation
from graftbench.core.stats.normal import ALPHA, critical
from graftbench.core.stats.paired import tango_z
from graftbench.core.stats.rates import threshold_p
from graftbench.core.stats.signs import least_clusters_to_differ

TARGET = 0.8
LARGEST = 10_000
"""No size is searched for beyond this many tasks."""

_STEADY = 10
_JAGGED = 0.15
"""More than power falls back, as the size grows, once it has held for _STEADY sizes."""
_NEGLIGIBLE = 1e-13


@dataclass(frozen=True, slots=True)
class PairedClaim:
    """A claim about two arms, with the assumed chances that only one of them solves a pair."""

    kind: Literal["superiority", "non_inferiority", "equivalence"]
    first_only: float
    second_only: float
    margin: float = 0.0
    alpha: float = ALPHA


@dataclass(frozen=True, slots=True)
class RateClaim:
    """The rate is at least `threshold`, when it is truly `rate`. For "at most", take both from 1."""

    rate: float
    threshold: float
    alpha: float = ALPHA


Claim: TypeAlias = PairedClaim | RateClaim


@lru_cache(maxsize=65536)
def power(claim: Claim, n: int) -> float:
    """With n independent observations."""
    if n < 1:
        return 0.0
    if isinstance(claim, RateClaim):
        from scipy.special import bdtrc

        least = bisect_left(
            range(n + 1), True, key=lambda x: threshold_p(x, n, claim.threshold) < claim.alpha / 2
        )
        return float(bdtrc(least - 1, n, claim.rate))
    return _paired_power(claim, n)


def size_for(power_at: Callable[[int], float], target: float = TARGET) -> int | None:
    """The least n that reaches the target there and at the next ten, since power is jagged in n.

    None if LARGEST does not reach it.
    """
    ceiling = 1
    while power_at(ceiling) < target:
        if ceiling == LARGEST:
            return None
        ceiling = min(2 * ceiling, LARGEST)
    n = bisect_left(range(ceiling), True, lo=1, key=lambda m: power_at(m) >= target - _JAGGED)
    while n <= LARGEST:
        # Looking from the far end, one miss rules out every start up to it.
        miss = next((m for m in range(n + _STEADY, n - 1, -1) if power_at(m) < target), None)
        if miss is None:
            return n
        n = miss + 1
    return None


def chance_of_at_least(needed: int, chances: Sequence[float]) -> float:
    """That so many of these independent events happen."""
    exactly = [1.0]
    for chance in chances:
        exactly = [a * (1 - chance) + b * chance for a, b in zip([*exactly, 0], [0, *exactly], strict=True)]
    return math.fsum(exactly[needed:])


def effective_size(clusters: int, size: float, icc_floor: float | None = None) -> float:
    """What this many clusters of `size` observations are worth in independent ones."""
    return clusters * size / inflation(size, floor_of(icc_floor))


def clustered_power(claim: Claim, clusters: int, size: float, icc_floor: float | None = None) -> float:
    if clusters < _fewest_clusters(claim):
        return 0.0
    return power(claim, _whole(effective_size(clusters, size, icc_floor)))


def flawless_reach(
    clusters: int, size: float = 1, icc_floor: float | None = None, alpha: float = ALPHA
) -> float:
    """The half-width of the interval of a tie with no discordant pair. It passes only a wider margin.

    A rate with no failure is shown to be above 1 minus this.
    """
    squared = critical(alpha) ** 2
    return squared / (effective_size(clusters, size, icc_floor) + squared)


def least_flawless(
    margin: float, size: float = 1, icc_floor: float | None = None, alpha: float = ALPHA
) -> int:
    """The fewest clusters of `size` in which a flawless tie passes `margin`."""
    ample = range(math.ceil(critical(alpha) ** 2 / margin) + 1)
    return bisect_left(ample, True, key=lambda k: flawless_reach(k, size, icc_floor, alpha) < margin)


def _paired_power(claim: PairedClaim, n: int) -> float:
    """The trinomial sum, taken as: t pairs are discordant, and b of those go to the first arm."""
    import numpy as np
    from scipy.special import bdtr, bdtrc

    discordance = min(1.0, claim.first_only + claim.second_only)
    share = claim.first_only / discordance if discordance else 0.5
    # By Hoeffding's inequality, t is all but never further than this from its mean.
    reach = math.sqrt(-n * math.log(_NEGLIGIBLE) / 2)
    near = np.arange(max(0, int(n * discordance - reach)), min(n, int(n * discordance + reach) + 1) + 1)
    chances = np.diff(bdtr(near, n, discordance), prepend=0)
    likely = chances > _NEGLIGIBLE
    counts = near[likely]
    least = np.array(list(_least_passing(_rule(claim, n), counts.tolist())))
    passing = bdtrc(least - 1, counts, share)
    if claim.kind == "equivalence":
        passing = np.maximum(0, passing - bdtrc(counts - least, counts, share))
    return min(1.0, float(chances[likely] @ passing))


def _least_passing(passes: Callable[[int, int], bool], counts: Sequence[int]) -> Iterator[int]:
    """For each count t of discordant pairs, the least b that passes, or t + 1. It moves little with t."""
    least = counts[0] // 2
    for t in counts:
        while least > 0 and passes(least - 1, t - least + 1):
            least -= 1
        while least <= t and not passes(least, t - least):
            least += 1
        yield least


def _rule(claim: PairedClaim, n: int) -> Callable[[int, int], bool]:
    """Whether b against c passes; for equivalence, the lower side, which the upper one mirrors."""
    if claim.kind == "superiority":
        return lambda b, c: b >= _least_wins(b + c, claim.alpha)
    z = critical(claim.alpha)
    return lambda b, c: tango_z(b, c, n, -claim.margin) > z


@lru_cache(maxsize=2 * LARGEST)
def _least_wins(discordant: int, alpha: float) -> int:
    """Where the exact McNemar p first reaches alpha; more than `discordant` if it never does."""
    from scipy.special import bdtrc

    return bisect_left(
        range(discordant + 1), True, key=lambda b: 2 * float(bdtrc(b - 1, discordant, 0.5)) <= alpha
    )


def _fewest_clusters(claim: Claim) -> int:
    superiority = isinstance(claim, PairedClaim) and claim.kind == "superiority"
    return least_clusters_to_differ(claim.alpha) if superiority else 1


def _whole(size: float) -> int:
    # 56 / 1.6 must count as 35, whichever way the division rounds.
    return int(size + 1e-9)
