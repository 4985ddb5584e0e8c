"""A task as a person writes it. What `taskfile` exports is the same form with nothing left implicit."""

from collections.abc import Iterator
from dataclasses import fields, replace
from itertools import count
from typing import Annotated

from pydantic import BeforeValidator, Field

from graftbench.core.canonical import Json, compact
from graftbench.core.errors import suggest
from graftbench.core.schema import Strict
from graftbench.core.slices import label
from graftbench.episode.tasks import NO_TREE, Note, NoteKind, Step, Task
from graftbench.study.corpusfile.documents import read_tree, with_every_id
from graftbench.study.files.document import Document
from graftbench.trees.diff import edits_between, equal_modulo
from graftbench.trees.edits import EDIT_KINDS, Edit, Inapplicable, Insert, apply_edits, focus_of, with_ids
from graftbench.trees.grammar import Grammar
from graftbench.trees.node import Node

MAX_STEPS = 1000

_KEYS = ("edit", "edits", "expected", "target", "answer")


def _as_text(value: Json) -> Json:
    return label(value) if isinstance(value, int | float) else value


_Label = Annotated[str, BeforeValidator(_as_text)]


class _Note(Strict):
    kind: NoteKind = "fact"
    text: str
    key: str = ""


class TaskExtras(Strict):
    """What a task offers to arms by name, in any kind of file."""

    contexts: dict[str, str] = Field(default_factory=dict)
    memos: dict[str, tuple[_Note, ...]] = Field(default_factory=dict)

    def onto_task(self, task: Task) -> Task:
        memos = {name: _notes(notes) for name, notes in self.memos.items()}
        return replace(task, contexts=self.contexts, memos=memos)


class StepExtras(Strict):
    """What a step offers to arms, in any kind of file."""

    clarification: str = ""
    planted: dict[str, str] = Field(default_factory=dict)

    def onto_step(self, step: Step) -> Step:
        return replace(step, clarification=self.clarification, planted=self.planted)


class _Edit(Strict):
    kind: str
    id: _Label = ""
    key: str = ""
    value: Json = None
    name: _Label = ""
    parent: _Label = ""
    index: Annotated[int, Field(ge=0, strict=True)] = 0
    node: dict[str, Json] = Field(default_factory=dict)
    creates: str | None = None


class _Step(StepExtras):
    instruction: str
    edit: _Edit | None = None
    edits: tuple[_Edit, ...] | None = None
    expected: Json = None
    target: Json = None
    answer: Json = None
    focus: tuple[_Label, ...] = ()
    reads: tuple[_Label, ...] = ()
    notes: tuple[_Note, ...] = ()
    needs: tuple[str, ...] = ()
    follows: bool = False
    wordings: dict[str, str] = Field(default_factory=dict)
    tags: dict[str, _Label] = Field(default_factory=dict)
    data: dict[str, Json] = Field(default_factory=dict)


class _Head(TaskExtras):
    id: _Label | None = None
    section: str | None = None
    tree: Json
    tags: dict[str, _Label] = Field(default_factory=dict)
    notes: tuple[_Note, ...] = ()


class _OneStep(_Head, _Step):
    """Its tags and notes are the task's."""


class _Session(_Head):
    steps: tuple[_Step, ...] = Field(min_length=1)


def read_task(record: Document, grammar: Grammar, number: int, exported: bool) -> Task:
    """The task with this number in its file. An export is taken as it is, with nothing added."""
    steps = record.at("steps")
    if isinstance(steps.data, list) and len(steps.data) > MAX_STEPS:
        raise record.error(f"{record.name} has more than the limit of {MAX_STEPS:,} steps; split it.")
    head: _Head
    if steps.data is None:
        head = single = record.validated(_OneStep)
        typed: list[tuple[_Step, Document]] = [(single.model_copy(update={"tags": {}, "notes": ()}), record)]
    else:
        head = session = record.validated(_Session)
        typed = [(step, steps.at(index)) for index, step in enumerate(session.steps)]
    plain = exported and head.tree == NO_TREE.to_data()
    tree = NO_TREE if plain else with_every_id(read_tree(record.at("tree"), grammar))
    reader = _StepReader(tree, grammar, exported)
    for step, part in typed:
        reader.add(step, part, last=step is typed[-1][0])
    id = head.id or f"task-{number}"
    return head.onto_task(Task(id, tree, tuple(reader.steps), head.tags, _notes(head.notes)))


def read_edit(part: Document, grammar: Grammar) -> Edit:
    typed = part.validated(_Edit)
    if typed.kind not in EDIT_KINDS:
        raise part.error(
            f"{part.name} has the unknown kind {compact(typed.kind)}; {suggest(typed.kind, EDIT_KINDS)}"
        )
    keys = [field.name for field in fields(EDIT_KINDS[typed.kind])]
    if missing := [key for key in keys if key not in typed.model_fields_set and key != "creates"]:
        raise part.error(f'{part.name} needs the key "{missing[0]}", as every {typed.kind} does; add it.')
    if extra := sorted(typed.model_fields_set - {"kind", *keys}):
        raise part.error(f'{part.name} has no use for "{extra[0]}"; a {typed.kind} takes {", ".join(keys)}.')
    values = {key: getattr(typed, key) for key in keys}
    if "node" in values:
        type = typed.node.get("type")
        root = type if isinstance(type, str) and type in grammar.types else grammar.root
        values["node"] = read_tree(part.at("node"), Grammar(root=root, types=grammar.types))
    return EDIT_KINDS[typed.kind](**values)


def _notes(notes: tuple[_Note, ...]) -> tuple[Note, ...]:
    return tuple(Note(note.kind, note.text, note.key) for note in notes)


class _StepReader:
    """Follows the tree from step to step, so that a node can be named and an expected tree become edits."""

    def __init__(self, tree: Node, grammar: Grammar, exported: bool) -> None:
        self.grammar, self.exported = grammar, exported
        self.stand_ins = (id for number in count(1) if not tree.find(id := f"new-{number}"))
        self.steps: list[Step] = []
        self.previous = self.tree = tree

    def add(self, typed: _Step, part: Document, last: bool) -> None:
        given = [key for key in _KEYS if getattr(typed, key) is not None]
        if len(given) > 1:
            raise part.error(f'{part.name} has both "{given[0]}" and "{given[1]}"; keep one.')
        if not (given or typed.data or self.exported):
            raise part.error(
                f'{part.name} does not say what is right; add "edit", "edits", "expected" or "answer".'
            )
        step = Step(
            typed.instruction,
            edits=tuple(self._edits(typed, part)),
            target=None if typed.target is None else read_tree(part.at("target"), self.grammar),
            answer=None if typed.answer is None else label(typed.answer),
            focus=tuple(self._id(id, part.at("focus")) for id in typed.focus),
            reads=tuple(self._id(id, part.at("reads")) for id in typed.reads),
            notes=_notes(typed.notes),
            needs=typed.needs,
            follows=typed.follows,
            wordings=typed.wordings,
            tags=typed.tags,
            data=typed.data,
        )
        if typed.expected is not None:
            step = self._leading_to(step, read_tree(part.at("expected"), self.grammar))
        if len(kinds := {edit.kind for edit in step.edits}) == 1 and not self.exported:
            step = replace(step, tags={"edit": kinds.pop(), **step.tags})
        if not (last or self.exported):
            step = replace(step, edits=tuple(map(self._with_stand_in, step.edits)))
        try:
            self.previous, self.tree = self.tree, self._after(step)
        except Inapplicable as error:
            raise part.error(
                f'{part.name} cannot be done: {error}; check the edit ("index" counts from 0).'
            ) from None
        self.steps.append(typed.onto_step(step))

    def _with_stand_in(self, edit: Edit) -> Edit:
        """So that later steps can refer to a new node whose name tells it apart, whatever id it is given."""
        if not isinstance(edit, Insert) or edit.creates or edit.node.name is None:
            return edit
        if any((node.type, node.name) == (edit.node.type, edit.node.name) for node in self.tree.walk()):
            return edit
        return replace(edit, node=replace(edit.node, id=None), creates=edit.node.id or next(self.stand_ins))

    def _after(self, step: Step) -> Node:
        # From the step before, because that is the state to which an attribute is restored.
        *_, tree = Task("", self.previous, (*self.steps[-1:], step)).states()
        return tree

    def _leading_to(self, step: Step, expected: Node) -> Step:
        """By edits, so that ids must be kept; but by shape alone where the expected tree leaves ids out."""
        ids = self.tree.ids()
        if ids <= expected.ids() or all(node.id is not None for node in expected.walk()):
            edits = tuple(edits_between(self.tree, expected))
            if equal_modulo(expected, apply_edits(self.tree, edits), ids):
                return replace(step, edits=edits)
        return replace(step, target=expected)

    def _edits(self, typed: _Step, part: Document) -> Iterator[Edit]:
        listed = [part.at("edits", index) for index in range(len(typed.edits or ()))]
        added: set[str] = set()
        for place in [part.at("edit")] if typed.edit else listed:
            edit = read_edit(place, self.grammar)
            ids = {word: word if word in added else self._id(word, place) for word in focus_of(edit)}
            yield with_ids(edit, ids.__getitem__)
            if isinstance(edit, Insert):
                added |= edit.node.ids() | {edit.creates or ""}

    def _id(self, word: str, part: Document) -> str:
        """A node's id, given that id or a name that only this node has."""
        if self.tree.find(word):
            return word
        named = [node.id for node in self.tree.walk() if node.name == word and node.id is not None]
        if len(named) == 1:
            return named[0]
        if named:
            raise part.error(
                f"{part.name} names {compact(word)}, and {len(named)} nodes have that name; give an id."
            )
        known = [compact(word)[1:-1] for node in self.tree.walk() for word in (node.id, node.name) if word]
        raise part.error(
            f"{part.name} names {compact(word)}, which is not in the tree; {suggest(word, known)}"
        )
