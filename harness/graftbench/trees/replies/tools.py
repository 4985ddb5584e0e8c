"""Calls of the mutation tools, each of which edits the live tree."""

from graftbench.core.canonical import Json, compact
from graftbench.core.editions import Edition
from graftbench.trees.express import as_tool_calls
from graftbench.trees.issues import Rejected
from graftbench.trees.node import Node
from graftbench.trees.replies.protocol import KnownEdit, ReplyFormat, Target
from graftbench.trees.tools import mutation_tools
from graftbench.trees.validate import validate


class ToolCalls(ReplyFormat):
    name = "tools"
    title = "tool"
    closing = "Reply by calling the editing tools."
    rejection = "The tree is now invalid"
    retry = "Your calls so far still stand. Repair the tree with further calls."
    since = 1
    calls_tools = True

    def tools(self, edition: Edition) -> tuple[dict[str, Json], ...]:
        return mutation_tools(edition)

    def is_well_formed(self, text: str, target: Target) -> bool:
        return False

    def apply(self, text: str, target: Target) -> Node | Rejected:
        """The target is the tree that the calls left."""
        return validate(target.tree, target.grammar)

    def write(self, known: KnownEdit, target: Target) -> str:
        calls = as_tool_calls(target.tree, known.edits)
        return "\n".join(f"Call {name} with {compact(arguments)}." for name, arguments in calls)
