"""What the page calls arms, groups and sizes of tree."""

from collections import defaultdict
from functools import cached_property

from graftbench.analysis.model import Analysis, Group, Row
from graftbench.records.store import Run
from graftbench.report.outline import Outline


class Names:
    def __init__(self, analysis: Analysis, run: Run) -> None:
        self._run = run
        self._labels = {(a.group.section, a.group.arm, a.group.variant): a.group.label for a in analysis.arms}
        self.whose = Outline(analysis, short=False).whose

    def label(self, row: Row) -> str:
        return self._labels[row["section"], row["arm"], row["variant"]]

    def description(self, group: Group) -> str:
        return self._run.brief.arms[group.arm].description

    def by(self, group: Group) -> str:
        """The part of an arm's steps that a group is."""
        return ", ".join(
            f"{value} ({self.nodes(value)} nodes)"
            if key == "bucket" and value in self.sizes
            else f"{key}={value}"
            for key, value in group.by.items()
        )

    def full(self, group: Group) -> str:
        name = ", ".join(filter(None, (group.label, self.by(group))))
        return " on ".join(filter(None, (name, self.whose(group))))

    def nodes(self, bucket: str) -> str:
        return "\N{EN DASH}".join(f"{n:,}" for n in dict.fromkeys(self.sizes[bucket]))

    @cached_property
    def sizes(self) -> dict[str, tuple[int, int]]:
        """The fewest and most nodes in each bucket's trees. A tree to be built counts as it should end."""
        found: dict[str, list[int]] = defaultdict(list)
        for task in self._run.index.tasks.values():
            buckets = {
                tags["bucket"] for tags in (task.tags, *(s.tags for s in task.steps)) if "bucket" in tags
            }
            tree = task.tree if task.tree.children else task.steps[0].target or task.tree
            for bucket in buckets:
                found[bucket].append(sum(1 for _ in tree.walk()))
        return {bucket: (min(counts), max(counts)) for bucket, counts in found.items()}
