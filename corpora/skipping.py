"""Edits to a list of nodes, of which only the feedback on a first try says which to skip (study AJ)."""

from collections.abc import Iterator, Sequence
from itertools import islice

from graftbench import (
    Grammar,
    Json,
    Node,
    Rejected,
    Remove,
    SetAttribute,
    Source,
    Step,
    Task,
    apply_edits,
    apply_patch,
    compact,
    render_view,
    same,
)

from . import wording
from .corrupted import as_reply
from .drafting import Draft, id_of, idle_steps, mentions
from .options import strata
from .values import Values

_GONE = (20, 1)
"""How many nodes are listed, and how many of them are to be skipped. Feedback names one missing node only."""
_MISFITS = (12, 3)


def generate(source: Source, *, count: int = 30, buckets: Sequence[str] = ("l",)) -> list[Task]:
    """Tasks take the two faults in turn."""
    values = Values(source)
    return [
        (_misfits if index % 2 else _gone)(Draft(source, values, "skipping", index, bucket))
        for index, bucket in enumerate(strata(count, buckets))
    ]


def check(task: Task, grammar: Grammar) -> Iterator[str]:
    yield from idle_steps(task)
    step = task.steps[0]
    view = render_view(task.tree, step.focus, grammar)
    if any(mentions(view, node["id"]) for node in step.data["listed"]):
        yield "the view shows a node of the list"
    result = apply_patch(task.tree, step.planted["first-try"].splitlines()[1], grammar)
    issues = result.issues if isinstance(result, Rejected) else ()
    said = "\n".join(f"{issue.path}: {issue.message}" for issue in issues)
    named = {n["id"] for n in step.data["listed"] if mentions(said, n["id"]) or f"({n['name']}):" in said}
    if named != {node["id"] for node in step.data["listed"]} - {
        getattr(edit, "id", "") for edit in step.edits
    }:
        yield "the feedback does not name exactly the nodes to skip"


def _leaves(draft: Draft) -> list[Node]:
    """Named, and too deep for a view of the root. In random order."""
    shown = {draft.tree.id, *(child.id for child in draft.tree.children)}
    return list(draft.shuffled(lambda node: node.name and not node.children and node.id not in shown))


def _gone(draft: Draft) -> Task:
    """The missing node was in the tree like the others, so its id and name give nothing away."""
    (size, skipped), leaves = _GONE, _leaves(draft)
    if len(leaves) < size:
        raise draft.impossible(f"{size} named nodes without children, two or more levels below the root")
    draft.start = apply_edits(draft.tree, [Remove(id_of(node)) for node in leaves[:skipped]])
    listed = draft.rng.shuffled(leaves[:size])
    edits = tuple(Remove(id_of(node)) for node in listed if draft.start.find(id_of(node)))
    return _task(draft, "gone", wording.DELETE_LISTED, listed, edits, {"op": "remove"})


def _misfits(draft: Draft) -> Task:
    (size, skipped), leaves = _MISFITS, _leaves(draft)
    for first in (node for node in leaves if draft.keys(node)):
        model = draft.change(first)
        key, value = model.key, model.value
        fit = (n for n in leaves if n.type == first.type and not same(n.attributes.get(key), value))
        fitting = list(islice(fit, size - skipped))
        misfits = [node for node in leaves if key not in draft.keys(node)][:skipped]
        if len(listed := draft.rng.shuffled([*fitting, *misfits])) == size:
            edits = tuple(SetAttribute(id_of(node), key, value) for node in listed if node in fitting)
            op = {"op": "set-attribute", "key": key, "value": value}
            return _task(draft, "misfit", wording.SET_LISTED, listed, edits, op)
    raise draft.impossible(f"{size} named nodes without children, of which {skipped} lack an attribute")


def _task(
    draft: Draft,
    fault: str,
    sentence: str,
    listed: Sequence[Node],
    edits: tuple[Remove | SetAttribute, ...],
    op: dict[str, Json],
) -> Task:
    nodes = [{"id": node.id, "name": node.name} for node in listed]
    step = Step(
        wording.say(sentence, nodes=compact(nodes), **op),
        edits,
        focus=(id_of(draft.start),),
        tags={"edit": edits[0].kind, "fault": fault},
        data={"listed": nodes},
        planted={"first-try": as_reply([{"op": op["op"], "id": node.id} | op for node in listed])},
    )
    draft.steps.append(step)
    return draft.task("skipping")
