"""Finding nodes: by shared words, or by exact criteria. Results are ids, so nodes without one are skipped."""

from collections.abc import Mapping

from graftbench.core.canonical import Json, compact, same
from graftbench.core.recent import remembering
from graftbench.trees.node import Node

_BLANKING = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))


def node_text(node: Node) -> str:
    """What search and embeddings see of a node. Its id is not part of it."""
    text = node.type if node.name is None else f"{node.type} {node.name}"
    for key, value in node.attributes.items():
        text += f" {key} {compact(value)}"
    return text


def tokens(text: str) -> set[str]:
    return set(_words(text))


def find_nodes(tree: Node, query: str, *, limit: int = 5, keep_zero: bool = False) -> list[str]:
    """The nodes that share the most words with the query, best first and ties in reading order."""
    wanted = tokens(query)
    scores = {id: len(wanted.intersection(words)) for id, words in _words_by_id(tree).items()}
    hits = [id for id, score in scores.items() if score or keep_zero]
    return sorted(hits, key=lambda id: -scores[id])[: max(limit, 0)]


@remembering(2)
def _words_by_id(tree: Node) -> dict[str, list[str]]:
    return {node.id: _words(node_text(node)) for node in tree.walk() if node.id is not None}


def _words(text: str) -> list[str]:
    """Runs of a to z and 0 to 9. A regular expression takes three times as long."""
    return text.lower().encode("ascii", "replace").translate(_BLANKING).decode().split()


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
