"""barkup-bench's corpus files, mapped to the tags, notes and edits that our own generators give."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from graftbench.core.canonical import Json, compact
from graftbench.episode.tasks import Note, Step, Task
from graftbench.study.corpusfile.barkup_sessions import edit_of, session_steps
from graftbench.study.corpusfile.documents import read_tree
from graftbench.study.files.document import Document
from graftbench.trees.edits import Edit, Remove
from graftbench.trees.grammar import Grammar
from graftbench.trees.node import Node

_Entry = Mapping[str, Json]

_LISTS = ("tasks", "sessions", "pairs")
_NEW = "new-1"

# Its rewrite tasks store no instruction. These are the sentences of corpora/wording.py.
_REWRITE = 'Rewrite "content" on {node} in two or three sentences that support '
_GOAL_NOTE = "The message we agreed is this: {goal}"


def recognises(data: Json) -> bool:
    if not isinstance(data, dict):
        return False
    taskless = "vectors" in data or {"model", "k", "focus"} <= data.keys()
    return taskless or ("seed" in data and any(key in data for key in _LISTS))


def read_tasks(file: Document, grammar: Grammar) -> Iterator[tuple[Task, Document]]:
    """Each task, and the place to blame for what is wrong with it."""
    if (version := file.data.get("version", 1)) != 1:
        raise file.error(
            f"this barkup-bench file has version {compact(version)}; only version 1 can be read."
        )
    for entry, tags in _entries(file):
        try:
            if entry.data.get("family") == "construction" and not entry.data.get("specVerified"):
                continue
            task = _task(entry, grammar)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            problem = f"lacks {compact(error.args[0])}" if isinstance(error, KeyError) else "is malformed"
            raise entry.error(f"{entry.name} {problem}; use the file as barkup-bench wrote it.") from None
        yield replace(task, id="-".join([task.id, *tags.values()]), tags={**task.tags, **tags}), entry


def _entries(file: Document) -> Iterator[tuple[Document, dict[str, str]]]:
    whole = replace(file, place=())
    key = next((key for key in _LISTS if isinstance(file.data.get(key), list)), None)
    if key is None or (key == "pairs" and whole.at(key, 0, "casual").data is None):
        raise file.error("this barkup-bench file holds no tasks; give one of its task or session files.")
    for index in range(len(file.data[key])):
        if key == "pairs":
            yield from ((whole.at(key, index, twin), {"twin": twin}) for twin in ("formulaic", "casual"))
        else:
            yield whole.at(key, index), {}


def _task(part: Document, grammar: Grammar) -> Task:
    entry = part.data
    family = next((name for key, name in _MARKS.items() if key in entry), None) or entry["family"]
    tags = {"family": family, "bucket": entry["bucket"]}
    notes: tuple[Note, ...] = ()
    if family == "construction":
        target = replace(_without_ids(read_tree(part.at("target"), grammar)), id="root")
        tree, steps = Node(grammar.root, id="root"), [Step(entry["spec"], target=target)]
    else:
        tree = read_tree(part.at("tree"), grammar)
        steps = _STEPS[family](entry, tree)
    if family == "transformation":
        tags["ids"] = compact(all(compact(id) in steps[0].instruction for id in steps[0].named))
    if family == "rewrite":
        tags["topic"] = entry["domain"]
        notes = (Note("goal", _GOAL_NOTE.format(goal=compact(entry["thesis"])), "goal"),)
    texts = [
        entry["id"],
        *tags.values(),
        *(text for s in steps for text in (s.instruction, *s.tags.values())),
    ]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError
    return Task(entry["id"], tree, tuple(steps), tags, notes)


def _without_ids(node: Node) -> Node:
    return replace(node, id=None, children=tuple(map(_without_ids, node.children)))


def _step(instruction: str, edit: Edit, **tags: str) -> Step:
    return Step(instruction, (edit,), tags={"edit": edit.kind, **tags})


def _setting(id: str, key: Json, value: Json) -> Edit:
    return edit_of({"kind": "set-attribute", "nodeId": id, "key": key, "value": value})


def _final(template: str, key: str, value: Json) -> Step:
    edit = _setting(_NEW, key, value)
    return _step(template.replace("%ID%", _NEW), edit, kind="final", reference_back="true")


def _transformation(entry: _Entry, tree: Node) -> list[Step]:
    return [_step(entry["instruction"], edit_of(entry["edit"]))]


def _reference(entry: _Entry, tree: Node) -> list[Step]:
    first = _step(entry["instruction1"], edit_of(entry["edit1"], _NEW), kind="insert")
    return [first, _final(entry["instruction2Template"], entry["edit2Key"], entry["edit2Value"])]


def _reading(entry: _Entry, tree: Node) -> list[Step]:
    return [Step(entry["question"]["prompt"], answer=entry["question"]["answer"].strip())]


def _followup(entry: _Entry, tree: Node) -> list[Step]:
    first = _step(entry["instruction1"], edit_of(entry["insertEdit"], _NEW), kind="insert")
    fillers = (
        _step(filler["instruction"], edit_of(filler["edit"]), kind="filler", filler=str(number))
        for number, filler in enumerate(entry["fillers"], 1)
    )
    return [
        first,
        *fillers,
        _final(entry["finalInstructionTemplate"], entry["finalKey"], entry["finalValue"]),
    ]


def _fanout(entry: _Entry, tree: Node) -> list[Step]:
    container = tree.trail(entry["containerId"])[-1]
    order = {node.id: place for place, node in enumerate(container.walk())}
    ids = sorted(entry["targetIds"], key=lambda id: order[id])
    removing = entry["fanKind"] == "remove-all"
    edits = tuple(Remove(id) if removing else _setting(id, entry["key"], entry["value"]) for id in ids)
    tags = {
        "edit": edits[0].kind,
        "targets": "2-3" if len(ids) <= 3 else "4-6" if len(ids) <= 6 else "7+",
        "reach": str(max(len(container.trail(id)) for id in ids) - 1),
    }
    return [Step(entry["instruction"], edits, focus=(entry["containerId"], *ids), tags=tags)]


def _dependent(entry: _Entry, tree: Node) -> list[Step]:
    step = _step(entry["instruction"], edit_of(entry["edit"]), kind=entry["depKind"])
    return [replace(step, reads=(entry["sourceId"],))]


def _rewrite(entry: _Entry, tree: Node) -> list[Step]:
    def reference(id: str) -> str:
        node = tree.trail(id)[-1]
        return f"the {node.type} named {compact(node.name)} (id {compact(id)})"

    opening, goal = _REWRITE.format(node=reference(entry["targetId"])), entry["thesis"]
    wordings = {
        "document": f"{opening}the message in {reference(entry['missionId'])}.",
        "conversation": f"{opening}the message we agreed.",
    }
    ignore = entry["company"].lower().split()
    data = {"attribute": "content", "goal": goal, "keywords": entry["thesisWords"], "ignore": ignore}
    quoted = f"{opening}this message: {compact(goal)}"
    return [
        Step(quoted, focus=(entry["targetId"],), reads=(entry["missionId"],), wordings=wordings, data=data)
    ]


_MARKS = {"fillers": "followup", "fanKind": "fanout", "depKind": "dependent", "thesis": "rewrite"}
"""The key that tells a layout apart where its `family` does not."""

_STEPS: dict[str, Callable[[_Entry, Node], list[Step]]] = {
    "transformation": _transformation,
    "reference": _reference,
    "reading": _reading,
    "followup": _followup,
    "fanout": _fanout,
    "dependent": _dependent,
    "rewrite": _rewrite,
    "session": lambda entry, tree: session_steps(entry),
}
