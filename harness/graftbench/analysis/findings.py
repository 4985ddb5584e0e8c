"""What a claim's rule makes of one group, before its family is known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graftbench.analysis.model import Basis, Cause
from graftbench.core.stats.verdicts import Verdict


class Decision(NamedTuple):
    verdict: Verdict
    reason: str = ""
    """Why it is inconclusive."""
    cause: Cause | None = None


def left_open(cause: Cause, reason: str) -> Decision:
    return Decision("inconclusive", reason, cause)


@dataclass(frozen=True, slots=True)
class Finding:
    found: str
    """The figures, in words."""
    decide: Callable[[Sequence[float | None]], Decision]
    """Given the adjusted `p`, or Nones outside a family."""
    p: tuple[float, float, float] | None = None
    """Of a test: as observed, then with what is missing filled in against the first side, then for it."""
    p_at: Callable[[float], float] | None = None
    """Of a test that assumes a correlation within tasks: the larger filled-in p at a higher floor."""
    basis: Basis | None = None

    @property
    def alone(self) -> Verdict:
        """The verdict outside any family."""
        return self.decide((None, None, None)).verdict


def settled(found: str, verdict: Verdict, basis: Basis, lacking: str = "") -> Finding:
    """For a rule that is inconclusive only where something is `lacking`."""
    decision = left_open("missing", lacking) if verdict == "inconclusive" else Decision(verdict)
    return Finding(found, lambda _: decision, basis=basis)


def undecided(cause: Cause, reason: str) -> Finding:
    return Finding("", lambda _: left_open(cause, reason))
