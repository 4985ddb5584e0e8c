"""Anchored patches.

Between operations the tree may be anything, so the draft is the JSON form. Only the paths that an
operation touches are turned into it; the rest stay Nodes, shared with the base and not checked again.
"""

from copy import deepcopy

from graftbench.canonical import Json
from graftbench.trees.grammar import Grammar
from graftbench.trees.issues import Rejected
from graftbench.trees.node import Node, position
from graftbench.trees.operations import BadOperation, apply_each
from graftbench.trees.validate import listed, quote, validate

_OPS = ("set-attribute", "remove-attribute", "set-name", "remove", "insert", "move")
_ANCHORS = ("before", "after", "parentId")

Draft = dict[str, Json]


def apply_patch(tree: Node, patch: Json, grammar: Grammar) -> Node | Rejected:
    """A valid tree after all of a patch (text, or parsed JSON), or why none of it was applied."""
    root = _thaw(tree)
    return apply_each(patch, lambda operation: _apply(root, operation)) or validate(root, grammar)


def _apply(root: Draft, operation: dict[str, Json]) -> None:
    op = operation.get("op")
    if op not in _OPS:
        raise BadOperation(f'"op" must be one of {listed(_OPS)}, not {quote(op)}.')
    if op == "insert":
        if not isinstance(operation.get("node"), dict):
            raise BadOperation('An insert needs "node", a JSON object.')
        return _place(root, deepcopy(operation["node"]), operation)
    node, siblings, index = _resolve(root, operation, "id")
    if op == "set-name":
        node["name"] = _string(operation, "name")
    elif op in ("set-attribute", "remove-attribute"):
        _change_attribute(node, operation)
    elif siblings is None:
        raise BadOperation("The root cannot be removed or moved.")
    else:
        del siblings[index]
        if op == "move":
            anchor = next((operation[key] for key in _ANCHORS if operation.get(key) is not None), None)
            if isinstance(anchor, str) and _route(node, anchor) is not None:
                raise BadOperation("A node cannot be moved beside itself or into its own subtree.")
            _place(root, node, operation)
    return None


def _change_attribute(node: Draft, operation: dict[str, Json]) -> None:
    key, attributes = _string(operation, "key"), node.setdefault("attributes", {})
    if not isinstance(attributes, dict):
        raise BadOperation('The "attributes" of that node are not an object.')
    if operation["op"] == "set-attribute":
        if "value" not in operation:
            raise BadOperation('set-attribute needs a "value".')
        attributes[key] = deepcopy(operation["value"])
    elif key in attributes:
        del attributes[key]
    else:
        raise BadOperation(f"That node has no attribute {quote(key)} to remove.")


def _place(root: Draft, node: Draft, operation: dict[str, Json]) -> None:
    anchors = [key for key in _ANCHORS if key in operation]
    if len(anchors) != 1:
        raise BadOperation('Give exactly one of "before", "after" and "parentId".')
    anchor, siblings, index = _resolve(root, operation, anchors[0])
    if anchors == ["parentId"]:
        if not isinstance(anchor.setdefault("children", []), list):
            raise BadOperation('The "children" of that parent are not an array.')
        anchor["children"].append(node)
    elif siblings is None:
        raise BadOperation('The root has no siblings; use "parentId".')
    else:
        siblings.insert(index + (anchors == ["after"]), node)


def _string(operation: dict[str, Json], field: str) -> str:
    value = operation.get(field)
    if not isinstance(value, str):
        raise BadOperation(f'This operation needs "{field}", a string.')
    return value


def _resolve(root: Draft, operation: dict[str, Json], field: str) -> tuple[Draft, list[Json] | None, int]:
    """The node that a field names, ready to be changed; the list that holds it; and its index there."""
    route = _route(root, _string(operation, field))
    if route is None:
        raise BadOperation(f"No node has the id {quote(operation[field])}.")
    node, siblings, index = root, None, 0
    for index in route:
        siblings = node["children"]
        if isinstance(siblings[index], Node):
            siblings[index] = _thaw(siblings[index])
        node = siblings[index]
    return node, siblings, index


def _route(root: Draft, id: str) -> list[int] | None:
    """Child indexes down to the first node with this id. A loop, because a draft can be any depth."""
    route: list[int] = []
    pending: list[tuple[int, int, Json]] = [(0, 0, root)]
    while pending:
        depth, index, node = pending.pop()
        route[depth:] = [index]
        if isinstance(node, Node):
            if trail := node.trail(id):
                return route[1:] + list(map(position, trail, trail[1:]))
        elif isinstance(node, dict):
            if node.get("id") == id:
                return route[1:]
            if isinstance(node.get("children"), list):
                pending += reversed([(depth + 1, at, child) for at, child in enumerate(node["children"])])
    return None


def _thaw(node: Node) -> Draft:
    return Node(node.type, node.name, node.id, node.attributes).to_data() | {"children": list(node.children)}
