"""Answers to tool calls. A bad call gets an error as its result, and counts against the model."""

from dataclasses import replace

from graftbench.core.canonical import BadJson, Json, compact, loads, same
from graftbench.core.editions import Edition
from graftbench.core.errors import InputError
from graftbench.episode import memo
from graftbench.episode.arm import MEMO_TOOL, Arm
from graftbench.episode.prompts import Prompts
from graftbench.episode.tasks import Note, Task
from graftbench.episode.turns import ToolCall
from graftbench.trees.grammar import Grammar
from graftbench.trees.replies.protocol import Draft, Target
from graftbench.trees.search import find_nodes
from graftbench.trees.tools import LiveTree
from graftbench.trees.views import expand_node, render_view


class _Failed(Exception):
    pass


def read_tool(name: str, arm: Arm, prompts: Prompts) -> dict[str, Json]:
    """A lab may reword a tool, but calls are answered by its name."""
    path = arm.prompt_path(f"tools/{name}.json")
    try:
        tool: dict[str, Json] = loads(prompts.render(path))
        if tool["type"] == "function" and tool["function"]["name"] == name:
            return tool
    except BadJson as error:
        raise InputError(f"briefs/prompts/{path} is not JSON ({error}); correct it.") from None
    except (KeyError, TypeError):
        pass
    shape = f'{{"type": "function", "function": {{"name": "{name}", ...}}}}'
    raise InputError(f"briefs/prompts/{path} does not define the tool {name}; write {shape}.")


def editing_tools(
    arm: Arm, grammar: Grammar, prompts: Prompts, edition: Edition
) -> tuple[dict[str, Json], ...]:
    """Those of the arm's reply format, as its `templates` reword them."""
    offered = arm.reply_format.stored_tools if grammar.format else arm.reply_format.tools
    return tuple(_reworded(tool, arm, prompts) for tool in offered(edition))


def _reworded(bundled: dict[str, Json], arm: Arm, prompts: Prompts) -> dict[str, Json]:
    name, parameters = bundled["function"]["name"], bundled["function"]["parameters"]
    if (path := arm.replaced_paths.get(f"tools/{name}.json")) is None:
        return bundled
    tool = read_tool(name, arm, prompts)
    match tool["function"]:
        case {"parameters": {"properties": dict(given)}}:
            if set(parameters["required"]) <= given.keys() <= parameters["properties"].keys():
                return tool
        case function if "parameters" not in function:
            return tool | {"function": function | {"parameters": parameters}}
    raise InputError(
        f"briefs/prompts/{path} changes the arguments of {name}; keep {', '.join(parameters['properties'])}, "
        'or leave out "parameters" to keep the bundled ones.'
    )


def eviction_notice(evicted: tuple[Note, ...], arm: Arm, prompts: Prompts) -> str:
    path = arm.prompt_path("memo/evicted.md")
    return prompts.render(path, evicted=evicted, limit=memo.MAX_NOTES, length=memo.MAX_NOTE_LENGTH)


class Toolbox:
    """The tools of one episode, and the state that they keep: the draft and the model's memo."""

    def __init__(self, task: Task, arm: Arm, grammar: Grammar, prompts: Prompts, edition: Edition) -> None:
        self.live_tree = LiveTree(task.tree, grammar)
        """What the tools for looking around see."""
        self.memo = task.notes
        self.memo_updates: list[Json] = []
        """For each call of the memo's tool: what was sent, stored and evicted."""
        self.reply_format = prompts.reply_format(arm.reply)
        self._arm, self._grammar, self._prompts = arm, grammar, prompts
        self._editing = editing_tools(arm, grammar, prompts, edition)
        self._helpers = tuple(read_tool(name, arm, prompts) for name in arm.helper_tools)
        self._draft: Draft | None = None
        self.begin_edit(Target(task.tree, grammar, arm.show.format))

    def begin_edit(self, target: Target) -> Draft | None:
        """The draft that calls edit from now on, if the arm's reply format has tools."""
        self.live_tree.tree = target.tree
        if self._editing:
            self._draft = self.reply_format.draft(target, self._draft)
        return self._draft

    def offer(self, reply: str) -> tuple[dict[str, Json], ...]:
        """The tools that go with a request for this kind of reply."""
        return (*self._editing, *self._helpers) if self._edits(reply) else self._helpers

    def run(self, call: ToolCall, reply: str) -> tuple[str, bool]:
        """The result's text, and whether the call worked."""
        try:
            if (
                call.name == MEMO_TOOL
                and self._arm.carry.memo == "model"
                and (kept := self._update_memo(call))
            ):
                return compact(kept), True
            if call.arguments is None:
                raise _Failed("The arguments were not a JSON object.")
            if call.name in self._arm.helper_tools:
                return self._help(call.name, call.arguments), True
            if not (self._draft and self._edits(reply)):
                raise _Failed(f"There is no tool named {call.name}.")
        except _Failed as failure:
            return compact({"ok": False, "error": str(failure)}), False
        result = self._draft.call(call.name, call.arguments)
        return compact(result), result["ok"]

    def retyped(self, call: ToolCall) -> ToolCall:
        """The call with its arguments in their declared types; the same object if they are so already."""
        if call.arguments is None or self._draft is None:
            return call
        arguments = self._draft.retyped(call.name, call.arguments)
        return call if same(arguments, call.arguments) else replace(call, arguments=arguments)

    def _edits(self, reply: str) -> bool:
        return reply == self._arm.reply and bool(self._editing)

    def _update_memo(self, call: ToolCall) -> dict[str, Json] | None:
        """None if the call holds no list of notes, which leaves the memo as it is."""
        sent = (call.arguments or {}).get("notes")
        evicted: tuple[Note, ...] = ()
        if isinstance(sent, list) and self._arm.carry.overflow == "evict":
            self.memo, evicted = memo.evict(sent)
        elif isinstance(sent, list):
            self.memo = memo.clamp(sent)
        stored, gone = memo.as_data(self.memo), memo.as_data(evicted)
        self.memo_updates.append({"sent": sent, "stored": stored, "evicted": gone})
        result: dict[str, Json] = {"applied": True, "notes": stored}
        if evicted:
            result |= {"evicted": gone, "notice": eviction_notice(evicted, self._arm, self._prompts)}
        return result if isinstance(sent, list) else None

    def _help(self, name: str, arguments: dict[str, Json]) -> str:
        tree = self.live_tree.tree
        match name, arguments:
            case "find_nodes", {"query": str(query)}:
                if found := find_nodes(tree, query):
                    return render_view(tree, found, self._grammar, format="html")
                raise _Failed("No node matches any of those words.")
            case "expand_node", {"id": str(id)}:
                if tree.find(id):
                    return expand_node(tree, id, self._grammar)
                raise _Failed("No node has that id.")
            case "ask_user", _:
                return compact({"asked": True, "edited": False})
        raise _Failed(f"The arguments do not fit the schema of {name}.")
