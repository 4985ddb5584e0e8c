"""Requests that a person would make of a stored document. Each names its target by what can be seen."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from graftbench import (
    Edit,
    Grammar,
    Insert,
    Move,
    Node,
    Rejected,
    Remove,
    Rng,
    Step,
    apply_edits,
    compact,
    same,
)
from graftbench.trees.documents.codec import LIST
from graftbench.trees.documents.editing import Editor, reword, set_field
from graftbench.trees.documents.fields import get, has, leaves
from graftbench.trees.documents.outline import Outline
from graftbench.trees.documents.text import holds_runs, in_words, texts
from graftbench.trees.node import position
from graftbench.trees.validate import validate

KINDS = ("reword", "emphasise", "insert", "choose", "delete", "link", "move")
FAN_OUT_KINDS = ("choose-all", "reword-all")

_QUALITIES = ("quarterly", "updated", "shared", "regional", "annual", "revised", "weekly", "internal")
_THINGS = ("roadmap", "budget", "checklist", "handbook", "schedule", "forecast", "survey", "agenda")
_STATES = ("is ready", "needs review", "was approved", "ships on Friday", "is overdue", "has moved")
_NOT_PROSE = re.compile(r"<[^<>]*>|\{\{.*?\}\}|\$\{.*?\}|&\w+;|\S+[@/]\S+")
_WORD = re.compile(r"(?<![\w'\u2019.-])[^\W\d_]{2,}(?![\w'\u2019-]|\.\w)")
_MOST_TRIES = 60
_MOST_TEXTS = 4
_MOST_TARGETS = 40
_LONGEST_QUOTE = 70


class Requests:
    """Makes requests one after another, each on the document that the last one leaves."""

    def __init__(self, outline: Outline, grammar: Grammar, rng: Rng) -> None:
        self._outline, self._grammar, self._rng, self._format = outline, grammar, rng, outline.format
        self._tree = outline.tree
        self._touched: set[str | None] = set()
        self._added: Node | None = None
        self._ordinals = False
        self._editor = Editor(outline.format, str(rng.between(0, 2**40)))
        self._makers: dict[str, Callable[[Node], Step | None]] = {
            "reword": self._reword,
            "emphasise": self._emphasise,
            "link": self._link,
            "choose": self._choose,
            "insert": self._insert,
            "delete": self._delete,
            "move": self._move,
            "revisit": self._reword,
            "choose-all": self._choose_all,
            "reword-all": self._reword_all,
        }

    def first_of(self, kinds: Sequence[str], turn: int, **tags: str) -> list[Step]:
        """A step of the kind whose turn it is, or of the next that is possible; or none."""
        if self._outline.tree is not self._tree:
            self._outline = Outline(self._tree, self._format)
        # Counting look-alikes is the last resort, in a document where nothing else tells blocks apart.
        for self._ordinals in (False, True):
            for kind in (kinds[(turn + skipped) % len(kinds)] for skipped in range(len(kinds))):
                for step in filter(None, map(self._makers[kind], self._candidates(kind))):
                    after = apply_edits(self._tree, step.edits)
                    if not isinstance(validate(after, self._grammar, self._tree), Rejected):
                        self._note(step)
                        self._tree = after
                        return [replace(step, tags={"edit": kind, **step.tags, **tags})]
        return []

    def _candidates(self, kind: str) -> Iterator[Node]:
        blocks = self._outline.blocks
        if kind == "revisit":
            added = self._added.ids() if self._added else set()
            return (block for block in blocks if block.id in added)
        if kind.startswith("choose"):
            blocks = [block for block in blocks if block.type in self._format.choices]
        few = len(blocks) <= _MOST_TRIES
        drawn = self._rng.shuffled(blocks) if few else (self._rng.choice(blocks) for _ in range(_MOST_TRIES))
        return (block for block in drawn if block.id not in self._touched)

    def _note(self, step: Step) -> None:
        """Later steps keep clear, so that each means the same whatever became of this one."""
        for id in step.focus:
            trail = self._tree.trail(id)
            self._touched.update(node.id for node in (*trail, *trail[-1].walk()))
        for edit in step.edits:
            if isinstance(edit, Insert):
                self._touched.update(edit.node.ids())
                self._added = edit.node

    def _name(self, block: Node) -> str | None:
        outline, kind = self._outline, in_words(block.type)
        if kind not in outline.kinds or not (text := outline.text(block)):
            return None
        short = len(text) <= _LONGEST_QUOTE
        if short and outline.starting(kind, text).count(text.casefold()) == 1:
            return f"the {kind} that reads {compact(text)}"
        words = text.split()
        prefixes = [" ".join(words[:length]) for length in (4, 6, 9, 12) if length < len(words)]
        for prefix in prefixes if len(words) > 4 else [text[:20], text[:40]]:
            if len(prefix) <= 2 * _LONGEST_QUOTE and len(outline.starting(kind, prefix)) == 1:
                return f"the {kind} that starts with {compact(prefix)}"
        if not self._ordinals or self._touched:
            return None
        prefix = " ".join(words[:6])[:_LONGEST_QUOTE].strip()
        alike = [node.id for node in outline.kinds[kind] if outline.text(node).startswith(prefix)]
        number = alike.index(block.id) + 1
        ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
        return f"the {number}{ending} {kind} that starts with {compact(prefix)}"

    def _phrase(self, block: Node, holders: Sequence[Node]) -> tuple[Node, str] | None:
        """Up to three words, within one text, that the block shows only once."""
        shown = self._outline.text(block).casefold()
        for holder in self._rng.shuffled([node for node in holders if not _has_offsets(node)]):
            text = _NOT_PROSE.sub("|", self._rng.choice(list(texts(holder, self._format).values())))
            words = list(_WORD.finditer(text))
            for start in self._rng.shuffled(range(len(words)))[:10]:
                taken = words[start : start + self._rng.between(2, 3)]
                phrase = " ".join(word[0] for word in taken)
                if text.startswith(phrase, taken[0].start()) and shown.count(phrase.casefold()) == 1:
                    return holder, phrase
        return None

    def _fresh_words(self) -> str:
        return f"{self._rng.choice(_QUALITIES)} {self._rng.choice(_THINGS)}"

    def _reword(self, block: Node) -> Step | None:
        name, new = self._name(block), self._fresh_words()
        found = name and self._phrase(block, list(self._outline.text_holders(block)))
        if not found or new == found[1]:
            return None
        edits = reword(*found, new, self._format)
        return _step(f"In {name}, replace {compact(found[1])} with {compact(new)}.", edits, block)

    def _emphasise(self, block: Node) -> Step | None:
        known = [name for name in self._format.marks if name != "link"]
        return self._mark(block, self._rng.choice(known)) if known else None

    def _link(self, block: Node) -> Step | None:
        url = f"https://example.org/{self._fresh_words().replace(' ', '-')}"
        return self._mark(block, "link", url) if "link" in self._format.marks else None

    def _mark(self, block: Node, name: str, url: str = "") -> Step | None:
        """Only on plain text, since formats differ in which marks combine. Code takes none."""
        said, parents = self._name(block), self._outline.parents
        if not said or re.search("code|link", block.type, re.IGNORECASE):
            return None
        runs = [node for node in self._outline.text_holders(block) if node.type in self._format.runs]
        direct = (run for run in runs if parents[run.id] is block or parents[run.id].type == LIST)
        if not (found := self._phrase(block, [run for run in direct if self._is_plain(run)])):
            return None
        run, phrase = found
        mark = next(mark for known, mark in self._format.marks.items() if known == name)
        result = f"a link to {compact(url)}" if url else name
        edits = self._editor.mark(parents[run.id], run, phrase, mark, url)
        return _step(f"In {said}, make {compact(phrase)} {result}.", edits, block)

    def _is_plain(self, run: Node) -> bool:
        fields = [*self._format.sets, *(mark.field for mark in self._format.marks.values() if mark.field)]
        flags = (value is True for _, value in leaves(run.attributes))
        return not (any(get(run.attributes, field) for field in fields) or any(flags))

    def _choice(self, block: Node) -> tuple[str, str, object] | None:
        """A field that the block has, what to call it, and another value for it."""
        choices = self._format.choices[block.type]
        names = {field: in_words(field.rpartition(".")[2]) for field in choices}
        options = [
            (field, names[field], value)
            for field, values in choices.items()
            if has(block.attributes, field) and list(names.values()).count(names[field]) == 1
            for value in values
            if compact(value).casefold() != compact(get(block.attributes, field)).casefold()
        ]
        return self._rng.choice(options) if options else None

    def _choose(self, block: Node) -> Step | None:
        name, choice = self._name(block), self._choice(block)
        if not (name and choice):
            return None
        field, said, value = choice
        return _step(f"Set the {said} of {name} to {compact(value)}.", set_field(block, field, value), block)

    def _siblings(self, block: Node) -> tuple[Node, ...]:
        """Empty for a table's cell or column, which cannot come or go alone."""
        parent = self._outline.parents.get(block.id)
        in_grid = re.search(r"\b(cell|cells|table header|column|columns)( item)?$", in_words(block.type))
        return () if parent is None or in_grid else parent.children

    def _stays_sound(self, block: Node, siblings: Sequence[Node]) -> bool:
        """Editors often require a nested block to begin with a certain type, which no schema here may say."""
        parent = self._outline.parents[block.id]
        return bool(siblings) and (parent is self._tree or siblings[0].type == parent.children[0].type)

    def _delete(self, block: Node) -> Step | None:
        name, rest = self._name(block), [node for node in self._siblings(block) if node is not block]
        if not (name and rest and self._stays_sound(block, rest)):
            return None
        return _step(f"Delete {name}.", [Remove(block.id or "")], block)

    def _move(self, block: Node) -> Step | None:
        rest = [node for node in self._siblings(block) if node is not block]
        if not rest or self._ordinals:
            return None
        index = self._rng.between(1, len(rest))
        anchor, parent = rest[index - 1], self._outline.parents[block.id]
        if (
            anchor.id in self._touched
            or index == position(parent, block)
            or not self._stays_sound(block, rest)
        ):
            return None
        name, place = self._name(block), self._name(anchor)
        if not (name and place):
            return None
        step = _step(
            f"Move {name} to just after {place}.",
            [Move(block.id or "", parent.id or "", index)],
            block,
            anchor,
        )
        return replace(step, data={"after": anchor.id})

    def _insert(self, block: Node) -> Step | None:
        name, count = self._name(block), self._texts_to_write(block)
        if not (name and self._siblings(block) and 1 <= count <= _MOST_TEXTS):
            return None
        wording = [f"The {self._fresh_words()} {self._rng.choice(_STATES)}" for _ in range(count)]
        parent = self._outline.parents[block.id]
        edit = Insert(parent.id or "", position(parent, block) + 1, self._editor.likeness(block, wording))
        given = f"the text{'s, in order,' if count > 1 else ''} {', '.join(map(compact, wording))}"
        said = (
            f"Just after {name}, add another {in_words(block.type)} formatted exactly like it, with {given}."
        )
        return replace(_step(said, [edit], block), data={"after": block.id})

    def _texts_to_write(self, block: Node) -> int:
        """0 unless a likeness is fully settled by its texts: no mixed line, picture, address or markup."""
        count = 0
        for node in islice(block.walk(), 10 * _MOST_TEXTS):
            own = texts(node, self._format)
            mixed = holds_runs(node, self._format) and len(node.children) > 1
            foreign = re.search(r'://|"/|<\w', compact(dict(node.attributes))) or _has_offsets(node)
            if mixed or foreign or not (own or node.children or node.type == LIST):
                return 0
            count += len(own)
        return count if sum(1 for _ in block.walk()) <= 10 * _MOST_TEXTS else 0

    def _choose_all(self, block: Node) -> Step | None:
        kind = in_words(block.type)
        if not (choice := self._choice(block)):
            return None
        (field, said, value), everyone = choice, self._outline.kinds[kind]
        targets = [node for node in everyone if not same(get(node.attributes, field), value)]
        if not (2 <= len(targets) <= _MOST_TARGETS and all(has(node.attributes, field) for node in everyone)):
            return None
        edits = [edit for node in targets for edit in set_field(node, field, value)]
        step = _step(f"Set the {said} of every {kind} to {compact(value)}.", edits, *targets)
        return replace(step, tags={"targets": str(len(targets))})

    def _reword_all(self, block: Node) -> Step | None:
        """A word that is nowhere but in visible text, and there always whole and in one spelling."""
        outline, format = self._outline, self._format
        own = [word for word in _WORD.findall(outline.text(block)) if len(word) > 3]
        if not own:
            return None
        word, new = self._rng.choice(own), self._fresh_words()
        found: list[tuple[Node, Node]] = []
        whole = 0
        for holder_of in outline.blocks:
            for holder in outline.text_holders(holder_of):
                text = " ".join(texts(holder, format).values())
                if word in text and not _has_offsets(holder):
                    found.append((holder_of, holder))
                    whole += _WORD.findall(_NOT_PROSE.sub("|", text)).count(word)
        if not 2 <= len(found) <= _MOST_TARGETS or word in new:
            return None
        edits = [edit for _, holder in found for edit in reword(holder, word, new, format)]
        values = (
            value for node in apply_edits(self._tree, edits).walk() for value in node.attributes.values()
        )
        anywhere = outline.text(self._tree).casefold().count(word.casefold())
        if anywhere != whole or any(word.casefold() in compact(value).casefold() for value in values):
            return None
        blocks = {node.id: node for node, _ in found}.values()
        step = _step(f"Replace every occurrence of {compact(word)} with {compact(new)}.", edits, *blocks)
        return replace(step, tags={"targets": str(len(found))})


def _step(instruction: str, edits: Sequence[Edit], *named: Node) -> Step:
    return Step(instruction, tuple(edits), focus=tuple(node.id or "" for node in named))


def _has_offsets(node: Node) -> bool:
    """Marks that are stored as ranges of characters would have to move with the text."""
    lists = (value for _, value in leaves(node.attributes) if isinstance(value, list))
    return any(
        isinstance(item, dict) and {"offset", "start"} & item.keys() for items in lists for item in items
    )
