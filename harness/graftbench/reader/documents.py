"""Requests about a stored document, solved from the format that the system prompt states."""

import re
from collections.abc import Sequence

from graftbench.core.canonical import BadJson, Json, compact, loads
from graftbench.reader.messages import Call, Form, Turn, object_in
from graftbench.reader.replies import fenced, written
from graftbench.reader.unsolved import Missing, Unparsed, Unsolved
from graftbench.trees.documents.codec import Unreadable, read, with_ids
from graftbench.trees.documents.editing import Editor, reword, set_field
from graftbench.trees.documents.format import DocumentFormat
from graftbench.trees.documents.outline import Outline
from graftbench.trees.documents.text import in_words, texts
from graftbench.trees.edits import Edit, Inapplicable, Insert, Move, Remove, apply_edits
from graftbench.trees.grammar import Grammar
from graftbench.trees.node import Node, position
from graftbench.trees.replies import DEFAULT_FORMAT, KnownEdit, Target

_TEXT = r'"(?:[^"\\]|\\.)*"'
_BLOCK = rf"the [\w ]+? that (?:reads|starts with) {_TEXT}"
_NAMED = re.compile(rf"the (?:(\d+)(?:st|nd|rd|th) )?([\w ]+?) that (reads|starts with) ({_TEXT})")


def reply_on_document(turns: Sequence[Turn], form: Form, format: DocumentFormat) -> str | list[Call]:
    turn = turns[-1]
    if isinstance(form, str) and form != "ids":
        return Unparsed(turn.instruction if form == "answer" else "a lab's own reply format").sentence
    reply = DEFAULT_FORMAT if isinstance(form, str) else form
    grammar = Grammar.model_construct(format=format, root="", types={})
    tree = None
    try:
        tree = _current_document(turns, format, anchors=not reply.needs_whole_tree)
        solver = DocumentSolver(tree, format, turn.instruction)
        known, target = KnownEdit(solver.edits()), Target(tree, grammar, "json")
        if form == "ids":
            return fenced(compact(solver.found))
        if turn.rejected:
            raise Missing("what would make this edit valid")
        if not reply.calls_tools:
            return written(reply, known, target)
        calls = reply.next_calls(known, target, [(c.name, object_in(result)) for c, result in turn.results])
        return [Call(name, compact(arguments)) for name, arguments in calls] or "DONE"
    except (Unsolved, Inapplicable) as error:
        sentence = (error if isinstance(error, Unsolved) else Missing(str(error))).sentence
    if reply.calls_tools or (tree is None and reply.needs_whole_tree):
        return sentence
    # With a valid reply that changes nothing, so that no correction follows.
    return f"{sentence}\n\n{written(reply, KnownEdit(()), Target(tree or Node(''), grammar, 'json'))}"


def _current_document(turns: Sequence[Turn], format: DocumentFormat, *, anchors: bool) -> Node:
    """The one that was last shown, after the requests that have been carried out since."""
    shown = max((at for at, turn in enumerate(turns) if turn.shown), default=None)
    if shown is None:
        raise Missing("the document")
    try:
        tree = with_ids(read(loads(turns[shown].shown), format, anchors=anchors), format)
    except (BadJson, Unreadable):
        raise Unparsed("the code block, which holds no document") from None
    for turn in turns[shown:-1]:
        tree = apply_edits(tree, DocumentSolver(tree, format, turn.instruction).edits())
    return tree


class DocumentSolver:
    def __init__(self, tree: Node, format: DocumentFormat, instruction: str) -> None:
        self._outline, self._format, self._instruction = Outline(tree, format), format, instruction
        self._editor = Editor(format, instruction)
        self.found: list[str] = []
        """The ids of the blocks that the request names."""

    def edits(self) -> list[Edit]:
        """Raises Unsolved."""
        for pattern, solve in (
            (rf"In ({_BLOCK}), replace ({_TEXT}) with ({_TEXT})\.", self._reword),
            (rf"In ({_BLOCK}), make ({_TEXT}) (?:a )?(bold|italic|link)(?: to ({_TEXT}))?\.", self._mark),
            (rf"Set the ([\w ]+?) of ({_BLOCK}|every [\w ]+?) to ({_TEXT}|\S+)\.", self._choose),
            (rf"Delete ({_BLOCK})\.", self._delete),
            (rf"Move ({_BLOCK}) to just after ({_BLOCK})\.", self._move),
            (
                rf"Just after ({_BLOCK}), add another [\w ]+ like it, with the text[\w ,]*? (\".*)\.",
                self._add,
            ),
            (rf"Replace every occurrence of ({_TEXT}) with ({_TEXT})\.", self._reword_all),
        ):
            if found := re.fullmatch(pattern, self._instruction):
                return solve(*found.groups())
        raise Unparsed(self._instruction or "an empty request")

    def _value(self, text: str) -> Json:
        try:
            return loads(text)
        except BadJson:
            raise Unparsed(self._instruction) from None

    def _block(self, name: str) -> Node:
        named = _NAMED.fullmatch(name)
        assert named is not None
        number, kind, how, wanted = *named.groups()[:3], self._value(named[4])
        fits = str.__eq__ if how == "reads" else str.startswith
        matches = [
            node
            for node in self._outline.kinds.get(kind, ())
            if fits(self._outline.text(node), wanted) and not any(map(_is_cut, node.walk()))
        ]
        if number and len(matches) > 1:
            matches = matches[int(number) - 1 : int(number)]
        if len(matches) != 1:
            raise Missing(f"which node is {name}")
        self.found.append(matches[0].id or "")
        return matches[0]

    def _holder(self, name: str, phrase: str) -> Node:
        holders = self._outline.text_holders(self._block(name))
        found = [
            node for node in holders if any(phrase in text for text in texts(node, self._format).values())
        ]
        if len(found) != 1:
            raise Missing(f'where {name} has "{phrase}"')
        return found[0]

    def _parent(self, node: Node) -> Node:
        if node.id not in self._outline.parents:
            raise Missing("a place beside the root")
        return self._outline.parents[node.id]

    def _reword(self, name: str, old: str, new: str) -> list[Edit]:
        return reword(self._holder(name, self._value(old)), self._value(old), self._value(new), self._format)

    def _reword_all(self, old: str, new: str) -> list[Edit]:
        edits: list[Edit] = []
        for block in self._outline.blocks:
            for holder in self._outline.text_holders(block):
                made = reword(holder, self._value(old), self._value(new), self._format)
                self.found += [block.id or ""] if made else []
                edits += made
        return edits

    def _mark(self, name: str, phrase: str, quality: str, url: str | None) -> list[Edit]:
        run = self._holder(name, self._value(phrase))
        mark = next((mark for known, mark in self._format.marks.items() if known == quality), None)
        if mark is None or run.type not in self._format.runs:
            raise Missing(f"how this format stores {quality} text")
        return self._editor.mark(self._parent(run), run, self._value(phrase), mark, self._value(url or '""'))

    def _choose(self, said: str, name: str, value: str) -> list[Edit]:
        if name.startswith("every "):
            nodes = [
                n
                for n in self._outline.kinds.get(name.removeprefix("every "), [])
                if "childCount" not in n.attributes
            ]
            self.found += [node.id or "" for node in nodes]
        else:
            nodes = [self._block(name)]
        edits: list[Edit] = []
        for node in nodes:
            known = self._format.choices.get(node.type, {})
            fields = [field for field in known if in_words(field.rpartition(".")[2]) == said]
            if len(fields) != 1:
                raise Missing(f"which field is the {said} of {name}")
            edits += set_field(node, fields[0], self._value(value))
        return edits

    def _delete(self, name: str) -> list[Edit]:
        self._parent(block := self._block(name))
        return [Remove(block.id or "")]

    def _move(self, name: str, place: str) -> list[Edit]:
        block, anchor = self._block(name), self._block(place)
        if block is self._outline.tree or block.find(anchor.id or ""):
            raise Missing("a place for the move that leaves a tree")
        parent = self._parent(anchor)
        rest = [node.id for node in parent.children if node is not block]
        return [Move(block.id or "", parent.id or "", rest.index(anchor.id) + 1)]

    def _add(self, name: str, wording: str) -> list[Edit]:
        block, given = self._block(name), [self._value(text) for text in re.findall(_TEXT, wording)]
        parent = self._parent(block)
        return [Insert(parent.id or "", position(parent, block) + 1, self._editor.likeness(block, given))]


def _is_cut(node: Node) -> bool:
    """Whether a view leaves out some of it."""
    return "childCount" in node.attributes or "omittedChildren" in node.attributes
