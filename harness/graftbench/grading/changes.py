"""What differs between two gradings of one run."""

from collections.abc import Sequence
from typing import NamedTuple

from graftbench.grading.steps import STEP_KEY, Row


class Flip(NamedTuple):
    before: Row
    after: Row


def flips(before: Sequence[Row], after: Sequence[Row], *fields: str) -> list[Flip]:
    """The steps or judgements of both in which any of these fields differs, in plan order."""
    earlier = {_key(row): row for row in before}
    pairs = (Flip(old, row) for row in after if (old := earlier.get(_key(row))))
    return [pair for pair in pairs if any(pair.before.get(name) != pair.after[name] for name in fields)]


def _key(row: Row) -> tuple[str, ...]:
    return tuple(str(row.get(name)) for name in (*STEP_KEY, "judge"))
