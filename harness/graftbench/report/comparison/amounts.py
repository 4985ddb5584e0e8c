"""A comparison's numbers: in points where results run from 0 to 1, and otherwise on their own scale."""

import math
from collections import Counter
from collections.abc import Iterable

from graftbench.analysis.compare import Answer, Gap


def unit(answer: Answer) -> str:
    return " points" if answer.measure.is_proportion else ""


def amount(answer: Answer, value: float, sign: str = "") -> str:
    """A difference between the arms, without its unit."""
    return f"{value * 100:{sign}.1f}" if answer.measure.is_proportion else number(value, sign)


def number(value: float, sign: str = "") -> str:
    """To three digits, or all of a larger one's whole part."""
    if not value or not 1e-6 < abs(value) < 1e12:
        return f"{value:{sign}.3g}"
    return f"{value:{sign},.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def margin(answer: Answer) -> str:
    return f"{(answer.margin or 0) * (100 if answer.measure.is_proportion else 1):g}{unit(answer)}"


def per_arm(gaps: Iterable[Gap]) -> str:
    return ", ".join(f"{count:,} of {arm}" for arm, count in Counter(gap.arm for gap in gaps).items())
