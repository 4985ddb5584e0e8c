"""History is a value that we build, and check before every send.

barkup-bench once published a 33-point effect that came from an SDK leaving tool calls out of later turns.
Here `carried` builds what a request holds, and `audit` checks the result against a separate ledger of the
calls that the model made. Only the declared ablation may lose one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from graftbench.core.chat import Message, Messages
from graftbench.episode.arm import Carry


class HistoryFault(RuntimeError):
    """A request would misreport the conversation. It is our bug, so it stops the run with a traceback."""


@dataclass
class StepMessages:
    """Everything said in one step, from its opening user message on."""

    step: int
    messages: list[Message]
    call_ids: list[str] = field(default_factory=list)
    """The ledger: written as each reply arrives, and never derived from `messages`."""


def window(past: Sequence[StepMessages], carry: Carry) -> Sequence[StepMessages]:
    """The earlier steps that a request holds. Cuts fall between steps, so no call loses its result."""
    if carry.history == "all":
        return past
    if carry.last is None:
        return ()
    if carry.history == "exchanges":
        return past[-carry.last :]
    start, room = len(past), carry.last - 1  # The new request takes one place.
    while start and (room := room - len(past[start - 1].messages)) >= 0:
        start -= 1
    return past[start:]


def carried(kept: Sequence[StepMessages], current: StepMessages, carry: Carry) -> Messages:
    if carry.history == "exchanges":
        earlier = [message for exchange in kept for message in (exchange.messages[0], exchange.messages[-1])]
    else:
        earlier = [message for exchange in kept for message in exchange.messages]
    messages = (*earlier, *current.messages)
    return _without_earlier_tool_use(messages) if carry.drop_tool_calls else messages


def audit(messages: Messages, exchanges: Sequence[StepMessages], carry: Carry) -> None:
    """Refuse a request that parts a call from its result, or lacks any of what these exchanges hold."""
    waiting: set[str] = set()
    answered: set[str] = set()
    for message in messages:
        if message["role"] == "tool":
            if (call_id := message["tool_call_id"]) not in waiting:
                raise HistoryFault(f"the result of tool call {call_id} would be sent without its call")
            waiting.remove(call_id)
            answered.add(call_id)
        elif waiting:
            break
        else:
            waiting = {call["id"] for call in message.get("tool_calls", ())}
    if waiting:
        raise HistoryFault(f"tool call {min(waiting)} would be sent without its result")

    present = set(map(id, messages))
    for exchange in exchanges:
        if id(exchange.messages[0]) not in present:
            raise HistoryFault(f"step {exchange.step} would be missing from the history")
        if not carry.drop_tool_calls and (lost := set(exchange.call_ids) - answered):
            raise HistoryFault(
                f"tool call {min(lost)} of step {exchange.step} would be missing from the history"
            )


def _without_earlier_tool_use(messages: Messages) -> Messages:
    """The defect: a tool loop works, but once the user speaks again only its closing words remain."""
    latest = max(index for index, message in enumerate(messages) if message["role"] == "user")
    earlier = (m for m in messages[:latest] if m["role"] != "tool" and "tool_calls" not in m)
    return (*earlier, *messages[latest:])
