"""Trees to text and back, as JSON or as HTML."""

from typing import Literal, TypeAlias

from graftbench.core.canonical import BadJson, Json, loads, pretty, trim
from graftbench.trees.grammar import Grammar
from graftbench.trees.html import parse_html, write_html
from graftbench.trees.issues import Rejected, rejected
from graftbench.trees.node import Node
from graftbench.trees.validate import validate

Format: TypeAlias = Literal["json", "html"]

MAX_TEXT = 4_000_000
"""Characters in a tree or a patch: several times what any model can write in one reply."""

_TOO_LONG = f"The text is longer than {MAX_TEXT:,} characters."


def parse(text: str, grammar: Grammar, format: Format = "json") -> Node | Rejected:
    """The tree that the text spells, or what is wrong with it. No text raises."""
    if _known(format) == "html":
        too_long = len(text) > MAX_TEXT
        return rejected("too-large", _TOO_LONG, "(root)") if too_long else parse_html(text, grammar)
    data = read_json(text, "(root)")
    return data if isinstance(data, Rejected) else validate(data, grammar)


def serialise(tree: Node, grammar: Grammar, format: Format = "json") -> str:
    """A valid tree as a model is shown it, with a final newline."""
    return write(tree.to_data(), grammar, format)


def write(data: Json, grammar: Grammar, format: Format) -> str:
    """The text for the JSON form of a tree or of a view."""
    return write_html(data, grammar) if _known(format) == "html" else pretty(data) + "\n"


def read_json(text: str, path: str) -> Json | Rejected:
    if len(text) > MAX_TEXT:
        return rejected("too-large", _TOO_LONG, path)
    try:
        return loads(trim(text))
    except BadJson as error:
        return rejected("parse-failed", f"This is not strict JSON: {error}. Send the JSON alone.", path)


def _known(format: Format) -> Format:
    if format not in ("json", "html"):
        raise ValueError(f'the format must be "json" or "html", not {format!r}')
    return format
