"""Views: the paths from the root to some nodes, with the rest collapsed or counted."""

from collections.abc import Sequence
from dataclasses import replace

from graftbench.canonical import Json
from graftbench.trees.formats import write
from graftbench.trees.grammar import Grammar
from graftbench.trees.node import Node


class UnknownFocus(ValueError):
    pass


def render_view(
    tree: Node,
    focus: Sequence[str],
    grammar: Grammar,
    *,
    format: str = "json",
    mode: str = "minimal",
    positions: bool = False,
) -> str:
    """`minimal` counts the siblings along each path and `focused` collapses them. Positions are JSON only."""
    if mode not in ("minimal", "focused"):
        raise ValueError(f'there is no mode "{mode}"; use "minimal" or "focused"')
    centres = {focus} if isinstance(focus, str) else set(focus)
    spine = {id(node) for centre in sorted(centres) for node in _trail(tree, centre)}

    def label(node: Node, position: int) -> dict[str, Json]:
        data = replace(node, attributes={}, children=()).to_data()
        return data | {"position": position} if positions and position else data

    def shown(node: Node, position: int) -> dict[str, Json]:
        children = []
        for place, child in enumerate(node.children, 1):
            if id(child) in spine:
                children.append(shown(child, place))
            elif mode == "focused" or node.id in centres:
                children.append(label(child, place) | {"collapsed": True, "childCount": len(child.children)})
        omitted = len(node.children) - len(children)
        rest = {"attributes": dict(node.attributes), "children": children, "omittedChildren": omitted}
        return label(node, position) | {key: value for key, value in rest.items() if value}

    return write(shown(tree, 0), grammar, format)


def expand_node(tree: Node, id: str, grammar: Grammar) -> str:
    """One node in HTML, with its children collapsed and no ancestors."""
    return render_view(_trail(tree, id)[-1], [id], grammar, format="html")


def _trail(tree: Node, id: str) -> tuple[Node, ...]:
    if trail := tree.trail(id):
        return trail
    raise UnknownFocus(f'no node has the id "{id}"')
