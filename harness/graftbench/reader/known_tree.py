"""What a request lets the reader know of the tree: all of it, or the parts that views and tools showed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from graftbench.core.canonical import Json
from graftbench.reader.unsolved import Missing
from graftbench.trees.edits import Edit, Insert, Move, Remove, RemoveAttribute, SetAttribute, SetName
from graftbench.trees.node import Node


@dataclass(slots=True, eq=False)
class Known:
    """One node, as far as it has been seen."""

    id: str
    type: str
    name: str | None = None
    attributes: dict[str, Json] | None = None
    """None while the node has only been seen collapsed."""
    parent: "Known | None" = None
    children: list["Known"] = field(default_factory=list)
    count: int = 0
    """How many children it really has."""
    listed: bool = False
    """Whether `children` holds them all, in their order."""

    def walk(self) -> Iterator["Known"]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += node.children[::-1]

    def all_attributes(self) -> dict[str, Json]:
        if self.attributes is None:
            raise self.gap("attributes")
        return self.attributes

    def all_children(self) -> list["Known"]:
        if not self.listed:
            raise self.gap("children")
        return self.children

    def gap(self, what: str) -> Missing:
        return Missing(f'the {what} of "{self.id}"', closed=(self.id,), queries=(self.query,))

    @property
    def query(self) -> str:
        """The search most likely to return this node."""
        return " ".join([self.type, self.name or "", *map(str, (self.attributes or {}).values())]).strip()

    @property
    def complete(self) -> bool:
        """Whether it has been seen in full, and so has everything below it."""
        return all(node.listed and node.attributes is not None for node in self.walk())

    def to_node(self) -> Node:
        children = tuple(child.to_node() for child in self.all_children())
        return Node(self.type, self.name, self.id, dict(self.all_attributes()), children)


class KnownTree:
    def __init__(self) -> None:
        self.root: Known | None = None
        self.nodes: dict[str, Known] = {}

    def top(self) -> Known:
        if self.root is None:
            raise Missing("the tree")
        return self.root

    def node(self, id: str) -> Known:
        if id not in self.nodes:
            raise Missing(f'the node "{id}"')
        return self.nodes[id]

    def tree(self) -> Node | None:
        """The tree itself, if all of it is known."""
        return self.root.to_node() if self.root and self.root.complete else None

    @property
    def whole(self) -> bool:
        """Whether every node has been seen, if only collapsed."""
        return self.root is not None and all(node.listed for node in self.nodes.values())

    def see(self, shown: Mapping[str, Json]) -> None:
        """Take in a tree, a view or an expanded node, in the JSON form. One with a new root starts afresh."""
        if shown.get("id") in self.nodes:
            self._learn(shown, self.nodes[shown["id"]].parent)
        else:
            self.nodes = {}
            self.root = self._learn(shown, None)

    def apply(self, edit: Edit) -> Edit | None:
        """Follow an edit as far as it touches what is known. Returns the edit that undoes it, if known."""
        if isinstance(edit, Insert):
            if edit.parent in self.nodes:
                self._attach(self._learn(edit.node.to_data(), None), self.nodes[edit.parent], edit.index)
            return Remove(edit.node.id) if edit.node.id else None
        node = self.nodes.get(edit.id)
        if node is None:
            return None
        if isinstance(edit, SetName):
            old, node.name = node.name, edit.name
            return None if old is None else SetName(node.id, old)
        if isinstance(edit, SetAttribute | RemoveAttribute):
            return _change_attribute(node, edit)
        return self._relocate(node, edit) if isinstance(edit, Move | Remove) else None

    def _relocate(self, node: Known, edit: Move | Remove) -> Edit | None:
        parent = node.parent
        destination = self.nodes.get(edit.parent) if isinstance(edit, Move) else None
        if parent is None or (destination and destination in node.walk()):
            return None
        index = parent.children.index(node)
        del parent.children[index]
        parent.count -= 1
        if isinstance(edit, Move) and destination:
            self._attach(node, destination, edit.index)
        else:
            self._forget(node)
        if not parent.listed:
            return None
        if isinstance(edit, Move):
            return Move(node.id, parent.id, index)
        return Insert(parent.id, index, node.to_node()) if node.complete else None

    def _attach(self, node: Known, parent: Known, index: int) -> None:
        node.parent = parent
        parent.children.insert(index, node)
        parent.count += 1

    def _forget(self, node: Known) -> None:
        for gone in node.walk():
            self.nodes.pop(gone.id, None)

    def _learn(self, shown: Mapping[str, Json], parent: Known | None) -> Known:
        id = shown.get("id") or f"unmarked-{len(self.nodes)}"
        node = self.nodes.get(id)
        if node is None or node.parent is not parent:
            if node is not None:
                self.apply(Remove(id))
            node = self.nodes[id] = Known(id, shown["type"], parent=parent)
        node.name = shown.get("name")
        if shown.get("collapsed"):
            self._count_children(node, [], shown.get("childCount", 0))
        else:
            node.attributes = dict(shown.get("attributes", ()))
            children = [self._learn(child, node) for child in shown.get("children", ())]
            self._count_children(node, children, shown.get("omittedChildren", 0))
        return node

    def _count_children(self, node: Known, shown: list[Known], omitted: int) -> None:
        """Earlier knowledge of the children is kept only where it agrees with what is shown now."""
        count = len(shown) + omitted
        if omitted and node.count == count:
            together = list(dict.fromkeys([*node.children, *shown]))
            if len(together) <= count:
                node.children = together
                return
        for child in set(node.children).difference(shown) if node.children else ():
            self._forget(child)
        node.children, node.count, node.listed = shown, count, not omitted


def _change_attribute(node: Known, edit: SetAttribute | RemoveAttribute) -> Edit | None:
    attributes = node.attributes
    if attributes is None:
        return None
    had = edit.key in attributes
    undo = (
        SetAttribute(node.id, edit.key, attributes[edit.key]) if had else RemoveAttribute(node.id, edit.key)
    )
    if isinstance(edit, SetAttribute):
        attributes[edit.key] = edit.value
    else:
        attributes.pop(edit.key, None)
    return undo
