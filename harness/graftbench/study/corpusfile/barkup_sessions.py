"""barkup-bench's edits and editing sessions."""

from collections.abc import Mapping
from dataclasses import replace

from graftbench.core.canonical import Json, compact
from graftbench.episode.tasks import Note, Step
from graftbench.trees.edits import Edit, Insert, Move, RestoreAttribute, SetAttribute, SetName, edit_from_data

_FIELDS = {"nodeId": "id", "parentId": "parent", "newParentId": "parent"}
_RULE_TYPE, _RULE_KEY = "text-atom", "textStyle"
"""What the standing rule covers. The files give only its value."""


def edit_of(data: Mapping[str, Json], creates: str | None = None) -> Edit:
    fields = {_FIELDS.get(key, key): value for key, value in data.items()}
    for key, value in fields.items():
        if key not in ("value", "node") and not isinstance(value, int if key == "index" else str):
            raise TypeError(key)
    edit = edit_from_data(fields)
    return replace(edit, creates=creates) if isinstance(edit, Insert) else edit


def session_steps(session: Mapping[str, Json]) -> list[Step]:
    declarables = session.get("declarables", {})
    memo: dict[str, Note] = {}
    steps = []
    for index, data in enumerate(session["steps"]):
        step = _step(data, third=index * 3 // len(session["steps"]) + 1, memo=memo)
        if "rule" in memo and declarables:
            step = _obeying(step, declarables["rule"])
        if "declares" in data:
            note = _note(data["declares"], declarables)
            memo[note.key] = note
            step = replace(step, notes=(note,))
        steps.append(step)
    if memo:
        steps[-1] = replace(steps[-1], data=_memo_key(steps, declarables))
    return steps


def _step(data: Mapping[str, Json], third: int, memo: Mapping[str, Note]) -> Step:
    edit = edit_of(data["edit"], data.get("created", {}).get("placeholder"))
    special = {key: data[key] for key in ("anaphora", "callback") if key in data}
    tags = {
        "kind": next(iter(special), "ordinary"),
        "edit": edit.kind,
        **special,
        "third": str(third),
        "placement": compact(isinstance(edit, Insert | Move)),
        "reference_back": compact(data["referenceBack"]),
    }
    needs = ["rule"] if special.get("callback") == "rule" else []
    if isinstance(edit, SetName) and "callback" in special:
        needs = [key for key, note in memo.items() if edit.name in note.text]
    if isinstance(edit, SetAttribute) and special.get("anaphora") == "undo":
        edit = RestoreAttribute(edit.id, edit.key)
    return Step(data["instruction"], (edit,), needs=tuple(needs), follows="anaphora" in special, tags=tags)


def _note(text: str, declarables: Mapping[str, str]) -> Note:
    role = next((role for role in ("campaign", "sponsor") if role in text), None)
    if role is None:
        return Note("rule", text, "rule")
    if declarables and declarables["f1Initial"] in text and declarables["f1Final"] in text:
        # A perfect memo holds the corrected codename, and not the one that was taken back.
        text = f"Our {role} codename is {compact(declarables['f1Final'])}."
    return Note("fact", text, role)


def _obeying(step: Step, value: str) -> Step:
    """The original's key forgets its own standing rule on ordinary inserts, and fails a model that obeys."""
    edit = step.edits[0]
    if not isinstance(edit, Insert) or edit.node.type != _RULE_TYPE or _RULE_KEY in edit.node.attributes:
        return step
    node = replace(edit.node, attributes={**edit.node.attributes, _RULE_KEY: value})
    return replace(step, edits=(replace(edit, node=node),), needs=("rule",))


def _memo_key(steps: list[Step], declarables: Mapping[str, str]) -> dict[str, Json]:
    """The values that a memo must hold at the end, and those that it must not."""
    if declarables:
        return {
            "recall": [declarables[key] for key in ("f1Final", "f2", "rule")],
            "retracted": [declarables["f1Initial"]],
        }
    edits = [step.edits[0] for step in steps if "callback" in step.tags]
    names = [edit.name for edit in edits if isinstance(edit, SetName)]
    values = [edit.node.attributes[_RULE_KEY] for edit in edits if isinstance(edit, Insert)]
    return {"recall": list(dict.fromkeys([*names, *values])), "retracted": []}
