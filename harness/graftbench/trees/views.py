"""Views: the part of a tree that an edit needs. A patch written from one applies to the whole tree."""

from collections.abc import Container, Sequence
from typing import Literal

from graftbench.core.canonical import Json
from graftbench.trees.documents.views import view
from graftbench.trees.formats import Format, write
from graftbench.trees.grammar import Grammar
from graftbench.trees.issues import quote
from graftbench.trees.node import Node


class UnknownFocus(ValueError):
    """A view was asked to centre on a node that the tree does not have."""


def render_view(
    tree: Node,
    focus: Sequence[str],
    grammar: Grammar,
    *,
    format: Format = "json",
    mode: Literal["minimal", "focused"] = "minimal",
    positions: bool = False,
) -> str:
    """The focus nodes and their ancestors in full, and the children of focus nodes as placeholders.

    Other children of the ancestors are only counted (`minimal`) or are placeholders too (`focused`).
    A stored document is shown in its own JSON, with anchors, and its focus nodes whole.
    """
    if mode not in ("minimal", "focused"):
        raise ValueError(f'the mode must be "minimal" or "focused", not {mode!r}')
    if positions and format != "json":
        raise ValueError('positions exist only in the format "json"')
    wanted = dict.fromkeys([focus] if isinstance(focus, str) else focus)
    # By identity, because an ancestor need not have an id.
    spine = {id(node) for focus_id in wanted for node in _trail(tree, focus_id)}
    if grammar.format:
        return write(view(tree, wanted, spine, mode == "focused", grammar.format), grammar, "json")
    return write(_View(wanted, spine, mode == "focused", positions).shown(tree, 0), grammar, format)


def expand_node(tree: Node, id: str, grammar: Grammar) -> str:
    """HTML for one node in full, its children as placeholders. Raises UnknownFocus."""
    return render_view(_trail(tree, id)[-1], [id], grammar, format="html")


class _View:
    def __init__(self, wanted: Container[str], spine: Container[int], focused: bool, positions: bool) -> None:
        self._wanted, self._spine, self._focused, self._positions = wanted, spine, focused, positions

    def shown(self, node: Node, position: int) -> dict[str, Json]:
        children, listed = [], self._focused or node.id in self._wanted
        for number, child in enumerate(node.children, 1):
            if id(child) in self._spine:
                children.append(self.shown(child, number))
            elif listed:
                marks = {"collapsed": True, "childCount": len(child.children)}
                children.append(self._header(child, number) | marks)
        data = self._header(node, position)
        if node.attributes:
            data["attributes"] = dict(node.attributes)
        if children:
            data["children"] = children
        if omitted := len(node.children) - len(children):
            data["omittedChildren"] = omitted
        return data

    def _header(self, node: Node, position: int) -> dict[str, Json]:
        return node.header() | {"position": position} if self._positions and position else node.header()


def _trail(tree: Node, id: str) -> tuple[Node, ...]:
    if trail := tree.trail(id):
        return trail
    raise UnknownFocus(f"No node has the id {quote(id)}.")
