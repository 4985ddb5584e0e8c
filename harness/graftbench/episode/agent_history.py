"""The audit of the history that an agent sends, for tool calls that it has lost on the way.

A turn is what the user said and all that the model did about it. A request may leave a whole turn out, as
a window or a new conversation does. If it holds the turn, it must hold each of the turn's tool calls with
its result.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from graftbench.core.canonical import BadJson, Json, loads, same
from graftbench.core.chat import Message, Messages, Reply, Request, text_of


class ToolUse(NamedTuple):
    id: Json
    name: Json
    arguments: Json

    def is_same_call(self, other: "ToolUse") -> bool:
        """Some SDKs make up ids of their own, and most write the arguments anew."""
        same_id = bool(self.id) and self.id == other.id
        return same_id or (self.name == other.name and same(self.arguments, other.arguments))


@dataclass
class _SentTurn:
    """A turn as one request holds it."""

    said: list[str] = field(default_factory=list)
    rest: list[Message] = field(default_factory=list)

    def answered_calls(self) -> list[ToolUse]:
        results = [message.get("tool_call_id") for message in self.rest if message.get("role") == "tool"]
        return [call for message in self.rest for call in tool_calls_of(message) if call.id in results]


@dataclass(eq=False)
class _Turn:
    """A turn as it happened."""

    said: list[str]
    instruction: str
    calls: list[ToolUse] = field(default_factory=list)
    """Those that no request has lost so far."""

    def likeness(self, sent: _SentTurn, calls: Iterable[ToolUse]) -> tuple[bool, bool, bool]:
        """An agent may cut the document out of an old message, so the instruction alone is a match too."""
        return (
            any(own.id and own.id == call.id for call in calls for own in self.calls),
            self.said[-1:] == sent.said[-1:],
            any(self.instruction in text for text in sent.said),
        )


class HistoryAudit:
    """Sees the calls of one editing session, in order."""

    def __init__(self) -> None:
        self._turns: list[_Turn] = []

    def see(self, instruction: str, request: Request, reply: Reply) -> int:
        """How many tool calls this request is the first to lose."""
        *earlier, latest = _turns_of(request.messages)
        unclaimed = self._turns[::-1]
        # A request that ends with the user's words opens a turn, even if it repeats an earlier request.
        current, dropped = _check(latest, unclaimed) if latest.rest else (None, 0)
        dropped += sum(_check(sent, unclaimed)[1] for sent in reversed(earlier) if sent.said)
        if current is None:
            current = _Turn(latest.said, instruction)
            self._turns.append(current)
        current.calls += tool_calls_of(reply.message)
        return dropped


def tool_calls_of(message: Message) -> list[ToolUse]:
    """Of a message that may hold anything."""
    found = []
    for call in calls if isinstance(calls := message.get("tool_calls"), list) else ():
        if isinstance(call, dict) and isinstance(function := call.get("function"), dict):
            arguments = function.get("arguments")
            with suppress(BadJson):
                arguments = loads(arguments) if isinstance(arguments, str) else arguments
            found.append(ToolUse(call.get("id"), function.get("name"), arguments))
    return found


def _turns_of(messages: Messages) -> list[_SentTurn]:
    turns = [_SentTurn()]
    for message in messages:
        if message.get("role") == "user":
            turns += [_SentTurn()] if turns[-1].rest else []
            turns[-1].said.append(text_of(message))
        elif message.get("role") in ("assistant", "tool"):
            turns[-1].rest.append(message)
    return turns


def _check(sent: _SentTurn, unclaimed: list[_Turn]) -> tuple[_Turn | None, int]:
    """The turn that `sent` stands for, the latest of those most like it, and how many calls it has lost."""
    held = sent.answered_calls()
    turn = max(unclaimed, key=lambda turn: turn.likeness(sent, held), default=None)
    if turn is None or not any(turn.likeness(sent, held)):
        return None, 0
    unclaimed.remove(turn)
    made, turn.calls = turn.calls, []
    for call in made:
        if twin := next(filter(call.is_same_call, held), None):
            held.remove(twin)
            turn.calls.append(call)
    return turn, len(made) - len(turn.calls)
