"""Editing sessions whose follow-ups lean on the last edit: amend it, repeat it, undo it (study X)."""

from collections import Counter
from collections.abc import Iterator, Sequence

from graftbench import Grammar, Node, RestoreAttribute, SetAttribute, Source, Step, Task, same

from . import wording
from .drafting import Draft, Test, id_of, idle_steps, mentions, node_at
from .options import SEVEN_TO_FIVE, strata
from .values import Values


def generate(source: Source, *, count: int = 12, buckets: Sequence[str] = SEVEN_TO_FIVE) -> list[Task]:
    values = Values(source)
    return [
        _session(Draft(source, values, "anaphora", *place)) for place in enumerate(strata(count, buckets))
    ]


def check(task: Task, grammar: Grammar) -> Iterator[str]:
    yield from idle_steps(task)
    states = list(task.states())
    for index, step in enumerate(task.steps):
        if "anaphora" not in step.tags:
            continue
        match task.steps[index - 1].edits if index else ():
            case [SetAttribute() as last]:
                yield from (f"step {index + 1} {leak}" for leak in _leaks(step, last, states[index - 1]))
            case _:
                yield f"step {index + 1} does not follow a change of one attribute"


def _leaks(step: Step, last: SetAttribute, before: Node) -> Iterator[str]:
    kind, held = step.tags["anaphora"], node_at(before, last.id).attributes
    hidden = {"node": last.id}
    if kind != "amend":
        hidden |= {"key": last.key, "value": last.value}
    if kind == "undo" and last.key in held:
        hidden["old value"] = held[last.key]
    for what, value in hidden.items():
        if mentions(step.instruction, value):
            yield f"gives away the {what} of the edit before it"


def _session(draft: Draft) -> Task:
    draft.add(draft.some_edit("set-name"))
    _amend(draft)
    draft.add(draft.some_edit("insert-node"))
    _repeat(draft)
    draft.add(draft.some_edit("move-node"))
    _undo(draft)
    draft.add(draft.some_edit("remove-node"))
    _amend(draft)
    return draft.session()


def _preferences(draft: Draft, test: Test) -> tuple[Test, Test]:
    """Never the root, which a skeleton shows. If possible, an original node with a choice of attributes."""

    def possible(node: Node) -> object:
        return node is not draft.tree and draft.keys(node) and test(node)

    return (
        lambda node: possible(node) and len(draft.keys(node)) > 1 and node.id not in draft.created,
        possible,
    )


def _follow(draft: Draft, edit: SetAttribute, anaphora: str, instruction: str) -> None:
    draft.add(edit, instruction, kind="anaphora", anaphora=anaphora)
    draft.amend(follows=True)


def _amend(draft: Draft) -> None:
    need = "a node below the root whose type has two attributes"
    node = draft.pick(need, *_preferences(draft, lambda node: len(draft.keys(node)) > 1))
    draft.spared.add(id_of(node))
    edits = [draft.change(node, key) for key in draft.rng.shuffled(draft.keys(node))[:2]]
    # In a lab's own documents, a value can be the very id that the follow-up must not say.
    first, second = sorted(edits, key=lambda edit: edit.id not in (edit.key, edit.value))
    draft.add(first)
    _follow(draft, second, "amend", wording.say(wording.AMEND, key=second.key, value=second.value))


def _repeat(draft: Draft) -> None:
    counts = Counter(node.type for node in draft.tree.walk())
    for test in _preferences(draft, lambda node: counts[node.type] > 1):
        for node in draft.shuffled(test):
            first = draft.change(node)
            for peer in draft.shuffled(test):
                said = wording.say(wording.REPEAT, node=wording.by_id(peer))
                if (
                    peer.type == node.type
                    and not same(peer.attributes.get(first.key), first.value)
                    and not any(mentions(said, hidden) for hidden in (first.id, first.key, first.value))
                ):
                    draft.add(first)
                    _follow(draft, SetAttribute(id_of(peer), first.key, first.value), "repeat", said)
                    return
    raise draft.impossible("two nodes of one type that has an attribute")


def _undo(draft: Draft) -> None:
    node = draft.pick("a node with an attribute", *_preferences(draft, lambda node: node.attributes))
    first = draft.change(node, draft.rng.choice(list(node.attributes)))
    draft.add(first)
    _follow(draft, SetAttribute(first.id, first.key, node.attributes[first.key]), "undo", wording.UNDO)
    # What comes back is what the model's own tree held, which need not be what ours did.
    draft.amend(edits=(RestoreAttribute(first.id, first.key),))
