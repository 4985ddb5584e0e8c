"""Tasks as JSON, and what must hold of any task before a model sees it."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import asdict

from graftbench.core.canonical import Json
from graftbench.core.errors import suggest
from graftbench.episode.tasks import NO_TREE, Note, Step, Task
from graftbench.trees.edits import Inapplicable, Insert, edit_from_data, edit_to_data
from graftbench.trees.grammar import Grammar
from graftbench.trees.issues import Rejected
from graftbench.trees.node import Node
from graftbench.trees.validate import validate

MAX_TASKS = 100_000


def task_to_data(task: Task) -> dict[str, Json]:
    """Defaults are left out, so that a later release's new field changes no hash."""
    return {
        "id": task.id,
        **_given(
            tags=dict(task.tags),
            notes=list(map(asdict, task.notes)),
            contexts=dict(task.contexts),
            memos={name: list(map(asdict, notes)) for name, notes in task.memos.items()},
        ),
        "steps": [_step_to_data(step) for step in task.steps],
        "tree": task.tree.to_data(),
    }


def task_from_data(data: Mapping[str, Json]) -> Task:
    """The inverse of `task_to_data`. It checks nothing: people's files go through `corpusfile`."""
    return Task(
        data["id"],
        Node.from_data(data["tree"]),
        tuple(map(_step_from_data, data["steps"])),
        data.get("tags", {}),
        _notes(data.get("notes", ())),
        data.get("contexts", {}),
        {name: _notes(notes) for name, notes in data.get("memos", {}).items()},
    )


def check_task(task: Task, grammar: Grammar) -> list[str]:
    """Why a flawless editor could not complete the task; empty if it could."""
    if not task.steps:
        return ["it has no steps"]
    if task.tree == NO_TREE and [step.answer is not None for step in task.steps] == [True]:
        return [f"step 1 {problem}" for problem in _step_problems(task.steps[0], NO_TREE, set())]
    if problem := _invalid(task.tree, grammar, task.tree):
        return [f"its tree is not valid: {problem}"]
    if bare := next((node for node in task.tree.walk() if node.id is None), None):
        return [f"its tree has a {bare.type} with no id"]
    problems: list[str] = []
    declared = {note.key for notes in (task.notes, *task.memos.values()) for note in notes}
    states, valid = task.states(), set(map(id, task.tree.walk()))
    before = next(states)
    for number, step in enumerate(task.steps, 1):
        problems += (f"step {number} {problem}" for problem in _step_problems(step, before, declared))
        try:
            after = next(states)
        except Inapplicable as error:
            return [*problems, f"step {number} cannot be done: {error}"]
        if after is not before and (problem := _invalid(after, grammar, before, valid)):
            return [*problems, f"step {number} leaves a tree that is not valid: {problem}"]
        before = after
        declared |= {note.key for note in step.notes}
    return problems


def _step_problems(step: Step, before: Node, declared: set[str]) -> Iterator[str]:
    if not step.instruction.strip():
        yield "has no instruction"
    if bool(step.edits) + (step.target is not None) + (step.answer is not None) > 1:
        yield "has more than one of edits, a target and an answer"
    for name in (name for name, text in step.planted.items() if not text.strip()):
        yield f'has a blank planted reply "{name}", which providers refuse'
    if step.clarification.isspace():
        yield "has a blank clarification"
    for id in (*step.focus, *step.reads):
        if before.find(id) is None:
            yield f'points at "{id}", which is not in the tree by then'
    for key in step.needs:
        if key not in declared:
            yield f'needs the note "{key}", which nothing earlier declares; ' + suggest(
                key, sorted(declared - {""})
            ).removesuffix(".")
    for edit in step.edits:
        # The model picks the new node's id, so only its type and name can tell which node it is.
        if isinstance(edit, Insert) and edit.creates:
            new = edit.node
            if new.name is None or any((n.type, n.name) == (new.type, new.name) for n in before.walk()):
                yield f'creates "{edit.creates}", which needs a name that no other {new.type} has'


def _invalid(tree: Node, grammar: Grammar, base: Node, valid: Container[int] = ()) -> str:
    result = validate(tree, grammar, base, valid=valid)
    if not isinstance(result, Rejected):
        return ""
    return f"at {result.issues[0].path}, {result.issues[0].message.removesuffix('.')}"


def _given(**fields: Json) -> dict[str, Json]:
    return {key: value for key, value in fields.items() if value}


def _notes(notes: Json) -> tuple[Note, ...]:
    return tuple(Note(**note) for note in notes)


def _step_to_data(step: Step) -> dict[str, Json]:
    return {
        "instruction": step.instruction,
        **({} if step.answer is None else {"answer": step.answer}),
        **_given(
            edits=[edit_to_data(edit) for edit in step.edits],
            target=step.target and step.target.to_data(),
            focus=list(step.focus),
            reads=list(step.reads),
            notes=[asdict(note) for note in step.notes],
            needs=list(step.needs),
            follows=step.follows,
            wordings=dict(step.wordings),
            tags=dict(step.tags),
            data=dict(step.data),
            clarification=step.clarification,
            planted=dict(step.planted),
        ),
    }


def _step_from_data(data: Mapping[str, Json]) -> Step:
    return Step(
        data["instruction"],
        edits=tuple(map(edit_from_data, data.get("edits", ()))),
        target=Node.from_data(data["target"]) if "target" in data else None,
        answer=data.get("answer"),
        focus=tuple(data.get("focus", ())),
        reads=tuple(data.get("reads", ())),
        notes=_notes(data.get("notes", ())),
        needs=tuple(data.get("needs", ())),
        follows=data.get("follows", False),
        wordings=data.get("wordings", {}),
        tags=data.get("tags", {}),
        data=data.get("data", {}),
        clarification=data.get("clarification", ""),
        planted=data.get("planted", {}),
    )
