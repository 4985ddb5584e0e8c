"""The mutation tools: one live tree, edited a call at a time. A call that fails changes nothing."""

import copy
from collections.abc import Callable, Mapping
from functools import cache

from graftbench.core.canonical import BadJson, Json, compact, loads
from graftbench.core.editions import NEWEST, Edition
from graftbench.trees.documents.tools import call_tool, document_tools, field_value
from graftbench.trees.edits import Insert, Move, Remove, SetAttribute, SetName, apply_edits
from graftbench.trees.grammar import Grammar, ValueType, fits
from graftbench.trees.issues import MAX_MESSAGE, clip, listing, quote
from graftbench.trees.node import MAX_DEPTH, Node, mention
from graftbench.trees.ops import BadOp
from graftbench.trees.validate import TOO_DEEP, unknown_attribute, unknown_type, wrong_child, wrong_value

_PRIMITIVES = [{"type": name} for name in ("string", "number", "boolean", "null")]
# Gemini refuses a tool whose arrays have no item schema.
_FLAT_VALUE = {
    "anyOf": [
        *_PRIMITIVES,
        {"type": "array", "items": {"anyOf": _PRIMITIVES}},
        {"type": "object", "additionalProperties": {"anyOf": _PRIMITIVES}},
    ]
}


def _nested_value(arrays: int = 4) -> dict[str, Json]:
    """An object may hold anything. Arrays in arrays are spelt out, since not all providers take recursion."""
    inner = [{"type": "array", "items": _nested_value(arrays - 1)}] if arrays else []
    return {"anyOf": [*_PRIMITIVES, *inner, {"type": "object", "additionalProperties": True}]}


def _text(description: str) -> dict[str, Json]:
    return {"type": "string", "description": description}


def _index(description: str) -> dict[str, Json]:
    return {"type": "integer", "minimum": 0, "description": description}


def _tool(tool: str, description: str, required: list[str], /, **properties: Json) -> dict[str, Json]:
    parameters = {"type": "object", "properties": properties, "required": required}
    return {
        "type": "function",
        "function": {"name": tool, "description": description, "parameters": parameters},
    }


@cache
def mutation_tools(edition: Edition) -> tuple[dict[str, Json], ...]:
    value = _nested_value() if edition.nested_tool_values else _FLAT_VALUE
    return (
        _tool(
            "insertNode",
            "Add one node, with no children. The result gives the id that it was assigned.",
            ["parentId", "type"],
            parentId=_text("The id of the node to put it in."),
            type=_text("The new node's type."),
            index=_index("Its place among the children, from 0. Leave out to put it last."),
            name=_text("Its name. Leave out for none."),
            attributes={
                "type": "object",
                "additionalProperties": edition.nested_tool_values or value,
                "description": "Its attributes, by their declared keys, with no data- prefix.",
            },
        ),
        _tool(
            "setAttribute",
            "Give one attribute of a node a value.",
            ["nodeId", "key", "value"],
            nodeId=_text("The node's id."),
            key=_text("The attribute, by its declared key, with no data- prefix."),
            value=value | {"description": "The value, of the attribute's declared type."},
        ),
        _tool(
            "setName",
            "Give a node a name.",
            ["nodeId", "name"],
            nodeId=_text("The node's id."),
            name=_text("The new name."),
        ),
        _tool(
            "moveNode",
            "Move a node, with everything in it.",
            ["nodeId", "newParentId", "index"],
            nodeId=_text("The node's id."),
            newParentId=_text("The id of the node to put it in."),
            index=_index("Its place among the children once it has been taken out, from 0."),
        ),
        _tool(
            "removeNode", "Delete a node, with everything in it.", ["nodeId"], nodeId=_text("The node's id.")
        ),
    )


DOCUMENT_TOOLS = document_tools(_nested_value())
"""The tools for a stored document."""

_DOCUMENT_PARAMETERS = {tool["function"]["name"]: tool["function"]["parameters"] for tool in DOCUMENT_TOOLS}
_PARAMETERS = {tool["function"]["name"]: tool["function"]["parameters"] for tool in mutation_tools(NEWEST)}
_KINDS: Mapping[str, tuple[str, Callable[[Json], bool]]] = {
    "string": ("a string", lambda value: isinstance(value, str)),
    "integer": ("a whole number", lambda value: fits(value, "number") and value == int(value)),
    "object": ("an object", lambda value: isinstance(value, dict)),
}

_SPELT: Mapping[str, tuple[type, ...]] = {
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
    "object": (dict,),
    "json": (dict, list),  # It can hold the text "12" as well as the number, so a scalar stays as it came.
}


class _Refused(Exception):
    """A call that cannot be carried out. The message is for the model."""


class LiveTree:
    """The tree that tool calls edit. It can lack a required attribute, so validate it when a round ends."""

    def __init__(self, tree: Node, grammar: Grammar) -> None:
        self.tree = tree
        self._start = tree
        self._grammar = grammar
        self._minted = 0
        self._parameters = _DOCUMENT_PARAMETERS if grammar.format else _PARAMETERS

    def call(self, name: str, arguments: Json) -> dict[str, Json]:
        """`{ok: true, message}`, with `nodeId` after an insert, or `{ok: false, error}`. No call raises."""
        try:
            given = _checked(name, arguments, self._parameters)
            if self._grammar.format:
                self.tree, result = call_tool(self.tree, name, given, self._grammar.format)
                return {"ok": True, **result}
            return {"ok": True, **_HANDLERS[name](self, given)}
        except (_Refused, BadOp) as error:
            return {"ok": False, "error": clip(str(error), MAX_MESSAGE)}

    def retyped(self, name: str, arguments: dict[str, Json]) -> dict[str, Json]:
        """The arguments in their declared types, as far as they spell such values.

        A call in XML has only text, which the server types by guessing: "12" arrives for 12, or the reverse.
        """
        schemas = self._parameters[name]["properties"] if name in self._parameters else {}
        given = {key: _as_type(value, schemas.get(key, {}).get("type")) for key, value in arguments.items()}
        match name, given:
            case "setAttribute", {"nodeId": str(id), "key": str(key), "value": value}:
                if self._grammar.format:
                    held = field_value(self.tree, id, key, self._grammar.format)
                    kinds: tuple[ValueType, ...] = ("string", "boolean", "number", "json")
                    given["value"] = _as_type(
                        value, next(kind for kind in kinds if fits(held, kind) or kind == "json")
                    )
                elif (node := self.tree.find(id)) and (
                    declared := self._grammar.types[node.type].attributes.get(key)
                ):
                    given["value"] = _as_type(value, declared.type)
        return given

    def _insert(self, arguments: dict[str, Json]) -> dict[str, Json]:
        trail, type = self._trail(arguments["parentId"]), arguments["type"]
        if type not in self._grammar.types:
            raise _Refused(unknown_type(type, self._grammar))
        count = len(trail[-1].children)
        index = self._slot(trail, Node(type), arguments.get("index", count), count)
        attributes = {k: self._value(type, k, v) for k, v in arguments.get("attributes", {}).items()}
        node = Node(type, arguments.get("name"), self._mint(), attributes)
        self.tree = apply_edits(self.tree, [Insert(arguments["parentId"], index, node)])
        return {"message": f"Inserted {mention(node)} in {mention(trail[-1])}.", "nodeId": node.id}

    def _set_attribute(self, arguments: dict[str, Json]) -> dict[str, Json]:
        node, key = self._trail(arguments["nodeId"])[-1], arguments["key"]
        value = self._value(node.type, key, arguments["value"])
        self.tree = apply_edits(self.tree, [SetAttribute(arguments["nodeId"], key, value)])
        return {"message": f"Set {key} on {mention(node)}."}

    def _set_name(self, arguments: dict[str, Json]) -> dict[str, Json]:
        node = self._trail(arguments["nodeId"])[-1]
        self.tree = apply_edits(self.tree, [SetName(arguments["nodeId"], arguments["name"])])
        return {"message": f"Renamed {mention(node)}."}

    def _move(self, arguments: dict[str, Json]) -> dict[str, Json]:
        node, trail = self._movable(arguments["nodeId"]), self._trail(arguments["newParentId"])
        if any(step is node for step in trail):
            raise _Refused(f"{mention(node)} cannot go into itself or into a node inside it.")
        count = sum(child is not node for child in trail[-1].children)
        index = self._slot(trail, node, arguments["index"], count)
        self.tree = apply_edits(self.tree, [Move(arguments["nodeId"], arguments["newParentId"], index)])
        return {"message": f"Moved {mention(node)} to index {index} of {mention(trail[-1])}."}

    def _remove(self, arguments: dict[str, Json]) -> dict[str, Json]:
        node = self._movable(arguments["nodeId"])
        self.tree = apply_edits(self.tree, [Remove(arguments["nodeId"])])
        return {"message": f"Removed {mention(node)}."}

    def _trail(self, id: str) -> tuple[Node, ...]:
        if trail := self.tree.trail(id):
            return trail
        raise _Refused(f"No node has the id {quote(id)}.")

    def _movable(self, id: str) -> Node:
        *above, node = self._trail(id)
        if not above:
            raise _Refused("The root cannot be removed or moved.")
        return node

    def _slot(self, trail: tuple[Node, ...], node: Node, index: float, count: int) -> int:
        parent = trail[-1]
        if node.type not in self._grammar.types[parent.type].children:
            raise _Refused(wrong_child(parent.type, node.type, self._grammar))
        if not 0 <= index <= count:
            raise _Refused(f'"index" must be from 0 to {count} in {mention(parent)}, not {quote(index)}.')
        if len(trail) + len(list(node.levels())) > MAX_DEPTH:
            raise _Refused(TOO_DEEP)
        return int(index)

    def _value(self, type: str, key: str, value: Json) -> Json:
        declared = self._grammar.types[type].attributes
        if key not in declared:
            raise _Refused(unknown_attribute(type, key, declared))
        if not fits(value, declared[key].type):
            raise _Refused(wrong_value(key, value, declared[key].type))
        return copy.deepcopy(value)

    def _mint(self) -> str:
        while True:
            self._minted += 1
            id = f"m{self._minted}"
            if not (self._start.find(id) or self.tree.find(id)):
                return id


def _as_type(value: Json, type: str | None) -> Json:
    if type == "string":
        return value if isinstance(value, str | None) else compact(value)
    if not isinstance(value, str) or type is None or type not in _SPELT:
        return value
    try:
        spelt = loads(value.lower() if type == "boolean" else value)  # Some templates write Python's True.
    except BadJson:
        return value
    return spelt if spelt.__class__ in _SPELT[type] else value


def _checked(name: str, arguments: Json, parameters: Mapping[str, Json]) -> dict[str, Json]:
    """The arguments, if they fit the tool's schema. A null for an optional one leaves it out."""
    if not isinstance(name, str) or name not in parameters:
        raise _Refused(f"There is no tool {quote(name)}. Tools: {listing(parameters)}.")
    properties, required = parameters[name]["properties"], parameters[name]["required"]
    if not isinstance(arguments, dict) or any(key not in arguments for key in required):
        raise _Refused(f"{name} needs an object with: {listing(required)}.")
    given = {key: value for key, value in arguments.items() if value is not None or key in required}
    for key, value in given.items():
        if key not in properties:
            raise _Refused(f"{name} takes no {quote(key)}. It takes: {listing(properties)}.")
        if "type" in properties[key]:
            wanted, holds = _KINDS[properties[key]["type"]]
            if not holds(value):
                raise _Refused(f'"{key}" must be {wanted}, not {quote(value)}.')
    return given


_HANDLERS: Mapping[str, Callable[[LiveTree, dict[str, Json]], dict[str, Json]]] = {
    "insertNode": LiveTree._insert,
    "setAttribute": LiveTree._set_attribute,
    "setName": LiveTree._set_name,
    "moveNode": LiveTree._move,
    "removeNode": LiveTree._remove,
}
