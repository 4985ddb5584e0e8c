"""A task in the making: random edits that fit the tree as the earlier steps left it."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import TypeAlias

from graftbench import (
    Edit,
    Insert,
    Json,
    Move,
    Node,
    Remove,
    Rng,
    SetAttribute,
    SetName,
    Source,
    Step,
    Task,
    apply_edits,
    compact,
)

from . import wording
from .growth import start_tree
from .values import Values, fresh_name

KINDS = ("set-attribute", "set-name", "remove-node", "insert-node", "move-node")

Test: TypeAlias = Callable[[Node], object]


def anything(node: Node) -> bool:
    return True


def id_of(node: Node) -> str:
    assert node.id is not None, "start trees and stand-ins give every node an id"
    return node.id


def node_at(tree: Node, id: str) -> Node:
    return tree.trail(id)[-1]


def named_by(edit: Edit) -> tuple[str, ...]:
    return Step("", (edit,)).named


def mentions(text: str, value: Json) -> bool:
    """Whether the text says this value, as opposed to a longer word or number that contains it."""
    said = compact(value)
    return said in text and bool(re.search(rf"(?<![\w-]){re.escape(said)}(?![\w-])", text))


def idle_steps(task: Task) -> Iterator[str]:
    """An invariant of every family: a step that asks for an edit changes the tree."""
    for number, (step, (before, after)) in enumerate(
        zip(task.steps, pairwise(task.states()), strict=True), 1
    ):
        if (step.edits or step.target) and before == after:
            yield f"step {number} changes nothing, so doing nothing would pass"


def missing_ids(task: Task) -> Iterator[str]:
    """An invariant of the families that edit by id."""
    for number, step in enumerate(task.steps, 1):
        for id in step.named:
            if not mentions(step.instruction, id):
                yield f'step {number} does not give the id "{id}"'


def standalone(rng: Rng, edit: Insert) -> Insert:
    """For a node that no later step refers to: no stand-in, and a name only half of the time."""
    return replace(edit, node=edit.node if rng.chance(0.5) else replace(edit.node, name=None), creates=None)


class Draft:
    """The task with this index in its corpus. Its draws depend on no other task."""

    def __init__(self, source: Source, values: Values, label: str, index: int, bucket: str) -> None:
        self.id = f"{label}-{index + 1}"
        self.rng = Rng(source.seed, label, index)
        self.values, self.types = values, source.grammar.types
        self.start, self.bucket = start_tree(source, values, bucket, index)
        self.tree = self.start
        self.steps: list[Step] = []
        self.created: list[str] = []
        """The stand-in ids so far, oldest first."""
        self.spared: set[str] = set()
        """Nodes that a later step needs, so that no removal may take them."""
        self._names = {node.name for node in self.start.walk() if node.name is not None}
        count = len(source.documents)
        self._origin = f"document {index % count + 1}" if count else f"the {bucket} tree grown for it"

    def impossible(self, need: str) -> ValueError:
        return ValueError(f"task {self.id} needs {need}, and {self._origin} has none")

    def shuffled(self, test: Test = anything) -> Iterator[Node]:
        """The nodes that pass, in random order. The test runs only on those that are asked for."""
        nodes = list(self.tree.walk())
        while nodes:
            node = nodes.pop(self.rng.between(0, len(nodes) - 1))
            if test(node):
                yield node

    def pick(self, need: str, *tests: Test) -> Node:
        """A random node that passes the first test that any node passes."""
        for test in tests:
            for node in self.shuffled(test):
                return node
        raise self.impossible(need)

    def keys(self, node: Node) -> list[str]:
        return list(self.types[node.type].attributes)

    def change(self, node: Node, key: str | None = None) -> SetAttribute:
        """Another value for this attribute, or for any."""
        key = key or self.rng.choice(self.keys(node))
        return SetAttribute(
            id_of(node), key, self.values.other(self.rng, node.type, key, node.attributes.get(key))
        )

    def rename(self, node: Node) -> SetName:
        return SetName(id_of(node), fresh_name(self.rng, self._names))

    def insertion(self, parent: Test = anything, kinds: Callable[[str], object] = bool) -> Insert | None:
        """A childless node of one of these types. It is named, and has a stand-in for later steps."""
        for host in self.shuffled(lambda n: any(map(kinds, self.types[n.type].children)) and parent(n)):
            type = self.rng.choice([child for child in self.types[host.type].children if kinds(child)])
            name, attributes = fresh_name(self.rng, self._names), self.values.attributes(self.rng, type, 0.4)
            stand_in = f"new-{len(self.steps) + 1}"
            while self.start.find(stand_in):
                stand_in = f"new-{stand_in}"
            index = self.rng.between(0, len(host.children))
            return Insert(id_of(host), index, Node(type, name, None, attributes), stand_in)
        return None

    def edit(self, kind: str, subject: Test = anything, parent: Test = anything) -> Edit | None:
        """A random edit of this kind, to a node that passes `subject`, into one that passes `parent`."""
        edits: Iterator[Edit]
        if kind == "insert-node":
            return self.insertion(parent)
        if kind == "set-attribute":
            edits = map(self.change, self.shuffled(lambda n: self.keys(n) and subject(n)))
        elif kind == "set-name":
            edits = map(self.rename, self.shuffled(subject))
        elif kind == "remove-node":
            free = self.shuffled(lambda n: n is not self.tree and not self.spared & n.ids() and subject(n))
            edits = (Remove(id_of(node)) for node in free)
        else:
            edits = self._moves(subject, parent)
        return next(edits, None)

    def some_edit(self, kind: str, subject: Test = anything, parent: Test = anything) -> Edit:
        """An edit of this kind, or else of the next kind that the tree admits."""
        first = KINDS.index(kind)
        for attempt in (*KINDS[first:], *KINDS[:first]):
            if edit := self.edit(attempt, subject, parent):
                return edit
        raise self.impossible("a node to edit")

    def add_for_later(self) -> Node:
        """A step that inserts a node with attributes to set. Gives that node, under its stand-in id."""
        edit = self.insertion(kinds=lambda type: self.types[type].attributes)
        if edit is None:
            raise self.impossible("a node that can take a child with attributes")
        self.add(edit, kind="insert")
        return node_at(self.tree, self.created[-1])

    def return_to(self, node: Node) -> None:
        """A step that changes one attribute of a node that the model added."""
        edit = self.change(node, self.values.switch(node.type))
        reference = wording.say(wording.JUST_ADDED, type=node.type, id=node.id)
        self.add(edit, wording.instruction(edit, {edit.id: reference}), kind="final", reference_back="true")

    def by_id(self, edit: Edit, unsaid: str | None = None) -> str:
        references = {id: wording.by_id(node_at(self.tree, id)) for id in named_by(edit)}
        return wording.instruction(edit, references, unsaid)

    def add(self, edit: Edit, instruction: str = "", **tags: str) -> None:
        """The next step. By default its instruction is the edit's own sentence, with ids."""
        self.steps.append(Step(instruction or self.by_id(edit), (edit,), tags={"edit": edit.kind, **tags}))
        if isinstance(edit, Insert) and edit.creates:
            self.created.append(edit.creates)
            edit = replace(edit, node=replace(edit.node, id=edit.creates))
        self.tree = apply_edits(self.tree, [edit])

    def amend(self, **fields: Json) -> None:
        """Change fields of the latest step."""
        self.steps[-1] = replace(self.steps[-1], **fields)

    def task(self, family: str, **tags: str) -> Task:
        return Task(self.id, self.start, tuple(self.steps), {"family": family, "bucket": self.bucket, **tags})

    def session(self) -> Task:
        """The task as an editing session, each step tagged by its place and by what it asks."""
        for index, step in enumerate(self.steps):
            tags: Mapping[str, str] = {
                "kind": "ordinary",
                **step.tags,
                "third": str(index * 3 // len(self.steps) + 1),
                "placement": compact(isinstance(step.edits[0], Insert | Move)),
                "reference_back": compact(any(id in self.created for id in step.named)),
            }
            self.steps[index] = replace(step, tags=tags)
        return self.task("session")

    def _moves(self, subject: Test, parent: Test) -> Iterator[Move]:
        for node in self.shuffled(lambda n: n is not self.tree and subject(n)):
            barred = node.ids() | {id_of(self.tree.trail(id_of(node))[-2])}
            for host in self.shuffled():
                if node.type in self.types[host.type].children and host.id not in barred and parent(host):
                    yield Move(id_of(node), id_of(host), self.rng.between(0, len(host.children)))
