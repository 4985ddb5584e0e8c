"""Edits that were already made, read back from patches, tool calls and the application's echo."""

import re
from dataclasses import dataclass

from graftbench.core.canonical import Json
from graftbench.reader.known_tree import KnownTree
from graftbench.reader.messages import Call, object_in
from graftbench.reader.phrases import Text, pattern
from graftbench.reader.shown import is_node
from graftbench.reader.system import bullets
from graftbench.reader.unsolved import Missing, Unparsed
from graftbench.trees.edits import Edit, Insert, Move, Remove, RemoveAttribute, SetAttribute, SetName
from graftbench.trees.node import Node

_ECHO = re.compile(r"^Last edit\b.*((?:\n- .*)*)", re.MULTILINE)
_CHANGED = r"changed {key} from (?:no value|{literal:old}) to (?:no value|{literal:new}) on {node}"
_OTHER = r"(?P<verb>renamed|removed|inserted|moved) {node}(?: to {literal:name}| (?:as|to be) child .*)?"


@dataclass(frozen=True, slots=True)
class Change:
    id: str | None
    """The node that it was made to."""
    edit: Edit | None
    undo: Edit | None
    """Each is None where the request does not say enough."""


def follow(edit: Edit, known_tree: KnownTree) -> Change:
    return Change(edit.node.id if isinstance(edit, Insert) else edit.id, edit, known_tree.apply(edit))


def edit_of_op(op: Json, known_tree: KnownTree) -> Edit | None:
    match op:
        case {"op": "set-attribute", "id": str(id), "key": str(key), "value": value}:
            return SetAttribute(id, key, value)
        case {"op": "remove-attribute", "id": str(id), "key": str(key)}:
            return RemoveAttribute(id, key)
        case {"op": "set-name", "id": str(id), "name": str(name)}:
            return SetName(id, name)
        case {"op": "remove", "id": str(id)}:
            return Remove(id)
        case {"op": "insert", "node": node} if is_node(node):
            return Insert(*_place(op, None, known_tree), Node.from_data(node))
        case {"op": "move", "id": str(id)}:
            return Move(id, *_place(op, id, known_tree))
    return None


def edit_of_call(call: Call, result: str, known_tree: KnownTree) -> Edit | None:
    """None for a call that failed or that edits nothing. A new node's id is in the result alone."""
    answer = object_in(result)
    if answer.get("ok") is not True:
        return None
    match call.name, call.arguments:
        case "setAttribute", {"nodeId": str(id), "key": str(key), "value": value}:
            return SetAttribute(id, key, value)
        case "setName", {"nodeId": str(id), "name": str(name)}:
            return SetName(id, name)
        case "removeNode", {"nodeId": str(id)}:
            return Remove(id)
        case "moveNode", {"nodeId": str(id), "newParentId": str(parent), "index": int(index)}:
            return Move(id, parent, index)
        case "insertNode", {"parentId": str(parent), **rest} if is_node(
            node := rest | {"id": answer.get("nodeId")}
        ):
            given = rest.get("index")
            return Insert(
                parent, given if isinstance(given, int) else _end(parent, known_tree), Node.from_data(node)
            )
    return None


def split_echo(trailer: str) -> tuple[str | None, str]:
    """The lines of the echo, if there is one, and the rest of what follows a request."""
    echo = _ECHO.search(trailer)
    return (echo[1], trailer.replace(echo[0], "")) if echo else (None, trailer)


def echoed(lines: str) -> list[Change]:
    return [_echoed(line) for line in bullets(lines)]


def _echoed(line: str) -> Change:
    text = Text(line)
    sentence = " ".join(text.sentences)
    if pattern(r"made \d+ more changes").fullmatch(sentence):
        raise Missing("the rest of the last edit")
    said = pattern(_CHANGED).fullmatch(sentence) or pattern(_OTHER).fullmatch(sentence)
    node = text.node(said["node"]) if said else None
    if said is None or node is None or (id := node.id or node.label) is None:
        raise Unparsed(line)
    match said.groupdict().get("verb", "").lower():
        case "":
            key = text.key(said["key"])
            new, old = (
                SetAttribute(id, key, text.literal(value)) if value else RemoveAttribute(id, key)
                for value in (said["new"], said["old"])
            )
            return Change(id, new, old)
        case "renamed" if said["name"]:
            return Change(id, SetName(id, text.word(said["name"])), None)
        case verb:
            return Change(
                id, Remove(id) if verb == "removed" else None, Remove(id) if verb == "inserted" else None
            )


def _place(op: dict[str, Json], moved: str | None, known_tree: KnownTree) -> tuple[str, int]:
    """The parent is "" if the anchor is in a part of the tree that was never shown."""
    if isinstance(parent := op.get("parentId"), str):
        return parent, _end(parent, known_tree)
    anchor = known_tree.nodes.get(str(op.get("before", op.get("after"))))
    if anchor is None or anchor.parent is None or anchor.id == moved:
        return "", 0
    siblings = [child for child in anchor.parent.children if child.id != moved]
    return anchor.parent.id, siblings.index(anchor) + ("after" in op)


def _end(parent: str, known_tree: KnownTree) -> int:
    return known_tree.nodes[parent].count if parent in known_tree.nodes else 0
