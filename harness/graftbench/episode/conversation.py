"""Rounds of one conversation: the tool loop, corrections, and the history behind each request."""

from collections import Counter
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Generic, TypeAlias, TypeVar

from graftbench.core.canonical import Json, trim
from graftbench.core.chat import Messages, Reply, Request, assistant, text_of, tool_result, user
from graftbench.core.editions import Edition
from graftbench.episode.arm import Arm
from graftbench.episode.asking import MARKER, question_in
from graftbench.episode.history import StepMessages, audit, carried, window
from graftbench.episode.prompting import PromptWriter
from graftbench.episode.tasks import Status
from graftbench.episode.toolbox import Toolbox
from graftbench.episode.turns import NO_REPLY, Turn, as_turn, has_text_tool_call, without_surrogates
from graftbench.trees.extraction import answer_in, extract
from graftbench.trees.issues import Rejected

T = TypeVar("T", covariant=True)
Calls: TypeAlias = Generator[Request, Reply, T]

LONGEST_KEPT_REPLY = 4000
"""What an outcome keeps under `keep_replies`. The journal has the whole reply."""


@dataclass
class StepUsage:
    """What one step used and observed, over all of its conversations."""

    step: int
    rounds: int = 0
    tools_called: list[str] = field(default_factory=list)
    tool_errors: int = 0
    repairs: list[str] = field(default_factory=list)
    leniencies: Counter[str] = field(default_factory=Counter)
    """How many replies needed each."""
    text_tool_calls: int = 0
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
    is_well_formed: Callable[[str], bool] | None
    """Whether a block of a reply has the shape of an answer. None where the reply's text is no answer."""
    read: Callable[[str, Reply], T | Rejected]
    """Given the answer that was found in the reply, and the reply."""
    corrections: int
    response_format: dict[str, Json] | None = None
    whole_reply: bool = False
    """The answer is all of the reply but its reasoning, and not one block of it."""
    clarification: str = ""
    """What the user says if asked."""
    planted: Messages = ()
    """What follows the opening before the model's first reply."""


class Conversation:
    def __init__(self, arm: Arm, writer: PromptWriter, toolbox: Toolbox, reading: Edition) -> None:
        self._arm, self._writer, self._toolbox, self._reading = arm, writer, toolbox, reading
        self._past: list[StepMessages] = []
        self._call_ids: set[str] = set()

    def steps_in_sight(self) -> set[int]:
        """The earlier steps that the next request would hold."""
        return {exchange.step for exchange in window(self._past, self._arm.carry)}

    def exchange(self, spec: ReplySpec[T], usage: StepUsage) -> Calls[Result[T]]:
        """A valid reply, right or wrong, ends it. So does a question, unless the arm has an answer left."""
        current = StepMessages(usage.step, [user(spec.opening), *spec.planted])
        first: Status | None = None
        corrections, may_answer = spec.corrections, self._arm.on_ask == "answer" and bool(spec.clarification)
        while True:
            usage.rounds += 1
            reply, answer, question = yield from self._round(spec, current, usage)
            if reply.ending in ("refused", "overflow"):
                result: Result[T] = Result(reply.ending, first or reply.ending)
                break
            if question is not None:
                usage.facts.setdefault("question", question)
                first = first or "asked"
                if not may_answer:
                    result = Result("asked", first, detail=question)
                    break
                may_answer, usage.facts["answered"] = False, True
                current.messages.append(user(self._writer.answer(spec.reply, spec.clarification)))
                continue
            value = spec.read(answer, reply)
            if not isinstance(value, Rejected):
                result = Result("valid", first or "valid", value)
                break
            status: Status = "truncated" if reply.ending == "truncated" else "invalid"
            first = first or status
            result = Result(status, first, detail=", ".join(dict.fromkeys(i.code for i in value.issues)))
            if not corrections:
                break
            corrections -= 1
            current.messages.append(user(self._writer.feedback(spec.reply, value.issues)))
        self._past.append(current)
        return result

    def _round(
        self, spec: ReplySpec[T], current: StepMessages, usage: StepUsage
    ) -> Calls[tuple[Reply, str, str | None]]:
        """Calls until the model stops calling tools, asks the user a question, or may call no more."""
        tools = self._toolbox.offer(spec.reply)
        for _ in range(self._arm.call_limit):
            messages = self._messages(spec, current)
            reply = yield Request(spec.role, messages, tools, (), usage.step, spec.response_format)
            turn = as_turn(reply.message, tools_offered=bool(tools), used_ids=self._call_ids)
            current.messages.append(turn.message)
            usage.repairs += turn.repairs
            if self._arm.keep_replies:
                text = trim(answer_in(reply.text, self._reading).text)[:LONGEST_KEPT_REPLY]
                usage.facts.setdefault("replies", []).append(without_surrogates(text))
            answer = self._answer(reply, turn, spec, usage)
            question = question_in(turn, self._asking(turn, answer), self._arm)
            if self._reading.lenient_reading:
                usage.text_tool_calls += has_text_tool_call(reply.message, tools)
            if not turn.calls:
                return reply, answer, question
            self._run_calls(turn, spec, current, usage)
            if question is not None:
                break
        else:
            usage.repairs.append("call-limit")
        # Some providers refuse a user message straight after a tool's result.
        current.messages.append(assistant(NO_REPLY))
        return reply, answer, question

    def _answer(self, reply: Reply, turn: Turn, spec: ReplySpec[T], usage: StepUsage) -> str:
        """What stands beside tool calls is not read, unless it may be a question."""
        shape, may_ask = spec.is_well_formed, self._arm.ask == "reply"
        if not may_ask and (shape is None or turn.calls):
            return ""

        def is_well_formed(text: str) -> bool:
            return (may_ask and text.startswith(MARKER)) or (shape is not None and shape(text))

        if spec.whole_reply:
            found = answer_in(reply.text, self._reading)
            found = found._replace(text=trim(found.text))
        else:
            found = extract(reply.text, is_well_formed, self._reading)
        usage.leniencies.update(found.leniencies)
        return found.text

    def _asking(self, turn: Turn, answer: str) -> str:
        """The text that may open with the marker of a question."""
        return without_surrogates(answer) if self._reading.lenient_reading else trim(text_of(turn.message))

    def _run_calls(self, turn: Turn, spec: ReplySpec[T], current: StepMessages, usage: StepUsage) -> None:
        converted = False
        for sent in turn.calls:
            self._call_ids.add(sent.id)
            current.call_ids.append(sent.id)
            call = self._toolbox.retyped(sent) if self._reading.lenient_reading else sent
            converted |= call is not sent
            text, worked = self._toolbox.run(call, spec.reply)
            current.messages.append(tool_result(call.id, text))
            usage.tools_called.append(call.name)
            usage.tool_errors += not worked
        usage.leniencies.update(["tool-value"] if converted else [])

    def _messages(self, spec: ReplySpec[T], current: StepMessages) -> Messages:
        carry = self._arm.carry
        kept = window(self._past, carry)
        messages = (*spec.preamble, *carried(kept, current, carry))
        audit(messages, [*(self._past if carry.history == "all" else kept), current], carry)
        return messages
