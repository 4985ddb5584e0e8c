"""Pass, fail or inconclusive, from unrounded numbers. "Not significant" is never a tie.

A claim in a Holm family passes `adjusted_p`. A margin or threshold claim enters its family with
`two_sided` of its one-sided p.
"""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from graftbench.core.stats.normal import ALPHA
from graftbench.core.stats.paired import Comparison
from graftbench.core.stats.rates import Rate

Verdict: TypeAlias = Literal["pass", "fail", "inconclusive"]


def superiority(found: Comparison, *, least_gain: float = 0.0, adjusted_p: float | None = None) -> Verdict:
    """The first arm is better. It fails only if a gain of `least_gain` is ruled out."""
    if found.difference is None or found.high is None:
        return "inconclusive"
    p = found.p if adjusted_p is None else adjusted_p
    return _verdict(p <= found.alpha and found.difference > 0, found.high < least_gain)


def non_inferiority(found: Comparison, margin: float, *, adjusted_p: float | None = None) -> Verdict:
    """The first arm is less than `margin` worse."""
    if found.low is None or found.high is None:
        return "inconclusive"
    return _verdict(found.low > -margin and _survives(adjusted_p, found.alpha), found.high < -margin)


def equivalence(found: Comparison, margin: float, *, adjusted_p: float | None = None) -> Verdict:
    """The arms are within `margin` of each other."""
    if found.low is None or found.high is None:
        return "inconclusive"
    inside = -margin < found.low and found.high < margin
    return _verdict(inside and _survives(adjusted_p, found.alpha), found.high < -margin or found.low > margin)


def rate_at_least(
    found: Rate, threshold: float, *, adjusted_p: float | None = None, alpha: float = ALPHA
) -> Verdict:
    if found.low is None or found.high is None:
        return "inconclusive"
    return _verdict(found.low > threshold and _survives(adjusted_p, alpha), found.high < threshold)


def rate_at_most(
    found: Rate, threshold: float, *, adjusted_p: float | None = None, alpha: float = ALPHA
) -> Verdict:
    if found.low is None or found.high is None:
        return "inconclusive"
    return _verdict(found.high < threshold and _survives(adjusted_p, alpha), found.low > threshold)


def combine(parts: Iterable[Verdict]) -> Verdict:
    """A gate fails if any part fails and passes if all do. With no parts, nothing was shown."""
    found = set(parts)
    return _verdict(found == {"pass"}, "fail" in found)


def at_least(needed: int, parts: Iterable[Verdict]) -> Verdict:
    """It passes if so many parts do, and fails once too few are left that could."""
    found = list(parts)
    return _verdict(found.count("pass") >= needed, len(found) - found.count("fail") < needed)


def unanimous(first: Verdict, *others: Verdict) -> Verdict:
    """A verdict stands only if every way of scoring the missing or blocked steps gives it."""
    return first if all(other == first for other in others) else "inconclusive"


def leaves_room(filled_against: Comparison, filled_for: Comparison) -> bool:
    """Whether the missing cells could put the difference on either side of 0.

    A claim of a tie can then fail under both fillings, as too low and as too high, yet pass in between.
    """
    return (filled_against.difference or 0) < 0 < (filled_for.difference or 0)


def two_sided(one_sided_p: float) -> float:
    return min(1.0, 2 * one_sided_p)


def _survives(adjusted_p: float | None, alpha: float) -> bool:
    return adjusted_p is None or adjusted_p <= alpha


def _verdict(shown: bool, ruled_out: bool) -> Verdict:
    return "pass" if shown else "fail" if ruled_out else "inconclusive"
