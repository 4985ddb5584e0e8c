"""Rounds of one conversation: the tool loop, corrections, and the history behind each request."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Generic, TypeAlias, TypeVar

from graftbench.core.canonical import Json
from graftbench.core.chat import Messages, Reply, Request, assistant, tool_result, user
from graftbench.episode.arm import Arm
from graftbench.episode.asking import question_in
from graftbench.episode.history import Exchange, audit, carried, window
from graftbench.episode.prompting import Writer
from graftbench.episode.tasks import Status
from graftbench.episode.toolbox import Toolbox
from graftbench.episode.turns import NO_REPLY, as_turn
from graftbench.trees.issues import Rejected

T = TypeVar("T", covariant=True)
Talk: TypeAlias = Generator[Request, Reply, T]


@dataclass
class Tally:
    """What one step used and observed, over all of its conversations."""

    step: int
    rounds: int = 0
    tools_called: list[str] = field(default_factory=list)
    tool_errors: int = 0
    repairs: list[str] = field(default_factory=list)
    facts: dict[str, Json] = field(default_factory=dict)


@dataclass(frozen=True)
class Result(Generic[T]):
    status: Status
    first_reply: Status | None
    value: T | None = None
    detail: str = ""


@dataclass(frozen=True)
class Demand(Generic[T]):
    """One thing that is wanted of a model, and how to tell whether a reply is valid."""

    role: str
    reply: str
    preamble: Messages
    opening: str
    read: Callable[[Reply], T | Rejected]
    corrections: int


class Conversation:
    def __init__(self, arm: Arm, writer: Writer, toolbox: Toolbox) -> None:
        self._arm, self._writer, self._toolbox = arm, writer, toolbox
        self._past: list[Exchange] = []
        self._call_ids: set[str] = set()

    def steps_in_sight(self) -> set[int]:
        """The earlier steps that the next request would hold."""
        return {exchange.step for exchange in window(self._past, self._arm.carry)}

    def exchange(self, demand: Demand[T], tally: Tally) -> Talk[Result[T]]:
        """Only an invalid reply earns another round. A valid one, right or wrong, or a question ends it."""
        current = Exchange(tally.step, [user(demand.opening)])
        first: Status | None = None
        for remaining in range(demand.corrections, -1, -1):
            tally.rounds += 1
            reply, question = yield from self._round(demand, current, tally)
            if reply.ending in ("refused", "overflow"):
                result: Result[T] = Result(reply.ending, first or reply.ending)
                break
            if question is not None:
                tally.facts["question"] = question
                result = Result("asked", first or "asked", detail=question)
                break
            value = demand.read(reply)
            if not isinstance(value, Rejected):
                result = Result("valid", first or "valid", value)
                break
            status: Status = "truncated" if reply.ending == "truncated" else "invalid"
            first = first or status
            result = Result(status, first, detail=", ".join(dict.fromkeys(i.code for i in value.issues)))
            if remaining:
                current.messages.append(user(self._writer.feedback(demand.reply, value.issues)))
        self._past.append(current)
        return result

    def _round(self, demand: Demand[T], current: Exchange, tally: Tally) -> Talk[tuple[Reply, str | None]]:
        """Calls until the model stops calling tools, asks the user a question, or may call no more."""
        tools = self._toolbox.offer(demand.reply)
        for _ in range(self._arm.call_limit):
            reply = yield Request(demand.role, self._messages(demand, current), tools, step=tally.step)
            turn = as_turn(reply.message, tools_offered=bool(tools), used_ids=self._call_ids)
            current.messages.append(turn.message)
            tally.repairs += turn.repairs
            question = question_in(turn, self._arm)
            if not turn.calls:
                return reply, question
            for call in turn.calls:
                self._call_ids.add(call.id)
                current.call_ids.append(call.id)
                text, worked = self._toolbox.run(call, demand.reply)
                current.messages.append(tool_result(call.id, text))
                tally.tools_called.append(call.name)
                tally.tool_errors += not worked
            if question is not None:
                break
        else:
            tally.repairs.append("call-limit")
        # Some providers refuse a user message straight after a tool's result.
        current.messages.append(assistant(NO_REPLY))
        return reply, question

    def _messages(self, demand: Demand[T], current: Exchange) -> Messages:
        carry = self._arm.carry
        kept = window(self._past, carry)
        messages = (*demand.preamble, *carried(kept, current, carry))
        audit(messages, [*(self._past if carry.history == "all" else kept), current], carry)
        return messages
