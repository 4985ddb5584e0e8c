"""What a person sees of a node, and what they would call it."""

import re
from functools import lru_cache

from graftbench.trees.documents.fields import get, leaves
from graftbench.trees.documents.format import DocumentFormat
from graftbench.trees.node import Node

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")


def texts(node: Node, format: DocumentFormat) -> dict[str, str]:
    """The node's own visible texts, by field."""
    fields = format.text[:1] if node.type in format.runs else format.text
    found = {field: get(node.attributes, field) for field in fields}
    found = {field: text for field, text in found.items() if text and isinstance(text, str)}
    if len(found) < 2:
        return found
    stored_order = (".".join(path) for path, _ in leaves(node.attributes))
    return {field: found[field] for field in stored_order if field in found}


def holds_runs(node: Node, format: DocumentFormat) -> bool:
    return any(child.type in format.runs for child in node.children)


def visible_text(node: Node, format: DocumentFormat) -> str:
    """On one line, with single spaces."""
    return " ".join(_joined(node, format).split())


def _joined(node: Node, format: DocumentFormat) -> str:
    own = " ".join(texts(node, format).values())
    if not node.children:
        return own or " " * (node.type not in format.runs)
    inner = ("" if holds_runs(node, format) else " ").join(_joined(child, format) for child in node.children)
    return f"{own} {inner}" if own else inner


@lru_cache(maxsize=1024)
def in_words(name: str) -> str:
    """`listItem` and `list_item` are both "list item"."""
    return " ".join(_WORD.findall(name)).lower() or "node"
