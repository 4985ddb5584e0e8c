"""Edits spelt as a flawless reply in each dialect. Each raises Inapplicable where there is no spelling."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count

from graftbench.core.canonical import Json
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
    with_ids,
)
from graftbench.trees.node import Node, position

Op = dict[str, Json]
Call = tuple[str, dict[str, Json]]


def as_patch(tree: Node, edits: Iterable[Edit]) -> list[Op]:
    return [patch_op(edit, _anchor(edit, after)) for _, edit, after in _played(tree, edits)]


def as_rfc6902(tree: Node, edits: Iterable[Edit]) -> list[Op]:
    return [op for before, edit, _ in _played(tree, edits) for op in _pointed(edit, before)]


def as_tool_calls(tree: Node, edits: Iterable[Edit]) -> list[Call]:
    """The calls for a new Workbench on this tree: it assigns the ids of inserted nodes."""
    taken = tree.ids()
    minted = (id for number in count(1) if (id := f"m{number}") not in taken)
    assigned: dict[str | None, str] = {}
    calls: list[Call] = []

    def insert(parent: str, index: int, node: Node) -> None:
        calls.append(tool_call(Insert(parent, index, node)))
        id = assigned[node.id] = next(minted)
        for at, child in enumerate(node.children):
            insert(id, at, child)

    for _, edit, _ in _played(tree, edits):
        match with_ids(edit, lambda id: assigned.get(id, id)):
            case Insert(parent, index, node):
                insert(parent, index, node)
            case other:
                calls.append(tool_call(other))
    return calls


def tool_call(edit: Edit) -> Call:
    """An insert makes one node, without its children."""
    match edit:
        case Insert(parent, index, node):
            optional = {key: value for key, value in node.to_data().items() if key in ("name", "attributes")}
            return "insertNode", {"parentId": parent, "type": node.type, "index": index} | optional
        case SetAttribute(id, key, value):
            return "setAttribute", {"nodeId": id, "key": key, "value": value}
        case SetName(id, name):
            return "setName", {"nodeId": id, "name": name}
        case Move(id, parent, index):
            return "moveNode", {"nodeId": id, "newParentId": parent, "index": index}
        case Remove(id):
            return "removeNode", {"nodeId": id}
        case _:
            raise Inapplicable("no tool removes an attribute")


def _played(tree: Node, edits: Iterable[Edit]) -> Iterator[tuple[Node, Edit, Node]]:
    """Each edit between the trees before and after it. No dialect can remove an absent attribute."""
    for edit in edits:
        before, tree = tree, apply_edits(tree, [edit])
        if not isinstance(edit, RemoveAttribute) or edit.key in before.trail(edit.id)[-1].attributes:
            yield before, edit, tree


def patch_op(edit: Edit, anchor: Mapping[str, str]) -> Op:
    """`anchor` places an insert or a move."""
    match edit:
        case SetAttribute(id, key, value):
            return {"op": "set-attribute", "id": id, "key": key, "value": value}
        case RemoveAttribute(id, key):
            return {"op": "remove-attribute", "id": id, "key": key}
        case SetName(id, name):
            return {"op": "set-name", "id": id, "name": name}
        case Insert(node=node):
            return {"op": "insert", "node": node.to_data(), **anchor}
        case Move(id):
            return {"op": "move", "id": id, **anchor}
        case _:
            return {"op": "remove", "id": edit.id}


def _anchor(edit: Edit, after: Node) -> dict[str, str]:
    if not isinstance(edit, Insert | Move):
        return {}
    siblings, index = after.trail(edit.parent)[-1].children, edit.index
    if index == len(siblings) - 1:
        return {"parentId": edit.parent}
    if (following := siblings[index + 1].id) is not None:
        return {"before": following}
    if index and (preceding := siblings[index - 1].id) is not None:
        return {"after": preceding}
    raise Inapplicable(f'no node beside position {index + 1} of "{edit.parent}" has an id to anchor to')


def _pointed(edit: Edit, tree: Node) -> list[Op]:
    if isinstance(edit, Insert):
        return [_add_child(tree, edit.parent, edit.index, edit.node)]
    node, path = _locate(tree, edit.id)
    match edit:
        case SetAttribute(key=key, value=value) if node.attributes:
            op = "replace" if key in node.attributes else "add"
            return [{"op": op, "path": f"{path}/attributes/{key}", "value": value}]
        case SetAttribute(key=key, value=value):
            return [{"op": "add", "path": f"{path}/attributes", "value": {key: value}}]
        case RemoveAttribute(key=key):
            return [{"op": "remove", "path": f"{path}/attributes/{key}"}]
        case SetName(name=name):
            return [{"op": "add" if node.name is None else "replace", "path": f"{path}/name", "value": name}]
        case Move(id, parent, index):
            detached = apply_edits(tree, [Remove(id)])
            target = f"{_locate(detached, parent)[1]}/children/{index}"
            # The RFC refuses a target that reads as inside the source, even where it is the next sibling.
            if target.startswith(path + "/"):
                return [{"op": "remove", "path": path}, _add_child(detached, parent, index, node)]
            holder, at = _locate(tree, parent)
            opening: list[Op] = (
                [] if holder.children else [{"op": "add", "path": f"{at}/children", "value": []}]
            )
            return [*opening, {"op": "move", "from": path, "path": target}]
        case _:
            return [{"op": "remove", "path": path}]


def _add_child(tree: Node, parent_id: str, index: int, node: Node) -> Op:
    parent, path = _locate(tree, parent_id)
    if parent.children:
        return {"op": "add", "path": f"{path}/children/{index}", "value": node.to_data()}
    return {"op": "add", "path": f"{path}/children", "value": [node.to_data()]}


def _locate(tree: Node, id: str) -> tuple[Node, str]:
    trail = tree.trail(id)
    return trail[-1], "".join(f"/children/{index}" for index in map(position, trail, trail[1:]))
