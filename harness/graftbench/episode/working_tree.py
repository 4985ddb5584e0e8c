"""The model's own tree, and what each step means in it.

A step is judged against the tree that the model has made so far, mistakes included, so one slip costs one
step. Where an earlier slip leaves a step with no meaning, the step is blocked and no call is made.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice

from graftbench.core.canonical import Json, compact, same
from graftbench.episode.tasks import Note, Step, Task, restored
from graftbench.trees.documents.codec import own_id
from graftbench.trees.documents.fields import drop, has, put
from graftbench.trees.documents.format import DocumentFormat
from graftbench.trees.documents.matching import counterparts
from graftbench.trees.edits import (
    Edit,
    Inapplicable,
    Insert,
    Move,
    RestoreAttribute,
    SetAttribute,
    apply_edits,
    focus_of,
    with_ids,
)
from graftbench.trees.grammar import Grammar
from graftbench.trees.node import Node
from graftbench.trees.validate import validate

_QUOTED = re.compile(r'"([^"\s]+)"')


@dataclass(frozen=True, slots=True)
class Blocked:
    reason: str


class WorkingTree:
    def __init__(self, task: Task, grammar: Grammar) -> None:
        self.tree = task.tree
        self.notes: list[Note] = list(task.notes)
        """Everything declared to the model so far."""
        self.declared_at: dict[str, int] = {}
        """By key, the step whose note is the latest."""
        self._task, self._grammar = task, grammar
        self._done = 0
        self._previous = task.tree
        self._previous_blocked = False
        self._unheard: set[str] = set()
        inserts = [edit for step in task.steps for edit in step.edits if isinstance(edit, Insert)]
        self._real: dict[str, str | None] = {edit.creates: None for edit in inserts if edit.creates}
        if grammar.format:
            # A stored document has no names, so every id in a new node is a stand-in.
            added = {id for edit in inserts for id in edit.node.ids()} - task.tree.ids()
            self._real = dict.fromkeys(added)

    def resolve(self, step: Step) -> Step | Blocked:
        """The step with real ids and plain edits."""
        mentioned = (*step.focus, *step.reads, *(id for edit in step.edits for id in focus_of(edit)))
        if self._grammar.format:
            self._real |= {
                id: id for edit in step.edits if isinstance(edit, Insert) for id in edit.node.ids()
            }
        if any(self._real.get(id, id) is None for id in (*mentioned, *_QUOTED.findall(step.instruction))):
            return Blocked("unresolved-reference")
        if (step.follows and self._previous_blocked) or self._unheard.intersection(step.needs):
            return Blocked("depends-on-blocked-step")
        edits: list[Edit] = []
        for edit in (with_ids(edit, self._id) for edit in step.edits):
            if isinstance(edit, RestoreAttribute) and self._untouched(edit):
                return Blocked("nothing-to-undo")
            edits.append(restored(edit, self._previous) if isinstance(edit, RestoreAttribute) else edit)
        if format := self._grammar.format:
            edits = [self._keeping_own_id(edit, format) for edit in edits]
            if "after" in step.data:
                edits = [self._placed_after(edit, self._id(step.data["after"])) for edit in edits]
        expected = self._expected(edits)
        if expected is None:
            return Blocked("cascade-inapplicable")
        if edits and expected == self.tree and self._meant_to_change():
            return Blocked("already-done")
        focus, reads = tuple(map(self._id, step.focus)), tuple(map(self._id, step.reads))
        if not all(map(self.tree.find, focus + reads)):
            return Blocked("view-focus-missing")
        return replace(
            step,
            instruction=self._with_real_ids(step.instruction),
            clarification=self._with_real_ids(step.clarification),
            planted={name: self._with_real_ids(text) for name, text in step.planted.items()},
            edits=tuple(edits),
            focus=focus,
            reads=reads,
        )

    def _with_real_ids(self, text: str) -> str:
        return _QUOTED.sub(lambda q: q[0] if (id := self._real.get(q[1])) is None else compact(id), text)

    def skip(self, step: Step) -> None:
        """Pass over a blocked step, whose declarations the model never hears."""
        self._previous, self._previous_blocked = self.tree, True
        self._done += 1
        self._unheard.update(note.key for note in step.notes)

    def advance(self, number: int, step: Step, tree: Node | None) -> Mapping[str, Json]:
        """Take a valid result as the current tree, right or wrong. Returns what binding observed."""
        self._previous, self._previous_blocked = self.tree, False
        self._done += 1
        self.tree = tree or self.tree
        self.notes += step.notes
        self.declared_at.update((note.key, number) for note in step.notes)
        self._unheard.difference_update(note.key for note in step.notes)
        if self._grammar.format:
            self._bind_stored(step, self._grammar.format)
            return {}
        created = {
            edit.creates: edit.node for edit in step.edits if isinstance(edit, Insert) and edit.creates
        }
        if not created or tree is None:
            return {}
        taken = self._previous.ids()
        for stand_in, wanted in created.items():
            # A node in the wrong place still binds: that slip is the insert's, not its followers'.
            alike = (n.id for n in tree.walk() if (n.type, n.name) == (wanted.type, wanted.name))
            self._real[stand_in] = found = next(
                (id for id in alike if id is not None and id not in taken), None
            )
            taken.update([] if found is None else [found])
        return {"id_ref_failure": any(self._real[stand_in] is None for stand_in in created)}

    def _bind_stored(self, step: Step, format: DocumentFormat) -> None:
        added = {id for edit in step.edits if isinstance(edit, Insert) for id in edit.node.ids()}
        if added and self._done < len(self._task.steps):
            found = counterparts(apply_edits(self._previous, step.edits), self.tree, format)
            old = self._previous.ids()
            self._real |= {id: None if found.get(id) in old else found.get(id) for id in added - old}

    def _keeping_own_id(self, edit: Edit, format: DocumentFormat) -> Edit:
        """An object that is set whole may hold its node's id, which for a new node the model invented."""
        node = self.tree.find(edit.id) if isinstance(edit, SetAttribute) else None
        key, _, inner = (format.id or "").partition(".")
        if not (
            node and isinstance(edit, SetAttribute) and inner and edit.key == key and has(edit.value, inner)
        ):
            return edit
        if self._task.tree.find(edit.id):
            return edit
        own = own_id(node, format)
        return replace(edit, value=put(edit.value, inner, own) if own else drop(edit.value, inner))

    def _placed_after(self, edit: Edit, sibling: str) -> Edit:
        """A request that says "after this block" means that, wherever earlier slips have left the block."""
        if not isinstance(edit, Insert | Move) or len(trail := self.tree.trail(sibling)) < 2:
            return edit
        rest = [node.id for node in trail[-2].children if not (isinstance(edit, Move) and node.id == edit.id)]
        return replace(edit, parent=trail[-2].id or edit.parent, index=rest.index(sibling) + 1)

    def _id(self, id: str) -> str:
        real = self._real.get(id)
        return id if real is None else real

    def _untouched(self, edit: RestoreAttribute) -> bool:
        """Whether doing nothing would pass for this undo."""
        then, now = self._previous.find(edit.id), self.tree.find(edit.id)
        if then is None or now is None:
            return True
        states = [{k: v for k, v in node.attributes.items() if k == edit.key} for node in (then, now)]
        return same(*states)

    def _meant_to_change(self) -> bool:
        """Whether the step at hand would change a flawless editor's tree."""
        before, after = islice(self._task.states(), self._done, self._done + 2)
        return before != after

    def _expected(self, edits: list[Edit]) -> Node | None:
        """None if the edits have no valid result in the model's own tree."""
        try:
            expected = apply_edits(self.tree, edits)
        except Inapplicable:
            return None
        if self._grammar.format:
            return expected if isinstance(validate(expected, self._grammar, self.tree), Node) else None
        # An earlier reply may have put a node of another type under a known id.
        for edit in edits:
            if isinstance(edit, SetAttribute | Insert | Move) and (node := expected.find(focus_of(edit)[-1])):
                rules = self._grammar.types[node.type]
                children = {child.type for child in node.children}
                if node.attributes.keys() - rules.attributes.keys() or children.difference(rules.children):
                    return None
        return expected
