"""Questions about a tree, for the reading family."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeAlias

from graftbench import Json

from . import wording
from .drafting import Draft

_Asked: TypeAlias = Iterator[tuple[str, Json]]


def _count_type(draft: Draft) -> _Asked:
    type = draft.rng.choice([type for type in draft.types if type != draft.tree.type] or [draft.tree.type])
    yield wording.say(wording.COUNT_TYPE, type=type), sum(node.type == type for node in draft.tree.walk())


def _count_children(draft: Draft) -> _Asked:
    for node in draft.shuffled(lambda node: draft.types[node.type].children):
        yield wording.say(wording.COUNT_CHILDREN, node=wording.by_id(node)), len(node.children)


def _read_attribute(draft: Draft) -> _Asked:
    for node in draft.shuffled():
        for key, value in draft.rng.shuffled(list(node.attributes.items())):
            # Only the last line of a reply is read, trimmed.
            if not isinstance(value, str) or value.strip().splitlines() == [value]:
                yield wording.say(wording.READ_ATTRIBUTE, key=key, node=wording.by_id(node)), value


def _child_type(draft: Draft) -> _Asked:
    for node in draft.shuffled(lambda node: node.children):
        place = draft.rng.between(1, len(node.children))
        question = wording.say(wording.CHILD_TYPE, ordinal=wording.ordinal(place), node=wording.by_id(node))
        yield question, node.children[place - 1].type


def _count_inside(draft: Draft) -> _Asked:
    inner_nodes = draft.shuffled(lambda node: node.children and node is not draft.tree)
    for node in chain(inner_nodes, draft.shuffled(lambda node: node.children)):
        below = [inner.type for inner in node.walk()][1:]
        type = draft.rng.choice(list(dict.fromkeys([*draft.types[node.type].children, *below])))
        yield wording.say(wording.COUNT_INSIDE, type=type, node=wording.by_id(node)), below.count(type)


_ASKERS: dict[str, Callable[[Draft], _Asked]] = {
    "count-type": _count_type,
    "count-children": _count_children,
    "read-attribute": _read_attribute,
    "child-type": _child_type,
    "count-inside": _count_inside,
}

QUESTIONS = tuple(_ASKERS)


def ask(draft: Draft, kind: str) -> tuple[str, str, Json]:
    """The kind, question and answer. A tree that admits no such question is asked for a count."""
    for question, answer in _ASKERS[kind](draft):
        return kind, question, answer
    return ask(draft, "count-type")
