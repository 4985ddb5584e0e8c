"""What is wrong with a document by its format's rules, leaving out what was wrong before the edit."""

from collections import Counter
from collections.abc import Container, Hashable, Iterator
from typing import NamedTuple

from graftbench.core.errors import InputError
from graftbench.trees.documents.codec import ARRAY, OBJECT, child_lists, own_id
from graftbench.trees.documents.fields import get, has, pointer
from graftbench.trees.documents.format import DocumentFormat
from graftbench.trees.grammar import Grammar
from graftbench.trees.issues import MAX_ISSUES, MAX_MESSAGE, Issue, Rejected, clip, listing, quote
from graftbench.trees.node import Node

_Path = tuple[str | int, ...]


class _Fault(NamedTuple):
    code: str
    message: str
    path: _Path

    @property
    def kind(self) -> Hashable:
        """What stays the same when the faulty node moves."""
        return self.code, self.message, next((key for key in reversed(self.path) if isinstance(key, str)), "")


def check(tree: Node, grammar: Grammar, base: Node | None = None) -> Node | Rejected:
    """The tree itself, or the faults that it has and `base` has not."""
    shared = set() if base is None else set(_shared(base, tree))
    found = _faults(tree, grammar, shared)
    if base is not None and tree.type != base.type:
        found = [
            _Fault("invalid-root", f"The root must be {_named(base.type)}, not {_named(tree.type)}.", ())
        ]
    elif base is not None and found:
        known = _faults(base, grammar, shared)
        excused, fresh = Counter(fault.kind for fault in known), []
        # Those that stand where they stood are excused first, so that the new one is the one reported.
        for fault in sorted(found, key=set(known).__contains__, reverse=True):
            excused[fault.kind] -= 1
            fresh += [fault] if excused[fault.kind] < 0 else []
        found = fresh
    issues = (
        Issue(f.code, clip(f.message, MAX_MESSAGE), pointer(f.path) or "(root)") for f in found[:MAX_ISSUES]
    )
    return Rejected(tuple(issues)) if found else tree


def _shared(base: Node, tree: Node) -> Iterator[int]:
    """The identities of the subtrees that an edit left alone. What is wrong inside them is not new."""
    old = {child.id: child for child in base.children}
    for child in tree.children:
        if (was := old.get(child.id)) is child:
            yield id(child)
        elif was is not None:
            yield from _shared(was, child)


def _named(type: str) -> str:
    return {ARRAY: "an array", OBJECT: "an object with no type"}.get(type, f"of type {quote(type)}")


def _faults(tree: Node, grammar: Grammar, shared: Container[int]) -> list[_Fault]:
    format = grammar.format
    assert format is not None
    found = list(_Rules(grammar, format, shared).faults(tree, ()))
    if grammar.schema_checker is None:
        # A format whose root is a bare array also stores a single item alone.
        alone = grammar.types[ARRAY].children if ARRAY in grammar.types else ()
        if tree.type not in (grammar.root, ARRAY if alone else None, *alone):
            found.insert(0, _Fault("invalid-root", f"The root must be {_named(grammar.root)}.", ()))
        elif tree.type == OBJECT and not format.lists(tree.attributes):
            found.insert(0, _Fault("invalid-root", "The root has no list of nodes.", ()))
        return found
    try:
        broken = grammar.schema_checker.faults(grammar.encoder(tree))
    except ValueError as error:
        raise InputError(f"the JSON Schema cannot be used: {error}.") from None
    return found + [_Fault("schema", fault.message, fault.path) for fault in broken]


class _Rules:
    """Those of any format, and where there is no schema to say more, those that the samples bear out."""

    def __init__(self, grammar: Grammar, format: DocumentFormat, shared: Container[int]) -> None:
        self._shared = shared
        self._types, self._format = grammar.types, format
        self._by_samples = grammar.json_schema is None
        self._mark_fields = {
            mark.field: (int, "a whole number") if mark.bit else (list, "an array")
            for mark in format.marks.values()
            if mark.field and mark.set is None
        }
        held = {name: set(type.children) for name, type in grammar.types.items()}
        self._lines = {name for name, own in held.items() if own.intersection(format.runs)}
        # Samples show few of the pairs that are allowed, so types that share a child are taken to share all.
        self._allowed = {
            name: own.union(*(other for other in held.values() if own & other)) for name, own in held.items()
        }

    def _own_faults(self, node: Node, path: _Path) -> Iterator[_Fault]:
        format = self._format
        if node.type in format.runs:
            text = get(node.attributes, format.text[0])
            if not isinstance(text, str) or not (text or format.empty_runs):
                wanted = "a string" if format.empty_runs else "a string that is not empty"
                yield _Fault("missing-attribute", f'{node.type} needs "{format.text[0]}", {wanted}.', path)
            yield from self._mark_faults(node, path)
        elif self._by_samples and self._allowed.get(node.type):
            if node.type in self._lines and has(node.attributes, format.text[0]):
                message = (
                    f'{node.type} has no "{format.text[0]}" of its own. Its text is in the runs inside it.'
                )
                yield _Fault("unexpected-text", message, path)
            for field, items in format.lists(node.attributes):
                if items:
                    yield _Fault("invalid-child", "Every child must be a node object.", (*path, *field))

    def _mark_faults(self, run: Node, path: _Path) -> Iterator[_Fault]:
        for field, (kind, wanted) in self._mark_fields.items():
            value = get(run.attributes, field)
            if value is not None and type(value) is not kind:
                yield _Fault(
                    "invalid-attribute-value", (f'"{field}" must be {wanted}, not {quote(value)}.'), path
                )

    def faults(self, node: Node, path: _Path) -> Iterator[_Fault]:
        format = self._format
        yield from self._own_faults(node, path)
        for field, children in child_lists(node, format).items() if node.children else ():
            ids: set[str | None] = set()
            for index, child in enumerate(children):
                at = (*path, *field, index)
                if format.id and (own := own_id(child, format)):
                    if own in ids:
                        yield _Fault("duplicate-id", f"The {format.id} {quote(own)} is used twice.", at)
                    ids.add(own)
                if self._by_samples and child.type not in self._allowed.get(node.type, (child.type,)):
                    yield self._misplaced(node, child, at)
                if id(child) not in self._shared:
                    yield from self.faults(child, at)

    def _misplaced(self, parent: Node, child: Node, at: _Path) -> _Fault:
        can = f"{parent.type} can contain: {listing(self._types[parent.type].children)}."
        if child.type in self._types:
            return _Fault("invalid-child", f"{child.type} cannot go here. {can}", at)
        field = self._format.type
        if field and not get(child.attributes, field):
            return _Fault("unknown-type", f'This node needs a "{field}". {can}', at)
        return _Fault("unknown-type", f"There is no type {quote(child.type)}. {can}", at)
