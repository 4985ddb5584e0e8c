"""The grammar's checks. Both formats go through one Checker, so neither is the stricter."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from graftbench.canonical import MAX_NESTING, Json, compact, nests_deeper
from graftbench.trees.grammar import Grammar, NodeType, ValueType
from graftbench.trees.issues import Issue, Rejected
from graftbench.trees.node import MAX_DEPTH, Node

MAX_ISSUES = 50
"""Checking stops here, so that a hopeless reply costs neither time nor a huge correction."""

MAX_VALUE_NESTING = MAX_NESTING - 2 * MAX_DEPTH - 8
"""Levels inside a json value. The deepest valid tree, with its deepest value, can still be parsed."""

_KEYS = ("type", "name", "id", "attributes", "children")
WANTED: Mapping[ValueType, str] = {
    "string": "a string",
    "number": "a finite number",
    "boolean": "true or false",
    "json": f"JSON with finite numbers, nested at most {MAX_VALUE_NESTING} deep",
}


def quote(value: Json) -> str:
    """A model's text, short enough to stand in a message."""
    text = compact(value[:200] if isinstance(value, str) else value)
    return text if len(text) <= 80 else text[:77] + "..."


def listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"


def fits(value: Json, value_type: ValueType) -> bool:
    match value_type:
        case "string":
            return isinstance(value, str)
        case "boolean":
            return isinstance(value, bool)
        case "number":
            return isinstance(value, int | float) and not isinstance(value, bool) and _plain(value)
        case "json":
            return not nests_deeper(value, MAX_VALUE_NESTING) and _plain(value)


def _plain(value: Json) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and _plain(item) for key, item in value.items())
    if isinstance(value, list):
        return all(map(_plain, value))
    if isinstance(value, int):
        return value.bit_length() < 1024
    return math.isfinite(value) if isinstance(value, float) else value is None or isinstance(value, str)


def validate(data: Json, grammar: Grammar) -> Node | Rejected:
    """Check a Node or the JSON form. Inside the JSON form, a Node is taken to be valid in itself."""
    if isinstance(data, Node):
        # Only shallow trees can be turned into data safely.
        if too_deep(data):
            return Rejected((Issue("invalid-child", _TOO_DEEP, "(root)"),))
        checked = JsonChecker(grammar).check(data.to_data())
        return checked if isinstance(checked, Rejected) else data
    if not isinstance(data, dict):
        return Rejected((Issue("invalid-root", "The tree must be one JSON object.", "(root)"),))
    return JsonChecker(grammar).check(data)


_TOO_DEEP = f"A tree may be at most {MAX_DEPTH} levels deep."


def too_deep(node: Node) -> bool:
    level, depth = [node], 1
    while level and depth <= MAX_DEPTH:
        level, depth = [child for parent in level for child in parent.children], depth + 1
    return bool(level)


class _Enough(Exception):
    pass


@dataclass(slots=True)
class Place:
    """Where the checker is: enough to write an issue's path, which most nodes never need."""

    parent: "Place | None"
    type: str
    name: Json
    id: Json
    depth: int

    @property
    def path(self) -> str:
        step = f"{self.type[:80]}({self.name[:80]})" if isinstance(self.name, str) else self.type[:80]
        return f"{self.parent.path} > {step}" if self.parent else step


class Checker:
    """The rules that do not depend on the format. A subclass reads one node, and calls these in order."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.issues: list[Issue] = []
        self.ids: set[str] = set()

    def check(self, root: Json) -> Node | Rejected:
        try:
            node = self.node(root, None)
        except _Enough:
            node = None
        return Rejected(tuple(self.issues)) if node is None or self.issues else node

    def node(self, raw: Json, parent: Place | None) -> Node | None:
        raise NotImplementedError

    def report(self, code: str, message: str, place: Place, attribute: str | None = None) -> None:
        id = place.id if isinstance(place.id, str) else None
        self.issues.append(Issue(code, message, place.path, id, attribute))
        if len(self.issues) >= MAX_ISSUES:
            raise _Enough

    def enter(self, type: Json, name: Json, id: Json, parent: Place | None, untyped: str) -> Place | None:
        """None if the node's subtree is to be skipped."""
        depth = parent.depth + 1 if parent else 1
        place = Place(parent, type if isinstance(type, str) else untyped, name, id, depth)
        if not (isinstance(type, str) and type in self.grammar.types):
            found = "This node has no type" if type is None else f"{quote(type)} is not a type"
            self.report("unknown-type", f"{found}; the types are {listed(self.grammar.types)}.", place)
            return None
        if parent and depth > MAX_DEPTH:
            self.report("invalid-child", _TOO_DEEP, parent)
            return None
        if not parent and type != self.grammar.root:
            self.report("invalid-root", f"The root must be of type {self.grammar.root}, not {type}.", place)
        return place

    def claim_id(self, place: Place) -> None:
        if isinstance(place.id, str):
            if place.id in self.ids:
                self.report(
                    "duplicate-id", f"The id {quote(place.id)} is already in use; choose another.", place
                )
            self.ids.add(place.id)

    def unknown_attribute(self, written: str, declared: Iterable[str], place: Place) -> None:
        message = f"Type {place.type} has no attribute {quote(written)}; it has {listed(declared)}."
        self.report("unknown-attribute", message, place, written)

    def bad_value(self, written: str, wanted: str, found: Json, place: Place) -> None:
        message = f"{quote(written)} must be {wanted}, not {quote(found)}."
        self.report("invalid-attribute-value", message, place, written)

    def require(self, rules: NodeType, present: Mapping[str, Json], place: Place) -> None:
        for key, attribute in rules.attributes.items():
            if attribute.required and key not in present:
                message = f'Type {place.type} needs "{self.written(key)}", {WANTED[attribute.type]}.'
                self.report("missing-attribute", message, place, key)

    def written(self, key: str) -> str:
        return key

    def children(self, items: Iterable[Json], rules: NodeType, place: Place) -> tuple[Node, ...]:
        found = []
        for item in items:
            if isinstance(item, str):
                self.report("unexpected-text", f"Text such as {quote(item)} belongs in an attribute.", place)
            elif child := self.node(item, place):
                if child.type not in rules.children:
                    message = (
                        f"Type {place.type} cannot hold {child.type}; it holds {listed(rules.children)}."
                    )
                    self.report("invalid-child", message, place)
                found.append(child)
        return tuple(found)


class JsonChecker(Checker):
    def node(self, raw: Json, parent: Place | None) -> Node | None:
        if parent and isinstance(raw, Node):
            if self._admit(raw, parent.depth + 1):
                return raw
            raw = raw.to_data()
        if parent and not isinstance(raw, dict):
            self.report("unknown-type", f"A child must be a node object, not {quote(raw)}.", parent)
            return None
        place = self.enter(raw.get("type"), raw.get("name"), raw.get("id"), parent, "node")
        if place is None:
            return None
        for key in raw:
            if key not in _KEYS:
                message = f"A node has no key {quote(key)}; it has {listed(_KEYS)}."
                self.report("reserved-attribute", message, place, key)
        for key in ("name", "id"):
            if key in raw and not isinstance(raw[key], str):
                self.bad_value(key, "a string", raw[key], place)
        self.claim_id(place)
        rules = self.grammar.types[place.type]
        attributes = self._attributes(raw.get("attributes", {}), rules, place)
        items = raw.get("children", [])
        if not isinstance(items, list):
            self.report("invalid-child", '"children" must be an array of nodes.', place)
            items = []
        return Node(place.type, place.name, place.id, attributes, self.children(items, rules, place))

    def _attributes(self, raw: Json, rules: NodeType, place: Place) -> dict[str, Json]:
        if not isinstance(raw, dict):
            self.bad_value("attributes", "an object", raw, place)
            return {}
        for key, value in raw.items():
            if key not in rules.attributes:
                self.unknown_attribute(key, rules.attributes, place)
            elif not fits(value, rules.attributes[key].type):
                self.bad_value(key, WANTED[rules.attributes[key].type], value, place)
        self.require(rules, raw, place)
        return dict(raw)

    def _admit(self, node: Node, depth: int) -> bool:
        """Take a subtree that an edit left alone, unless its ids or its depth no longer fit here."""
        ids: list[str] = []
        level = [node]
        while level and depth <= MAX_DEPTH:
            ids += [one.id for one in level if one.id is not None]
            level, depth = [child for one in level for child in one.children], depth + 1
        if level or not self.ids.isdisjoint(ids):
            return False
        self.ids.update(ids)
        return True
