"""Edits, put in the form of reply that was asked for."""

from collections.abc import Sequence

from graftbench.core.canonical import compact
from graftbench.reader.messages import Call, object_in
from graftbench.reader.unsolved import Missing
from graftbench.trees.edits import (
    Edit,
    Insert,
    RemoveAttribute,
    focus_of,
    with_ids,
)
from graftbench.trees.express import tool_call
from graftbench.trees.node import Node
from graftbench.trees.replies import KnownEdit, ReplyFormat, Target
from graftbench.trees.validate import validate


def fenced(text: str) -> str:
    # Backticks are escaped, because under edition 1's rule three in a value would close the fence.
    label, backtick = ("html", "&#96;") if text.startswith("<") else ("json", "\\u0060")
    return f"```{label}\n{text.replace('`', backtick)}\n```"


def written(format: ReplyFormat, known: KnownEdit, target: Target) -> str:
    # HTML cannot write a tree that breaks its grammar. JSON can, and the feedback then ends the attempt.
    if (
        known.after
        and target.format == "html"
        and not isinstance(validate(known.after, target.grammar), Node)
    ):
        target = target._replace(format="json")
    return format.write(known, target)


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


def _call(edit: Edit) -> Call:
    if isinstance(edit, RemoveAttribute) or (isinstance(edit, Insert) and edit.node.children):
        raise Missing(f"a tool for this {edit.kind}")
    name, arguments = tool_call(edit)
    # The reader says where before what. Later requests of a recorded rehearsal hold these very bytes.
    place = {"parentId": edit.parent, "index": edit.index} if isinstance(edit, Insert) else {}
    return Call(name, compact(place | arguments))
