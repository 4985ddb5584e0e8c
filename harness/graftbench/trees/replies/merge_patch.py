"""A JSON Merge Patch (RFC 7396). It replaces an array whole, so a deep edit repeats much of the tree."""

from graftbench.core.canonical import Json, compact, loads, same
from graftbench.trees.edits import Inapplicable
from graftbench.trees.formats import read_json
from graftbench.trees.issues import Rejected
from graftbench.trees.node import Node
from graftbench.trees.replies.protocol import KnownEdit, ReplyFormat, Target, json_in


class MergePatch(ReplyFormat):
    name = "merge-patch"
    title = "merge patch"
    closing = "Reply with the JSON Merge Patch."
    instructions = """\
## Your reply: a JSON Merge Patch (RFC 7396)
A merge patch is a JSON object that is merged into the root of the tree as it is shown. A key that you leave \
out stays as it is, a key set to null is removed, and an object is merged in the same way. Any other value \
replaces the old one. That includes arrays: to change anything inside an array, give the whole array as it \
should be, with every item in full.
Keep every existing id, and give each new node an id that is not in use. Send the patch and nothing else; a \
code fence around it is fine.
"""
    needs_whole_tree = True
    needs_json = True

    def is_well_formed(self, text: str, target: Target) -> bool:
        return isinstance(json_in(text), dict | list)

    def apply(self, text: str, target: Target) -> Node | Rejected:
        patch = read_json(text, "(patch)")
        if isinstance(patch, Rejected):
            return patch
        return target.parse(compact(merged(target.text, patch)))

    def write(self, known: KnownEdit, target: Target) -> str:
        before, after = loads(target.text), loads(target.text_after(known))
        patch = _difference(before, after)
        if not same(merged(target.text, patch), after):
            raise Inapplicable("a merge patch cannot set a value to null")
        return compact(patch)


def merged(document: str, patch: Json) -> Json:
    from json_merge_patch import merge  # type: ignore[import-untyped]

    return merge(loads(document), patch)


def _difference(before: Json, after: Json) -> Json:
    """The library's own takes true for 1, and orders keys differently from run to run."""
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return after
    changed = [key for key in after if key not in before or not same(before[key], after[key])]
    removed = [key for key in before if key not in after]
    return {key: _difference(before.get(key), after[key]) for key in changed} | dict.fromkeys(removed)
