"""Comparing trees: whether they are equal, how they differ, and how far a reply strayed."""

from collections import Counter
from collections.abc import Container, Hashable, Iterator
from itertools import islice

from graftbench.core.canonical import compact, same
from graftbench.trees.issues import clip, quote
from graftbench.trees.node import Node, mention
from graftbench.trees.places import Place, by_id, places
from graftbench.trees.recover import edits_between

__all__ = ["changed_ids", "diff", "drift", "edits_between", "equal_modulo"]

MAX_DIFFERENCES = 20


def equal_modulo(expected: Node, actual: Node, keep: Container[str]) -> bool:
    """Equality once every id outside `keep` is erased from both trees."""
    return expected is actual or (
        _kept(expected, keep) == _kept(actual, keep)
        and _same_content(expected, actual)
        and len(expected.children) == len(actual.children)
        and all(
            e is a or equal_modulo(e, a, keep)
            for e, a in zip(expected.children, actual.children, strict=True)
        )
    )


def diff(expected: Node, actual: Node, keep: Container[str]) -> list[str]:
    """A short sentence for each of the first 20 differences. Ids outside `keep` are ignored."""
    if equal_modulo(expected, actual, keep):
        return []
    return list(islice(_differences(expected, actual, keep), MAX_DIFFERENCES))


def changed_ids(base: Node, other: Node) -> set[str]:
    """The ids of `base` that are gone, or differ in content, parent, position or list of children."""
    ours, theirs = map(by_id, places(base, other))

    def setting(place: Place) -> Hashable:
        parent = place.parent and (place.parent.id,)
        return parent, place.position, tuple(child.id for child in place.node.children)

    return {
        id
        for id, place in ours.items()
        if id not in theirs
        or not _same_content(place.node, theirs[id].node)
        or setting(place) != setting(theirs[id])
    }


def drift(source: Node, expected: Node, actual: Node) -> int:
    """Source nodes that changed though they should not have, plus new nodes too many or too few."""
    (allowed, wanted), (changed, added) = _departure(source, expected), _departure(source, actual)
    return len(changed - allowed) + abs(added - wanted)


def _departure(source: Node, tree: Node) -> tuple[set[str], int]:
    """The source ids that changed, and how many nodes without a source id were gained.

    Only siblings with source ids count towards a position, so that an insert displaces nothing.
    """
    before, after = places(source, tree)
    ours, theirs = by_id(before), by_id(after)

    def settings(found: list[Place]) -> dict[str | None, Hashable]:
        ranks, result = Counter[int](), dict[str | None, Hashable]()
        for node, parent, _ in found:
            if node.id in ours:
                ranks[id(parent)] += 1
                result[node.id] = parent and (_kept(parent, ours),), ranks[id(parent)]
        return result

    was, now = settings(before), settings(after)
    changed = {
        key
        for key, place in ours.items()
        if was[key] != now.get(key) or not _same_content(place.node, theirs[key].node)
    }
    return changed, (len(after) - len(now)) - (len(before) - len(was))


def _kept(node: Node, keep: Container[str]) -> str | None:
    return node.id if node.id is not None and node.id in keep else None


def _same_content(a: Node, b: Node) -> bool:
    return (
        a.type == b.type
        and a.name == b.name
        and (a.attributes is b.attributes or same(a.attributes, b.attributes))
    )


def _differences(expected: Node, actual: Node, keep: Container[str]) -> Iterator[str]:
    if expected is actual:
        return
    where = mention(actual)
    if _kept(expected, keep) != _kept(actual, keep):
        yield f"{where} should {'not have that id' if expected.id is None else f'be {mention(expected)}'}"
    if expected.type != actual.type:
        yield f"{where} should have the type {expected.type}"
    if expected.name != actual.name:
        was, wanted = ("absent" if n is None else quote(n) for n in (actual.name, expected.name))
        yield f"{where}: the name is {was}, should be {wanted}"
    for key in {**expected.attributes, **actual.attributes}:
        shared = key in expected.attributes and key in actual.attributes
        if not (shared and same(expected.attributes[key], actual.attributes[key])):
            yield f"{where}: {key} is {_value(actual, key)}, should be {_value(expected, key)}"
    yield from _child_differences(expected, actual, keep)


def _child_differences(expected: Node, actual: Node, keep: Container[str]) -> Iterator[str]:
    wanted, found, where = _keyed(expected, keep), _keyed(actual, keep), mention(actual)
    for key, (number, child) in wanted.items():
        if key not in found:
            yield f"{where} lacks {mention(child)} as child {number}"
    for key, (number, child) in found.items():
        if key not in wanted:
            yield f"{where} should not have {mention(child)} as child {number}"
    common = [key for key in wanted if key in found]
    if common != [key for key in found if key in wanted]:
        # One misplaced node shifts its neighbours by one: it is the one that is furthest out.
        worst = max(
            common, key=lambda key: (abs(wanted[key][0] - found[key][0]), _kept(wanted[key][1], keep) is None)
        )
        (number, child), right = found[worst], wanted[worst][0]
        yield f"{mention(child)} is child {number} of {where}, should be child {right}"
    for key in common:
        yield from _differences(wanted[key][1], found[key][1], keep)


def _keyed(parent: Node, keep: Container[str]) -> dict[Hashable, tuple[int, Node]]:
    """Children are told apart by a kept id, or else as the nth of their type and name."""
    seen, keyed = Counter[Hashable](), dict[Hashable, tuple[int, Node]]()
    for number, child in enumerate(parent.children, 1):
        likeness = (child.type, child.name) if _kept(child, keep) is None else child.id
        seen[likeness] += 1
        keyed[likeness, seen[likeness]] = number, child
    return keyed


def _value(node: Node, key: str) -> str:
    return clip(compact(node.attributes[key])) if key in node.attributes else "absent"
