"""Tasks as an application's logs hold them: the document before, the request, and the document after."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice, pairwise
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field

from graftbench.core.canonical import BadJson, Json, compact, digest, loads, same
from graftbench.core.slices import label
from graftbench.episode.tasks import Step, Task
from graftbench.study.corpusfile.documents import read_tree, with_every_id
from graftbench.study.corpusfile.stored import read_stored
from graftbench.study.corpusfile.typed import StepExtras, TaskExtras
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


class _Entry(TaskExtras, StepExtras):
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
    documents: dict[str, int] = {}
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
            steps.append(entry.onto_step(step))
        document = documents.setdefault(digest(start.to_data()), len(documents) + 1)
        tags = {"document": first.tags.get("document", str(document))}
        id = first.task or first.id or f"task-{number}"
        yield first.onto_task(Task(id, start, tuple(steps), tags)), opening


def write_steps(path: Path, tasks: Mapping[str, Iterable[Task]], grammar: Grammar) -> None:
    """Each step as a flawless editor meets it and leaves it."""
    write_text(path, _lines(tasks, grammar))


def _lines(tasks: Mapping[str, Iterable[Task]], grammar: Grammar) -> Iterator[str]:
    starts: dict[int, str] = {}

    def text(tree: Node) -> str:
        return json.dumps(grammar.encoder(tree), ensure_ascii=False, separators=(",", ":"))

    for section, listed in tasks.items():
        for task in listed:
            if id(task.tree) not in starts:
                starts[id(task.tree)] = text(task.tree)
            states = chain([starts[id(task.tree)]], map(text, islice(task.states(), 1, None)))
            for number, (step, (before, after)) in enumerate(
                zip(task.steps, pairwise(states), strict=True), 1
            ):
                head = {"task": task.id, "step": number, "instruction": step.instruction}
                head = {"section": section, **head} if len(tasks) > 1 else head
                yield f'{compact(head)[:-1]},"before":{before},"after":{after}}}\n'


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
    kinds = {edit.kind for edit in edits}
    tags = {"edit": kinds.pop() if len(kinds) == 1 else "several", **entry.tags}
    if apply_edits(before, edits) == after:
        return Step(entry.instruction, edits, tags=tags), after
    return Step(entry.instruction, target=after, tags=tags), after
