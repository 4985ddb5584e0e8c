"""One instruction that edits every node of a type inside a container (studies Q and R).

However many the targets, the deepest lies two levels down, so that their number does not stand in for depth.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graftbench import Edit, Grammar, Node, Remove, SetAttribute, Source, Step, Task

from . import wording
from .describing import Describer, check_reference
from .drafting import Draft, id_of, idle_steps, node_at
from .options import LARGE, strata
from .values import Values

_BINS = ("2-3", "4-6", "7+")
_REACH = 2
_MOST_TARGETS = 32


class Fan(NamedTuple):
    container: Node
    targets: list[Node]
    reach: int
    """How many levels below the container its deepest target lies."""

    @property
    def tags(self) -> dict[str, str]:
        return {"targets": _BINS[(len(self.targets) > 3) + (len(self.targets) > 6)], "reach": str(self.reach)}

    @property
    def nested(self) -> bool:
        return any(inner.type == node.type for node in self.targets for inner in list(node.walk())[1:])


def generate(source: Source, *, count: int = 45, buckets: Sequence[str] = LARGE) -> list[Task]:
    values, names = Values(source), strata(count, buckets)
    # Each bucket takes the bins in turn, each starting from another.
    turns = {name: place for place, name in enumerate(dict.fromkeys(names))}
    tasks = []
    for index, bucket in enumerate(names):
        draft = Draft(source, values, "fanout", index, bucket)
        tasks.append(_task(draft, _BINS[turns[bucket] % len(_BINS)], removing=index % 2 == 1))
        turns[bucket] += 1
    return tasks


def check(task: Task, grammar: Grammar) -> Iterator[str]:
    yield from idle_steps(task)
    step = task.steps[0]
    container, first = (node_at(task.tree, id) for id in step.focus[:2])
    yield from check_reference(step.instruction, Describer(task.tree), container)
    fan = next((fan for fan in _fans(container) if fan.targets[0].type == first.type), None)
    edited = [edit.id for edit in step.edits if isinstance(edit, SetAttribute | Remove)]
    if fan is None or not edited == list(step.focus[1:]) == [node.id for node in fan.targets]:
        yield f'the targets are not every {first.type} inside "{container.id}"'
    elif len(fan.targets) < 2 or fan.nested:
        yield "there must be two or more targets, none of them inside another"


def _fans(container: Node) -> list[Fan]:
    """For each type inside the container, its nodes in reading order."""
    found: dict[str, list[tuple[Node, int]]] = {}

    def visit(parent: Node, level: int) -> None:
        for child in parent.children:
            found.setdefault(child.type, []).append((child, level))
            visit(child, level + 1)

    visit(container, 1)
    return [Fan(container, [n for n, _ in hits], max(level for _, level in hits)) for hits in found.values()]


def _task(draft: Draft, bin: str, removing: bool) -> Task:
    def distance(fan: Fan) -> tuple[bool, bool, int]:
        """From what the design wants. A lab's documents may hold nothing closer."""
        settable = removing or draft.keys(fan.targets[0])
        return fan.tags["targets"] != bin, not settable, abs(fan.reach - _REACH)

    containers = (node for node in draft.tree.walk() if node.children)
    fans = [fan for node in containers for fan in _fans(node) if 2 <= len(fan.targets) <= _MOST_TARGETS]
    describer = Describer(draft.tree)
    for fan in sorted(draft.rng.shuffled(fans), key=distance):
        if not fan.nested and (reference := describer.directly(fan.container)):
            draft.steps.append(_step(draft, fan, reference, removing))
            return draft.task("fanout")
    raise draft.impossible(f"a node that can be described and holds 2 to {_MOST_TARGETS} nodes of one type")


def _step(draft: Draft, fan: Fan, reference: str, removing: bool) -> Step:
    first, ids = fan.targets[0], [id_of(node) for node in fan.targets]
    edits: list[Edit]
    if removing or not draft.keys(first):
        edits = [Remove(id) for id in ids]
        said = wording.say(wording.REMOVE_ALL, type=first.type, parent=reference)
    else:
        change = draft.change(first, draft.values.switch(first.type))
        edits = [SetAttribute(id, change.key, change.value) for id in ids]
        said = wording.say(
            wording.SET_ALL, key=change.key, value=change.value, type=first.type, parent=reference
        )
    return Step(
        said, tuple(edits), focus=(id_of(fan.container), *ids), tags={"edit": edits[0].kind, **fan.tags}
    )
