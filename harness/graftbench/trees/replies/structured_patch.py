"""The anchored patch under `response_format: json_schema`, in the subset that all providers accept.

That subset has an object at the root, no optional field, no open object and no recursion. So attributes are
a list of pairs, a json value travels as text, and an insert makes one node, whose children follow it.
"""

from collections.abc import Iterator, Sequence
from itertools import count

from graftbench.core.canonical import BadJson, Json, compact, loads
from graftbench.trees.formats import read_json
from graftbench.trees.issues import Rejected, quote, rejected
from graftbench.trees.node import Node
from graftbench.trees.patch import BadOp, apply_patch, run_ops
from graftbench.trees.replies.patch import ops_of
from graftbench.trees.replies.protocol import KnownEdit, ReplyFormat, Target, is_list_of_ops, json_in

_INSTRUCTIONS = """\
## Your reply: a structured patch
A structured patch is a JSON object {"ops": [...]}, whose operations address nodes by id. They are applied \
in order, and if one fails, none is applied. There are six:
- {"op": "set-attribute", "id": ID, "key": KEY, "value": VALUE}
- {"op": "remove-attribute", "id": ID, "key": KEY}
- {"op": "set-name", "id": ID, "name": NAME}
- {"op": "remove", "id": ID}
- {"op": "insert", "node": NODE, PLACE}
- {"op": "move", "id": ID, PLACE}
PLACE is exactly one of "before": SIBLING_ID, "after": SIBLING_ID, or "parentId": PARENT_ID, which makes \
the node that parent's last child.
NODE is {"type": TYPE, "name": NAME or null, "id": ID, "attributes": [{"key": KEY, "value": VALUE}]}. \
Insert its children afterwards, one at a time.
Every KEY is spelt as in the grammar. Write the VALUE of a json attribute as a string that holds its JSON.
Keep every existing id, and give each new node an id that is not in use. Send the patch and nothing else.
"""


def _object(**properties: Json) -> dict[str, Json]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _op(op: str, **fields: Json) -> dict[str, Json]:
    return _object(op={"type": "string", "enum": [op]}, **fields)


_TEXT = {"type": "string"}
_VALUE = {"anyOf": [_TEXT, {"type": "number"}, {"type": "boolean"}]}
_NODE = _object(
    type=_TEXT,
    name={"anyOf": [_TEXT, {"type": "null"}]},
    id=_TEXT,
    attributes={"type": "array", "items": _object(key=_TEXT, value=_VALUE)},
)
_PLACES = ({"before": _TEXT}, {"after": _TEXT}, {"parentId": _TEXT})
_OPS = [
    _op("set-attribute", id=_TEXT, key=_TEXT, value=_VALUE),
    _op("remove-attribute", id=_TEXT, key=_TEXT),
    _op("set-name", id=_TEXT, name=_TEXT),
    _op("remove", id=_TEXT),
    *(_op("insert", node=_NODE, **place) for place in _PLACES),
    *(_op("move", id=_TEXT, **place) for place in _PLACES),
]
_SCHEMA = _object(ops={"type": "array", "items": {"anyOf": _OPS}})
_RESPONSE_FORMAT = {
    "type": "json_schema",
    "json_schema": {"name": "patch", "strict": True, "schema": _SCHEMA},
}


class StructuredPatch(ReplyFormat):
    name = "structured-patch"
    title = "structured patch"
    closing = "Reply with the structured patch."
    instructions = _INSTRUCTIONS
    response_format = _RESPONSE_FORMAT
    edits_stored = False

    def is_well_formed(self, text: str, target: Target) -> bool:
        data = json_in(text)
        return isinstance(data, dict) and is_list_of_ops(data.get("ops"))

    def apply(self, text: str, target: Target) -> Node | Rejected:
        """A refusal, a cut or a server that ignores the schema escapes it, so nothing is taken on trust."""
        ops = _anchored(text, target)
        return ops if isinstance(ops, Rejected) else apply_patch(target.tree, ops, target.grammar)

    def write(self, known: KnownEdit, target: Target) -> str:
        return compact({"ops": list(_Translator(target).structured(ops_of(known, target)))})

    def anchored_ops(self, text: str, target: Target) -> Sequence[Json]:
        ops = _anchored(text, target)
        return () if isinstance(ops, Rejected) else ops


def _anchored(text: str, target: Target) -> list[Json] | Rejected:
    data = read_json(text, "(patch)")
    if isinstance(data, Rejected):
        return data
    if not (isinstance(data, dict) and isinstance(data.get("ops"), list)):
        return rejected(
            "invalid-patch", ('A structured patch must be an object with an array "ops".'), "(patch)"
        )
    ops, translator = list[Json](), _Translator(target)
    return run_ops(data["ops"], lambda op: ops.append(translator.anchored(op))) or ops


class _Translator:
    """Between the two spellings of one patch's ops, which it must be given in order."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._inserted: dict[str, str] = {}
        """The type of each node that the patch has made."""

    def anchored(self, op: dict[str, Json]) -> dict[str, Json]:
        match op:
            case {"op": "set-attribute", "id": str(id), "key": str(key), "value": value}:
                return op | {"value": self._decoded(self._type_of(id), key, value)}
            case {"op": "insert", "node": {"type": str(type), **fields}}:
                self._inserted[str(fields.get("id"))] = type
                pairs = fields.get("attributes", [])
                if not isinstance(pairs, list) or not all(map(_is_pair, pairs)):
                    raise BadOp('"attributes" must be an array of objects with a "key" and a "value".')
                attributes = {p["key"]: self._decoded(type, p["key"], p["value"]) for p in pairs}
                given = {key: value for key, value in op["node"].items() if (key, value) != ("name", None)}
                return op | {"node": given | {"attributes": attributes}}
        return op

    def structured(self, ops: Sequence[dict[str, Json]]) -> Iterator[dict[str, Json]]:
        for op in ops:
            if op["op"] == "insert":
                node = op["node"]
                type, id = node["type"], node.get("id") or self._unused_id()
                self._inserted[id] = type
                values = node.get("attributes", {}).items()
                pairs = [{"key": key, "value": self._encoded(type, key, value)} for key, value in values]
                yield op | {"node": {"type": type, "name": node.get("name"), "id": id, "attributes": pairs}}
                children = node.get("children", ())
                yield from self.structured([{"op": "insert", "node": c, "parentId": id} for c in children])
            elif op["op"] == "set-attribute":
                yield op | {"value": self._encoded(self._type_of(op["id"]), op["key"], op["value"])}
            else:
                yield op

    def _decoded(self, type: str | None, key: str, value: Json) -> Json:
        try:
            return loads(value) if isinstance(value, str) and self._holds_json(type, key) else value
        except BadJson as error:
            raise BadOp(f"The value of {quote(key)} must be a string that holds JSON: {error}.") from None

    def _encoded(self, type: str | None, key: str, value: Json) -> Json:
        return compact(value) if self._holds_json(type, key) else value

    def _holds_json(self, type: str | None, key: str) -> bool:
        """A view may hide a node's type. Then any type that has the key speaks for it."""
        types = self._target.grammar.types
        owners = [types[type]] if type in types else types.values()
        return any(key in owner.attributes and owner.attributes[key].type == "json" for owner in owners)

    def _type_of(self, id: str) -> str | None:
        node = self._target.tree.find(id)
        return self._inserted.get(id) or (node.type if node else None)

    def _unused_id(self) -> str:
        ids = (f"new{number}" for number in count(1))
        return next(id for id in ids if self._type_of(id) is None)


def _is_pair(pair: Json) -> bool:
    return isinstance(pair, dict) and isinstance(pair.get("key"), str) and "value" in pair
