"""The tree as a value. An edit copies one path and shares the rest, so `is` often settles equality."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from sys import intern

from graftbench.core.canonical import Json, same
from graftbench.trees.issues import quote

MAX_DEPTH = 64
"""Levels in a valid tree, the root being the first. It keeps every recursion over a tree safe."""

MAX_NODES = 20_000


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    type: str
    name: str | None = None
    id: str | None = None
    attributes: Mapping[str, Json] = field(default_factory=dict)
    children: tuple["Node", ...] = ()

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Node)
            and (self.type, self.name, self.id) == (other.type, other.name, other.id)
            and (self.attributes is other.attributes or same(self.attributes, other.attributes))
            and self.children == other.children
        )

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in reading order."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            if node.children:
                pending += node.children[::-1]

    def levels(self) -> Iterator[list["Node"]]:
        """This node, then its children, then all of theirs, and so on."""
        level = [self]
        while level:
            yield level
            level = [child for node in level for child in node.children]

    def ids(self) -> set[str]:
        return {node.id for level in self.levels() for node in level if node.id is not None}

    def trail(self, id: str) -> tuple["Node", ...]:
        """The nodes from this one down to `id`, both included; empty if there is no such node."""
        if self.id == id:
            return (self,)
        # Two levels to a call: most nodes are leaves or their parents, and calls are most of the cost.
        for child in self.children:
            if child.id == id:
                return self, child
            for inner in child.children:
                if (inner.children or inner.id == id) and (rest := inner.trail(id)):
                    return self, child, *rest
        return ()

    def find(self, id: str) -> "Node | None":
        trail = self.trail(id)
        return trail[-1] if trail else None

    def header(self) -> dict[str, Json]:
        """The type, and the name and id if there are any."""
        data: dict[str, Json] = {"type": self.type}
        if self.name is not None:
            data["name"] = self.name
        if self.id is not None:
            data["id"] = self.id
        return data

    def to_data(self) -> dict[str, Json]:
        """The JSON form, in normal form."""
        data = self.header()
        if self.attributes:
            data["attributes"] = dict(self.attributes)
        if self.children:
            data["children"] = [child.to_data() for child in self.children]
        return data

    @classmethod
    def from_data(cls, data: Mapping[str, Json]) -> "Node":
        """Build from JSON that is known to be well formed. Anything else goes through the parser."""
        children = tuple(map(cls.from_data, data.get("children", ())))
        # The decoder gives every node its own copy of its type, which a large corpus has by the million.
        type = intern(data["type"])
        return cls(type, data.get("name"), data.get("id"), dict(data.get("attributes", {})), children)


def position(parent: Node, child: Node) -> int:
    """A child's index, by identity: siblings without ids can be equal."""
    return list(map(id, parent.children)).index(id(child))


def mention(node: Node) -> str:
    """How a message names a node."""
    if node.id is not None:
        return f"{node.type} {quote(node.id)}"
    return node.type if node.name is None else f"{node.type} named {quote(node.name)}"
