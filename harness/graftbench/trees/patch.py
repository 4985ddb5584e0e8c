"""Anchored patches: ops that name nodes by id, applied all or nothing.

The grammar is checked only after the last op, so ops work on a draft that can hold anything. The draft
opens just the paths that they touch; every other subtree stays a Node, shared with the base.
"""

from collections.abc import Callable, Mapping
from typing import Any

from graftbench.core.canonical import Json
from graftbench.trees.documents.codec import Unreadable
from graftbench.trees.documents.patch import Draft
from graftbench.trees.documents.validity import check
from graftbench.trees.grammar import Grammar
from graftbench.trees.issues import Rejected, listing, quote, rejected
from graftbench.trees.node import MAX_NODES, Node
from graftbench.trees.ops import MAX_OPS, BadOp, field, run_ops, text_field
from graftbench.trees.validate import TOO_LARGE, Validator

__all__ = ["MAX_OPS", "BadOp", "apply_patch", "run_ops"]

_ANCHORS = ("before", "after", "parentId")


def apply_patch(tree: Node, patch: str | Json, grammar: Grammar) -> Node | Rejected:
    """A valid tree after a patch (JSON text, or a list of ops), or why not. No patch raises."""
    if grammar.format:
        stored = Draft(tree, grammar.format)
        try:
            return run_ops(patch, stored.apply) or check(stored.tree(), grammar, tree)
        except Unreadable as error:
            return rejected(error.code, str(error), "(root)")
    draft = _Draft(tree)
    refusal = run_ops(patch, draft.apply)
    draft.close()
    if refusal:
        return refusal
    return Validator(grammar, trusting=True, reshaped=draft.reshaped).run(draft.root)


class _Open(dict[str, Any]):
    """A node of the draft, in its JSON form. Its children are open nodes, Nodes, or whatever was sent."""

    parent: "_Open | None" = None
    borrows = False
    """Whether its attributes are still those of the base's node, which must not change."""

    def own_attributes(self) -> Any:
        if self.borrows:
            self["attributes"], self.borrows = dict(self["attributes"]), False
        return self.container("attributes", dict)

    def within(self, other: "_Open") -> bool:
        node: _Open | None = self
        while node is not None and node is not other:
            node = node.parent
        return node is other

    def container(self, key: str, kind: type[list[Any]] | type[dict[str, Any]]) -> Any:
        if not isinstance(self.setdefault(key, kind()), kind):
            raise BadOp(f'The "{key}" of {quote(self.get("id"))} must be {quote(kind())}.')
        return self[key]

    def slot(self, child: object) -> int:
        return next(index for index, sibling in enumerate(self["children"]) if sibling is child)


class _Draft:
    def __init__(self, base: Node) -> None:
        self._base = base
        self._opened: dict[int, _Open] = {}
        self._inserted: dict[str, list[_Open]] = {}
        self._added = 0
        self.reshaped = False
        self.root = self._open(base, None)

    def apply(self, op: dict[str, Json]) -> None:
        name = op.get("op")
        if not isinstance(name, str) or name not in _OPS:
            fault = f"There is no op {quote(name)}." if "op" in op else 'An op needs "op".'
            raise BadOp(f"{fault} Ops: {listing(_OPS)}.")
        _OPS[name](self, op)

    def close(self) -> None:
        """No op follows. Without their links upward, the nodes are freed as soon as the draft is."""
        for node in self._opened.values():
            node.parent = None

    def set_attribute(self, op: dict[str, Json]) -> None:
        node, key, value = self._resolve(op, "id"), text_field(op, "key"), field(op, "value")
        node.own_attributes()[key] = value

    def remove_attribute(self, op: dict[str, Json]) -> None:
        node, key = self._resolve(op, "id"), text_field(op, "key")
        attributes = node.own_attributes()
        if key not in attributes:
            raise BadOp(f"{quote(op['id'])} has no {quote(key)} to remove. It has: {listing(attributes)}.")
        del attributes[key]

    def set_name(self, op: dict[str, Json]) -> None:
        node = self._resolve(op, "id")
        node["name"] = text_field(op, "name")

    def remove(self, op: dict[str, Json]) -> None:
        self._detach(self._resolve(op, "id"))

    def insert(self, op: dict[str, Json]) -> None:
        if not isinstance(field(op, "node"), dict):
            raise BadOp(f'"node" must be a node object, not {quote(op["node"])}.')
        parent, index = self._place(op)
        parent["children"].insert(index, self._adopt(op["node"], parent))

    def move(self, op: dict[str, Json]) -> None:
        node = self._resolve(op, "id")
        anchor = next((op[key] for key in _ANCHORS if op.get(key) is not None), None)
        target = self._find(anchor) if isinstance(anchor, str) else None
        if node is not self.root and target is not None and target.within(node):
            raise BadOp(f"{quote(op['id'])} cannot be anchored to itself or to a node inside it.")
        self._detach(node)
        node.parent, index = self._place(op)
        node.parent["children"].insert(index, node)

    def _detach(self, node: _Open) -> None:
        if node.parent is None:
            raise BadOp("The root cannot be removed or moved.")
        del node.parent["children"][node.parent.slot(node)]
        node.parent = None

    def _place(self, op: dict[str, Json]) -> tuple[_Open, int]:
        self.reshaped = True
        given = [key for key in _ANCHORS if key in op]
        if len(given) != 1:
            raise BadOp(f"Give exactly one of {listing(_ANCHORS)}. This op has: {listing(given)}.")
        anchor = self._resolve(op, given[0])
        if given == ["parentId"]:
            return anchor, len(anchor.container("children", list))
        if anchor.parent is None:
            raise BadOp('The root has no siblings. To append to it, use "parentId".')
        return anchor.parent, anchor.parent.slot(anchor) + (given == ["after"])

    def _resolve(self, op: dict[str, Json], key: str) -> _Open:
        node = self._find(text_field(op, key))
        if node is None:
            raise BadOp(f'"{key}" must be the id of a node in the tree, and {quote(op[key])} is not.')
        return node

    def _find(self, id: str) -> _Open | None:
        """While an id is used twice, it means the node that had it first."""
        node = None
        for step in self._base.trail(id):
            node = self._open(step, node)
        if node is not None and node.within(self.root):
            return node
        inserted = self._inserted.get(id, [])
        while inserted and not inserted[0].within(self.root):
            del inserted[0]
        return inserted[0] if inserted else None

    def _open(self, node: Node, parent: _Open | None) -> _Open:
        if id(node) not in self._opened:
            attributes = node.attributes if isinstance(node.attributes, dict) else dict(node.attributes)
            opened = _Open(node.header(), attributes=attributes, children=list(node.children))
            opened.parent, opened.borrows = parent, True
            if parent is not None:
                parent["children"][parent.slot(node)] = opened
            self._opened[id(node)] = opened
        return self._opened[id(node)]

    def _adopt(self, data: dict[str, Json], parent: _Open) -> _Open:
        node = _Open(data)
        node.parent = parent
        if isinstance(node.get("id"), str):
            self._inserted.setdefault(node["id"], []).append(node)
        children = node.get("children")
        self._added += 1 + (len(children) if isinstance(children, list) else 0)
        # A node is counted as a child and again as itself, so that junk among children counts too.
        if self._added > 2 * MAX_NODES:
            raise BadOp(TOO_LARGE)
        if isinstance(children, list):
            node["children"] = [self._adopt(c, node) if isinstance(c, dict) else c for c in children]
        return node


_OPS: Mapping[str, Callable[[_Draft, dict[str, Json]], None]] = {
    "set-attribute": _Draft.set_attribute,
    "remove-attribute": _Draft.remove_attribute,
    "set-name": _Draft.set_name,
    "remove": _Draft.remove,
    "insert": _Draft.insert,
    "move": _Draft.move,
}
