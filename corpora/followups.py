"""Add a node, make some unrelated edits, then go back to the new node (study G)."""

from collections.abc import Iterator, Sequence

from graftbench import Grammar, Insert, SetAttribute, Source, Task

from .drafting import Draft, idle_steps, missing_ids
from .options import strata, whole
from .values import Values

MAX_FILLERS = 100


def generate(
    source: Source, *, count: int = 40, buckets: Sequence[str] = ("s", "m"), fillers: int = 6
) -> list[Task]:
    values, depth = Values(source), whole("fillers", fillers, 0, MAX_FILLERS)
    drafts = (Draft(source, values, "followup", *place) for place in enumerate(strata(count, buckets)))
    return [_task(draft, depth) for draft in drafts]


def check(task: Task, grammar: Grammar) -> Iterator[str]:
    yield from idle_steps(task)
    yield from missing_ids(task)
    first, *fillers, last = (step.edits[0] for step in task.steps)
    if not (isinstance(first, Insert) and isinstance(last, SetAttribute) and last.id == first.creates):
        yield "the last step does not edit the node that the first one adds"
    # An arm may skip any filler, so none may depend on another step.
    original = task.tree.ids()
    slots = {
        (edit.id, edit.key) for edit in fillers if isinstance(edit, SetAttribute) and edit.id in original
    }
    if len(slots) < len(fillers):
        yield "the fillers do not each set a different attribute of the start tree"


def _task(draft: Draft, fillers: int) -> Task:
    added = draft.add_for_later()
    slots = [(node, key) for node in draft.start.walk() for key in draft.keys(node)]
    if len(slots) < fillers:
        raise draft.impossible(f"a set of {fillers} attributes for its fillers to change")
    for number, (node, key) in enumerate(draft.rng.shuffled(slots)[:fillers], 1):
        draft.add(draft.change(node, key), kind="filler", filler=str(number))
    draft.return_to(added)
    return draft.task("followup")
