"""Trees to text and back: as JSON, as HTML, or as an application stores them."""

from typing import Literal, TypeAlias

from graftbench.core.canonical import BadJson, Json, loads, pretty, trim
from graftbench.core.recent import remembering
from graftbench.trees.documents.codec import Unreadable, read, stored, with_ids
from graftbench.trees.documents.matching import with_ids_of
from graftbench.trees.documents.validity import check
from graftbench.trees.grammar import Grammar
from graftbench.trees.html import parse_html, write_html
from graftbench.trees.issues import Rejected, rejected
from graftbench.trees.node import Node
from graftbench.trees.validate import validate

Format: TypeAlias = Literal["json", "html"]

MAX_TEXT = 4_000_000
"""Characters in a tree or a patch: several times what any model can write in one reply."""

_TOO_LONG = f"The text is longer than {MAX_TEXT:,} characters."


def parse(
    text: str, grammar: Grammar, format: Format = "json", *, base: Node | None = None
) -> Node | Rejected:
    """The tree that the text spells, or what is wrong with it. No text raises. See `from_stored`."""
    if _known(format, grammar) == "html":
        too_long = len(text) > MAX_TEXT
        return rejected("too-large", _TOO_LONG, "(root)") if too_long else parse_html(text, grammar)
    data = read_json(text, "(root)")
    return data if isinstance(data, Rejected) else from_stored(data, grammar, base)


def to_stored(tree: Node, grammar: Grammar) -> Json:
    """The JSON value that the application stores."""
    return stored(tree, grammar.format) if grammar.format else tree.to_data()


def from_stored(
    value: Json, grammar: Grammar, base: Node | None = None, *, trusted: bool = False
) -> Node | Rejected:
    """The tree of a stored JSON value, or what is wrong with it.

    Where the grammar has a document format, `base` is the tree that the value is an edit of: nodes that are
    still there keep their ids, and what was already wrong is not reported. A `trusted` value is the
    application's own, and is taken with whatever is wrong in it.
    """
    if grammar.format is None:
        return validate(value, grammar)
    try:
        tree = read(value, grammar.format)
    except Unreadable as error:
        return rejected(error.code, str(error), "(root)")
    named = with_ids(tree, grammar.format) if base is None else with_ids_of(base, tree, grammar.format)
    return named if trusted else check(named, grammar, base)


def serialise(tree: Node, grammar: Grammar, format: Format = "json", *, anchors: bool = False) -> str:
    """A valid tree as a model is shown it, with a final newline.

    With `anchors`, a stored document's nodes are shown the ids that a patch addresses them by.
    """
    return _serialised(tree, grammar, format, anchors)


@remembering(8)  # Each arm shows the same tree.
def _serialised(tree: Node, grammar: Grammar, format: Format, anchors: bool) -> str:
    data = stored(tree, grammar.format, anchors=anchors) if grammar.format else tree.to_data()
    return write(data, grammar, format)


def write(data: Json, grammar: Grammar, format: Format) -> str:
    """The text for the JSON form of a tree or of a view."""
    return write_html(data, grammar) if _known(format, grammar) == "html" else pretty(data) + "\n"


def read_json(text: str, path: str) -> Json | Rejected:
    if len(text) > MAX_TEXT:
        return rejected("too-large", _TOO_LONG, path)
    try:
        return loads(trim(text))
    except BadJson as error:
        return rejected("parse-failed", f"This is not strict JSON: {error}. Send the JSON alone.", path)


def _known(format: Format, grammar: Grammar) -> Format:
    if format not in ("json", "html"):
        raise ValueError(f'the format must be "json" or "html", not {format!r}')
    if grammar.format and format == "html":
        raise ValueError(f'{grammar.format.name} documents have no HTML form; use the format "json"')
    return format
