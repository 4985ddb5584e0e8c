"""The whole tree, written out again as it should be."""

from graftbench.trees.documents.codec import ARRAY, type_of
from graftbench.trees.issues import Rejected
from graftbench.trees.node import Node
from graftbench.trees.replies.protocol import KnownEdit, ReplyFormat, Target, json_in

_NOT_A_TREE = ("parse-failed", "unexpected-text", "invalid-root")


class WholeTree(ReplyFormat):
    name = "tree"
    title = "whole tree"
    closing = "Reply with the whole tree."
    retry = "Send the whole tree again, corrected."
    since = 1
    needs_whole_tree = True
    rewrites = True

    def is_well_formed(self, text: str, target: Target) -> bool:
        """A block that shows only the changed node is no tree."""
        if target.format == "html":
            result = target.parse(text) if text.startswith("<") else None
            if isinstance(result, Rejected):
                return not any(issue.code in _NOT_A_TREE for issue in result.issues)
            return result is not None
        data = json_in(text)
        if format := target.grammar.format:
            kind = ARRAY if isinstance(data, list) else isinstance(data, dict) and type_of(data, None, format)
            return kind == target.tree.type
        return isinstance(data, dict) and data.get("type") == target.grammar.root

    def apply(self, text: str, target: Target) -> Node | Rejected:
        return target.parse(text)

    def write(self, known: KnownEdit, target: Target) -> str:
        return target.text_after(known).rstrip("\n")
