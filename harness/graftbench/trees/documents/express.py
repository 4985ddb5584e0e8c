"""Edits of a stored document, spelt as a flawless reply in each dialect."""

from collections.abc import Iterable, Iterator

from graftbench.core.canonical import Json, same
from graftbench.trees.documents.codec import child_lists, encode, stored
from graftbench.trees.documents.fields import Path, get, has, leaves, pointer
from graftbench.trees.documents.format import DocumentFormat
from graftbench.trees.edits import (
    Edit,
    Inapplicable,
    Insert,
    Move,
    Remove,
    RemoveAttribute,
    SetAttribute,
    apply_edits,
)
from graftbench.trees.node import Node

Op = dict[str, Json]


def patch_ops(tree: Node, edits: Iterable[Edit], format: DocumentFormat) -> list[Op]:
    ops: list[Op] = []
    for before, edit, after in _played(tree, edits):
        match edit:
            case Insert(node=node):
                ops.append(
                    {"op": "insert", "node": encode(node, format, anchors=True), **_anchor(edit, after)}
                )
            case Move(id):
                ops.append({"op": "move", "id": id, **_anchor(edit, after)})
            case SetAttribute(id):
                changed = _changed(edit, before, after, format)
                ops += [{"op": "set-attribute", "id": id, "key": ".".join(p), "value": v} for p, v in changed]
            case RemoveAttribute(id, key):
                ops.append({"op": "remove-attribute", "id": id, "key": key})
            case _:
                ops.append({"op": "remove", "id": edit.id})
    return ops


def tool_calls(tree: Node, edits: Iterable[Edit], format: DocumentFormat) -> list[tuple[str, Op]]:
    calls: list[tuple[str, Op]] = []
    for before, edit, after in _played(tree, edits):
        match edit:
            case Insert(parent, index, node):
                calls.append(
                    ("insertNode", {"parentId": parent, "index": index, "node": encode(node, format)})
                )
            case Move(id, parent, index):
                calls.append(("moveNode", {"nodeId": id, "newParentId": parent, "index": index}))
            case SetAttribute(id):
                changed = _changed(edit, before, after, format)
                calls += [
                    ("setAttribute", {"nodeId": id, "key": ".".join(p), "value": v}) for p, v in changed
                ]
            case RemoveAttribute(id, key):
                calls.append(("removeAttribute", {"nodeId": id, "key": key}))
            case _:
                calls.append(("removeNode", {"nodeId": edit.id}))
    return calls


def rfc6902_ops(tree: Node, edits: Iterable[Edit], format: DocumentFormat) -> list[Op]:
    import jsonpatch

    ops: list[Op] = []
    for before, edit, after in _played(tree, edits):
        if format.table:
            ops += jsonpatch.make_patch(stored(before, format), stored(after, format)).patch
        elif isinstance(edit, Insert) and edit.node.id and before.trail(edit.parent)[-1].children:
            path = _locate(after, edit.node.id, format)
            ops.append({"op": "add", "path": path, "value": encode(edit.node, format)})
        elif isinstance(edit, Move) and before.trail(edit.id)[-2].id == edit.parent:
            source, path = (_locate(state, edit.id, format) for state in (before, after))
            ops.append({"op": "move", "from": source, "path": path})
        elif isinstance(edit, Remove):
            ops.append({"op": "remove", "path": _locate(before, edit.id, format)})
        elif isinstance(edit, SetAttribute):
            at, changed = _locate(before, edit.id, format), _changed(edit, before, after, format)
            ops += [{"op": "add", "path": at + pointer(path), "value": value} for path, value in changed]
        else:
            ops += jsonpatch.make_patch(encode(before, format), encode(after, format)).patch
    return ops


def _played(tree: Node, edits: Iterable[Edit]) -> Iterator[tuple[Node, Edit, Node]]:
    for edit in edits:
        before, tree = tree, apply_edits(tree, [edit])
        yield before, edit, tree


def _changed(
    edit: SetAttribute, before: Node, after: Node, format: DocumentFormat
) -> list[tuple[Path, Json]]:
    """The inner fields that change, or the whole value where fields come or go."""
    old, new = before.trail(edit.id)[-1].attributes, {edit.key: edit.value}
    if has(old, [edit.key]) and dict(leaves({edit.key: old[edit.key]})).keys() == dict(leaves(new)).keys():
        return [(path, value) for path, value in leaves(new) if not same(value, get(old, path))]
    return [((edit.key,), encode(after.trail(edit.id)[-1], format)[edit.key])]


def _anchor(edit: Insert | Move, after: Node) -> dict[str, str]:
    """A neighbour where there is one, since in a view the last child shown need not be the last."""
    siblings = after.trail(edit.parent)[-1].children
    if len(siblings) == 1:
        return {"parentId": edit.parent}
    side, neighbour = ("after", siblings[edit.index - 1]) if edit.index else ("before", siblings[1])
    if neighbour.id is None:
        raise Inapplicable(f'no node beside position {edit.index + 1} of "{edit.parent}" has an id')
    return {side: neighbour.id}


def _locate(tree: Node, id: str, format: DocumentFormat) -> str:
    node, path = tree, ""
    for step in tree.trail(id)[1:]:
        for field, children in child_lists(node, format).items():
            if (index := next((at for at, child in enumerate(children) if child is step), None)) is not None:
                node, path = step, path + pointer((*field, index))
    return path
