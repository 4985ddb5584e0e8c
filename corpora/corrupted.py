"""The tasks of `edits`, each with a spoilt copy of its right patch to plant as a first try (study AJ)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from graftbench import (
    Grammar,
    Insert,
    Json,
    Move,
    Node,
    Rejected,
    Remove,
    SetAttribute,
    SetName,
    Source,
    Task,
    apply_edits,
    apply_patch,
    compact,
    equal_modulo,
)

from . import edits
from .drafting import node_at
from .options import LARGE

_FAULTS = {
    "set-attribute": ("unknown-id", "no-value", "unknown-attribute"),
    "set-name": ("unknown-id", "no-name", "malformed"),
    "remove-node": ("unknown-id", "malformed", "no-id"),
    "insert-node": ("unknown-parent", "not-a-sibling", "malformed"),
    "move-node": ("unknown-id", "not-a-sibling", "no-place"),
}
_PLACES = ("before", "parentId")


def generate(source: Source, *, count: int = 45, buckets: Sequence[str] = LARGE) -> list[Task]:
    """Each kind of edit takes its faults in turn."""
    turns: Counter[str] = Counter()
    tasks = []
    for task in edits.generate(source, count=count, buckets=buckets):
        step = task.steps[0]
        kind = step.edits[0].kind
        fault = _FAULTS[kind][turns[kind] % len(_FAULTS[kind])]
        turns[kind] += 1
        planted = {"first-try": as_reply([_spoilt(task, fault, source.grammar)])}
        tasks.append(
            replace(task, steps=(replace(step, planted=planted, tags={**step.tags, "fault": fault}),))
        )
    return tasks


def check(task: Task, grammar: Grammar) -> Iterator[str]:
    """That the planted reply is rejected is checked when a brief that plants it is loaded."""
    yield from edits.check(task, grammar)
    result = apply_patch(task.tree, [_right_op(task)], grammar)
    expected = apply_edits(task.tree, task.steps[0].edits)
    if isinstance(result, Rejected) or not equal_modulo(expected, result, task.tree.ids()):
        yield "the patch was wrong before it was spoilt"


def as_reply(ops: Sequence[Json]) -> str:
    return f"```json\n{compact(list(ops))}\n```"


def _right_op(task: Task) -> dict[str, Json]:
    match edit := task.steps[0].edits[0]:
        case SetAttribute(id, key, value):
            return {"op": "set-attribute", "id": id, "key": key, "value": value}
        case SetName(id, name):
            return {"op": "set-name", "id": id, "name": name}
        case Remove(id):
            return {"op": "remove", "id": id}
        case Insert(parent, index, node):
            new = replace(node, id=_unused("added", task.tree)).to_data()
            return {"op": "insert", "node": new, **_place(node_at(task.tree, parent), index)}
        case Move(id, parent, index):  # Never within its own parent.
            return {"op": "move", "id": id, **_place(node_at(task.tree, parent), index)}
    raise ValueError(f"no patch is spoilt for {edit.kind}")


def _place(parent: Node, index: int) -> dict[str, Json]:
    return {"before": parent.children[index].id} if index < len(parent.children) else {"parentId": parent.id}


def _spoilt(task: Task, fault: str, grammar: Grammar) -> dict[str, Json]:
    op, tree = _right_op(task), task.tree
    unplaced = {key: value for key, value in op.items() if key not in _PLACES}
    match fault, task.steps[0].edits[0]:
        case "unknown-id", _:
            return op | {"id": _unused(op["id"], tree)}
        case "unknown-attribute", _:
            return op | {"key": f"{op['key']}Value"}
        case "malformed", _:
            return op | {"op": f"{op['op']}-node"}
        case "unknown-parent", Insert(parent):
            return unplaced | {"parentId": _unused(parent, tree)}
        case "not-a-sibling", Insert(parent=parent) | Move(parent=parent):
            # The nearest ancestor that the node cannot stand beside. The root is always one.
            tries = (unplaced | {"before": node.id} for node in reversed(tree.trail(parent)))
            return next(op for op in tries if isinstance(apply_patch(tree, [op], grammar), Rejected))
        case "no-place", _:
            return unplaced
    return {key: value for key, value in op.items() if key != fault.removeprefix("no-")}


def _unused(id: str, tree: Node) -> str:
    while tree.find(id):
        id += "0"
    return id
