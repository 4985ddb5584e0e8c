"""A tree or a view that a message shows, in either format, as the data of a JSON view.

Views are not trees, so the dialect's parsers refuse them. Only HTML as the harness writes it is read here.
"""

import html
import re

from graftbench.core.canonical import Json
from graftbench.core.recent import remembering
from graftbench.reader.unsolved import Unparsed
from graftbench.trees.grammar import Grammar, html_name
from graftbench.trees.node import MAX_DEPTH
from graftbench.trees.replies.protocol import json_in

_TAG = re.compile(r'<(/?)[^\s<>]+((?:\s+[^\s=<>]+="[^"]*")*)\s*>')
_ATTRIBUTE = re.compile(r'([^\s=]+)="([^"]*)"')
_LABELS = {"data-type": "type", "data-name": "name", "id": "id"}
_MARKERS = {
    "data-collapsed": "collapsed",
    "data-child-count": "childCount",
    "data-omitted-children": "omittedChildren",
}
_SHAPE = {
    "type": str,
    "name": str,
    "id": str,
    "attributes": dict,
    "children": list,
    "childCount": int,
    "omittedChildren": int,
}


@remembering(64)  # Each request repeats the turns before it.
def read_shown(text: str, grammar: Grammar) -> dict[str, Json] | None:
    """None if the text shows no tree."""
    data = _from_html(text, grammar) if text.lstrip().startswith("<") else json_in(text)
    return data if is_node(data) else None


def is_node(data: Json, depth: int = 1) -> bool:
    if not isinstance(data, dict) or "type" not in data or depth > MAX_DEPTH:
        return False
    for key, value in data.items():
        if not isinstance(value, _SHAPE.get(key, object)):
            return False
    return all(is_node(child, depth + 1) for child in data.get("children", ()))


def _from_html(text: str, grammar: Grammar) -> Json:
    top: list[Json] = []
    lists = [top]
    for closes, attributes in _TAG.findall(text):
        if not closes:
            lists[-1].append(node := _element(attributes, grammar))
            lists.append(node["children"])
        elif len(lists) > 1:
            lists.pop()
    return top[0] if len(top) == len(lists) == 1 else None


def _element(attributes: str, grammar: Grammar) -> dict[str, Json]:
    node: dict[str, Json] = {"attributes": {}, "children": []}
    for name, escaped in _ATTRIBUTE.findall(attributes):
        value = html.unescape(escaped)
        if name in _LABELS:
            node[_LABELS[name]] = value
        elif name in _MARKERS:
            node[_MARKERS[name]] = json_in(value)
        else:
            key, type = _declared(node.get("type", ""), name, grammar)
            node["attributes"][key] = value if type == "string" else json_in(value)
    return node


def _declared(type: str, name: str, grammar: Grammar) -> tuple[str, str]:
    declared = grammar.types[type].attributes if type in grammar.types else {}
    for key, attribute in declared.items():
        if name == html_name(key):
            return key, attribute.type
    raise Unparsed(f"the grammar, as far as I can read it, gives {type} no {name}")
