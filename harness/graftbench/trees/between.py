"""The edits that lead from one tree to another."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from graftbench.canonical import same
from graftbench.trees.edits import Edit, Insert, Move, Remove, RemoveAttribute, SetAttribute, SetName
from graftbench.trees.node import Node


def edits_between(before: Node, after: Node) -> list[Edit]:
    """What happened, with a moved node as one Move.

    Applied in order they give `after`, as long as every node has an id, no id changed its type and no name
    was cleared. No edit can say those things, so the list is then incomplete.
    """
    if before.id is None or before.id != after.id or before == after:
        return []
    return list(_Route(before, after).edits())


class _Route:
    def __init__(self, before: Node, after: Node) -> None:
        self._before, self._after = before, after
        self._old = {node.id: node for node in before.walk() if node.id is not None}
        self._kept = {n.id for n in after.walk() if n.id in self._old and self._old[n.id].type == n.type}
        self._parent = {child.id: node.id for node in before.walk() for child in node.children}
        self._lists: dict[str | None, list[str | None]] = {}

    def edits(self) -> Iterator[Edit]:
        gone = [
            n for id, n in self._old.items() if id not in self._kept and self._parent.get(id) in self._kept
        ]
        # A node is removed last if something has to be moved out of it first.
        emptied = [node for node in gone if not self._kept.isdisjoint(node.ids())]
        for node in gone:
            if node.id is not None and node not in emptied:
                self._children(self._parent[node.id]).remove(node.id)
                yield Remove(node.id)
        yield from self._visit(self._after)
        yield from (Remove(node.id) for node in emptied if node.id is not None)

    def _children(self, id: str | None) -> list[str | None]:
        """The ids under a node, as the edits so far have left them."""
        if id not in self._lists:
            self._lists[id] = [child.id for child in self._old[id].children] if id in self._old else []
        return self._lists[id]

    def _visit(self, node: Node) -> Iterator[Edit]:
        if node.id is None or (node.id in self._kept and self._old[node.id] == node):
            return
        if node.id in self._kept:
            yield from _own_changes(node.id, self._old[node.id], node)
        current, wanted = self._children(node.id), [child.id for child in node.children]
        blocks = SequenceMatcher(None, list(current), wanted, autojunk=False).get_matching_blocks()
        settled = {place for _, start, size in blocks for place in range(start, start + size)}
        index, later = 0, []
        for place, child in enumerate(node.children):
            whole = False
            if place in settled and child.id in current[index:]:
                index = current.index(child.id, index)
            elif child.id is not None and child.id in self._kept:
                siblings = self._children(self._parent[child.id])
                index -= siblings is current and current.index(child.id) < index
                siblings.remove(child.id)
                current.insert(index, child.id)
                yield Move(child.id, node.id, index)
            else:
                whole = child.id is None or self._kept.isdisjoint(child.ids())
                current.insert(index, child.id)
                yield Insert(node.id, index, child if whole else replace(child, children=()))
            index += 1
            if not whole:
                later.append(child)
        for child in later:
            yield from self._visit(child)


def _own_changes(id: str, old: Node, new: Node) -> Iterator[Edit]:
    if new.name is not None and new.name != old.name:
        yield SetName(id, new.name)
    for key, value in new.attributes.items():
        if key not in old.attributes or not same(old.attributes[key], value):
            yield SetAttribute(id, key, value)
    yield from (RemoveAttribute(id, key) for key in old.attributes if key not in new.attributes)
