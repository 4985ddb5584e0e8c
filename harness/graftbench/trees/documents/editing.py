"""What a person does to a document, as edits: reword it, mark some words, change a field, add a likeness."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from graftbench.core.canonical import Json, digest
from graftbench.trees.documents.codec import LIST, decode, own_id
from graftbench.trees.documents.fields import get, put, substituted
from graftbench.trees.documents.format import KEY, URL, DocumentFormat, Mark
from graftbench.trees.documents.text import texts
from graftbench.trees.edits import Edit, Insert, Remove, SetAttribute
from graftbench.trees.node import Node, position


def set_field(node: Node, field: str, value: Json) -> list[Edit]:
    return _edits(node, replace(node, attributes=put(node.attributes, field, value)))


def reword(node: Node, old: str, new: str, format: DocumentFormat) -> list[Edit]:
    """Wherever the node's own texts have the phrase."""
    changed = node
    for field, text in texts(node, format).items():
        changed = _with_text(changed, field, text.replace(old, new), format)
    return _edits(node, changed)


class Editor:
    """Makes new nodes. Their ids, and any keys that the format wants invented, are drawn from `stem`."""

    def __init__(self, format: DocumentFormat, stem: str) -> None:
        self._format = format
        self._keys = (digest([stem, number])[:12] for number in count())

    def mark(self, parent: Node, run: Node, phrase: str, mark: Mark, url: str = "") -> list[Edit]:
        """Split the run round the phrase, and mark the piece that holds it."""
        format, field = self._format, self._format.text[0]
        fill = {URL: url, KEY: next(self._keys)}
        head, _, tail = get(run.attributes, field).partition(phrase)
        first, *rest = [_with_text(run, field, text, format) for text in (head, phrase, tail) if text]
        pieces = [first, *map(self._renewed, rest)]
        at = bool(head)
        pieces[at] = self._marked(pieces[at], mark, fill)
        edits: list[Edit] = []
        if mark.define:
            listed = get(parent.attributes, mark.define.field) or []
            edits += set_field(parent, mark.define.field, [*listed, substituted(mark.define.add, fill)])
        kept = pieces[0].id == run.id
        edits += _edits(run, pieces[0]) if kept else [Remove(run.id or "")]
        places = enumerate(pieces[kept:], position(parent, run) + kept)
        return edits + [Insert(parent.id or "", index, piece) for index, piece in places]

    def likeness(self, node: Node, wording: Sequence[str]) -> Node:
        """A new node that differs from this one only in its texts, which are given in reading order."""
        return self._renewed(self._reworded(node, iter(wording)))

    def _reworded(self, node: Node, wording: Iterator[str]) -> Node:
        for field, text in texts(node, self._format).items():
            node = _with_text(node, field, next(wording, text), self._format)
        return replace(node, children=tuple(self._reworded(child, wording) for child in node.children))

    def _marked(self, run: Node, mark: Mark, fill: dict[str, str]) -> Node:
        if mark.field is None:
            wrapper = self._renewed(decode(substituted(mark.wrap, fill), self._format))
            return replace(wrapper, children=(self._renewed(run),))
        now = get(run.attributes, mark.field)
        value: Json
        if mark.bit:
            value = (now if isinstance(now, int) else 0) | mark.bit
        elif mark.add is not None:
            value = [*(now if isinstance(now, list) else ()), substituted(mark.add, fill)]
        else:
            value = substituted(mark.set, fill)
        return replace(run, attributes=put(run.attributes, mark.field, value))

    def _renewed(self, node: Node, parent: str = "") -> Node:
        format, id = self._format, f"{parent}/{node.name}" if node.type == LIST else next(self._keys)
        field = own_id(node, format) and format.id_field
        fields = put(node.attributes, field, id) if field else node.attributes
        return Node(node.type, node.name, id, fields, tuple(self._renewed(c, id) for c in node.children))


def _with_text(node: Node, field: str, text: str, format: DocumentFormat) -> Node:
    """A derived field that repeats the text follows it."""
    old, fields = get(node.attributes, field), node.attributes
    for name in (field, *format.derived_of(node.type)):
        fields = put(fields, name, text) if get(fields, name) == old else fields
    return replace(node, attributes=fields)


def _edits(old: Node, new: Node) -> list[Edit]:
    changed = (key for key, value in new.attributes.items() if old.attributes.get(key, ...) != value)
    return [SetAttribute(old.id or "", key, new.attributes[key]) for key in changed]
