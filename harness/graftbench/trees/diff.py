"""Comparing trees: whether they agree, by how much they do not, and where."""

from collections.abc import Container, Iterator
from difflib import SequenceMatcher
from itertools import islice

from graftbench.canonical import Json, same
from graftbench.trees.between import edits_between as edits_between
from graftbench.trees.node import Node
from graftbench.trees.validate import quote

MAX_DIFFERENCES = 20


def equal_modulo(expected: Node, actual: Node, keep: Container[str | None]) -> bool:
    """Equality once every id outside `keep` is erased, so that a new node may have any id or none."""
    return expected is actual or (
        _key(expected, keep) == _key(actual, keep)
        and expected.name == actual.name
        and same(expected.attributes, actual.attributes)
        and len(expected.children) == len(actual.children)
        and all(
            a is b or equal_modulo(a, b, keep)
            for a, b in zip(expected.children, actual.children, strict=True)
        )
    )


def drift(source: Node, expected: Node, actual: Node) -> int:
    """How many source nodes changed that should not have, plus the surplus or lack of new nodes."""
    ids = source.ids()
    if equal_modulo(expected, actual, ids):
        return 0

    def signatures(tree: Node) -> dict[str | None, Json]:
        found = {tree.id: [tree.type, tree.name, tree.attributes, None, 0]}
        for parent in tree.walk():
            holder = [parent.id if parent.id in ids else None]
            for index, node in enumerate(child for child in parent.children if child.id in ids):
                found[node.id] = [node.type, node.name, node.attributes, holder, index]
        return found

    was, should, now = map(signatures, (source, expected, actual))
    stray = sum(not same(was[id], now.get(id)) and same(was[id], should.get(id)) for id in ids)
    wanted, made = (sum(node.id not in ids for node in tree.walk()) for tree in (expected, actual))
    return stray + abs(wanted - made)


def changed_ids(base: Node, other: Node) -> set[str]:
    """The base ids that vanished, or whose name, attributes, parent, index or list of children differ."""

    def signatures(tree: Node) -> dict[str | None, Json]:
        places = [(tree, None, 0), *((c, p.id, i) for p in tree.walk() for i, c in enumerate(p.children))]
        return {
            n.id: [n.name, n.attributes, parent, i, [c.id for c in n.children]] for n, parent, i in places
        }

    was, now = signatures(base), signatures(other)
    return {id for id in was if id is not None and not same(was[id], now.get(id))}


def diff(expected: Node, actual: Node, keep: Container[str | None]) -> list[str]:
    """The first differences, as short sentences. Empty exactly when the trees are equal modulo ids."""
    return list(islice(_differences(expected, actual, keep), MAX_DIFFERENCES))


def _key(node: Node, keep: Container[str | None]) -> tuple[str, str | None]:
    return node.type, node.id if node.id in keep else None


def _label(node: Node) -> str:
    known_as = node.id if node.id is not None else node.name
    return node.type if known_as is None else f"{node.type} {quote(known_as)}"


def _differences(expected: Node, actual: Node, keep: Container[str | None]) -> Iterator[str]:
    if expected is actual:
        return
    if _key(expected, keep) != _key(actual, keep):
        yield f"{_label(actual)} stands where {_label(expected)} should"
        return
    if expected.name != actual.name:
        yield f"{_label(actual)} is named {quote(actual.name)}, not {quote(expected.name)}"
    for key in {**expected.attributes, **actual.attributes}:
        want, have = ([node.attributes[key]] if key in node.attributes else [] for node in (expected, actual))
        if not same(want, have):
            wanted, had = (quote(value[0]) if value else "unset" for value in (want, have))
            yield f"{key} of {_label(actual)} is {had}, not {wanted}"
    wants, haves = ([_key(child, keep) for child in node.children] for node in (expected, actual))
    for kind, a, b, c, d in SequenceMatcher(None, wants, haves, autojunk=False).get_opcodes():
        if kind == "equal":
            for pair in zip(expected.children[a:b], actual.children[c:d], strict=True):
                yield from _differences(*pair, keep)
            continue
        for place in range(a, b):
            yield f"{_label(expected.children[place])} is missing as child {place + 1} of {_label(actual)}"
        for place in range(c, d):
            yield f"{_label(actual.children[place])} should not be child {place + 1} of {_label(actual)}"
