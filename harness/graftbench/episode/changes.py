"""Edits with the context that a sentence about them needs, for the echo and for subtasks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from graftbench.core.canonical import Json, compact
from graftbench.trees.edits import Edit, Insert, Move, RemoveAttribute, SetAttribute
from graftbench.trees.node import Node


class Change(NamedTuple):
    edit: Edit
    node: str
    parent: str = ""
    had: bool = False
    """Whether the attribute had a value before."""
    old: Json = None


def changes(edits: Iterable[Edit], before: Node, after: Node) -> Iterator[Change]:
    """Nodes are named as they were before, or as they are after if they are new."""

    def node(id: str) -> Node:
        return before.find(id) or after.find(id) or Node("node", id=id)

    for edit in edits:
        match edit:
            case Insert():
                yield Change(edit, mention(edit.node), mention(node(edit.parent)))
            case Move():
                yield Change(edit, mention(node(edit.id)), mention(node(edit.parent)))
            case SetAttribute() | RemoveAttribute():
                old = node(edit.id)
                yield Change(
                    edit, mention(old), had=edit.key in old.attributes, old=old.attributes.get(edit.key)
                )
            case _:
                yield Change(edit, mention(node(edit.id)))


def mention(node: Node) -> str:
    id = "no id" if node.id is None else f"id {compact(node.id)}"
    if node.name is None:
        return f"the {node.type} with {id}"
    return f"the {node.type} named {compact(node.name)} ({id})"
