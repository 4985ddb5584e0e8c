"""The mutation tools on a stored document, which has fields and no names."""

import copy

from graftbench.core.canonical import Json
from graftbench.trees.documents.codec import Unreadable
from graftbench.trees.documents.fields import put
from graftbench.trees.documents.format import DocumentFormat
from graftbench.trees.documents.patch import Draft
from graftbench.trees.issues import quote
from graftbench.trees.node import Node
from graftbench.trees.ops import BadOp


def _tool(name: str, description: str, optional: tuple[str, ...] = (), /, **properties: Json) -> Json:
    required = [key for key in properties if key not in optional]
    parameters = {"type": "object", "properties": properties, "required": required}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


def document_tools(any_value: dict[str, Json]) -> tuple[dict[str, Json], ...]:
    node = {"type": "string", "description": "The node's id."}
    parent = {"type": "string", "description": "The id of the node to put it in."}
    key = {"type": "string", "description": "The field. For one inside an object, a path with dots."}
    index = {"type": "integer", "minimum": 0}
    stored = "The new node as the document stores it, with any children."
    return (
        _tool(
            "insertNode",
            "Add a node. The result gives its id.",
            ("index",),
            parentId=parent,
            index=index | {"description": "Its place among the children, from 0. Leave out to put it last."},
            node={"type": "object", "additionalProperties": True, "description": stored},
        ),
        _tool(
            "setAttribute",
            "Give one field of a node a value.",
            nodeId=node,
            key=key,
            value=any_value | {"description": "The field's whole new value."},
        ),
        _tool("removeAttribute", "Delete one field of a node.", nodeId=node, key=key),
        _tool(
            "moveNode",
            "Move a node, with everything in it.",
            nodeId=node,
            newParentId=parent,
            index=index | {"description": "Its place among the children once it has been taken out, from 0."},
        ),
        _tool("removeNode", "Delete a node, with everything in it.", nodeId=node),
    )


def call_tool(tree: Node, name: str, given: dict[str, Json], format: DocumentFormat) -> tuple[Node, Json]:
    """The tree after a call whose arguments fit its tool, and what to tell the model. Raises BadOp."""
    draft, given, id = Draft(tree, format), copy.deepcopy(given), given.get("nodeId", "")
    result = {"message": "Done."}
    if name == "insertNode":
        result["nodeId"] = draft.unused_id()
        _put(
            draft,
            put(given["node"], [format.anchor], result["nodeId"]),
            given["parentId"],
            given.get("index"),
        )
    elif name == "moveNode":
        _put(draft, draft.take(id), given["newParentId"], given["index"])
    elif name == "setAttribute":
        draft.set(id, given["key"], given["value"])
    elif name == "removeAttribute":
        draft.unset(id, given["key"])
    else:
        draft.take(id)
    try:
        return draft.tree(), result
    except Unreadable as error:
        raise BadOp(str(error)) from None


def field_value(tree: Node, id: str, key: str, format: DocumentFormat) -> Json:
    """What the field that a call names holds now; None if there is none."""
    try:
        return Draft(tree, format).value(id, key)
    except BadOp:
        return None


def _put(draft: Draft, node: dict[str, Json], parent: str, index: float | None) -> None:
    siblings = draft.children(parent)
    index = len(siblings) if index is None else index
    if not 0 <= index <= len(siblings):
        raise BadOp(f'"index" must be from 0 to {len(siblings)} in {quote(parent)}, not {quote(index)}.')
    draft.insert(node, siblings, int(index))
