"""Finding nodes by keyword, and selecting them by what they are."""

import re
from collections.abc import Mapping

from graftbench.canonical import Json, compact, same
from graftbench.trees.node import Node

_TOKEN = re.compile("[a-z0-9]+")


def node_text(node: Node) -> str:
    """What search sees of a node. Its id is no part of that."""
    attributes = (f"{key} {compact(value)}" for key, value in node.attributes.items())
    return " ".join([node.type, *([node.name] if node.name else []), *attributes])


def find_nodes(tree: Node, query: str, *, limit: int = 5, keep_zero: bool = False) -> list[str]:
    """The ids of the nodes that share most words with the query. Ties fall in reading order."""
    wanted = set(_TOKEN.findall(query.lower()))
    scores = {
        node.id: len(wanted.intersection(_TOKEN.findall(node_text(node).lower())))
        for node in tree.walk()
        if node.id is not None
    }
    return sorted((id for id in scores if scores[id] or keep_zero), key=lambda id: -scores[id])[:limit]


def select_nodes(
    tree: Node,
    *,
    type: str | None = None,
    name: str | None = None,
    attributes: Mapping[str, Json] | None = None,
    within: str | None = None,
) -> list[str]:
    """The ids of the nodes that meet every criterion, in reading order. `within` means strictly below."""
    top = tree if within is None else tree.find(within)
    wanted = (attributes or {}).items()
    return [
        node.id
        for node in (top.walk() if top else ())
        if node.id is not None
        and node.id != within
        and type in (None, node.type)
        and name in (None, node.name)
        and all(key in node.attributes and same(node.attributes[key], value) for key, value in wanted)
    ]
