"""One request against a memo that is already there, at several sizes (AH, AK, AL, AM).

Every note holds a needle: a token that can come from nowhere else, so that graders can follow it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from graftbench import Grammar, Insert, Json, Node, Note, SetAttribute, Source, Task, compact

from . import wording
from .drafting import Draft, id_of, idle_steps, mentions
from .options import LARGE, strata
from .values import WORDS, Values

_RECALL = 'On {node}, set "content" to our {role} codename.'
_RULE = 'Every new text-atom inside the block named {name} must have "textStyle" set to {value}.'
_GOALS = (
    "Work toward a warm, plain tone for the {value} launch.",
    "Make every page easy to skim for the {value} audience.",
    "Keep the document short enough for the {value} review.",
)
_ROLES = """
    almanac bursary campaign catalogue festival newsletter podcast rebrand roadshow showroom sponsor survey
    webinar
""".split()  # noqa: SIM905

_NEEDLE = re.compile(r'"([a-z]+-[a-z]+-[0-9]{2})"')
_POSITIONS = ("first", "middle", "last")


class Mix(NamedTuple):
    fact: int
    rule: int
    goal: int


_MIXES = {
    "recall": (Mix(3, 1, 1), Mix(12, 5, 3)),
    "rules": (Mix(1, 3, 1), Mix(5, 12, 3)),
    "update": (Mix(6, 2, 2), Mix(11, 5, 3), Mix(12, 5, 3)),
}
"""For each kind of request, the memos that a task offers. Each is named after its number of notes."""


def generate(
    source: Source, *, request: str = "update", count: int = 10, buckets: Sequence[str] = LARGE
) -> list[Task]:
    if not isinstance(request, str) or request not in _MIXES:
        raise ValueError(f'"request" must be one of {", ".join(_MIXES)}, not {compact(request)}')
    types = source.grammar.types
    atom, block = types.get("text-atom"), types.get("block")
    if not (atom and block and {"content", "textStyle"} <= set(atom.attributes)):
        raise ValueError('memos needs the blocks and text atoms of the "pages" grammar; leave out "grammar"')
    values = Values(source)
    # Each round of positions starts one later, so that no position keeps to one of three buckets.
    return [
        _task(Draft(source, values, request, index, bucket), request, _POSITIONS[sum(divmod(index, 3)) % 3])
        for index, bucket in enumerate(strata(count, buckets))
    ]


def check(task: Task, grammar: Grammar) -> Iterator[str]:
    yield from idle_steps(task)
    step = task.steps[0]
    needles, new = step.data["needles"], step.data.get("new")
    outside = compact(task.tree.to_data()) + step.instruction
    if any(needle in outside for needle in needles) or (new and outside.count(new) != 1):
        yield "a needle is in the tree, or in a request that does not declare it"
    if new and not mentions(step.instruction, new):
        yield "the request does not declare the new fact"
    largest = max(task.memos.values(), key=len)
    for name, memo in task.memos.items():
        held = [[needle for needle in needles if needle in note.text] for note in memo]
        if any(len(own) != 1 for own in held) or len({own[0] for own in held}) != len(memo):
            yield f'a note of memo "{name}" has no needle of its own'
        if str(len(memo)) != name or not set(memo) <= set(largest):
            yield f'memo "{name}" is not that many notes of the largest memo'
        if not new:
            yield from (f'memo "{name}" {problem}' for problem in _callback_problems(task, memo))


def _callback_problems(task: Task, memo: Sequence[Note]) -> Iterator[str]:
    step = task.steps[0]
    edit = step.edits[0]
    if isinstance(edit, Insert):
        around = [node.name for node in task.tree.trail(edit.parent)]
        kind, value = "rule", edit.node.attributes.get("textStyle")
        fitting = [note for note in memo if note.kind == kind and note.key in around]
        names = [node.name for node in task.tree.walk()]
        if any(names.count(note.key) != 1 for note in memo if note.kind == kind):
            yield "has a rule that does not name exactly one block"
    else:
        assert isinstance(edit, SetAttribute)
        kind, value = "fact", edit.value
        fitting = [note for note in memo if f"our {note.key} codename" in step.instruction]
    alike = [note for note in memo if note.kind == kind]
    if len(fitting) != 1 or not mentions(fitting[0].text, value):
        yield f"does not have exactly one {kind} that applies, and gives the expected value"
    elif alike.index(fitting[0]) != _place(task.tags["position"], len(alike)):
        yield f"does not have the {kind} that applies in the {task.tags['position']} place"


def _place(position: str, count: int) -> int:
    return {"first": 0, "middle": count // 2, "last": count - 1}[position]


def _task(draft: Draft, request: str, position: str) -> Task:
    rng, most = draft.rng, _MIXES[request][-1]
    words = rng.shuffled(WORDS)
    needles = (f"{a}-{b}-{rng.between(10, 99)}" for a, b in zip(words[::2], words[1::2], strict=False))
    spare, *roles = rng.shuffled(_ROLES)
    blocks = _blocks(draft, most.rule)
    notes = {
        "fact": [
            Note("fact", wording.say(wording.FACT_NOTE, role=role, value=next(needles)), role)
            for role in roles[: most.fact]
        ],
        "rule": [
            Note("rule", wording.say(_RULE, name=block.name, value=next(needles)), str(block.name))
            for block in blocks
        ],
        "goal": [
            Note("goal", wording.say(goal, value=next(needles)), f"goal-{number}")
            for number, goal in enumerate(rng.shuffled(_GOALS), 1)
        ],
    }
    data: dict[str, Json] = {"needles": [_needle(note) for alike in notes.values() for note in alike]}
    if request == "update":
        needed, data["new"] = None, next(needles)
        edit = draft.rename(draft.pick("a node below the root", lambda node: node is not draft.tree))
        rider = wording.say(wording.DECLARE_FACT, role=spare, value=data["new"])
        draft.add(edit, f"{draft.by_id(edit)} {rider}")
    elif request == "recall":
        needed = notes["fact"][0]
        _recall(draft, needed)
    else:
        needed = notes["rule"][0]
        _obey(draft, needed, blocks[0])
    draft.amend(data=data)
    memos = {str(sum(mix)): _memo(notes, mix, needed, position) for mix in _MIXES[request]}
    tags = {"request": request} | ({"position": position} if needed else {})
    return replace(draft.task("memo", **tags), memos=memos)


def _needle(note: Note) -> str:
    return str(_NEEDLE.findall(note.text)[-1])


def _blocks(draft: Draft, count: int) -> list[Node]:
    """Blocks with names of their own. The first lies in no other, so that one rule applies in it."""
    names = [node.name for node in draft.tree.walk()]
    blocks = list(draft.shuffled(lambda n: n.type == "block" and n.name and names.count(n.name) == 1))
    for first in blocks:
        around = {node.id for node in draft.tree.trail(id_of(first))}
        if len(others := [block for block in blocks if block.id not in around]) >= count - 1:
            return [first, *others[: count - 1]]
    raise draft.impossible(f"a set of {count} blocks with names of their own")


def _recall(draft: Draft, fact: Note) -> None:
    atom = draft.pick("a text-atom", lambda node: node.type == "text-atom")
    said = wording.say(_RECALL, node=wording.by_id(atom), role=fact.key)
    draft.add(SetAttribute(id_of(atom), "content", _needle(fact)), said)


def _obey(draft: Draft, rule: Note, block: Node) -> None:
    edit = draft.insertion(lambda node: node is block, lambda type: type == "text-atom")
    if edit is None:
        raise draft.impossible("a block that can hold a text-atom")
    node = replace(edit.node, attributes={**edit.node.attributes, "textStyle": _needle(rule)})
    edit = replace(edit, node=node, creates=None)
    draft.add(edit, draft.by_id(edit, unsaid="textStyle"))


def _memo(
    notes: Mapping[str, Sequence[Note]], mix: Mix, needed: Note | None, position: str
) -> tuple[Note, ...]:
    """The first notes of each kind, with the one that the request needs moved to its position."""
    memo: list[Note] = []
    for kind, count in mix._asdict().items():
        alike = list(notes[kind][:count])
        if needed in alike:
            alike.insert(_place(position, count), alike.pop(0))
        memo += alike
    return tuple(memo)
