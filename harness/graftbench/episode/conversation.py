"""Rounds of one conversation: the tool loop, corrections, and the history behind each request."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Generic, TypeAlias, TypeVar

from graftbench.core.canonical import Json
from graftbench.core.chat import Messages, Reply, Request, assistant, tool_result, user
from graftbench.episode.arm import Arm
from graftbench.episode.asking import question_in
from graftbench.episode.history import StepMessages, audit, carried, window
from graftbench.episode.prompting import PromptWriter
from graftbench.episode.tasks import Status
from graftbench.episode.toolbox import Toolbox
from graftbench.episode.turns import NO_REPLY, as_turn
from graftbench.trees.issues import Rejected

T = TypeVar("T", covariant=True)
Calls: TypeAlias = Generator[Request, Reply, T]


@dataclass
class StepUsage:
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
class ReplySpec(Generic[T]):
    """One thing that is wanted of a model, and how to tell whether a reply is valid."""

    role: str
    reply: str
    preamble: Messages
    opening: str
    read: Callable[[Reply], T | Rejected]
    corrections: int


class Conversation:
    def __init__(self, arm: Arm, writer: PromptWriter, toolbox: Toolbox) -> None:
        self._arm, self._writer, self._toolbox = arm, writer, toolbox
        self._past: list[StepMessages] = []
        self._call_ids: set[str] = set()

    def steps_in_sight(self) -> set[int]:
        """The earlier steps that the next request would hold."""
        return {exchange.step for exchange in window(self._past, self._arm.carry)}

    def exchange(self, spec: ReplySpec[T], usage: StepUsage) -> Calls[Result[T]]:
        """Only an invalid reply earns another round. A valid one, right or wrong, or a question ends it."""
        current = StepMessages(usage.step, [user(spec.opening)])
        first: Status | None = None
        for remaining in range(spec.corrections, -1, -1):
            usage.rounds += 1
            reply, question = yield from self._round(spec, current, usage)
            if reply.ending in ("refused", "overflow"):
                result: Result[T] = Result(reply.ending, first or reply.ending)
                break
            if question is not None:
                usage.facts["question"] = question
                result = Result("asked", first or "asked", detail=question)
                break
            value = spec.read(reply)
            if not isinstance(value, Rejected):
                result = Result("valid", first or "valid", value)
                break
            status: Status = "truncated" if reply.ending == "truncated" else "invalid"
            first = first or status
            result = Result(status, first, detail=", ".join(dict.fromkeys(i.code for i in value.issues)))
            if remaining:
                current.messages.append(user(self._writer.feedback(spec.reply, value.issues)))
        self._past.append(current)
        return result

    def _round(
        self, spec: ReplySpec[T], current: StepMessages, usage: StepUsage
    ) -> Calls[tuple[Reply, str | None]]:
        """Calls until the model stops calling tools, asks the user a question, or may call no more."""
        tools = self._toolbox.offer(spec.reply)
        for _ in range(self._arm.call_limit):
            reply = yield Request(spec.role, self._messages(spec, current), tools, step=usage.step)
            turn = as_turn(reply.message, tools_offered=bool(tools), used_ids=self._call_ids)
            current.messages.append(turn.message)
            usage.repairs += turn.repairs
            question = question_in(turn, self._arm)
            if not turn.calls:
                return reply, question
            for call in turn.calls:
                self._call_ids.add(call.id)
                current.call_ids.append(call.id)
                text, worked = self._toolbox.run(call, spec.reply)
                current.messages.append(tool_result(call.id, text))
                usage.tools_called.append(call.name)
                usage.tool_errors += not worked
            if question is not None:
                break
        else:
            usage.repairs.append("call-limit")
        # Some providers refuse a user message straight after a tool's result.
        current.messages.append(assistant(NO_REPLY))
        return reply, question

    def _messages(self, spec: ReplySpec[T], current: StepMessages) -> Messages:
        carry = self._arm.carry
        kept = window(self._past, carry)
        messages = (*spec.preamble, *carried(kept, current, carry))
        audit(messages, [*(self._past if carry.history == "all" else kept), current], carry)
        return messages
