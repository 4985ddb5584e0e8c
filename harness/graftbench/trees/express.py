"""Known edits, written in each reply format. Edits apply in order, and each sees the ones before."""

from collections.abc import Iterable, Iterator

from graftbench.canonical import Json
from graftbench.trees.edits import (
    Edit,
    Inapplicable,
    Insert,
    Move,
    Remove,
    RemoveAttribute,
    SetAttribute,
    SetName,
    apply_edits,
)
from graftbench.trees.node import Node, position

Operation = dict[str, Json]


def as_patch(tree: Node, edits: Iterable[Edit]) -> list[Operation]:
    return [_anchored(before, edit) for before, edit in _each(tree, edits)]


def as_rfc6902(tree: Node, edits: Iterable[Edit]) -> list[Operation]:
    return [operation for before, edit in _each(tree, edits) for operation in _pointed(before, edit)]


def as_tool_calls(tree: Node, edits: Iterable[Edit]) -> list[tuple[str, Operation]]:
    """Raises Inapplicable for what no single call can do: removing an attribute, or inserting a subtree."""
    return [_call(edit) for _, edit in _each(tree, edits)]


def _each(tree: Node, edits: Iterable[Edit]) -> Iterator[tuple[Node, Edit]]:
    for edit in edits:
        before, tree = tree, apply_edits(tree, [edit])
        yield before, edit


def _anchored(tree: Node, edit: Edit) -> Operation:
    match edit:
        case SetAttribute(id, key, value):
            return {"op": "set-attribute", "id": id, "key": key, "value": value}
        case SetName(id, name):
            return {"op": "set-name", "id": id, "name": name}
        case Remove(id):
            return {"op": "remove", "id": id}
        case Insert(parent, index, node):
            return {"op": "insert", "node": node.to_data(), **_anchor(tree, parent, index)}
        case Move(id, parent, index):
            return {"op": "move", "id": id, **_anchor(apply_edits(tree, [Remove(id)]), parent, index)}
        case _:
            return {"op": "remove-attribute", "id": edit.id, "key": edit.key}


def _anchor(tree: Node, parent: str, index: int) -> dict[str, str]:
    siblings = tree.trail(parent)[-1].children
    if index == len(siblings):
        return {"parentId": parent}
    if (following := siblings[index].id) is not None:
        return {"before": following}
    if index and (preceding := siblings[index - 1].id) is not None:
        return {"after": preceding}
    raise Inapplicable("no sibling beside that place has an id")


def _pointed(tree: Node, edit: Edit) -> list[Operation]:
    if isinstance(edit, Insert):
        return [_added(tree, edit.parent, edit.index, edit.node)]
    path, node = _pointer(tree, edit.id)
    match edit:
        case SetAttribute(_, key, value) if not node.attributes:
            return [{"op": "add", "path": f"{path}/attributes", "value": {key: value}}]
        case SetAttribute(_, key, value):
            op = "replace" if key in node.attributes else "add"
            return [{"op": op, "path": f"{path}/attributes/{key}", "value": value}]
        case RemoveAttribute(_, key):
            return [{"op": "remove", "path": f"{path}/attributes/{key}"}]
        case SetName(_, name):
            return [{"op": "add" if node.name is None else "replace", "path": f"{path}/name", "value": name}]
        case Move(id, parent, index):
            target, _ = _pointer(apply_edits(tree, [Remove(id)]), parent)
            if f"{target}/".startswith(f"{path}/"):
                # The parent slides into the node's old place, and the RFC forbids a move below its own path.
                return [
                    {"op": "remove", "path": path},
                    _added(apply_edits(tree, [Remove(id)]), parent, index, node),
                ]
            before, old = _pointer(tree, parent)
            room = [] if old.children else [{"op": "add", "path": f"{before}/children", "value": []}]
            return [*room, {"op": "move", "from": path, "path": f"{target}/children/{index}"}]
        case _:
            return [{"op": "remove", "path": path}]


def _added(tree: Node, parent: str, index: int, node: Node) -> Operation:
    path, holder = _pointer(tree, parent)
    if holder.children:
        return {"op": "add", "path": f"{path}/children/{index}", "value": node.to_data()}
    return {"op": "add", "path": f"{path}/children", "value": [node.to_data()]}


def _pointer(tree: Node, id: str) -> tuple[str, Node]:
    trail = tree.trail(id)
    return "".join(f"/children/{index}" for index in map(position, trail, trail[1:])), trail[-1]


def _call(edit: Edit) -> tuple[str, Operation]:
    match edit:
        case SetAttribute(id, key, value):
            return "setAttribute", {"nodeId": id, "key": key, "value": value}
        case SetName(id, name):
            return "setName", {"nodeId": id, "name": name}
        case Remove(id):
            return "removeNode", {"nodeId": id}
        case Move(id, parent, index):
            return "moveNode", {"nodeId": id, "newParentId": parent, "index": index}
        case Insert(parent, index, node) if not node.children:
            fields = {key: value for key, value in node.to_data().items() if key != "id"}
            return "insertNode", {"parentId": parent, "index": index, **fields}
        case _:
            raise Inapplicable("no one tool call makes this edit")
