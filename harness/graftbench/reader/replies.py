"""Edits, put in the form of reply that was asked for."""

from collections.abc import Mapping, Sequence
from typing import Literal

from graftbench.core.canonical import Json, compact
from graftbench.reader.messages import Call, object_in
from graftbench.reader.system import System
from graftbench.reader.unsolved import Missing
from graftbench.trees.edits import (
    Edit,
    Insert,
    Move,
    RemoveAttribute,
    focus_of,
    with_ids,
)
from graftbench.trees.express import patch_op, tool_call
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
    return [patch_op(edit, _anchor(edit, anchors.get(index))) for index, edit in enumerate(edits)]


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


def _anchor(edit: Edit, before: str | None) -> dict[str, str]:
    if before is not None:
        return {"before": before}
    return {"parentId": edit.parent} if isinstance(edit, Insert | Move) else {}


def _call(edit: Edit) -> Call:
    if isinstance(edit, RemoveAttribute) or (isinstance(edit, Insert) and edit.node.children):
        raise Missing(f"a tool for this {edit.kind}")
    name, arguments = tool_call(edit)
    # The reader says where before what. Later requests of a recorded rehearsal hold these very bytes.
    place = {"parentId": edit.parent, "index": edit.index} if isinstance(edit, Insert) else {}
    return Call(name, compact(place | arguments))
