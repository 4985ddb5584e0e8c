"""The chance that a claim passes, summed over every table that could occur, and the size that it needs.

Clusters count as ⌊n/D⌋ independent pairs, which is an approximation. In a Holm family of m, pass alpha/m.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Literal, TypeAlias

from graftbench.core.stats.clusters import floor_for, inflation
from graftbench.core.stats.normal import ALPHA, critical
from graftbench.core.stats.paired import tango_z
from graftbench.core.stats.rates import threshold_p
from graftbench.core.stats.signs import least_clusters_to_differ

TARGET = 0.8
LARGEST = 10_000
"""No size is searched for beyond this many independent observations."""

_STEADY = 10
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


@lru_cache(maxsize=4096)
def power(claim: Claim, n: int) -> float:
    """With n independent observations."""
    if n < 1:
        return 0.0
    if isinstance(claim, RateClaim):
        least = bisect_left(
            range(n + 1), True, key=lambda x: threshold_p(x, n, claim.threshold) < claim.alpha / 2
        )
        return _at_least(least, n, claim.rate)
    return _paired_power(claim, n)


def least_size(claim: Claim, target: float = TARGET) -> int | None:
    """The least n that reaches the target there and at the next ten, since power is jagged in n.

    None if LARGEST does not reach it.
    """
    if power(claim, LARGEST) < target:
        return None
    n = 1
    while n <= LARGEST:
        # Looking from the far end, one miss rules out every start up to it.
        miss = next((m for m in range(n + _STEADY, n - 1, -1) if power(claim, m) < target), None)
        if miss is None:
            return n
        n = miss + 1
    return None


def effective_size(clusters: int, size: float, icc_floor: float | None = None) -> float:
    """What this many clusters of `size` observations are worth in independent ones."""
    return clusters * size / inflation(size, floor_for(clusters, icc_floor))


def clustered_power(claim: Claim, clusters: int, size: float, icc_floor: float | None = None) -> float:
    if clusters < _fewest_clusters(claim):
        return 0.0
    return power(claim, _whole(effective_size(clusters, size, icc_floor)))


def least_clusters(
    claim: Claim, size: float, icc_floor: float | None = None, target: float = TARGET
) -> int | None:
    """The fewest clusters of `size` that are worth `least_size`."""
    needed = least_size(claim, target)
    if needed is None:
        return None
    enough = bisect_left(range(needed + 1), needed, key=lambda k: _whole(effective_size(k, size, icc_floor)))
    return max(enough, _fewest_clusters(claim))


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
    discordance = claim.first_only + claim.second_only
    share = claim.first_only / discordance if discordance else 0.5
    passes = _rule(claim, n)
    start, chances = _binomial(n, discordance)
    total = 0.0
    least = start // 2
    for t, chance in enumerate(chances, start):
        # Given t, the claim passes from some b upward, and that b moves little from one t to the next.
        while least > 0 and passes(least - 1, t - least + 1):
            least -= 1
        while least <= t and not passes(least, t - least):
            least += 1
        beyond = _at_least(t - least + 1, t, share) if claim.kind == "equivalence" else 0.0
        total += chance * max(0.0, _at_least(least, t, share) - beyond)
    return min(1.0, total)


def _rule(claim: PairedClaim, n: int) -> Callable[[int, int], bool]:
    """Whether b against c passes; for equivalence, the lower side, which the upper one mirrors."""
    if claim.kind == "superiority":
        return lambda b, c: b >= _least_wins(b + c, claim.alpha)
    z = critical(claim.alpha)
    return lambda b, c: tango_z(b, c, n, -claim.margin) > z


@lru_cache(maxsize=2 * LARGEST)
def _least_wins(discordant: int, alpha: float) -> int:
    """Where the exact McNemar p first reaches alpha; more than `discordant` if it never does."""
    start, tails = _tails(discordant, 0.5)
    return start + bisect_left(tails, True, key=lambda tail: 2 * tail <= alpha)


def _binomial(n: int, chance: float) -> tuple[int, list[float]]:
    """The first count that is not negligible, and the probabilities from there on."""
    if chance <= 0 or chance >= 1:
        return (0 if chance <= 0 else n), [1.0]
    mode, odds = min(n, int((n + 1) * chance)), chance / (1 - chance)
    below, above = [1.0], [1.0]
    while (k := mode - len(below) + 1) > 0 and below[-1] > _NEGLIGIBLE:
        below.append(below[-1] * k / (n - k + 1) / odds)
    while (k := mode + len(above) - 1) < n and above[-1] > _NEGLIGIBLE:
        above.append(above[-1] * (n - k) / (k + 1) * odds)
    weights = below[:0:-1] + above
    total = math.fsum(weights)
    return mode - len(below) + 1, [weight / total for weight in weights]


@lru_cache(maxsize=2048)
def _tails(n: int, chance: float) -> tuple[int, list[float]]:
    start, chances = _binomial(n, chance)
    return start, list(accumulate(reversed(chances)))[::-1]


def _at_least(k: int, n: int, chance: float) -> float:
    start, tails = _tails(n, chance)
    return 1.0 if k <= start else tails[k - start] if k - start < len(tails) else 0.0


def _fewest_clusters(claim: Claim) -> int:
    superiority = isinstance(claim, PairedClaim) and claim.kind == "superiority"
    return least_clusters_to_differ(claim.alpha) if superiority else 1


def _whole(size: float) -> int:
    # 56 / 1.6 must count as 35, whichever way the division rounds.
    return int(size + 1e-9)
