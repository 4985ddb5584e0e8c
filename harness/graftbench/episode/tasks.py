"""What is asked (Task, Step), what happened (Outcome) and what it was worth (Grade)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from graftbench.core.canonical import Json
from graftbench.trees.edits import (
    Edit,
    Insert,
    RemoveAttribute,
    RestoreAttribute,
    SetAttribute,
    apply_edits,
    focus_of,
)
from graftbench.trees.grammar import Grammar
from graftbench.trees.node import Node

NO_TREE = Node("", id="")
"""The tree of a plain question. No grammar has its type, and no request shows it."""

NoteKind: TypeAlias = Literal["fact", "rule", "goal"]


@dataclass(frozen=True, slots=True)
class Note:
    """Something said in the conversation that is in no tree."""

    kind: NoteKind
    text: str
    key: str = ""
    """What it is about. In the harness's memo, a later note replaces an earlier one with the same key."""


@dataclass(frozen=True, slots=True)
class Step:
    """One request. Its key is `edits`, `target` or `answer`; with none, the grader goes by `data`."""

    instruction: str
    """A stand-in id (`Insert.creates`) in double quotes becomes the id that the model chose."""
    edits: tuple[Edit, ...] = ()
    target: Node | None = None
    """The whole tree to build."""
    answer: str | None = None
    """The reply to a question about the tree."""
    focus: tuple[str, ...] = ()
    """The nodes a view centres on, where they are not just those that the edits name."""
    reads: tuple[str, ...] = ()
    """Other nodes that hold something the step needs."""
    notes: tuple[Note, ...] = ()
    """What the instruction declares for later steps."""
    needs: tuple[str, ...] = ()
    """The keys of the notes that this step relies on."""
    follows: bool = False
    """The instruction leans on the step before, as "do the same here" does."""
    wordings: Mapping[str, str] = field(default_factory=dict)
    """Other ways to put the instruction, which an arm can choose by name."""
    tags: Mapping[str, str] = field(default_factory=dict)
    data: Mapping[str, Json] = field(default_factory=dict)
    """For graders and judges. No arm shows it."""
    clarification: str = ""
    """What the user says if the model asks, under `on_ask: answer`."""
    planted: Mapping[str, str] = field(default_factory=dict)
    """Invalid replies, one of which an arm can plant by name as the model's first try."""

    @property
    def named(self) -> tuple[str, ...]:
        """The ids a view of this step centres on."""
        return self.focus or tuple(dict.fromkeys(id for edit in self.edits for id in focus_of(edit)))


@dataclass(frozen=True, slots=True)
class Task:
    """A start tree and its steps. A single edit is one step; an editing session is many."""

    id: str
    tree: Node
    steps: tuple[Step, ...]
    tags: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    """What was said before the first step."""
    contexts: Mapping[str, str] = field(default_factory=dict)
    """Standing text, such as a style guide, one of which an arm can put in the system prompt by name."""
    memos: Mapping[str, tuple[Note, ...]] = field(default_factory=dict)
    """Lists of notes, one of which an arm can preload by name in place of `notes`."""

    def tags_at(self, number: int) -> dict[str, str]:
        """What a slice sees of the step with this number, counted from 1."""
        return {**self.tags, **self.steps[number - 1].tags, "step": str(number)}

    def states(self) -> Iterator[Node]:
        """The start tree, then the tree after each step of a flawless editor that uses the stand-in ids."""
        previous = tree = self.tree
        yield tree
        for step in self.steps:
            edits = [_flawless(edit, previous) for edit in step.edits]
            previous, tree = tree, step.target or apply_edits(tree, edits)
            yield tree


def restored(edit: RestoreAttribute, previous: Node) -> SetAttribute | RemoveAttribute:
    """The plain edit that gives the attribute the state it had in `previous`."""
    node = previous.find(edit.id)
    if node and edit.key in node.attributes:
        return SetAttribute(edit.id, edit.key, node.attributes[edit.key])
    return RemoveAttribute(edit.id, edit.key)


def _flawless(edit: Edit, previous: Node) -> Edit:
    if isinstance(edit, Insert) and edit.creates:
        return replace(edit, node=replace(edit.node, id=edit.creates))
    return restored(edit, previous) if isinstance(edit, RestoreAttribute) else edit


@dataclass(frozen=True, slots=True)
class Source:
    """What a generator builds its tasks from."""

    grammar: Grammar
    seed: int
    documents: tuple[Node, ...] = ()
    """The lab's own trees, every node with an id. With none, a generator grows its own."""
    names: tuple[str, ...] = ()
    """Of documents in an application's own format, each one's file."""


Status: TypeAlias = Literal[
    "valid", "asked", "invalid", "truncated", "refused", "overflow", "blocked", "crashed"
]
"""`crashed` is of an agent that crashed, hung or answered rubbish."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """What one step did to the model's own tree."""

    step: int
    status: Status
    before: Node
    edits: tuple[Edit, ...] = ()
    """The step's edits as they apply to `before`: real ids, and restores spelt out."""
    tree: Node | None = None
    """The valid tree that came of the reply, right or wrong."""
    answer: str | None = None
    """The reply's text, where it was asked for words and not for an edit."""
    detail: str = ""
    """Why there is no result: the last issue codes, the model's question, or what blocked the step."""
    first_reply: Status | None = None
    """The status before any correction. None for questions and blocked steps."""
    rounds: int = 0
    tool_calls: int = 0
    tool_errors: int = 0
    tags: Mapping[str, str] = field(default_factory=dict)
    """Slices that only running reveals, such as `window=post-truncation`."""
    facts: Mapping[str, Json] = field(default_factory=dict)
    """What the arm's parts observed; docs/reference/graders.md lists the keys."""

    @property
    def expected(self) -> Node:
        """The step's edits applied to the model's own tree."""
        return apply_edits(self.before, self.edits)

    @property
    def after(self) -> Node:
        return self.tree or self.before


@dataclass(frozen=True, slots=True)
class Grade:
    passed: bool
    reason: str = ""
    metrics: Mapping[str, bool | float | str | None] = field(default_factory=dict)
    """Further measures of the step, which tables and gates can name."""
