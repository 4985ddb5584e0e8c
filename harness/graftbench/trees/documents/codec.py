"""A stored value to a tree and back, with nothing lost."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from itertools import count

from graftbench.core.canonical import Json
from graftbench.trees.documents.fields import Fields, Path, get, put
from graftbench.trees.documents.format import DocumentFormat
from graftbench.trees.documents.table import BrokenTable, flat, nested
from graftbench.trees.issues import quote
from graftbench.trees.node import MAX_DEPTH, MAX_NODES, Node

ARRAY, OBJECT = "(array)", "(object)"
"""The types of a root that has none of its own."""
LIST = "(list)"
"""Where a node has several lists of children, each is a child of this type, named after its field."""
ROOT_ID = "root"


class Unreadable(ValueError):
    """A value that is no tree, or is past the limits."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def read(value: Json, format: DocumentFormat, *, anchors: bool = False) -> Node:
    """A whole stored document as a tree. Raises Unreadable."""
    try:
        return decode(nested(value, format), format, anchors=anchors)
    except BrokenTable as error:
        raise Unreadable("invalid-child", str(error)) from None


def stored(tree: Node, format: DocumentFormat, *, anchors: bool = False) -> Json:
    """A whole tree as it is stored. In a table, a node's id is its key."""
    return flat(encode(tree, format, anchors=anchors or format.table is not None), format)


def decode(value: Json, format: DocumentFormat, *, anchors: bool = False) -> Node:
    """Nodes have no ids yet, except that with `anchors` they take those that were added."""
    counter = count(1)

    def node(given: dict[str, Json], field: str | None, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise Unreadable("too-large", f"A document has at most {MAX_DEPTH} levels of nodes.")
        if next(counter) > MAX_NODES:
            raise Unreadable("too-large", f"A document has at most {MAX_NODES:,} nodes.")
        fields = dict(given)
        id = fields.pop(format.anchor, None) if anchors else None
        lists = []
        for path, items in format.lists(given):
            if all(isinstance(item, dict) for item in items):
                fields = put(fields, path, [])
                lists.append((path, items))
        below = depth + 1 + (len(lists) > 1)
        children = [
            Node(LIST, ".".join(path), children=tuple(node(item, path[-1], below) for item in items))
            for path, items in lists
        ]
        held = children[0].children if len(children) == 1 else tuple(children)
        return Node(type_of(fields, field, format), None, id if isinstance(id, str) else None, fields, held)

    if isinstance(value, dict):
        return node(value, None, 1)
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return Node(ARRAY, children=tuple(node(item, "top", 2) for item in value))
    found = "an array of other values" if isinstance(value, list) else quote(value)
    raise Unreadable("invalid-root", f"A document must be an object or an array of objects, not {found}.")


def type_of(fields: Fields, field: str | None, format: DocumentFormat) -> str:
    """A node that states no type is called after the `field` that lists it."""
    stated = format.type and get(fields, format.type)
    if stated and isinstance(stated, str):
        return stated if stated not in (ARRAY, LIST) else f"{stated} node"
    if field is None:
        return OBJECT
    is_run = "text" in format.runs and isinstance(get(fields, format.text[0]), str)
    return "text" if is_run else f"{field} item"


def encode(tree: Node, format: DocumentFormat, *, anchors: bool = False) -> Json:
    """The stored value. With `anchors`, each node whose id is not its own is given one."""
    return assemble(tree, format, lambda child: encode(child, format, anchors=anchors), anchors=anchors)


class Encoder:
    """`stored` for many versions of one document, whose shared subtrees it encodes once.

    The values that it gives share parts too, so they must not be changed.
    """

    def __init__(self, format: DocumentFormat) -> None:
        self._format = format
        self._known: dict[int, tuple[Node, Json]] = {}

    def __call__(self, tree: Node) -> Json:
        if len(self._known) > 2 * MAX_NODES:
            self._known.clear()
        return stored(tree, self._format) if self._format.table else self._assembled(tree)

    def _assembled(self, node: Node) -> Json:
        return assemble(node, self._format, self._remembered, anchors=False)

    def _remembered(self, node: Node) -> Json:
        if id(node) not in self._known:
            # Holding the node keeps its identity from being reused.
            self._known[id(node)] = node, self._assembled(node)
        return self._known[id(node)][1]


def assemble(
    node: Node, format: DocumentFormat, encoded: Callable[[Node], Json | None], *, anchors: bool
) -> Json:
    """One node around its children as `encoded` gives them. A child that it gives as None is left out."""

    def listed(children: Sequence[Node]) -> list[Json]:
        return [value for value in map(encoded, children) if value is not None]

    if node.type in (ARRAY, LIST):
        return listed(node.children)
    fields = dict(node.attributes)
    for path, children in child_lists(node, format).items() if node.children else ():
        fields = put(fields, path, listed(children))
    if anchors and node.id is not None and node.id != own_id(node, format):
        return {format.anchor: node.id, **fields}
    return fields


def child_lists(node: Node, format: DocumentFormat) -> dict[Path, tuple[Node, ...]]:
    """A node's children, by the field that lists them."""
    if node.type in (ARRAY, LIST):
        return {(): node.children}
    paths = [path for path, items in format.lists(node.attributes) if not items]
    named = {child.name: child.children for child in node.children if child.type == LIST}
    found = {path: named.get(".".join(path), ()) for path in paths}
    if direct := tuple(child for child in node.children if child.type != LIST):
        first = paths[0] if paths else tuple(format.children[0].split("."))
        found[first] = found.get(first, ()) + direct
    return found


def own_id(node: Node, format: DocumentFormat) -> str | None:
    found = format.id_field and get(node.attributes, format.id_field)
    return found if found and isinstance(found, str) else None


def with_ids(tree: Node, format: DocumentFormat, reserved: Container[str] = (), prefix: str = "n") -> Node:
    """A node with no id takes its own if no other has, or else the next of n1, n2 and so on."""
    nodes = list(tree.walk())
    taken = {ROOT_ID, *(node.id for node in nodes)}
    stated = {own_id(node, format) for node in nodes}
    numbered = (f"{prefix}{number}" for number in count(1))
    free = (id for id in numbered if id not in taken and id not in stated and id not in reserved)

    def filled(node: Node, parent: str | None) -> Node:
        id = node.id
        if node.type == LIST:
            id = f"{parent}/{node.name}"
        elif id is None:
            own = own_id(node, format)
            id = ROOT_ID if parent is None else next(free) if own is None or own in taken else own
            taken.add(id)
        children = tuple(filled(child, id) for child in node.children)
        if id == node.id and all(new is old for new, old in zip(children, node.children, strict=True)):
            return node
        return replace(node, id=id, children=children)

    return filled(tree, None)
