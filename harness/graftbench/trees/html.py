"""The HTML form: one element per node, and everything about the node in its attributes."""

from collections.abc import Iterator, Mapping
from typing import Any

from graftbench.core.canonical import BadJson, Json, compact, loads, read_number
from graftbench.core.recent import remembering
from graftbench.trees.grammar import Grammar, ValueType, fits, html_name
from graftbench.trees.issues import MAX_ISSUES, Issue, Rejected, clip, quote, rejected
from graftbench.trees.markup import Element, Oversized, Unclosed, read_markup
from graftbench.trees.node import Node
from graftbench.trees.validate import TOO_DEEP, TOO_LARGE, Site, Validator, unknown_attribute, wrong_value

_HEADER = {"data-type": "type", "data-name": "name", "id": "id"}
_MARKERS = {key: html_name(key) for key in ("collapsed", "childCount", "omittedChildren")}
_UNREADABLE = object()


def write_html(data: Mapping[str, Json], grammar: Grammar) -> str:
    """The HTML for the JSON form of a valid tree or of a view."""
    return "".join(_lines(data, grammar, ""))


@remembering(2)  # A reply is read once for its shape, and then to apply it.
def parse_html(text: str, grammar: Grammar) -> Node | Rejected:
    try:
        top = read_markup(text)
    except Unclosed as error:
        message = f"The HTML is incomplete: {error}. Close each element with its end tag; /> closes nothing."
        return rejected("parse-failed", message, "(root)")
    except Oversized as error:
        return rejected("too-large", TOO_DEEP if error.deep else TOO_LARGE, "(root)")
    stray = next((item for item in top if isinstance(item, str)), None)
    issues = []
    if stray is not None:
        message = f"The text {quote(stray)} is outside the tree. Send the tree alone."
        issues.append(Issue("unexpected-text", message, "(root)"))
    roots = [item for item in top if isinstance(item, Element)]
    if len(roots) != 1:
        message = f"The tree must be one {grammar.root} element, not {len(roots)} elements."
        return Rejected((*issues, Issue("invalid-root", message, "(root)")))
    result = _HtmlValidator(grammar).run(_Fields(roots[0]))
    if issues:
        return Rejected((*issues, *(result.issues if isinstance(result, Rejected) else ()))[:MAX_ISSUES])
    return result


def _lines(node: Mapping[str, Json], grammar: Grammar, indent: str) -> Iterator[str]:
    declared, values = grammar.types[node["type"]], node.get("attributes", {})
    pairs = [(name, node[key]) for name, key in _HEADER.items() if key in node]
    for key, name in declared.html_names.items():
        if key in values:
            plain = declared.attributes[key].type == "string"
            pairs.append((name, values[key] if plain else compact(values[key])))
    pairs += [(name, compact(node[key])) for key, name in _MARKERS.items() if key in node]
    written = "".join([f' {name}="{_escape(value)}"' for name, value in pairs])
    if "children" not in node:
        yield f"{indent}<{declared.tag}{written}></{declared.tag}>\n"
        return
    yield f"{indent}<{declared.tag}{written}>\n"
    for child in node["children"]:
        yield from _lines(child, grammar, indent + "  ")
    yield f"{indent}</{declared.tag}>\n"


def _escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")


class _Fields(dict[str, Any]):
    """An element in the shape of a JSON node, its attributes still as they were written."""

    def __init__(self, element: Element) -> None:
        written = element.attributes
        super().__init__({key: written[name] for name, key in _HEADER.items() if name in written})
        self["attributes"] = {name: text for name, text in written.items() if name not in _HEADER}
        self["children"] = [item if isinstance(item, str) else _Fields(item) for item in element.children]
        self.element = element


class _HtmlValidator(Validator):
    no_type = 'A node needs a "data-type".'

    def untyped(self, data: _Fields) -> str:
        return clip(data.element.tag)

    def misplaced(self, parent: _Fields, child: str) -> str:
        hint = " /> does not close an element: write its end tag." if parent.element.slashed else ""
        return super().misplaced(parent, child) + hint

    def attributes(self, given: dict[str, Json], site: Site) -> dict[str, Json]:
        declared = self.grammar.types[site.type]
        keys = {name: key for key, name in declared.html_names.items()}
        values = {}
        for name, text in given.items():
            if not name.startswith("data-"):
                message = f"An element has no attribute {quote(name)}. Use only id and data- attributes."
                self.report("reserved-attribute", message, site, name)
            elif name not in keys:
                self.report("unknown-attribute", unknown_attribute(site.type, name, keys), site, name)
            elif fits(value := _read(text, kind := declared.attributes[keys[name]].type), kind):
                values[keys[name]] = value
            else:
                self.report("invalid-attribute-value", wrong_value(name, text, kind), site, name)
        for key in declared.required:
            if key not in values:
                self.missing(key, declared.html_names[key], site)
        return values


def _read(text: str, value_type: ValueType) -> Json:
    """The value that the text spells, or else something that does not fit the type."""
    if value_type == "string":
        return text
    if value_type == "number":
        return read_number(text)
    if value_type == "boolean":
        return {"true": True, "false": False}.get(text)
    try:
        return loads(text)
    except BadJson:
        return _UNREADABLE
