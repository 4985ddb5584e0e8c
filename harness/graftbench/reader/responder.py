"""What the reader does next: keep the memo, look around, deliver, ask, or say why it cannot."""

from collections.abc import Container, Sequence

from graftbench.core.canonical import compact
from graftbench.core.chat import Message, assistant, text_of
from graftbench.reader.conversation import LOOKING_TOOLS, Conversation
from graftbench.reader.documents import reply_on_document
from graftbench.reader.messages import Call, object_in, short_hash, turns_of
from graftbench.reader.prose import judge
from graftbench.reader.replies import fenced, written
from graftbench.reader.solver import Solver
from graftbench.reader.system import read_system
from graftbench.reader.unsolved import ASK_MARKER, Missing, Unparsed, Unsolved
from graftbench.trees.edits import Inapplicable
from graftbench.trees.node import Node
from graftbench.trees.replies import DEFAULT_FORMAT, KnownEdit

_MEMO_TOOL = "update_session_notes"
_ASK_TOOL = "ask_user"
_GOAL_MARKER = "GOAL:"
_MOST_LOOKS = 15
"""Replies spent on looking around. A round has 16 calls, and the last is for the patch."""


def reply_to(messages: Sequence[Message], tools: Container[str]) -> Message:
    turns = turns_of(messages)
    if not turns:
        return assistant(Unparsed("a conversation with no request").sentence)
    if not turns[-1].shown and (verdict := judge(turns[-1].instruction)):
        return assistant(verdict)
    rules = "\n\n".join(text_of(m) for m in messages if m.get("role") in ("system", "developer"))
    conversation = Conversation(read_system(rules), turns, tools)
    if stored := conversation.system.stored:
        reply = reply_on_document(turns, conversation.form(turns[-1]), stored)
    else:
        reply = _Responder(conversation, tools).reply()
    if isinstance(reply, str):
        return assistant(reply)
    # A window can hold calls of several turns, and their ids must differ.
    stem = short_hash(f"{turns[-1].instruction} {len(messages)}")
    calls = [
        {
            "id": f"call_{stem}_{n}",
            "type": "function",
            "function": {"name": call.name, "arguments": call.text},
        }
        for n, call in enumerate(reply, 1)
    ]
    # A question is also said in words, where `unsolved_reason` reads it.
    return {"role": "assistant", "content": reply[0].arguments.get("question"), "tool_calls": calls}


class _Responder:
    def __init__(self, conversation: Conversation, tools: Container[str]) -> None:
        self._conversation = conversation
        self._turn = conversation.turn
        self._form = conversation.form(conversation.turn)
        self._tools = tools
        self._before: Node | None = None

    def reply(self) -> str | list[Call]:
        if self._form == "own":
            return Unparsed("the instructions of a lab's own reply format").sentence
        try:
            self._conversation.catch_up()
            if not isinstance(self._form, str) and self._form.needs_whole_tree:
                self._before = self._conversation.known_tree.tree()
            return self._keep_memo() or self._solve()
        except Unsolved as unsolved:
            return self._look(unsolved) or self._give_up(unsolved)

    def _keep_memo(self) -> list[Call]:
        if _MEMO_TOOL not in self._tools:
            return []
        results = [result for call, result in self._turn.results if call.name == _MEMO_TOOL]
        notes = self._conversation.notes.next_update(self._conversation.system.memo, results)
        return [] if notes is None else [Call(_MEMO_TOOL, compact({"notes": notes}))]

    def _solve(self) -> str | list[Call]:
        solver = Solver(self._conversation)
        solver.solve()
        if solver.doubt and (looks := self._look(solver.doubt)):
            return looks
        reply = self._deliver(solver)
        if not isinstance(reply, str):
            return reply
        # With no way to look further, a view is taken to hold the targets that the application meant.
        if isinstance(solver.doubt, Unparsed) or (
            solver.doubt and any(t in self._tools for t in LOOKING_TOOLS)
        ):
            if question := self._ask(solver.doubt):
                return question
            reply = f"{solver.doubt.sentence}\n\n{reply}"
        elif _GOAL_MARKER in self._turn.trailer and "```" in reply:
            reply = f"{_GOAL_MARKER} To do what the request asks, and change nothing else.\n{reply}"
        if reply in self._turn.rejected:
            raise Missing("what would make this edit valid")
        return reply

    def _deliver(self, solver: Solver) -> str | list[Call]:
        if solver.answer is not None:
            return solver.answer
        conversation, form = self._conversation, self._form
        if form == "ids":
            return fenced(compact(list(dict.fromkeys(solver.finder.found))))
        format = DEFAULT_FORMAT if isinstance(form, str) else form
        after = conversation.known_tree.top().to_node() if format.rewrites else None
        if format.needs_whole_tree and not (after or self._before):
            raise Missing("the whole tree")
        known = KnownEdit(solver.edits, after, solver.anchors)
        target = conversation.target(self._before)
        try:
            if not format.calls_tools:
                return written(format, known, target)
            made = [
                (c.name, object_in(result))
                for c, result in self._turn.results
                if c.name not in (_MEMO_TOOL, _ASK_TOOL)
            ]
            calls = format.next_calls(known, target, made)
        except Inapplicable as lack:
            raise Missing(str(lack)) from None
        return [Call(name, compact(arguments)) for name, arguments in calls] or "DONE"

    def _look(self, unsolved: Unsolved) -> list[Call]:
        """Every look that might find what is missing and that this turn has not tried."""
        if not isinstance(unsolved, Missing) or self._turn.tool_rounds >= _MOST_LOOKS:
            return []
        tried = {(call.name, call.text) for call, _ in self._turn.results}
        for tool, key, leads in (
            ("find_nodes", "query", unsolved.queries),
            ("expand_node", "id", unsolved.closed),
        ):
            looks = [Call(tool, compact({key: lead})) for lead in dict.fromkeys(leads) if tool in self._tools]
            if untried := [call for call in looks if (call.name, call.text) not in tried]:
                return untried
        return []

    def _ask(self, unsolved: Unsolved) -> str | list[Call]:
        """Nothing, unless a fact is missing and there is a way to ask for it."""
        if not isinstance(unsolved, Missing):
            return []
        if _ASK_TOOL in self._tools:
            return [Call(_ASK_TOOL, compact({"question": unsolved.sentence}))]
        return f"{ASK_MARKER} {unsolved.sentence}" if self._conversation.system.may_ask else []

    def _give_up(self, unsolved: Unsolved) -> str | list[Call]:
        """A question, or the reason with a valid reply that changes nothing, so no correction follows."""
        unread = self._conversation.notes.unread
        if isinstance(unsolved, Missing) and unread:
            unsolved = Unparsed(unread[0])  # The fact may well be in the sentence that was not understood.
        if isinstance(unsolved, Missing) and not self._conversation.knows_its_instructions:
            unsolved = Unparsed(f"prompts in which I do not find {unsolved}")
        if question := self._ask(unsolved):
            return question
        format = DEFAULT_FORMAT if isinstance(self._form, str) else self._form
        if self._form == "answer" or format.calls_tools or (format.quotes_text and not self._before):
            return unsolved.sentence
        target = self._conversation.target(self._before)
        nothing = KnownEdit((), target.tree if format.rewrites else None)
        return f"{unsolved.sentence}\n\n{written(format, nothing, target, bare=False)}"
