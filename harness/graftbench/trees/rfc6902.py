"""JSON Patch (RFC 6902) on the JSON form of a tree."""

from copy import deepcopy

import jsonpatch
import jsonpointer

from graftbench.canonical import MAX_NESTING, Json, compact, nests_deeper, same
from graftbench.trees.grammar import Grammar
from graftbench.trees.issues import Rejected
from graftbench.trees.node import Node
from graftbench.trees.operations import BadOperation, apply_each, whole
from graftbench.trees.validate import quote, validate

MAX_COPIED = 2_000_000
"""Characters that one patch may copy. Without a bound, thirty copies of the root would fill memory."""


def apply_rfc6902(tree: Node, patch: Json, grammar: Grammar) -> Node | Rejected:
    document: Json = deepcopy(tree.to_data())
    copied = 0

    def apply(operation: dict[str, Json]) -> None:
        nonlocal document, copied
        try:
            if operation.get("op") == "copy":
                copied += len(compact(jsonpointer.resolve_pointer(document, operation["from"])))
            if copied > MAX_COPIED:
                raise BadOperation(f"A patch may copy at most {MAX_COPIED} characters.")
            document = jsonpatch.apply_patch(document, [deepcopy(operation)], in_place=True)
            # The library compares as Python does, which takes true for 1.
            if operation["op"] == "test" and not same(
                jsonpointer.resolve_pointer(document, operation["path"]), operation["value"]
            ):
                raise jsonpatch.JsonPatchTestFailed
        except BadOperation:
            raise
        except (
            Exception
        ) as error:  # Malformed operations surface as anything from KeyError to RecursionError.
            raise BadOperation(_why(operation, error)) from None

    if rejected := apply_each(patch, apply):
        return rejected
    if nests_deeper(document, MAX_NESTING):
        return whole("invalid-patch", f"The result is nested more than {MAX_NESTING} levels deep.")
    return validate(document, grammar)


def _why(operation: dict[str, Json], error: Exception) -> str:
    """In our own words: the library's hold whole subtrees, and change with its version."""
    what = f"{quote(operation.get('op'))} at {quote(operation.get('path'))}"
    if isinstance(error, jsonpatch.JsonPatchTestFailed):
        return f"{what} found another value."
    if isinstance(error, jsonpatch.JsonPatchConflict | jsonpointer.JsonPointerException):
        return f"{what} points at a place that does not exist; add an absent container whole."
    return (
        f'{what} is malformed; give "op" (add, remove, replace, move or copy), "path", and "value" or "from".'
    )
