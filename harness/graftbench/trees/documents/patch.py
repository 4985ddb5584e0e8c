"""Anchored patches on a stored document. New nodes are written as the application stores them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from graftbench.core.canonical import Json
from graftbench.trees.documents.codec import ROOT_ID, Unreadable, decode, encode, with_ids
from graftbench.trees.documents.fields import Path, get, has, leaves
from graftbench.trees.documents.format import DocumentFormat
from graftbench.trees.issues import listing, quote
from graftbench.trees.node import Node
from graftbench.trees.ops import BadOp, field, text_field

_OPS = ("set-attribute", "remove-attribute", "remove", "insert", "move")
_ANCHORS = ("before", "after", "parentId")


@dataclass(eq=False)
class _Place:
    node: Json
    siblings: list[Json] | None

    @property
    def index(self) -> int:
        if self.siblings is None:
            raise BadOp(
                'The root has no siblings, and cannot be removed or moved. To add to it, use "parentId".'
            )
        return next(at for at, sibling in enumerate(self.siblings) if sibling is self.node)


class Draft:
    """A private copy of the stored value, with anchors, which ops change in place."""

    def __init__(self, tree: Node, format: DocumentFormat) -> None:
        self._format, self._reserved = format, tree.ids()
        self._value = json.loads(json.dumps(encode(tree, format, anchors=True)))
        self._places: dict[str, _Place] = {ROOT_ID: _Place(self._value, None)}
        self._index(self._value, None)

    def tree(self) -> Node:
        """Raises Unreadable."""
        format = self._format
        tree = decode(self._value, format, anchors=True)
        seen: set[str | None] = set()
        for node in tree.walk():
            if node.id is not None and node.id in seen:
                raise Unreadable("duplicate-id", f"The id {quote(node.id)} is used more than once.")
            seen.add(node.id)
        return with_ids(tree, format, self._reserved)

    def apply(self, op: dict[str, Json]) -> None:
        match op.get("op"):
            case "set-attribute":
                self.set(text_field(op, "id"), text_field(op, "key"), field(op, "value"))
            case "remove-attribute":
                self.unset(text_field(op, "id"), text_field(op, "key"))
            case "remove":
                self.take(text_field(op, "id"))
            case "insert":
                if not isinstance(field(op, "node"), dict):
                    raise BadOp(f'"node" must be a node object, not {quote(op["node"])}.')
                self.insert(op["node"], *self._place(op))
            case "move":
                node = self.take(text_field(op, "id"))
                self.insert(node, *self._place(op))
            case name:
                fault = f"There is no op {quote(name)}." if "op" in op else 'An op needs "op".'
                raise BadOp(f"{fault} Ops: {listing(_OPS)}.")

    def set(self, id: str, key: str, value: Json) -> None:
        node, path = self._field(id, key)
        holder = node
        for step in path[:-1]:
            if holder.get(step) is None:
                holder[step] = {}
            if not isinstance(holder := holder[step], dict):
                raise BadOp(f"{quote(step)} is not an object, so {quote(key)} cannot be set. Set it whole.")
        self._rewrite(id, holder, path[-1], value)

    def unset(self, id: str, key: str) -> None:
        node, path = self._field(id, key)
        if not has(node, path):
            raise BadOp(f"{quote(id)} has no {quote(key)} to remove. It has: {listing(node)}.")
        self._rewrite(id, get(node, path[:-1]), path[-1], ...)

    def value(self, id: str, key: str) -> Json:
        return get(*self._field(id, key))

    def take(self, id: str) -> dict[str, Json]:
        place = self._find(id)
        index = place.index
        assert place.siblings is not None
        self._forget(place.node)
        node: dict[str, Json] = place.siblings.pop(index)
        return node

    def insert(self, node: dict[str, Json], siblings: list[Json], index: int) -> None:
        siblings.insert(index, node)
        self._index(node, siblings)

    def children(self, parent: str) -> list[Json]:
        """`parent` is an id, or an id, a slash and the field of one of that node's lists."""
        id, name = parent, ""
        if parent not in self._places:
            cuts = ((parent[:at], parent[at + 1 :]) for at, sign in enumerate(parent[:500]) if sign == "/")
            id, name = next((cut for cut in cuts if cut[0] in self._places), (parent, ""))
        node = self._find(id).node
        if isinstance(node, list):
            return node
        lists = {".".join(path): items for path, items in self._lists(node)}
        if not name and len(lists) > 1:
            raise BadOp(f"{quote(id)} has several lists. Give one of: {listing(f'{id}/{n}' for n in lists)}.")
        name = name or next(iter(lists), self._format.children[0])
        if name not in lists and "*" not in name and not has(node, name):
            self.set(id, name, [])
            lists = {".".join(path): items for path, items in self._lists(node)}
        if name not in lists:
            raise BadOp(f"{quote(id)} has no list of children {quote(name)}. Its lists: {listing(lists)}.")
        return lists[name]

    def unused_id(self) -> str:
        ids = (f"m{number}" for number in count(1))
        return next(id for id in ids if id not in self._places and id not in self._reserved)

    def _place(self, op: dict[str, Json]) -> tuple[list[Json], int]:
        given = [key for key in _ANCHORS if key in op]
        if len(given) != 1:
            raise BadOp(f"Give exactly one of {listing(_ANCHORS)}. This op has: {listing(given)}.")
        if given == ["parentId"]:
            siblings = self.children(text_field(op, "parentId"))
            return siblings, len(siblings)
        anchor = self._find(text_field(op, given[0]))
        index = anchor.index + (given == ["after"])
        return anchor.siblings or [], index

    def _find(self, id: str) -> _Place:
        if id not in self._places:
            raise BadOp(
                f"No node has the id {quote(id)}, or it is in a node that was removed or is being moved."
            )
        return self._places[id]

    def _field(self, id: str, key: str) -> tuple[dict[str, Json], Path]:
        """A key is a field, a dotted path, or the last part of the path of just one field."""
        node = self._find(id).node
        if not isinstance(node, dict) or key == self._format.anchor:
            raise BadOp(f"{quote(id)} has no field {quote(key)} that can be changed.")
        if key in node:
            return node, (key,)
        ending = [path for path, _ in leaves(node) if path[-1] == key]
        return node, ending[0] if len(ending) == 1 else tuple(key.split(".", 20))

    def _rewrite(self, id: str, holder: dict[str, Json], key: str, value: Json) -> None:
        """A field may hold children, or the node's own id, under which later ops must still find it."""
        place = self._places[id]
        deep = isinstance(value, dict | list) or isinstance(holder.get(key), dict | list)
        if deep:
            self._forget(place.node)
        if value is ...:
            del holder[key]
        else:
            holder[key] = value
        if self._id(place.node) != id:
            place.node[self._format.anchor] = id
        if deep:
            self._index(place.node, place.siblings)

    def _id(self, node: Json) -> str | None:
        format = self._format
        id = get(node, [format.anchor]) or (format.id_field and get(node, format.id_field))
        return id if isinstance(id, str) else None

    def _lists(self, node: Json) -> list[tuple[Path, list[Json]]]:
        found = [((), node)] if isinstance(node, list) else self._format.lists(node)
        return [(path, items) for path, items in found if all(isinstance(item, dict) for item in items)]

    def _within(self, node: Json, siblings: list[Json] | None) -> Iterator[_Place]:
        pending = [_Place(node, siblings)]
        while pending:
            yield (place := pending.pop())
            pending += [_Place(c, items) for _, items in self._lists(place.node) for c in reversed(items)]

    def _index(self, node: Json, siblings: list[Json] | None) -> None:
        for place in self._within(node, siblings):
            if (id := self._id(place.node)) is None:
                continue
            # A new node may repeat an id that is only unique among siblings. It must not take the anchor.
            taken = self._places.setdefault(id, place).node is not place.node
            if taken and not get(place.node, [self._format.anchor]):
                place.node[self._format.anchor] = self.unused_id()
                self._places[place.node[self._format.anchor]] = place

    def _forget(self, node: Json) -> None:
        for place in self._within(node, None):
            if (id := self._id(place.node)) in self._places and self._places[id].node is place.node:
                del self._places[id]
