"""RFC 6902 JSON Patch, applied all or nothing to a tree's JSON form."""

import json
import re

from graftbench.core.canonical import Json, same
from graftbench.trees.formats import MAX_TEXT, from_stored, to_stored
from graftbench.trees.grammar import Grammar
from graftbench.trees.issues import Rejected, listing, quote
from graftbench.trees.node import Node
from graftbench.trees.ops import BadOp, field, run_ops, text_field
from graftbench.trees.validate import TOO_DEEP

_OPS = ("add", "remove", "replace", "move", "copy")
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")


def apply_rfc6902(tree: Node, text: str | Json, grammar: Grammar) -> Node | Rejected:
    """A valid tree after a JSON Patch, or why not. No patch raises."""
    document = _Document(to_stored(tree, grammar))
    return run_ops(text, document.apply) or from_stored(document.data, grammar, tree)


class _Document:
    def __init__(self, data: Json) -> None:
        # A round trip, because ops can reach into json values, which are shared with the tree.
        self.data: Json = json.loads(json.dumps(data))
        self._copied = 0

    def apply(self, op: dict[str, Json]) -> None:
        import jsonpatch
        import jsonpointer

        name = op.get("op")
        if name not in (*_OPS, "test"):
            fault = f"There is no op {quote(name)}." if "op" in op else 'An op needs "op".'
            raise BadOp(f"{fault} Ops: {listing(_OPS)}.")
        path = _pointer(op, "path")
        if name == "test":
            if not same(field(op, "value"), _resolve(self.data, path)):
                raise BadOp(f"The value at {quote(path)} is not the one tested for.")
            return
        try:
            self._check(op, path)
            self.data = jsonpatch.apply_patch(self.data, [op], in_place=True)
        except RecursionError:
            raise BadOp(TOO_DEEP) from None
        except (jsonpatch.JsonPatchException, jsonpointer.JsonPointerException, TypeError, ValueError):
            _check_target(self.data, path)
            raise BadOp(f"{quote(name)} cannot be applied at {quote(path)}.") from None

    def _check(self, op: dict[str, Json], path: str) -> None:
        """The library's own messages print the whole document, and do not say what would work."""
        if op["op"] in ("add", "replace"):
            field(op, "value")
        if op["op"] in ("remove", "replace"):
            _resolve(self.data, path)
        if op["op"] in ("move", "copy"):
            value = _resolve(self.data, source := _pointer(op, "from"))
            if op["op"] == "move" and path.startswith(source + "/"):
                raise BadOp('"path" cannot lie inside "from". Remove the value, then add it.')
            # Each copy can double the document.
            self._copied += len(json.dumps(value)) if op["op"] == "copy" else 0
            if self._copied > MAX_TEXT:
                raise BadOp(f"A patch copies at most {MAX_TEXT:,} characters.")
        if op["op"] in ("add", "copy"):
            _check_target(self.data, path)


def _pointer(op: dict[str, Json], key: str) -> str:
    pointer = text_field(op, key)
    if pointer[:1] not in ("", "/") or re.search("~(?![01])", pointer):
        raise BadOp(f'"{key}" must be a JSON Pointer such as "/children/0/name", not {quote(pointer)}.')
    return pointer


def _resolve(data: Json, pointer: str) -> Json:
    parts = pointer.split("/")
    for depth, part in enumerate(parts[1:], 1):
        key = part.replace("~1", "/").replace("~0", "~")
        if isinstance(data, dict) and key in data:
            data = data[key]
        elif isinstance(data, list) and _INDEX.fullmatch(key) and int(key) < len(data):
            data = data[int(key)]
        else:
            raise BadOp(f"There is nothing at {quote('/'.join(parts[: depth + 1]))}. {_holds(data)}")
    return data


def _check_target(data: Json, pointer: str) -> None:
    parent, slash, key = pointer.rpartition("/")
    container = _resolve(data, parent)
    if not slash or isinstance(container, dict):
        return
    fits = isinstance(container, list) and (
        key == "-" or (_INDEX.fullmatch(key) and int(key) <= len(container))
    )
    if not fits:
        raise BadOp(f"Nothing can go at {quote(pointer)}. {_holds(container)}")


def _holds(container: Json) -> str:
    if isinstance(container, dict):
        return f'The object there has: {listing(container)}. "add" a missing member whole.'
    if isinstance(container, list):
        return f"The array there has length {len(container)}, and indexes count from 0."
    return f"The value there is {quote(container)}, which has no members."
