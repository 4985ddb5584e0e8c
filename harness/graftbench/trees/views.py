"""Views: the part of a tree that an edit needs. A patch written from one applies to the whole tree."""

from collections.abc import Sequence
from typing import Literal

from graftbench.canonical import Json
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
    """
    if mode not in ("minimal", "focused"):
        raise ValueError(f'the mode must be "minimal" or "focused", not {mode!r}')
    if positions and format != "json":
        raise ValueError('positions exist only in the format "json"')
    wanted = dict.fromkeys([focus] if isinstance(focus, str) else focus)
    # By identity, because an ancestor need not have an id.
    spine = {id(node) for focus_id in wanted for node in _trail(tree, focus_id)}

    def header(node: Node, position: int) -> dict[str, Json]:
        return node.header() | {"position": position} if positions and position else node.header()

    def shown(node: Node, position: int) -> dict[str, Json]:
        children = []
        for number, child in enumerate(node.children, 1):
            if id(child) in spine:
                children.append(shown(child, number))
            elif mode == "focused" or node.id in wanted:
                children.append(
                    header(child, number) | {"collapsed": True, "childCount": len(child.children)}
                )
        omitted = len(node.children) - len(children)
        parts = {"attributes": dict(node.attributes), "children": children, "omittedChildren": omitted}
        return header(node, position) | {key: part for key, part in parts.items() if part}

    return write(shown(tree, 0), grammar, format)


def expand_node(tree: Node, id: str, grammar: Grammar) -> str:
    """HTML for one node in full, its children as placeholders. Raises UnknownFocus."""
    return render_view(_trail(tree, id)[-1], [id], grammar, format="html")


def _trail(tree: Node, id: str) -> tuple[Node, ...]:
    if trail := tree.trail(id):
        return trail
    raise UnknownFocus(f"No node has the id {quote(id)}.")
