"""The ways of scoring doubtful steps. Tables show the first, and a verdict must hold under all of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from graftbench.analysis.model import Row
from graftbench.core.stats.clusters import floor_of


@dataclass(frozen=True, slots=True)
class Scoring:
    blocked_as_failed: bool = False
    """An arm causes its own blocked steps, so leaving them out can flatter it."""
    rerolled_as_missing: bool = False
    """The reply that was given up might have been graded otherwise than the one bought in its place."""
    edition_1: bool = False
    """The rules before they were corrected, to tell a lock of that edition what has changed: one scoring,
    no floor from 100 tasks up, a judge's flips as ties, and wording beyond the reader as its failure."""

    def floor(self, registered: float | None, tasks: int) -> float:
        return 0.0 if self.edition_1 and registered is None and tasks >= 100 else floor_of(registered)


AS_SHOWN = Scoring()


def alternatives(*, blocked: bool, rerolled: bool) -> list[Scoring]:
    """The others that could give another verdict, where there are such steps."""
    return [Scoring(b, r) for r in sorted({False, rerolled}) for b in sorted({False, blocked}) if b or r]


def as_reported(rows: Sequence[Row]) -> Sequence[Row]:
    """A step whose wording the reader could not parse has no grade: it says nothing about the arm."""
    return [{**row, "outcome": "unchecked", "success": None} if row.get("unchecked") else row for row in rows]
