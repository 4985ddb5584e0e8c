"""One edit a task, its nodes given by id (studies H, I, J) or described without ids (L, N)."""

from collections.abc import Iterator, Sequence
from functools import cache

from graftbench import Grammar, Insert, Node, Source, Task, compact

from . import wording
from .describing import Describer, check_reference
from .drafting import KINDS, Draft, id_of, idle_steps, missing_ids, named_by, node_at, standalone
from .options import LARGE, strata
from .values import Values


def generate(
    source: Source, *, count: int = 45, buckets: Sequence[str] = LARGE, ids: bool = True
) -> list[Task]:
    """With and without ids, the trees and the edits are the same wherever the nodes can be described."""
    if not isinstance(ids, bool):
        raise ValueError(f'"ids" must be true or false, not {compact(ids)}')
    values, names = Values(source), strata(count, buckets)
    # Each bucket takes the kinds in turn, each starting from another.
    turns = {name: place for place, name in enumerate(dict.fromkeys(names))}
    tasks = []
    for index, bucket in enumerate(names):
        tasks.append(
            _task(Draft(source, values, "edit", index, bucket), KINDS[turns[bucket] % len(KINDS)], ids)
        )
        turns[bucket] += 1
    return tasks


def check(task: Task, grammar: Grammar) -> Iterator[str]:
    yield from idle_steps(task)
    if task.tags.get("ids") != "false":
        yield from missing_ids(task)
        return
    step, describer = task.steps[0], Describer(task.tree)
    for id in step.named:
        yield from check_reference(step.instruction, describer, node_at(task.tree, id))


def _task(draft: Draft, kind: str, ids: bool) -> Task:
    describer = Describer(draft.tree)

    @cache
    def reference(id: str) -> str:
        return describer.describe(node_at(draft.tree, id)) or ""

    def described(node: Node) -> str:
        return reference(id_of(node))

    edit = draft.edit(kind, described, describer.directly)
    if edit is None:
        edit = draft.some_edit(kind) if ids else draft.some_edit(kind, described, describer.directly)
    if isinstance(edit, Insert):
        edit = standalone(draft.rng, edit)
    said = "" if ids else wording.instruction(edit, {id: reference(id) for id in named_by(edit)})
    draft.add(edit, said)
    return draft.task("transformation", ids=compact(ids))
