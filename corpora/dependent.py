"""Edits whose value has to be read from a second node (study U)."""

from collections.abc import Iterator, Sequence

from graftbench import Grammar, Node, SetAttribute, SetName, Source, Step, Task, compact, render_view

from . import wording
from .describing import Describer
from .drafting import Draft, id_of, idle_steps, node_at
from .options import LARGE, strata
from .values import Values

_PREFERRED_KEYS = ("content", "src", "containerClasses")
"""The original's. In a tree that has no use for them, any text attribute will do."""


def generate(source: Source, *, count: int = 45, buckets: Sequence[str] = LARGE) -> list[Task]:
    values, names = Values(source), strata(count, buckets)
    turns = dict.fromkeys(names, 0)
    tasks = []
    for index, bucket in enumerate(names):
        draft = Draft(source, values, "dependent", index, bucket)
        tasks.append(_task(draft, source.grammar, by_value=turns[bucket] % 2 == 0))
        turns[bucket] += 1
    return tasks


def check(task: Task, grammar: Grammar) -> Iterator[str]:
    yield from idle_steps(task)
    step, describer = task.steps[0], Describer(task.tree)
    yield from _leaks(step, task.tree, grammar)
    target, source = (node_at(task.tree, id) for id in (*step.named, *step.reads))
    copies_name = isinstance(step.edits[0], SetName)
    for node in [target] if copies_name else [target, source]:
        if not describer.by_name(node) or wording.by_id(node) not in step.instruction:
            yield f'find_nodes cannot find "{node.id}" by a name that the instruction gives'
    if copies_name and not ((said := describer.by_value(source)) and said in step.instruction):
        yield f'the instruction does not single out "{source.id}" by a value that find_nodes can find'


def _leaks(step: Step, tree: Node, grammar: Grammar) -> Iterator[str]:
    edit = step.edits[0]
    assert isinstance(edit, SetAttribute | SetName)
    needle = compact(edit.name if isinstance(edit, SetName) else edit.value)[1:-1]
    if needle in step.instruction:
        yield "the instruction gives away the value"
    if needle in render_view(tree, step.named, grammar):
        yield "the view of the target alone gives away the value"
    if needle not in render_view(tree, (*step.named, *step.reads), grammar):
        yield "the view of both nodes does not hold the value"


def _task(draft: Draft, grammar: Grammar, by_value: bool) -> Task:
    describer = Describer(draft.tree)
    copies = (_value_copies(draft, describer), _name_copies(draft, describer))
    for steps in copies if by_value else reversed(copies):
        for step in steps:
            if not any(_leaks(step, draft.tree, grammar)):
                draft.steps.append(step)
                return draft.task("dependent")
    raise draft.impossible("a named node whose text or name can be copied to another named node")


def _value_copies(draft: Draft, describer: Describer) -> Iterator[Step]:
    texts = [
        (n, key, text)
        for n in draft.tree.walk()
        for key, text in n.attributes.items()
        if isinstance(text, str)
    ]
    for source, key, text in sorted(
        draft.rng.shuffled(texts), key=lambda held: held[1] not in _PREFERRED_KEYS
    ):
        if not (text and describer.by_name(source)):
            continue
        for target in draft.shuffled():
            if (
                target.type == source.type
                and target.attributes.get(key) != text
                and describer.by_name(target)
            ):
                nodes = {"node": wording.by_id(target), "source": wording.by_id(source)}
                said = wording.say(wording.COPY_VALUE, key=key, **nodes)
                yield _step(said, SetAttribute(id_of(target), key, text), source, "value")
                break


def _name_copies(draft: Draft, describer: Describer) -> Iterator[Step]:
    for source in draft.shuffled():
        if not (source.name and (reference := describer.by_value(source))):
            continue
        for target in draft.shuffled():
            if target.name != source.name and describer.by_name(target):
                said = wording.say(wording.COPY_NAME, node=wording.by_id(target), source=reference)
                yield _step(said, SetName(id_of(target), source.name), source, "structure")
                break


def _step(instruction: str, edit: SetAttribute | SetName, source: Node, kind: str) -> Step:
    return Step(instruction, (edit,), reads=(id_of(source),), tags={"edit": edit.kind, "kind": kind})
