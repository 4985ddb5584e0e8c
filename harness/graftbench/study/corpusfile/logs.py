"""Tasks as an application's logs hold them: the document before, the request, and the document after."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field

from graftbench.core.canonical import BadJson, Json, compact, loads, same
from graftbench.core.schema import Strict
from graftbench.core.slices import label
from graftbench.episode.tasks import Step, Task
from graftbench.study.corpusfile.documents import read_tree, with_every_id
from graftbench.study.corpusfile.stored import read_stored
from graftbench.study.files.document import Document
from graftbench.study.files.text import write_text
from graftbench.trees.diff import edits_between
from graftbench.trees.documents.codec import read
from graftbench.trees.documents.matching import with_ids_of
from graftbench.trees.documents.sameness import differences
from graftbench.trees.edits import apply_edits
from graftbench.trees.formats import to_stored
from graftbench.trees.grammar import Grammar
from graftbench.trees.node import Node

_Label = Annotated[
    str, BeforeValidator(lambda value: label(value) if isinstance(value, int | float) else value)
]


class _Entry(Strict):
    model_config = ConfigDict(extra="ignore")  # A log has times, users and much else.

    task: _Label | None = None
    """Consecutive entries with the same one are an editing session."""
    id: _Label | None = None
    before: Json
    instruction: str
    after: Json
    tags: dict[str, _Label] = Field(default_factory=dict)


def is_log_entry(record: Document) -> bool:
    return (
        isinstance(record.data, dict)
        and "tree" not in record.data
        and bool({"before", "after"} & record.data.keys())
    )


def read_log(records: Sequence[Document], grammar: Grammar) -> Iterator[tuple[Task, Document]]:
    entries = [(record.validated(_Entry), record, number) for number, record in enumerate(records, 1)]
    for _, group in groupby(entries, lambda entry: entry[0].task or entry[2]):
        session = list(group)
        first, opening, number = session[0]
        start = tree = _tree(opening.at("before"), grammar)
        steps: list[Step] = []
        for entry, record, _ in session:
            if tree is not start and not same(to_stored(tree, grammar), _value(record.at("before"))):
                raise record.error(
                    f'"before" is not the "after" of the step before it in task {compact(entry.task)}; '
                    'correct it, or give it a "task" of its own.'
                )
            step, tree = _step(entry, record, tree, grammar, len(steps) + 1)
            steps.append(step)
        yield Task(first.task or first.id or f"task-{number}", start, tuple(steps)), opening


def write_steps(path: Path, tasks: Mapping[str, Iterable[Task]], grammar: Grammar) -> None:
    """Each step as a flawless editor meets it and leaves it."""
    rows = (
        ({"section": section} if len(tasks) > 1 else {})
        | {"task": task.id, "step": number, "instruction": step.instruction}
        | {"before": to_stored(before, grammar), "after": to_stored(after, grammar)}
        for section, listed in tasks.items()
        for task in listed
        for number, (step, (before, after)) in enumerate(
            zip(task.steps, pairwise(task.states()), strict=True), 1
        )
    )
    write_text(path, "".join(f"{compact(row)}\n" for row in rows))


def _value(part: Document) -> Json:
    """A log may hold a document as JSON text."""
    try:
        return loads(part.data) if isinstance(part.data, str) else part.data
    except BadJson as error:
        raise part.error(
            f"{part.name} is text that is not JSON ({error}); give the document's JSON."
        ) from None


def _tree(part: Document, grammar: Grammar) -> Node:
    if grammar.format is None:
        return with_every_id(read_tree(part, grammar))
    where = f"{part.origin.where}, line {part.origin.lines[()]}: {part.name}"
    return read_stored(_value(part), where, grammar.format)


def _step(entry: _Entry, record: Document, before: Node, grammar: Grammar, number: int) -> tuple[Step, Node]:
    after, format = _tree(record.at("after"), grammar), grammar.format
    if format:
        after = with_ids_of(before, read(to_stored(after, grammar), format), format, f"new{number}-")
    if not differences(after, before, before, format) if format else after == before:
        raise record.error('"after" is the same as "before", so doing nothing would pass; take the task out.')
    edits = tuple(edits_between(before, after))
    if apply_edits(before, edits) == after:
        return Step(entry.instruction, edits, tags=entry.tags), after
    return Step(entry.instruction, target=after, tags=entry.tags), after
