"""Edits, put in the form of reply that was asked for."""

from collections.abc import Mapping, Sequence
from typing import Literal

from graftbench.canonical import Json, compact
from graftbench.reader.excuses import Missing
from graftbench.reader.messages import Call, object_in
from graftbench.reader.system import System
from graftbench.trees.edits import (
    Edit,
    Insert,
    Move,
    Remove,
    RemoveAttribute,
    SetAttribute,
    SetName,
    focus_of,
    with_ids,
)
from graftbench.trees.formats import serialise
from graftbench.trees.node import Node
from graftbench.trees.validate import validate


def fenced_json(value: Json) -> str:
    # Backticks are escaped, here and in HTML, because three in a value would close the fence.
    return "```json\n" + compact(value).replace("`", "\\u0060") + "\n```"


def fenced_tree(tree: Node, system: System) -> str:
    # HTML cannot write a tree that breaks its grammar. JSON can, and the feedback then ends the attempt.
    as_html = system.format == "html" and isinstance(validate(tree, system.grammar), Node)
    format: Literal["json", "html"] = "html" if as_html else "json"
    text = serialise(tree, system.grammar, format).replace("`", "&#96;" if as_html else "\\u0060")
    return f"```{format}\n{text}```"


def patch_ops(edits: Sequence[Edit], anchors: Mapping[int, str]) -> list[dict[str, Json]]:
    return [_op(edit, anchors.get(index)) for index, edit in enumerate(edits)]


def next_calls(edits: Sequence[Edit], results: Sequence[tuple[Call, str]]) -> list[Call]:
    """The calls still to make, one for each edit, up to the first that needs an id no result has given."""
    real: dict[str | None, str] = {}
    for edit, (call, result) in zip(edits, results, strict=False):
        answer = object_in(result)
        if answer.get("ok") is not True:
            raise Missing(f"a way round the failure of {call.name}")
        if isinstance(edit, Insert):
            real[edit.node.id] = str(answer.get("nodeId"))
    calls: list[Call] = []
    awaited: set[str | None] = set()
    for edit in edits[len(results) :]:
        if awaited.intersection(focus_of(edit)):
            break
        calls.append(_call(with_ids(edit, lambda id: real.get(id, id))))
        if isinstance(edit, Insert):
            awaited.add(edit.node.id)
    return calls


def _op(edit: Edit, before: str | None) -> dict[str, Json]:
    match edit:
        case SetAttribute(id, key, value):
            return {"op": "set-attribute", "id": id, "key": key, "value": value}
        case RemoveAttribute(id, key):
            return {"op": "remove-attribute", "id": id, "key": key}
        case SetName(id, name):
            return {"op": "set-name", "id": id, "name": name}
        case Insert(parent, _, node):
            return {"op": "insert", "node": node.to_data()} | _placement(parent, before)
        case Move(id, parent):
            return {"op": "move", "id": id} | _placement(parent, before)
        case _:
            return {"op": "remove", "id": edit.id}


def _placement(parent: str, before: str | None) -> dict[str, Json]:
    return {"parentId": parent} if before is None else {"before": before}


def _call(edit: Edit) -> Call:
    match edit:
        case SetAttribute(id, key, value):
            return Call("setAttribute", compact({"nodeId": id, "key": key, "value": value}))
        case SetName(id, name):
            return Call("setName", compact({"nodeId": id, "name": name}))
        case Remove(id):
            return Call("removeNode", compact({"nodeId": id}))
        case Move(id, parent, index):
            return Call("moveNode", compact({"nodeId": id, "newParentId": parent, "index": index}))
        case Insert(parent, index, node) if not node.children:
            fields = {key: value for key, value in node.to_data().items() if key != "id"}
            return Call("insertNode", compact({"parentId": parent, "index": index} | fields))
        case _:
            raise Missing(f"a tool for this {edit.kind}")
