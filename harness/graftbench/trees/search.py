"""Finding nodes: by shared words, or by exact criteria. Results are ids, so nodes without one are skipped."""

import re
from collections.abc import Mapping

from graftbench.core.canonical import Json, compact, same
from graftbench.trees.node import Node

_TOKEN = re.compile("[a-z0-9]+")


def node_text(node: Node) -> str:
    """What search and embeddings see of a node. Its id is not part of it."""
    name = [] if node.name is None else [node.name]
    return " ".join([node.type, *name, *(f"{key} {compact(v)}" for key, v in node.attributes.items())])


def tokens(text: str) -> set[str]:
    return set(_TOKEN.findall(text.lower()))


def find_nodes(tree: Node, query: str, *, limit: int = 5, keep_zero: bool = False) -> list[str]:
    """The nodes that share the most words with the query, best first and ties in reading order."""
    wanted = tokens(query)
    scores = {node.id: len(wanted & tokens(node_text(node))) for node in tree.walk() if node.id is not None}
    hits = [id for id, score in scores.items() if score or keep_zero]
    return sorted(hits, key=lambda id: -scores[id])[: max(limit, 0)]


def select_nodes(
    tree: Node,
    *,
    type: str | None = None,
    name: str | None = None,
    attributes: Mapping[str, Json] | None = None,
    within: str | None = None,
) -> list[str]:
    """Every node that meets all the criteria given, in reading order. `within` means at any depth below."""
    scope = tree if within is None else tree.find(within)
    wanted = (attributes or {}).items()
    return [
        node.id
        for node in (scope.walk() if scope else ())
        if node.id is not None
        and node.id != within
        and type in (None, node.type)
        and name in (None, node.name)
        and all(key in node.attributes and same(value, node.attributes[key]) for key, value in wanted)
    ]
