"""The main study's four families: transformation, construction, reference and reading."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from graftbench import Grammar, Insert, Node, Source, Step, Task, compact

from . import wording
from .drafting import KINDS, Draft, idle_steps, missing_ids, standalone
from .options import whole
from .questions import QUESTIONS, ask
from .values import Values

_COUNTS = {
    "transformation": {"xs": 20, "s": 20, "m": 20, "l": 20},
    "construction": {"xs": 12, "s": 12},
    "reference": {"xs": 8, "s": 12, "m": 12, "l": 8},
    "reading": {"xs": 14, "s": 14, "m": 14, "l": 14},
}


def generate(source: Source, *, count: int = 200) -> list[Task]:
    """Every 200 tasks hold the original's counts, and any first few are spread over the strata."""
    values, cycle = Values(source), _cycle()
    turns = dict.fromkeys(_COUNTS, 0)
    tasks = []
    for index in range(whole("count", count)):
        family, bucket = cycle[index % len(cycle)]
        tasks.append(_BUILDERS[family](Draft(source, values, family, index, bucket), turns[family]))
        turns[family] += 1
    return tasks


def check(task: Task, grammar: Grammar) -> Iterator[str]:
    yield from idle_steps(task)
    yield from missing_ids(task)
    step = task.steps[0]
    if step.target and step.instruction != wording.outline(step.target):
        yield "the spec does not describe its target"
    if step.answer is not None and not step.answer.strip():
        yield "the answer is blank, so an empty reply would pass"


def _cycle() -> list[tuple[str, str]]:
    places = [
        (turn / count, list(counts).index(bucket), family, bucket)
        for family, counts in _COUNTS.items()
        for bucket, count in counts.items()
        for turn in range(count)
    ]
    return [(family, bucket) for _, _, family, bucket in sorted(places, key=lambda place: place[:2])]


def _transformation(draft: Draft, turn: int) -> Task:
    edit = draft.some_edit(KINDS[turn % len(KINDS)])
    draft.add(standalone(draft.rng, edit) if isinstance(edit, Insert) else edit)
    return draft.task("transformation", ids="true")


def _construction(draft: Draft, turn: int) -> Task:
    def without_ids(node: Node) -> Node:
        return replace(node, id=None, children=tuple(map(without_ids, node.children)))

    target = replace(without_ids(draft.tree), id="root")
    if not target.children:
        raise draft.impossible("a node below the root to build")
    declared = draft.types[target.type].attributes
    required = {key: value for key, value in target.attributes.items() if declared[key].required}
    draft.steps.append(Step(wording.outline(target), target=target))
    return replace(draft.task("construction"), tree=Node(target.type, None, "root", required))


def _reference(draft: Draft, turn: int) -> Task:
    draft.return_to(draft.add_for_later())
    return draft.task("reference")


def _reading(draft: Draft, turn: int) -> Task:
    kind, question, answer = ask(draft, QUESTIONS[turn % len(QUESTIONS)])
    text = answer if isinstance(answer, str) else compact(answer)
    draft.steps.append(Step(question, answer=text, tags={"question": kind}))
    return draft.task("reading")


_BUILDERS: dict[str, Callable[[Draft, int], Task]] = {
    "transformation": _transformation,
    "construction": _construction,
    "reference": _reference,
    "reading": _reading,
}
