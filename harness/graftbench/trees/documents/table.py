"""Documents that keep their nodes in one object by id, with children as lists of ids.

They are nested on the way in and laid flat on the way out, so nothing else need know.
"""

from graftbench.core.canonical import Json
from graftbench.trees.documents.fields import get, has, leaves, put
from graftbench.trees.documents.format import TABLE_KEY, TABLE_TOP, DocumentFormat
from graftbench.trees.issues import quote
from graftbench.trees.node import MAX_DEPTH


class BrokenTable(ValueError):
    """Ids that do not make a tree."""


def nested(value: Json, format: DocumentFormat) -> Json:
    """The nodes that no other lists become the children of the root."""
    if (table := format.table) is None:
        return value
    nodes = get(value, table.field) if table.field else value
    if not isinstance(nodes, dict) or not all(isinstance(node, dict) for node in nodes.values()):
        raise BrokenTable(
            f"{quote(table.field) if table.field else 'The document'} must be an object of nodes."
        )
    listed = {id: _listed(node, format) for id, node in nodes.items()}
    inner = {child for lists in listed.values() for _, ids in lists for child in ids}
    waiting = set(nodes)

    def filled(id: str, parent: str | None, depth: int) -> Json:
        if id not in waiting:
            raise BrokenTable(
                f"The id {quote(id)} is listed {'twice' if id in nodes else 'but has no node'}."
            )
        if depth > MAX_DEPTH:
            raise BrokenTable(f"A document has at most {MAX_DEPTH} levels of nodes.")
        waiting.remove(id)
        node = {TABLE_KEY: id, **nodes[id]}
        if table.parent and parent is not None and get(node, table.parent) != parent:
            raise BrokenTable(f'The "{table.parent}" of {quote(id)} must be {quote(parent)}, which lists it.')
        for path, ids in listed[id]:
            node = put(node, path, [filled(child, id, depth + 1) for child in ids])
        return node

    top = [filled(id, None, 1) for id in nodes if id not in inner]
    if waiting:
        raise BrokenTable(f"The node {quote(min(waiting))} lies inside itself.")
    return put(value, table.field, top) if table.field else {TABLE_TOP: top}


def flat(value: Json, format: DocumentFormat) -> Json:
    if (table := format.table) is None:
        return value
    nodes: dict[str, Json] = {}

    def laid(node: dict[str, Json], parent: str | None) -> str:
        id = str(node.get(format.anchor) or node[TABLE_KEY])
        fields = nodes[id] = {key: v for key, v in node.items() if key not in (TABLE_KEY, format.anchor)}
        if table.parent and parent is not None:
            fields = put(fields, table.parent, parent)
        for path, items in format.lists(node):
            if all(isinstance(item, dict) for item in items):
                ids = [laid(item, id) for item in items]
                fields = put(fields, path, ids[0] if len(ids) == 1 and path[0] in table.linked else ids)
        nodes[id] = fields
        return id

    for node in get(value, table.field or TABLE_TOP, ()):
        laid(node, None)
    rest = {key: inner for key, inner in value.items() if key != format.anchor}
    return put(rest, table.field, nodes) if table.field and has(rest, table.field) else nodes


def _listed(node: dict[str, Json], format: DocumentFormat) -> list[tuple[tuple[str, ...], list[str]]]:
    assert format.table is not None
    lists = [(path, ids) for path, ids in format.lists(node) if all(isinstance(id, str) for id in ids)]
    linked = ((path, id) for path, id in leaves(node) if len(path) == 2 and path[0] in format.table.linked)
    return lists + [(path, [id]) for path, id in linked if isinstance(id, str)]
