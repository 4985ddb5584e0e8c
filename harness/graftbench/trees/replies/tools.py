"""Calls of the mutation tools, each of which edits the live tree."""

from collections.abc import Sequence

from graftbench.core.canonical import Json, compact
from graftbench.core.editions import Edition
from graftbench.trees.documents.express import tool_calls
from graftbench.trees.edits import Edit, Inapplicable, Insert, RemoveAttribute, focus_of, with_ids
from graftbench.trees.express import Call, as_tool_calls, tool_call
from graftbench.trees.issues import Rejected
from graftbench.trees.node import Node
from graftbench.trees.replies.protocol import Answered, Draft, KnownEdit, ReplyFormat, Target
from graftbench.trees.tools import DOCUMENT_TOOLS, LiveTree, mutation_tools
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

    def stored_tools(self, edition: Edition) -> tuple[dict[str, Json], ...]:
        return DOCUMENT_TOOLS

    def draft(self, target: Target, earlier: Draft | None = None) -> Draft:
        # One live tree serves a whole episode, so that no id is given out twice.
        live = earlier.live if isinstance(earlier, _TreeDraft) else LiveTree(target.tree, target.grammar)
        return _TreeDraft(live, target)

    def write(self, known: KnownEdit, target: Target) -> str:
        stored = target.grammar.format
        calls = (
            tool_calls(target.tree, known.edits, stored)
            if stored
            else as_tool_calls(target.tree, known.edits)
        )
        return "\n".join(f"Call {name} with {compact(arguments)}." for name, arguments in calls)

    def next_calls(self, known: KnownEdit, target: Target, answered: Sequence[Answered]) -> list[Call]:
        """One for each edit, up to the first that needs an id which no result has given."""
        real: dict[str | None, str] = {}
        for edit, (name, result) in zip(known.edits, answered, strict=False):
            if result.get("ok") is not True:
                raise Inapplicable(f"a way round the failure of {name}")
            if isinstance(edit, Insert):
                real[edit.node.id] = str(result.get("nodeId"))
        if target.grammar.format:
            return tool_calls(target.tree, known.edits, target.grammar.format)[len(answered) :]
        calls: list[Call] = []
        awaited: set[str | None] = set()
        for edit in known.edits[len(answered) :]:
            if awaited.intersection(focus_of(edit)):
                break
            calls.append(_call(with_ids(edit, lambda id: real.get(id, id))))
            if isinstance(edit, Insert):
                awaited.add(edit.node.id)
        return calls


class _TreeDraft:
    def __init__(self, live: LiveTree, target: Target) -> None:
        self.live, self._target = live, target
        live.tree = target.tree

    @property
    def touched(self) -> bool:
        return self.live.tree is not self._target.tree

    def call(self, name: str, arguments: dict[str, Json]) -> dict[str, Json]:
        return self.live.call(name, arguments)

    def retyped(self, name: str, arguments: dict[str, Json]) -> dict[str, Json]:
        return self.live.retyped(name, arguments)

    def result(self) -> Node | Rejected:
        return validate(self.live.tree, self._target.grammar, self._target.tree)


def _call(edit: Edit) -> Call:
    if isinstance(edit, RemoveAttribute) or (isinstance(edit, Insert) and edit.node.children):
        raise Inapplicable(f"a tool for this {edit.kind}")
    name, arguments = tool_call(edit)
    # Where comes before what. Later requests of a recorded rehearsal hold these very bytes.
    place = {"parentId": edit.parent, "index": edit.index} if isinstance(edit, Insert) else {}
    return name, place | arguments
