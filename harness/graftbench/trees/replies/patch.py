"""The anchored patch: a JSON array of ops that name nodes by id."""

from collections.abc import Sequence

from graftbench.core.canonical import Json, compact
from graftbench.trees.documents.express import patch_ops
from graftbench.trees.edits import Edit, Insert, Move
from graftbench.trees.express import as_patch, patch_op
from graftbench.trees.issues import Rejected
from graftbench.trees.node import Node
from graftbench.trees.patch import apply_patch
from graftbench.trees.replies.protocol import KnownEdit, ReplyFormat, Target, is_list_of_ops, json_in


class AnchoredPatch(ReplyFormat):
    name = "patch"
    title = "anchored patch"
    closing = "Reply with the anchored patch."
    since = 1

    def is_well_formed(self, text: str, target: Target) -> bool:
        return is_list_of_ops(json_in(text))

    def apply(self, text: str, target: Target) -> Node | Rejected:
        return apply_patch(target.tree, text, target.grammar)

    def write(self, known: KnownEdit, target: Target) -> str:
        return compact(ops_of(known, target))

    def anchored_ops(self, text: str, target: Target) -> Sequence[Json]:
        ops = json_in(text)
        return ops if isinstance(ops, list) else ()


def ops_of(known: KnownEdit, target: Target) -> list[dict[str, Json]]:
    if target.grammar.format:
        return patch_ops(target.tree, known.edits, target.grammar.format)
    if known.anchors is None:
        return as_patch(target.tree, known.edits)
    return [patch_op(edit, _place(edit, known.anchors.get(index))) for index, edit in enumerate(known.edits)]


def _place(edit: Edit, before: str | None) -> dict[str, str]:
    if before is not None:
        return {"before": before}
    return {"parentId": edit.parent} if isinstance(edit, Insert | Move) else {}
