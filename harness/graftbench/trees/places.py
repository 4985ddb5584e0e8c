"""Where two trees can differ. Subtrees that they share are not entered, so a small edit is cheap to study."""

from typing import NamedTuple

from graftbench.trees.node import Node


class Place(NamedTuple):
    node: Node
    parent: Node | None
    position: int


def places(first: Node, second: Node) -> tuple[list[Place], list[Place]]:
    """The nodes of each tree, but for the insides of subtrees that both hold under the same parent."""
    found = [Place(first, None, 0)], [Place(second, None, 0)]
    _pair(first, second, found)
    return found


def by_id(found: list[Place]) -> dict[str, Place]:
    return {place.node.id: place for place in found if place.node.id is not None}


def _pair(first: Node, second: Node, found: tuple[list[Place], list[Place]]) -> None:
    if first is second:
        return
    partners = {child.id: child for child in second.children if child.id is not None}
    paired = {child.id: child for child in first.children if child.id is not None and child.id in partners}
    for parent, side in zip((first, second), found, strict=True):
        for position, child in enumerate(parent.children):
            side.append(Place(child, parent, position))
            if child.id not in paired:
                side += [Place(c, node, at) for node in child.walk() for at, c in enumerate(node.children)]
    for id, child in paired.items():
        _pair(child, partners[id], found)
