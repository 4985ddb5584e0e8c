"""Trees to and from text, in either format."""

from collections.abc import Mapping

from graftbench.canonical import BadJson, Json, loads, pretty
from graftbench.trees.grammar import Grammar
from graftbench.trees.html import read_html, write_html
from graftbench.trees.issues import Issue, Rejected
from graftbench.trees.node import Node
from graftbench.trees.validate import validate


def parse(text: str, grammar: Grammar, format: str = "json") -> Node | Rejected:
    """A valid tree, or every reason why the text is not one. No text makes it raise."""
    if _is_html(format):
        return read_html(text, grammar)
    try:
        return validate(loads(text), grammar)
    except BadJson as error:
        return Rejected((Issue("parse-failed", f"This is not JSON: {error}.", "(root)"),))


def serialise(tree: Node, grammar: Grammar, format: str = "json") -> str:
    """The text that a model is shown, with one final newline."""
    return write(tree.to_data(), grammar, format)


def write(data: Mapping[str, Json], grammar: Grammar, format: str) -> str:
    return write_html(data, grammar) if _is_html(format) else pretty(data) + "\n"


def _is_html(format: str) -> bool:
    if format not in ("json", "html"):
        raise ValueError(f'there is no format "{format}"; use "json" or "html"')
    return format == "html"
