"""A JSON Patch (RFC 6902), whose paths point into the JSON that the model was shown."""

from graftbench.core.canonical import compact
from graftbench.trees.documents.express import rfc6902_ops
from graftbench.trees.express import as_rfc6902
from graftbench.trees.issues import Rejected
from graftbench.trees.node import Node
from graftbench.trees.replies.protocol import KnownEdit, ReplyFormat, Target, is_list_of_ops, json_in
from graftbench.trees.rfc6902 import apply_rfc6902


class JsonPatch(ReplyFormat):
    name = "rfc6902"
    title = "json patch"
    closing = "Reply with the JSON Patch."
    since = 1
    needs_whole_tree = True
    needs_json = True

    def is_well_formed(self, text: str, target: Target) -> bool:
        return is_list_of_ops(json_in(text))

    def apply(self, text: str, target: Target) -> Node | Rejected:
        return apply_rfc6902(target.tree, text, target.grammar)

    def write(self, known: KnownEdit, target: Target) -> str:
        if target.grammar.format:
            return compact(rfc6902_ops(target.tree, known.edits, target.grammar.format))
        return compact(as_rfc6902(target.tree, known.edits))
