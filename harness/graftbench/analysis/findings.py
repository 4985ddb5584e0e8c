"""What a claim's rule makes of one group, before its family is known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from graftbench.core.stats.verdicts import Verdict


@dataclass(frozen=True, slots=True)
class Finding:
    found: str
    """The figures, in words."""
    decide: Callable[[Sequence[float | None]], tuple[Verdict, str]]
    """The verdict and, if it is inconclusive, why; given the adjusted `p`, or Nones outside a family."""
    p: tuple[float, float, float] | None = None
    """Of a test: as observed, then with what is missing filled in against the first side, then for it."""
    p_at: Callable[[float], float] | None = None
    """Of a test that assumes a correlation within tasks: the larger filled-in p at a higher floor."""

    @property
    def alone(self) -> Verdict:
        """The verdict outside any family."""
        return self.decide((None, None, None))[0]


def settled(found: str, verdict: Verdict, reason: str = "") -> Finding:
    return Finding(found, lambda _: (verdict, reason))


def undecided(reason: str) -> Finding:
    return settled("", "inconclusive", reason)
