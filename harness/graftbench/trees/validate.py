"""One validator for both formats, so that neither is stricter or more helpful. Nothing is repaired."""

from collections.abc import Container, Mapping
from typing import NamedTuple, NoReturn

from graftbench.core.canonical import Json
from graftbench.trees.documents.validity import check
from graftbench.trees.grammar import MAX_VALUE_DEPTH, Grammar, ValueType, fits
from graftbench.trees.issues import MAX_ISSUES, MAX_MESSAGE, Issue, Rejected, clip, listing, quote, rejected
from graftbench.trees.node import MAX_DEPTH, MAX_NODES, Node

__all__ = ["Site", "Validator", "fits", "validate"]

TOO_DEEP = f"A tree has at most {MAX_DEPTH} levels."
TOO_LARGE = f"A tree has at most {MAX_NODES:,} nodes."

_NODE_KEYS = ("type", "name", "id", "attributes", "children")
_WANTED: Mapping[ValueType, str] = {
    "string": "a string",
    "number": "a finite number",
    "boolean": "true or false",
    "json": f"a JSON value with finite numbers and at most {MAX_VALUE_DEPTH} levels",
}


def validate(
    data: Json | Node, grammar: Grammar, base: Node | None = None, *, valid: Container[int] = ()
) -> Node | Rejected:
    """The tree that JSON data stands for, or what is wrong with it. A valid Node is returned itself.

    In a stored document, what was already wrong in `base` does not count. `valid` holds the `id()` of
    subtrees that are known to be valid.
    """
    if grammar.format and isinstance(data, Node):
        return data if data is base else check(data, grammar, base)
    result = Validator(grammar, valid=valid).run(data)
    return data if isinstance(data, Node) and isinstance(result, Node) else result


def unknown_type(type: Json, grammar: Grammar) -> str:
    return f"There is no type {quote(type)}. Types: {listing(grammar.types)}."


def wrong_child(parent: str, child: str, grammar: Grammar) -> str:
    return f"{parent} cannot contain {child}. It can contain: {listing(grammar.types[parent].children)}."


def unknown_attribute(type: str, name: str, names: Mapping[str, object]) -> str:
    return f"{type} has no attribute {quote(name)}. Its attributes: {listing(names)}."


def wrong_value(name: str, value: Json, value_type: ValueType) -> str:
    return f'"{name}" must be {_WANTED[value_type]}, not {quote(value)}.'


class Site(NamedTuple):
    """Where a node is. Its path is only spelt out if there is something to report."""

    parent: "Site | None"
    depth: int
    type: str
    name: Json
    id: Json

    def path(self) -> str:
        step = f"{self.type}({clip(self.name)})" if isinstance(self.name, str) else self.type
        return f"{self.parent.path()} > {step}" if self.parent else step


class _Stop(Exception):
    """A limit is reached: looking further would only cost time."""


class Validator:
    """One pass over the JSON form. The HTML reader overrides how attributes are spelt.

    With `trusting`, a Node among the children is a subtree known to be valid, and is shared as it is; so are
    attributes. If nothing was inserted or moved (`reshaped`), such a subtree need not even be entered.
    """

    no_type = 'A node needs a "type".'

    def __init__(
        self, grammar: Grammar, *, trusting: bool = False, reshaped: bool = True, valid: Container[int] = ()
    ) -> None:
        self.grammar = grammar
        self._trusting, self._reshaped, self._valid = trusting, reshaped, valid
        self._issues: list[Issue] = []
        self._ids: set[str | None] = set()
        self._count = 0

    def run(self, data: Json) -> Node | Rejected:
        if not isinstance(data, dict | Node):
            message = f"The tree must be one {self.grammar.root} object, not {quote(data)}."
            return rejected("invalid-root", message, "(root)")
        try:
            tree = self._node(data, None)
        except _Stop:
            tree = None
        return Rejected(tuple(self._issues)) if self._issues or tree is None else tree

    def report(self, code: str, message: str, site: Site, attribute: str | None = None) -> None:
        if len(self._issues) == MAX_ISSUES - 1:
            self._stop("too-many-issues", "There are more issues than are listed here.")
        id = clip(site.id) if isinstance(site.id, str) else None
        path = clip(site.path(), MAX_MESSAGE)
        name = clip(site.name) if isinstance(site.name, str) else None
        attribute = attribute and clip(attribute)
        self._issues.append(Issue(code, clip(message, MAX_MESSAGE), path, id, attribute, node_name=name))

    def untyped(self, data: Json) -> str:
        """What a path calls a node that has no usable type."""
        return "node"

    def attributes(self, given: dict[str, Json], site: Site) -> dict[str, Json]:
        declared = self.grammar.types[site.type]
        for key, value in given.items():
            attribute = declared.attributes.get(key)
            if attribute is None:
                message = unknown_attribute(site.type, key, declared.attributes)
                self.report("unknown-attribute", message, site, str(key))
            elif not fits(value, attribute.type):
                self.report("invalid-attribute-value", wrong_value(key, value, attribute.type), site, key)
        for key in declared.required:
            if key not in given:
                self.missing(key, key, site)
        return given if self._trusting else dict(given)

    def missing(self, key: str, name: str, site: Site) -> None:
        wanted = _WANTED[self.grammar.types[site.type].attributes[key].type]
        self.report("missing-attribute", f'{site.type} needs "{name}", {wanted}.', site, key)

    def misplaced(self, parent: Json, child: str) -> str:
        return wrong_child(parent["type"], child, self.grammar)

    def _stop(self, code: str, message: str) -> NoReturn:
        self._issues.append(Issue(code, message, "(root)"))
        raise _Stop

    def _node(self, data: Json, parent: Site | None) -> Node | None:
        depth = parent.depth + 1 if parent else 1
        if isinstance(data, Node):
            if (self._trusting or (parent and id(data) in self._valid)) and self._shares(data, depth):
                return data
            data = {**data.header(), "attributes": dict(data.attributes), "children": list(data.children)}
        self._count += 1
        if depth > MAX_DEPTH or self._count > MAX_NODES:
            self._stop("too-large", TOO_DEEP if depth > MAX_DEPTH else TOO_LARGE)
        type, name, node_id = data.get("type"), data.get("name"), data.get("id")
        if not isinstance(type, str) or type not in self.grammar.types:
            absent = f"{self.no_type} Types: {listing(self.grammar.types)}."
            message = unknown_type(type, self.grammar) if "type" in data else absent
            label = clip(type) if isinstance(type, str) and type else self.untyped(data)
            self.report("unknown-type", message, Site(parent, depth, label, name, node_id))
            return None
        site = Site(parent, depth, type, name, node_id)
        if parent is None and type != self.grammar.root:
            self.report("invalid-root", f"The root must be {self.grammar.root}, not {type}.", site)
        self._identity(data, site)
        attributes = data.get("attributes", {})
        if isinstance(attributes, dict):
            attributes = self.attributes(attributes, site)
        else:
            message = f'"attributes" must be an object, not {quote(attributes)}.'
            self.report("invalid-attribute-value", message, site)
        children = self._children(data, site) if data.get("children", []) != [] else ()
        return Node(type, name, node_id, attributes, children)

    def _shares(self, node: Node, depth: int) -> bool:
        """Whether a valid subtree is valid here too: only its ids, its depth and its size can be at fault."""
        found, level = [node.id], list(node.children)
        while level:
            depth += 1
            below: list[Node] = []
            for inner in level:
                found.append(inner.id)
                below += inner.children
            level = below
        if depth > MAX_DEPTH or self._count + len(found) > MAX_NODES:
            return False
        self._ids.discard(None)
        if not self._ids.isdisjoint(found):
            return False
        self._ids.update(found)
        self._count += len(found)
        return True

    def _identity(self, data: dict[str, Json], site: Site) -> None:
        for key in data:
            if key not in _NODE_KEYS:
                message = f"A node has no key {quote(key)}. Its keys: {listing(_NODE_KEYS)}."
                self.report("reserved-attribute", message, site, str(key))
        for key in ("name", "id"):
            if key in data and not isinstance(data[key], str):
                self.report("invalid-attribute-value", wrong_value(key, data[key], "string"), site, key)
        if isinstance(site.id, str):
            if site.id in self._ids:
                message = f"The id {quote(site.id)} is used more than once. Give a new node a new id."
                self.report("duplicate-id", message, site)
            self._ids.add(site.id)

    def _children(self, data: dict[str, Json], site: Site) -> tuple[Node, ...]:
        given = data["children"]
        if not isinstance(given, list):
            self.report("invalid-child", f'"children" must be an array, not {quote(given)}.', site)
            return ()
        children, allowed = [], self.grammar.types[site.type].children
        for item in given:
            if isinstance(item, Node) and not self._reshaped:
                children.append(item)
            elif isinstance(item, str):
                message = f"The text {quote(item)} cannot be a child. Text belongs in an attribute."
                self.report("unexpected-text", message, site)
            elif not isinstance(item, dict | Node):
                self.report("unknown-type", f"A child must be a node object, not {quote(item)}.", site)
            elif child := self._node(item, site):
                children.append(child)
                if child.type not in allowed:
                    self.report("invalid-child", self.misplaced(data, child.type), site)
        return tuple(children)
