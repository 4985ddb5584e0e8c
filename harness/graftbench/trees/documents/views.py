"""A view of a stored document: the focus nodes whole, and the path down to them."""

from collections.abc import Container

from graftbench.core.canonical import Json
from graftbench.trees.documents.codec import ARRAY, LIST, assemble, child_lists, encode
from graftbench.trees.documents.fields import put
from graftbench.trees.documents.format import DocumentFormat
from graftbench.trees.documents.table import flat
from graftbench.trees.documents.text import holds_runs
from graftbench.trees.node import Node


def view(
    node: Node, wanted: Container[str], spine: Container[int], focused: bool, format: DocumentFormat
) -> Json:
    """A focus node is shown whole, since its text is in its children. The root alone is only opened."""

    def shown(node: Node, top: bool = False) -> Json:
        if holds_runs(node, format) or (node.id in wanted and not top):
            return encode(node, format, anchors=True)
        listed = focused or node.id in wanted or node.type == ARRAY

        def child(inner: Node) -> Json:
            return shown(inner) if id(inner) in spine else _placeholder(inner, format) if listed else None

        value = assemble(node, format, child, anchors=True)
        omitted = 0 if listed else sum(id(inner) not in spine for inner in _children(node, format))
        return value | {"omittedChildren": omitted} if omitted and node.type != LIST else value

    return flat(shown(node, top=True), format)


def _children(node: Node, format: DocumentFormat) -> list[Node]:
    return [child for children in child_lists(node, format).values() for child in children]


def _placeholder(node: Node, format: DocumentFormat) -> Json:
    header = put({format.anchor: node.id}, format.type or "type", node.type)
    return header | {"collapsed": True, "childCount": len(_children(node, format))}
