"""Mutation tools: five calls that edit one live tree. A call that fails changes nothing."""

from collections.abc import Mapping

from graftbench.canonical import Json
from graftbench.trees.edits import (
    Edit,
    Inapplicable,
    Insert,
    Move,
    Remove,
    SetAttribute,
    SetName,
    apply_edits,
)
from graftbench.trees.grammar import Grammar
from graftbench.trees.node import MAX_DEPTH, Node
from graftbench.trees.validate import WANTED, fits, listed, quote, too_deep

_STRING = {"type": "string"}
_INDEX = {"type": "integer", "description": "The place among the parent's children, counted from 0."}
_PRIMITIVES = [_STRING, {"type": "number"}, {"type": "boolean"}, {"type": "null"}]
# Gemini refuses a tool whose array has no item schema.
_VALUE = {"anyOf": [*_PRIMITIVES, {"type": "array", "items": {"anyOf": _PRIMITIVES}}, {"type": "object"}]}
_PYTHON_TYPES = {"string": str, "integer": int, "object": dict}


def _tool(name: str, description: str, required: dict[str, Json], /, **optional: Json) -> dict[str, Json]:
    parameters = {"type": "object", "properties": required | optional, "required": list(required)}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


MUTATION_TOOLS = (
    _tool(
        "insertNode",
        "Add a node with no children, and get its id. Without an index it goes last.",
        {"parentId": _STRING, "type": _STRING},
        index=_INDEX,
        name=_STRING,
        attributes={"type": "object", "additionalProperties": _VALUE},
    ),
    _tool(
        "setAttribute", "Set one attribute of a node.", {"nodeId": _STRING, "key": _STRING, "value": _VALUE}
    ),
    _tool("setName", "Set the name of a node.", {"nodeId": _STRING, "name": _STRING}),
    _tool(
        "moveNode",
        "Move a node with all that it holds. The index is counted after the node is taken out.",
        {"nodeId": _STRING, "newParentId": _STRING, "index": _INDEX},
    ),
    _tool("removeNode", "Remove a node with all that it holds.", {"nodeId": _STRING}),
)
_SCHEMAS = {tool["function"]["name"]: tool["function"]["parameters"] for tool in MUTATION_TOOLS}


class Workbench:
    def __init__(self, tree: Node, grammar: Grammar) -> None:
        self.tree = tree
        self._start, self._grammar = tree, grammar
        self._minted = 0

    def call(self, name: str, arguments: Json) -> dict[str, Json]:
        try:
            edit = self._edit(name, _checked(name, arguments))
            tree = apply_edits(self.tree, [edit])
            if isinstance(edit, Insert | Move) and too_deep(tree):
                raise Inapplicable(f"a tree may be at most {MAX_DEPTH} levels deep")
        except Inapplicable as error:
            return {"ok": False, "error": f"Nothing changed: {error}."}
        self.tree = tree
        if isinstance(edit, Insert) and edit.node.id:
            self._minted = int(edit.node.id[1:])
            return {"ok": True, "message": "Inserted.", "nodeId": edit.node.id}
        return {"ok": True, "message": "Done."}

    def _edit(self, name: str, given: dict[str, Json]) -> Edit:
        if name == "insertNode":
            return self._insert(given)
        id, node = given["nodeId"], self._node(given["nodeId"])
        if name == "setAttribute":
            self._allow(node.type, {given["key"]: given["value"]})
            return SetAttribute(id, given["key"], given["value"])
        if name == "setName":
            return SetName(id, given["name"])
        if node is self.tree:
            raise Inapplicable("the root cannot be removed or moved")
        if name == "removeNode":
            return Remove(id)
        parent = self._node(given["newParentId"])
        if node.find(given["newParentId"]):
            raise Inapplicable("a node cannot be moved into its own subtree")
        self._hold(parent, node.type, given["index"], sum(child is not node for child in parent.children))
        return Move(id, given["newParentId"], given["index"])

    def _insert(self, given: dict[str, Json]) -> Insert:
        parent, type, attributes = self._node(given["parentId"]), given["type"], given.get("attributes", {})
        if type not in self._grammar.types:
            raise Inapplicable(f"{quote(type)} is not a type; the types are {listed(self._grammar.types)}")
        index = given.get("index", len(parent.children))
        self._hold(parent, type, index, len(parent.children))
        self._allow(type, attributes)
        number, taken = self._minted + 1, self._start.ids() | self.tree.ids()
        while f"m{number}" in taken:
            number += 1
        return Insert(given["parentId"], index, Node(type, given.get("name"), f"m{number}", attributes))

    def _node(self, id: str) -> Node:
        if node := self.tree.find(id):
            return node
        raise Inapplicable(f"no node has the id {quote(id)}")

    def _hold(self, parent: Node, type: str, index: int, siblings: int) -> None:
        allowed = self._grammar.types[parent.type].children
        if type not in allowed:
            raise Inapplicable(f"type {parent.type} cannot hold {type}; it holds {listed(allowed)}")
        if not 0 <= index <= siblings:
            raise Inapplicable(f"the index must be from 0 to {siblings}")

    def _allow(self, type: str, attributes: Mapping[str, Json]) -> None:
        declared = self._grammar.types[type].attributes
        for key, value in attributes.items():
            if key not in declared:
                raise Inapplicable(f"type {type} has no attribute {quote(key)}; it has {listed(declared)}")
            if not fits(value, declared[key].type):
                raise Inapplicable(f"{quote(key)} must be {WANTED[declared[key].type]}, not {quote(value)}")


def _checked(name: str, arguments: Json) -> dict[str, Json]:
    """The arguments, if they fit the tool's schema. A null for an optional one means that it is left out."""
    if name not in _SCHEMAS:
        raise Inapplicable(f"there is no tool {quote(name)}; the editing tools are {listed(_SCHEMAS)}")
    if not isinstance(arguments, dict):
        raise Inapplicable("the arguments must be a JSON object")
    properties, required = _SCHEMAS[name]["properties"], _SCHEMAS[name]["required"]
    given = {key: value for key, value in arguments.items() if value is not None or key in required}
    if missing := [key for key in required if key not in given]:
        raise Inapplicable(f"{name} needs {listed(missing)}")
    for key, value in given.items():
        if key not in properties:
            raise Inapplicable(f"{name} takes no {quote(key)}; it takes {listed(properties)}")
        if (wanted := properties[key].get("type")) and type(value) is not _PYTHON_TYPES[wanted]:
            raise Inapplicable(f"{key} must be of type {wanted}")
    return given
