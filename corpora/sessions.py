"""Editing sessions of self-contained edits, some of them to nodes that the model added (K, M, O, P, S)."""

from collections.abc import Iterator, Sequence

from graftbench import Edit, Grammar, Source, Task

from .drafting import KINDS, Draft, idle_steps, missing_ids
from .options import strata, whole
from .values import Values

MAX_STEPS = 1000


def generate(
    source: Source, *, count: int = 20, steps: int = 12, buckets: Sequence[str] = ("l", "xl")
) -> list[Task]:
    values, length = Values(source), whole("steps", steps, most=MAX_STEPS)
    drafts = (Draft(source, values, "session", *place) for place in enumerate(strata(count, buckets)))
    return [_session(draft, length) for draft in drafts]


def check(task: Task, grammar: Grammar) -> Iterator[str]:
    yield from idle_steps(task)
    yield from missing_ids(task)


def _session(draft: Draft, length: int) -> Task:
    for index in range(length):
        kind = KINDS[index % len(KINDS)]
        draft.add(_reference_back(draft, kind) or draft.some_edit(kind))
    return draft.session()


def _reference_back(draft: Draft, kind: str) -> Edit | None:
    """Half of the time, an edit to the newest added node that is still there."""
    if kind in ("remove-node", "insert-node") or not draft.rng.chance(0.5):
        return None
    newest = next((id for id in reversed(draft.created) if draft.tree.find(id)), None)
    return draft.edit(kind, lambda node: node.id == newest) if newest else None
