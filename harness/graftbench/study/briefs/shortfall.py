"""A gate that has too few tasks to pass. A lock keeps this for `list`, which generates no tasks."""

from collections.abc import Mapping

from graftbench.core.phrasing import counted
from graftbench.core.schema import Strict

DEFAULT_SIZE = ""


class Shortfall(Strict):
    gate: str
    tasks: int
    needed: int
    """The fewest tasks with which a flawless result passes."""
    tie: bool
    """Whether that result is a tie. An arm that clearly beats its control needs fewer."""

    def sentence(self, advice: str = "") -> str:
        return (
            f"Gate {self.gate} cannot pass with {counted(self.tasks, 'task')}, even on a flawless "
            f"{'tie' if self.tie else 'run'}. It needs {self.needed:,}{advice and '; '}{advice}."
        )


Shortfalls = Mapping[str, Shortfall | None]
"""The worst at each size, by its name or DEFAULT_SIZE. None where every gate could pass."""


def size_advice(shortfalls: Shortfalls) -> str:
    """A clause that names a size at which every gate could pass."""
    sizes = [size for size, shortfall in shortfalls.items() if not shortfall]
    if not sizes:
        return "no size of this brief has enough"
    return f"use --size {sizes[0]}" if sizes[0] != DEFAULT_SIZE else "leave out --size"
