"""What a section's tasks are like, in a few figures."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from graftbench.core.phrasing import counted
from graftbench.episode.tasks import Task


class CorpusSummary(NamedTuple):
    section: str
    tasks: int
    steps: int
    nodes: tuple[int, int]
    """In the smallest start tree and in the largest."""
    tags: dict[str, dict[str, int]]
    """How many tasks, or steps, have each value of each tag."""

    def sentence(self) -> str:
        tasks, steps = counted(self.tasks, "task"), counted(self.steps, "step")
        least, most = self.nodes
        span = (f"{least:,} to " if least < most else "") + counted(most, "node")
        return f"Section {self.section}: {tasks}, {steps}, trees of {span}."


def census(section: str, tasks: Sequence[Task]) -> CorpusSummary:
    tags: dict[str, Counter[str]] = defaultdict(Counter)
    steps = [step for task in tasks for step in task.steps]
    for some in (*(task.tags for task in tasks), *(step.tags for step in steps)):
        for key, value in some.items():
            tags[key][value] += 1
    sizes = [sum(1 for _ in task.tree.walk()) for task in tasks]
    return CorpusSummary(
        section, len(tasks), len(steps), (min(sizes), max(sizes)), {k: dict(v) for k, v in tags.items()}
    )
