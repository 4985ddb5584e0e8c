"""A document as a person points into it: by a node's kind and the text that it shows."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from graftbench.trees.documents.codec import LIST
from graftbench.trees.documents.fields import get
from graftbench.trees.documents.format import DocumentFormat
from graftbench.trees.documents.text import holds_runs, in_words, texts, visible_text
from graftbench.trees.node import Node


class Outline:
    def __init__(self, tree: Node, format: DocumentFormat) -> None:
        self.tree, self.format = tree, format
        self.parents = {child.id: node for node in tree.walk() for child in node.children}
        self._texts: dict[str | None, str] = {}
        self._sorted: dict[str, list[str]] = {}

    @cached_property
    def blocks(self) -> list[Node]:
        """The nodes that are not inside a line of text, in reading order. The root is one if it is a line."""
        found, pending = [], [self.tree]
        while pending:
            node = pending.pop()
            if node.type != LIST and (node is not self.tree or holds_runs(node, self.format)):
                found.append(node)
            pending += [child for child in reversed(node.children) if not self._is_inline(child)]
        return found

    @cached_property
    def kinds(self) -> dict[str, list[Node]]:
        """The blocks, by their type in words."""
        kinds = defaultdict(list)
        for node in self.blocks:
            kinds[in_words(node.type)].append(node)
        return dict(kinds)

    def text(self, node: Node) -> str:
        if node.id not in self._texts:
            self._texts[node.id] = visible_text(node, self.format)
        return self._texts[node.id]

    def starting(self, kind: str, prefix: str) -> list[str]:
        """The first two texts of this kind that start so, in any case of letters."""
        if kind not in self._sorted:
            self._sorted[kind] = sorted(self.text(node).casefold() for node in self.kinds[kind])
        known, prefix = self._sorted[kind], prefix.casefold()
        at = bisect_left(known, prefix)
        return [text for text in known[at : at + 2] if text.startswith(prefix)]

    def text_holders(self, block: Node) -> Iterator[Node]:
        """The block itself if it has text, and the runs of its line."""
        if texts(block, self.format):
            yield block
        pending = list(reversed(block.children))
        while pending:
            node = pending.pop()
            if node.type in self.format.runs and texts(node, self.format):
                yield node
            elif node.type == LIST or self._is_inline(node):
                pending += reversed(node.children)

    def _is_inline(self, node: Node) -> bool:
        return node.type in self._inline_types or (node.type != LIST and self._beside_runs(node))

    def _beside_runs(self, node: Node) -> bool:
        return self.parents[node.id].id in self._lines

    @cached_property
    def _lines(self) -> set[str | None]:
        """The nodes that hold text directly. White space between blocks is none."""
        runs = (
            node for child in self.tree.children for node in child.walk() if node.type in self.format.runs
        )
        return {self.parents[run.id].id for run in runs if visible_text(run, self.format)}

    @cached_property
    def _inline_types(self) -> set[str]:
        format = self.format
        wrappers = (get(mark.wrap, format.type or "") for mark in format.marks.values())
        return {*format.runs, *(type for type in wrappers if isinstance(type, str))}
