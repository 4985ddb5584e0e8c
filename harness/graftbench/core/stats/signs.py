"""Exact tests over fair signs. Nothing is sampled, and nothing overflows."""

import math
from collections import Counter, deque
from collections.abc import Iterable, Mapping


def mcnemar(b: int, c: int) -> float:
    """The exact two-sided p of b against c discordant pairs; also the sign test of wins against losses."""
    from scipy.special import betainc

    # The binomial tail as an incomplete beta function, which keeps more digits than `bdtr`.
    return 1.0 if abs(b - c) <= 1 else 2 * float(betainc(max(b, c), min(b, c) + 1, 0.5))


def sign_flip(scores: Iterable[int]) -> float:
    """The chance that fair signs on these scores give a sum at least as far from 0 as theirs."""
    nonzero = [score for score in scores if score]
    sizes = Counter(map(abs, nonzero))
    if len(sizes) <= 1:
        gains = sum(score > 0 for score in nonzero)
        return mcnemar(gains, len(nonzero) - gains)
    lesser_side = (sum(map(abs, nonzero)) - abs(sum(nonzero))) // 2
    return min(1.0, _subsets_up_to(lesser_side, sizes) / (1 << (len(nonzero) - 1)))


def least_clusters_to_differ(alpha: float) -> int:
    """With fewer non-zero scores than this (6 at 0.05), even a clean sweep has p > alpha."""
    return math.ceil(1 - math.log2(alpha))


def _subsets_up_to(limit: int, sizes: Mapping[int, int]) -> int:
    """How many subsets of the scores sum to at most `limit`; `sizes` counts the scores of each size.

    These are the first coefficients a[j] of P = ∏ (1 + x^s)^count. Multiplying out costs a pass per
    cluster. Instead, x·P' = Σ count·s·G_s with G_s = P·x^s / (1 + x^s) gives each coefficient from
    earlier ones in one step per distinct size: j·a[j] = Σ count·s·g_s[j], and g_s[j + s] = a[j] - g_s[j].
    """
    pending = [(count * size, deque([0] * (size - 1) + [1])) for size, count in sizes.items()]
    total = 1
    for j in range(1, limit + 1):
        coefficient = sum(weight * g[0] for weight, g in pending) // j
        for _, g in pending:
            g.append(coefficient - g.popleft())
        total += coefficient
    return total
