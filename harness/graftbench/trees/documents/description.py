"""A format in the words of a system prompt, and read back from them."""

import re

from pydantic import ValidationError

from graftbench.core.canonical import BadJson, Json, compact, loads
from graftbench.trees.documents.format import DocumentFormat, Mark

_LINES = {
    "type": "A node's type is in the field @.",
    "id": "A node's own id, if it has one, is in @. Keep these, and invent new ones for new nodes.",
    "children": "Child nodes are listed in @.",
    "table": "Nodes lie in one object, each under its id, and those lists hold ids. The table's layout: @.",
    "text": "Visible text is in @.",
    "runs": "Text is cut into runs, which are nodes of the types @. To mark part of a run, split it.",
    "choices": "By type, these fields take one of these values: @.",
    "derived": "By type, the editor works out these fields itself: @.",
}
_ANCHOR = "Nodes with no usable id are shown one in @, which is not stored."
_MARKS = {
    ("field", "add"): "add to its list @ the item @",
    ("field", "set"): "set its @ to @",
    ("field", "bit"): "in its number @ turn on the bit @",
    ("wrap",): "put it in a node like @",
}
_DEFINE = ", and add to its block's list @ the item @"


def describe(format: DocumentFormat, *, anchors: bool) -> list[str]:
    declared = format.declared()
    lines = [_filled(line, declared[key]) for key, line in _LINES.items() if key in declared]
    lines += [f"To make a run {_quality(name)}, {_how(mark)}." for name, mark in format.marks.items()]
    return lines + ([_filled(_ANCHOR, format.anchor)] if anchors else [])


def read_description(prompt: str) -> DocumentFormat | None:
    """As much of a format as `describe` states; None if the prompt states none."""
    declared: dict[str, Json] = {"marks": {}}
    try:
        for key, line in (_LINES | {"anchor": _ANCHOR}).items():
            declared |= dict(zip([key], _read(line, prompt), strict=False))
        for name in ("bold", "italic", "link"):
            for keys, how in _MARKS.items():
                opening = f"To make a run {_quality(name)}, {how}"
                if values := _read(f"{opening}{_DEFINE}.", prompt) or _read(f"{opening}.", prompt):
                    mark = declared["marks"][name] = dict(zip(keys, values, strict=False))
                    if len(values) > len(keys):
                        mark["define"] = {"field": values[-2], "add": values[-1]}
        return DocumentFormat.model_validate(declared) if "children" in declared else None
    except (BadJson, ValidationError):
        return None


def _quality(name: str) -> str:
    return "a link" if name == "link" else name


def _how(mark: Mark) -> str:
    declared = mark.declared()
    keys = next(keys for keys in _MARKS if keys[-1] in declared)
    define = _filled(_DEFINE, mark.define.field, mark.define.add) if mark.define else ""
    return _filled(_MARKS[keys], *(declared[key] for key in keys)) + define


def _filled(line: str, *values: Json) -> str:
    *parts, last = line.split("@")
    return "".join(part + compact(value) for part, value in zip(parts, values, strict=True)) + last


def _read(line: str, prompt: str) -> list[Json]:
    found = re.search(f"^- {re.escape(line).replace('@', '(.+?)')}$", prompt, re.MULTILINE)
    return list(map(loads, found.groups())) if found else []
