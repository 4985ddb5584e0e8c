"""The edits that a task can ask for. Expected trees are computed from these, never written out."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import ClassVar, TypeAlias, get_args

from graftbench.core.canonical import Json
from graftbench.trees.node import Node, position


@dataclass(frozen=True, slots=True)
class SetAttribute:
    kind: ClassVar[str] = "set-attribute"
    id: str
    key: str
    value: Json


@dataclass(frozen=True, slots=True)
class RemoveAttribute:
    kind: ClassVar[str] = "remove-attribute"
    id: str
    key: str


@dataclass(frozen=True, slots=True)
class RestoreAttribute:
    """Put back what the attribute held before the previous step, in the model's own tree."""

    kind: ClassVar[str] = "restore-attribute"
    id: str
    key: str


@dataclass(frozen=True, slots=True)
class SetName:
    kind: ClassVar[str] = "set-name"
    id: str
    name: str


@dataclass(frozen=True, slots=True)
class Remove:
    kind: ClassVar[str] = "remove-node"
    id: str


@dataclass(frozen=True, slots=True)
class Insert:
    kind: ClassVar[str] = "insert-node"
    parent: str
    index: int
    node: Node
    creates: str | None = None
    """The stand-in id by which later steps refer to the new node, whatever id the model gives it."""


@dataclass(frozen=True, slots=True)
class Move:
    kind: ClassVar[str] = "move-node"
    id: str
    parent: str
    index: int
    """Counted from 0, after the node is detached."""


Edit: TypeAlias = SetAttribute | RemoveAttribute | RestoreAttribute | SetName | Remove | Insert | Move

EDIT_KINDS: Mapping[str, type[Edit]] = {cls.kind: cls for cls in get_args(Edit)}


class Inapplicable(ValueError):
    """The tree has no place for this edit."""


def focus_of(edit: Edit) -> tuple[str, ...]:
    """The nodes that an edit names."""
    if isinstance(edit, Insert):
        return (edit.parent,)
    return (edit.id, edit.parent) if isinstance(edit, Move) else (edit.id,)


def with_ids(edit: Edit, real: Callable[[str], str]) -> Edit:
    if all(real(id) == id for id in focus_of(edit)):
        return edit
    if isinstance(edit, Insert):
        return replace(edit, parent=real(edit.parent))
    if isinstance(edit, Move):
        return replace(edit, id=real(edit.id), parent=real(edit.parent))
    return replace(edit, id=real(edit.id))


def apply_edits(tree: Node, edits: Iterable[Edit]) -> Node:
    """The tree after the edits, in order. Raises Inapplicable; the grammar is not consulted."""
    for edit in edits:
        tree = _apply(tree, edit)
    return tree


def edit_to_data(edit: Edit) -> dict[str, Json]:
    data = {"kind": edit.kind} | {field.name: getattr(edit, field.name) for field in fields(edit)}
    return (data | {"node": edit.node.to_data()}) if isinstance(edit, Insert) else data


def edit_from_data(data: Mapping[str, Json]) -> Edit:
    values = {key: Node.from_data(v) if key == "node" else v for key, v in data.items() if key != "kind"}
    cls: Callable[..., Edit] = EDIT_KINDS[data["kind"]]
    return cls(**values)


def _apply(tree: Node, edit: Edit) -> Node:
    if isinstance(edit, Insert):
        return _attach(tree, edit.parent, edit.index, edit.node)
    trail = _trail(tree, edit.id)
    node = trail[-1]
    match edit:
        case SetAttribute(key=key, value=value):
            attributes = {**node.attributes, key: value}
            return _swap(trail, Node(node.type, node.name, node.id, attributes, node.children))
        case RemoveAttribute(key=key):
            return _swap(
                trail, replace(node, attributes={k: v for k, v in node.attributes.items() if k != key})
            )
        case SetName(name=name):
            return _swap(trail, replace(node, name=name))
        case Remove():
            return _detach(trail)
        case Move(parent=parent, index=index):
            return _attach(_detach(trail), parent, index, node)
        case RestoreAttribute():
            raise Inapplicable("there is no earlier step to restore from")


def _trail(tree: Node, id: str) -> tuple[Node, ...]:
    if trail := tree.trail(id):
        return trail
    raise Inapplicable(f'there is no node "{id}"')


def _swap(trail: tuple[Node, ...], new: Node) -> Node:
    for depth in range(len(trail) - 1, 0, -1):
        parent = trail[depth - 1]
        at = position(parent, trail[depth])
        children = (*parent.children[:at], new, *parent.children[at + 1 :])
        new = Node(parent.type, parent.name, parent.id, parent.attributes, children)
    return new


def _detach(trail: tuple[Node, ...]) -> Node:
    if len(trail) == 1:
        raise Inapplicable("the root cannot be removed or moved")
    parent, node = trail[-2:]
    return _swap(trail[:-1], replace(parent, children=tuple(c for c in parent.children if c is not node)))


def _attach(tree: Node, parent_id: str, index: int, node: Node) -> Node:
    trail = _trail(tree, parent_id)
    siblings = trail[-1].children
    if not 0 <= index <= len(siblings):
        raise Inapplicable(f'"{parent_id}" has no position {index + 1}')
    return _swap(trail, replace(trail[-1], children=(*siblings[:index], node, *siblings[index:])))
