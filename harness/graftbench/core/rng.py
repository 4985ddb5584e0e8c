"""Randomness that gives the same draws on every machine, Python version and hash seed."""

import random
from collections.abc import Sequence
from typing import TypeVar

from graftbench.core.canonical import digest

T = TypeVar("T")


class Rng:
    """A stream named by its arguments, as in `Rng(seed, "undo", index)`: adding one changes no other.

    Everything is derived from `random.random()`, the one draw that Python promises never to change.
    """

    def __init__(self, *name: str | int) -> None:
        self._draw = random.Random(int(digest(name), 16)).random

    def chance(self, probability: float) -> bool:
        return self._draw() < probability

    def between(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        return low + int(self._draw() * (high - low + 1))

    def choice(self, items: Sequence[T]) -> T:
        return items[int(self._draw() * len(items))]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self._draw())
