"""The edits that lead from one tree to another: what a reply really did, whatever it was asked to do.

Nodes are matched by id. No edit changes a type, clears a name or reaches a node without an id, so a node
that underwent one of those is removed and inserted again, with everything in it.
"""

from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from graftbench.core.canonical import same
from graftbench.trees.edits import Edit, Insert, Move, Remove, RemoveAttribute, SetAttribute, SetName
from graftbench.trees.node import Node
from graftbench.trees.places import by_id, places


def edits_between(before: Node, after: Node) -> list[Edit]:
    """Edits that turn `before` into `after`, with as few moves as will do.

    The root cannot be inserted again: such changes to the root itself, and to its id, are left out.
    """
    if before is after or before.id is None:
        return []
    return _Recovery(before, replace(after, id=before.id)).edits()


class _Recovery:
    def __init__(self, before: Node, after: Node) -> None:
        self._before, self._after = before, after
        self._places = places(before, after)
        self._old, self._new = map(by_id, self._places)
        self._kept = self._old.keys() & self._new.keys()
        self._drop_what_cannot_be_edited()
        self._rows: dict[str | None, list[Hashable]] = {}
        """The children of each parent, as the edits so far leave them."""

    def edits(self) -> list[Edit]:
        emptied: list[Edit] = []
        removals = list(self._removals(self._before, emptied))
        return [*removals, *self._update(self._after), *emptied]

    def _drop_what_cannot_be_edited(self) -> None:
        pending = [place.node for side in self._places for place in side[1:] if place.node.id is None]
        for id in self._kept - {self._before.id}:
            if not _editable(self._old[id].node, self._new[id].node):
                pending.append(self._old[id].node)
        while pending:
            node = pending.pop()
            for inner in node.walk():
                if inner.id in self._kept and inner.id != self._before.id:
                    self._kept.remove(inner.id)
                    pending += [self._old[inner.id].node, self._new[inner.id].node]

    def _holds_kept(self, node: Node) -> bool:
        return any(inner.id in self._kept for inner in node.walk())

    def _row(self, parent: Node) -> list[Hashable]:
        if parent.id not in self._rows:
            self._rows[parent.id] = [at if c.id is None else c.id for at, c in enumerate(parent.children)]
        return self._rows[parent.id]

    def _removals(self, parent: Node, emptied: list[Edit]) -> Iterator[Edit]:
        """What can go at once. A node that others must first move out of is added to `emptied`."""
        for child in parent.children:
            if child.id is None:
                continue
            if child.id in self._kept:
                if child is not self._new[child.id].node:
                    yield from self._removals(child, emptied)
            elif self._holds_kept(child):
                yield from self._removals(child, emptied)
                if parent.id in self._kept:
                    emptied.append(Remove(child.id))
            else:
                self._row(parent).remove(child.id)
                yield Remove(child.id)

    def _update(self, node: Node) -> Iterator[Edit]:
        """The edits within a node that is already where it belongs."""
        assert node.id is not None
        old = self._old[node.id].node if node.id in self._kept else replace(node, children=())
        if old is node:
            return
        yield from _content_edits(node.id, old, node)
        yield from self._arrange(node.id, old, node)
        for child in node.children:
            if child.id in self._kept or self._holds_kept(child):
                yield from self._update(child)

    def _arrange(self, parent: str, old: Node, new: Node) -> Iterator[Edit]:
        row, keys = self._row(old), _keys(old, new)
        if row == keys:
            return
        staying = _staying(row, keys)
        for at, (key, child) in enumerate(zip(keys, new.children, strict=True)):
            if key in staying:
                continue
            moved = child.id if child.id in self._kept else None
            if moved is not None:
                self._row(self._old[moved].parent or self._before).remove(moved)
            index = row.index(keys[at - 1]) + 1 if at else 0
            row.insert(index, key)
            if moved is not None:
                yield Move(moved, parent, index)
            else:
                yield Insert(parent, index, replace(child, children=()) if self._holds_kept(child) else child)


def _content_edits(id: str, old: Node, new: Node) -> Iterator[Edit]:
    if new.name is not None and new.name != old.name:
        yield SetName(id, new.name)
    if old.attributes is not new.attributes:
        yield from (RemoveAttribute(id, key) for key in old.attributes if key not in new.attributes)
        for key, value in new.attributes.items():
            if key not in old.attributes or not same(old.attributes[key], value):
                yield SetAttribute(id, key, value)


def _editable(old: Node, new: Node) -> bool:
    if old is new:
        return True
    unreachable = sum(child.id is None for child in old.children)
    return (
        old.type == new.type
        and (old.name is None or new.name is not None)
        and (not unreachable or sum(isinstance(key, int) for key in _keys(old, new)) == unreachable)
    )


def _keys(old: Node, new: Node) -> list[Hashable]:
    """For each new child: its id, or else the index of the old child that it equals, or else a new key."""
    waiting = [(at, child) for at, child in enumerate(old.children) if child.id is None][::-1]
    keys: list[Hashable] = []
    for child in new.children:
        if child.id is not None:
            keys.append(child.id)
        else:
            keys.append(waiting.pop()[0] if waiting and waiting[-1][1] == child else object())
    return keys


def _staying(row: Sequence[Hashable], keys: Sequence[Hashable]) -> set[Hashable]:
    """The most children that are already in order. Those without an id are among them: they cannot move."""
    common = set(row) & set(keys)

    def ranked(children: Sequence[Hashable]) -> dict[Hashable, tuple[int, int]]:
        ranks, fixed = {}, 0
        for at, key in enumerate(key for key in children if key in common):
            fixed += isinstance(key, int)
            ranks[key] = fixed, at
        return ranks

    was = ranked(row)
    # The longest increasing subsequence: ends[n] is the least last rank of one with n + 1 members.
    ends: list[int] = []
    lasts: list[Hashable] = []
    previous: dict[Hashable, Hashable] = {}
    for key, (fixed, _) in ranked(keys).items():
        if was[key][0] == fixed:
            length = bisect_left(ends, was[key][1])
            previous[key] = lasts[length - 1] if length else None
            ends[length : length + 1], lasts[length : length + 1] = [was[key][1]], [key]
    staying, last = set[Hashable](), lasts[-1] if lasts else None
    while last is not None:
        staying.add(last)
        last = previous[last]
    return staying
