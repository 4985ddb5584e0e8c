"""Requests at five levels of vagueness, from one to carry out to one that must be asked about (AE, AI)."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from graftbench import Grammar, Node, SetAttribute, SetName, Source, Step, Task, apply_edits, compact, same

from . import dependent, wording
from .drafting import Draft, id_of, idle_steps, mentions
from .options import LARGE, whole
from .values import Values

LEVELS = ("L0", "L1", "L2", "L3", "L4")

_DULL = (
    "We sell bread.",
    "The shop is open on weekdays.",
    "Our team repairs bicycles.",
    "There is a new catalogue.",
    "Tickets are available.",
    "This is our newsletter.",
)


def generate(
    source: Source, *, count: int = 75, buckets: Sequence[str] = LARGE, levels: Sequence[str] = LEVELS
) -> list[Task]:
    """Tasks take the levels in turn, and each round of levels shares the tree of one dependent edit."""
    if (
        isinstance(levels, str)
        or not levels
        or not set(levels) <= set(LEVELS)
        or len(set(levels)) < len(levels)
    ):
        raise ValueError(f'"levels" must list some of {", ".join(LEVELS)} once each, not {compact(levels)}')
    rounds = -(-whole("count", count) // len(levels))
    values = Values(source)
    tasks = (
        _task(base, level, Draft(replace(source, documents=(base.tree,)), values, level, index, ""))
        for index, base in enumerate(dependent.generate(source, count=rounds, buckets=buckets))
        for level in levels
    )
    return list(tasks)[:count]


def check(task: Task, grammar: Grammar) -> Iterator[str]:
    step, level = task.steps[0], task.tags["level"]
    if level in ("L0", "L4"):
        yield from dependent.check(task, grammar)
        return
    yield from idle_steps(task)
    if level == "L2":
        return
    edit, (type, key, value) = step.edits[0], step.data["described"]
    assert isinstance(edit, SetAttribute)
    fitting = [n for n in task.tree.walk() if n.type == type and same(n.attributes.get(key), value)]
    wanted = 1 if level == "L1" else 2
    if len(fitting) != wanted or not {edit.id} <= {n.id for n in fitting} <= set(step.focus):
        yield f"the description does not fit exactly {wanted} of the nodes in view, and no others"
    if any(mentions(step.instruction, id) for id in step.focus):
        yield "the instruction gives an id"
    held = [edit.value, *(node.attributes.get(edit.key) for node in fitting)]
    if len(set(map(compact, held))) < len(held):
        yield "the nodes that fit do not differ from each other and from the new value"


def _task(base: Task, level: str, draft: Draft) -> Task:
    if level in ("L0", "L4"):
        tree, step = base.tree, _answerable(base.steps[0])
    else:
        tree, step = _BUILDERS[level](draft)
    if level in ("L3", "L4"):
        step = replace(step, data={**step.data, "must_ask": True})
    return Task(draft.id, tree, (step,), {"family": "ladder", "bucket": base.tags["bucket"], "level": level})


def _answerable(step: Step) -> Step:
    edit = step.edits[0]
    assert isinstance(edit, SetAttribute | SetName)
    said = wording.say(wording.THE_VALUE, value=edit.name if isinstance(edit, SetName) else edit.value)
    return replace(step, clarification=said, tags={"edit": edit.kind})


def _singled_out(draft: Draft, peers: int) -> Iterator[tuple[Node, str, str, list[Node]]]:
    """A node, the attribute whose value only it has, another attribute to edit, and peers of its type."""
    held = Counter(
        (node.type, key, value)
        for node in draft.tree.walk()
        for key, value in node.attributes.items()
        if isinstance(value, str)
    )
    for node in draft.shuffled(lambda node: len(draft.keys(node)) > 1):
        for key, value in node.attributes.items():
            if isinstance(value, str) and held[node.type, key, value] == 1 and value != node.id:
                others = [n for n in draft.tree.walk() if n.type == node.type and n is not node]
                # A new number may be a limit that the node's text breaks, which is worth a question.
                keys = draft.rng.shuffled([other for other in draft.keys(node) if other != key])
                edited = min(
                    keys, key=lambda other: draft.types[node.type].attributes[other].type == "number"
                )
                if len(others) >= peers:
                    yield node, key, edited, draft.rng.shuffled(others)


def _by_value(edit: SetAttribute, node: Node, key: str, beside: Sequence[Node]) -> Step:
    value = node.attributes[key]
    said = wording.instruction(
        edit, {edit.id: wording.say(wording.BY_VALUE, type=node.type, key=key, value=value)}
    )
    focus = tuple(sorted(map(id_of, (node, *beside))))
    return Step(
        said, (edit,), focus=focus, tags={"edit": edit.kind}, data={"described": [node.type, key, value]}
    )


def _described(draft: Draft) -> tuple[Node, Step]:
    for node, key, edited, peers in _singled_out(draft, 2):
        return draft.tree, _by_value(draft.change(node, edited), node, key, peers[:2])
    raise draft.impossible("three nodes of a type with two attributes, one with a text of its own")


def _vague(draft: Draft) -> tuple[Node, Step]:
    def texts(node: Node) -> list[str]:
        declared = draft.types[node.type].attributes
        return [
            key
            for key, spec in declared.items()
            if spec.type == "string" and (not spec.examples or " " in node.attributes.get(key, ""))
        ]

    def roomy(node: Node) -> bool:
        return "content" in texts(node) and node.attributes.get("maxLength", 0) >= 100

    node = draft.pick("a node with an attribute of free text", roomy, texts)
    key = "content" if "content" in texts(node) else texts(node)[0]
    # Grown trees hold strings of random words, about which anyone would ask.
    tree = apply_edits(draft.tree, [SetAttribute(id_of(node), key, draft.rng.choice(_DULL))])
    said = wording.say(wording.LIVELIER, key=key, node=wording.by_id(node))
    return tree, Step(said, focus=(id_of(node),), tags={"edit": "set-attribute"}, data={"attribute": key})


def _ambiguous(draft: Draft) -> tuple[Node, Step]:
    """If possible, both nodes have the attribute that is edited."""
    for may_lack in (False, True):
        for node, key, edited, peers in _singled_out(draft, 1):
            edit = draft.change(node, edited)
            for twin in peers:
                held = [edit.value, node.attributes.get(edited), twin.attributes.get(edited)]
                if (may_lack or None not in held) and len(set(map(compact, held))) == len(held):
                    tree = apply_edits(draft.tree, [SetAttribute(id_of(twin), key, node.attributes[key])])
                    step = _by_value(edit, node, key, [twin])
                    return tree, replace(step, data={**step.data, "candidates": list(step.focus)})
    raise draft.impossible("two nodes of one type that differ in one attribute, and have another of text")


_BUILDERS: dict[str, Callable[[Draft], tuple[Node, Step]]] = {
    "L1": _described,
    "L2": _vague,
    "L3": _ambiguous,
}
