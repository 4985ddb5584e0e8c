"""A tree stored as its difference from another, so that a step costs bytes in proportion to its edit.

A delta is an object with those of `type`, `name`, `id`, `attributes` and `children` that differ. A part of
`children` is a run `[start, stop]` of the old children, or one node as a delta: of the old child `at` an
index, of the node moved `from` an id elsewhere in the base, or else of a blank node.
"""

from functools import cached_property

from graftbench.core.canonical import Json, compact
from graftbench.trees.node import Node

_BLANK = Node("")


def to_delta(tree: Node, base: Node) -> Json:
    return _Base(base).encode(tree, base)


def from_delta(data: Json, base: Node) -> Node:
    """The tree again. Whatever did not change is shared with `base`."""
    return _Base(base).decode(data, base)


class _Base:
    def __init__(self, tree: Node) -> None:
        self._tree = tree

    @cached_property
    def _nodes(self) -> dict[str, Node]:
        return {node.id: node for level in self._tree.levels() for node in level if node.id is not None}

    def encode(self, node: Node, old: Node) -> dict[str, Json]:
        if node is old:
            return {}
        delta: dict[str, Json] = {}
        if (ours := (node.type, node.name, node.id)) != (theirs := (old.type, old.name, old.id)):
            delta = {key: a for key, a, b in zip(("type", "name", "id"), ours, theirs, strict=True) if a != b}
        if not _identical(node, old):
            delta["attributes"] = dict(node.attributes)
        if node.children is not old.children:
            parts = self._parts(node, old)
            if parts != ([[0, len(old.children)]] if old.children else []):
                delta["children"] = parts
        return delta

    def decode(self, delta: dict[str, Json], old: Node) -> Node:
        if delta.keys() <= {"at", "from"}:
            return old
        children: list[Node] = []
        for part in delta.get("children", [[0, len(old.children)]]):
            if isinstance(part, list):
                children += old.children[part[0] : part[1]]
            elif "at" in part:
                children.append(self.decode(part, old.children[part["at"]]))
            else:
                children.append(self.decode(part, self._nodes[part["from"]] if "from" in part else _BLANK))
        type, name, id = delta.get("type", old.type), delta.get("name", old.name), delta.get("id", old.id)
        return Node(type, name, id, delta.get("attributes", old.attributes), tuple(children))

    def _parts(self, node: Node, old: Node) -> list[Json]:
        # A child without an id is known only by being the same object.
        slots = {id(c) if c.id is None else c.id: at for at, c in enumerate(old.children)}
        parts: list[Json] = []
        for child in node.children:
            at = slots.get(id(child) if child.id is None else child.id)
            if at is None:
                parts.append(self._newcomer(child))
            elif child is not old.children[at] and (delta := self.encode(child, old.children[at])):
                parts.append({"at": at, **delta})
            elif parts and isinstance(parts[-1], list) and parts[-1][1] == at:
                parts[-1][1] += 1
            else:
                parts.append([at, at + 1])
        return parts

    def _newcomer(self, node: Node) -> dict[str, Json]:
        if node.id is not None and node.id in self._nodes:
            return {"from": node.id, **self.encode(node, self._nodes[node.id])}
        return self.encode(node, _BLANK)


def _identical(a: Node, b: Node) -> bool:
    """Whether the attributes print the same. Order counts here, because it decides what a model is shown."""
    if a.attributes is b.attributes:
        return True
    return list(a.attributes) == list(b.attributes) and all(
        x is y or (x == y if isinstance(x, str) else compact(x) == compact(y))
        for x, y in zip(a.attributes.values(), b.attributes.values(), strict=True)
    )
