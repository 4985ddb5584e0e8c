"""The HTML form of a tree."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from graftbench.canonical import BadJson, Json, compact, loads, read_number
from graftbench.trees.grammar import Grammar, NodeType, ValueType
from graftbench.trees.issues import Issue, Rejected
from graftbench.trees.markup import Element, Truncated, read_markup
from graftbench.trees.node import Node
from graftbench.trees.validate import WANTED, Checker, Place, fits, quote

_MARKERS = {
    "collapsed": "data-collapsed",
    "childCount": "data-child-count",
    "omittedChildren": "data-omitted-children",
}
_OWN = ("data-type", "data-name", "id")
_UNDECODABLE = object()


@cache
def html_name(key: str) -> str:
    return "data-" + re.sub("[A-Z]", lambda capital: "-" + capital[0].lower(), key)


def write_html(data: Mapping[str, Json], grammar: Grammar) -> str:
    """From the JSON form of a tree or of a view."""
    return "".join(_lines(data, grammar, ""))


def read_html(text: str, grammar: Grammar) -> Node | Rejected:
    try:
        top = read_markup(text)
    except Truncated as error:
        return Rejected((Issue("parse-failed", f"This is not complete HTML: {error}.", "(root)"),))
    elements = [item for item in top if isinstance(item, Element)]
    checker = _HtmlChecker(grammar)
    if words := next((item for item in top if isinstance(item, str)), None):
        checker.issues.append(
            Issue("unexpected-text", f"Send no text, such as {quote(words)}, around the tree.", "(root)")
        )
    if len(elements) != 1:
        message = f"The tree must be one element, not {len(elements)}."
        return Rejected((*checker.issues, Issue("invalid-root", message, "(root)")))
    return checker.check(elements[0])


def _lines(data: Mapping[str, Json], grammar: Grammar, indent: str) -> Iterator[str]:
    rules, values = grammar.types[data["type"]], data.get("attributes", {})
    pairs = [(name, data[key]) for name, key in zip(_OWN, ("type", "name", "id"), strict=True) if key in data]
    for key, attribute in rules.attributes.items():
        if key in values:
            pairs.append(
                (html_name(key), values[key] if attribute.type == "string" else compact(values[key]))
            )
    pairs += [(name, compact(data[key])) for key, name in _MARKERS.items() if key in data]
    opening = f"{indent}<{rules.tag}" + "".join(f' {name}="{_escape(value)}"' for name, value in pairs) + ">"
    if data.get("children"):
        yield opening + "\n"
        for child in data["children"]:
            yield from _lines(child, grammar, indent + "  ")
        yield f"{indent}</{rules.tag}>\n"
    else:
        yield f"{opening}</{rules.tag}>\n"


def _escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")


def _decode(text: str, value_type: ValueType) -> Json:
    match value_type:
        case "string":
            return text
        case "boolean":
            return {"true": True, "false": False}.get(text, _UNDECODABLE)
        case "number":
            return read_number(text)
        case "json":
            try:
                return loads(text)
            except BadJson:
                return _UNDECODABLE


class _HtmlChecker(Checker):
    def written(self, key: str) -> str:
        return html_name(key)

    def node(self, raw: Element, parent: Place | None) -> Node | None:
        type, name, id = map(raw.attributes.get, _OWN)
        place = self.enter(type, name, id, parent, raw.tag)
        if place is None:
            return None
        self.claim_id(place)
        rules = self.grammar.types[place.type]
        attributes = self._attributes(raw, rules, place)
        return Node(place.type, name, id, attributes, self.children(raw.children, rules, place))

    def _attributes(self, element: Element, rules: NodeType, place: Place) -> dict[str, Json]:
        keys = {html_name(key): key for key in rules.attributes}
        values = {}
        for name, text in element.attributes.items():
            if name in keys:
                value_type = rules.attributes[keys[name]].type
                if fits(value := _decode(text, value_type), value_type):
                    values[keys[name]] = value
                else:
                    self.bad_value(name, WANTED[value_type], text, place)
            elif name in _OWN:
                continue
            elif name.startswith("data-"):
                self.unknown_attribute(name, keys, place)
            else:
                message = f"An element has no attribute {quote(name)}; it has only id and data-* attributes."
                self.report("reserved-attribute", message, place, name)
        self.require(rules, values, place)
        return values
