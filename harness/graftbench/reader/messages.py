"""A list of chat messages, cut into turns: one request, and all that was said until the next."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from graftbench.core.canonical import Json
from graftbench.core.chat import Message, text_of
from graftbench.core.recent import remembering
from graftbench.trees.reasoning import without_reasoning
from graftbench.trees.replies import REPLY_FORMATS, ReplyFormat
from graftbench.trees.replies.own import OwnFormat
from graftbench.trees.replies.protocol import json_in

Form: TypeAlias = ReplyFormat | Literal["ids", "answer", "own"]

_FORMS: dict[str, Form] = {
    **{format.title: format for format in REPLY_FORMATS.values()},
    OwnFormat.title: "own",
    "array of ids": "ids",
    "value": "answer",
}
_FEEDBACK = re.compile("|".join(re.escape(format.rejection) for format in REPLY_FORMATS.values()))
_CLARIFICATION = "In answer to your question: "
_FENCE = re.compile(r"^```(json|html)?\r?\n", re.MULTILINE)
_LABEL = re.compile(r"^(?:Request|Question): ", re.MULTILINE)
_CLOSING = re.compile(r"^(?:Reply (?:with|by|in the format) .*|(?=Last edit\b|Notes that ))", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    text: str
    """The arguments, as sent."""
    id: str = ""

    @property
    def arguments(self) -> dict[str, Json]:
        return object_in(self.text)


@dataclass(slots=True)
class Turn:
    shown: str
    """The tree or view, as text. Empty if there is none."""
    instruction: str
    form: Form | None
    """What the request says to reply with."""
    trailer: str
    """What follows the request: notes, the echo, reminders."""
    example: bool
    results: list[tuple[Call, str]] = field(default_factory=list)
    """The tool calls that were answered, and the answers."""
    tool_rounds: int = 0
    """Replies with tool calls since the request or the last feedback."""
    reply: str = ""
    """The last reply in words, unless feedback rejected it."""
    rejected: list[str] = field(default_factory=list)
    feedback: str = ""
    """All that was said of the rejected replies."""
    clarification: str = ""
    """The user's answer to a question about this request."""


def turns_of(messages: Sequence[Message]) -> list[Turn]:
    """Worked examples are left out, and so is whatever a window holds of a request that it cut off."""
    turns: list[Turn] = []
    waiting: dict[str, Call] = {}
    for message in messages:
        role, text = message.get("role"), text_of(message)
        if role == "user" and turns and text.startswith(_CLARIFICATION):
            turns[-1].clarification = _opened(text.removeprefix(_CLARIFICATION)).instruction
            turns[-1].reply, turns[-1].tool_rounds = "", 0
        elif role == "user" and not _FEEDBACK.match(text):
            turns.append(replace(_opened(text), results=[], rejected=[]))
        elif not turns:
            continue
        elif role == "user":
            turns[-1].rejected.append(turns[-1].reply)
            turns[-1].feedback += text
            turns[-1].reply, turns[-1].tool_rounds = "", 0
        elif role == "assistant":
            waiting = {call.id: call for call in calls_of(message)}
            turns[-1].reply = "" if waiting else without_reasoning(text)
            turns[-1].tool_rounds += bool(waiting)
        elif role == "tool" and (call := waiting.get(str(message.get("tool_call_id")))):
            turns[-1].results.append((call, text))
    return [turn for turn in turns if not turn.example]


def form_named(text: str) -> Form | None:
    return next((form for phrase, form in _FORMS.items() if phrase in text.lower()), None)


def calls_of(message: Message) -> list[Call]:
    return [
        Call(str(function.get("name")), str(function.get("arguments")), str(call.get("id")))
        for call in objects(message.get("tool_calls"))
        if isinstance(function := call.get("function"), dict)
    ]


def objects(value: Json) -> list[dict[str, Json]]:
    """The objects in what should be a list of them. Over HTTP, anything can arrive."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list | tuple) else []


def object_in(text: str) -> dict[str, Json]:
    value = json_in(text)
    return value if isinstance(value, dict) else {}


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


@remembering(64)
def _opened(text: str) -> Turn:
    example, shown = text.startswith("Example"), ""
    fence, label = _FENCE.search(text), _LABEL.search(text)
    if fence and (not label or fence.start() < label.start()):
        # A value in HTML can hold a line of backticks, but never a bare ">".
        last = ">" if fence[1] == "html" else ""
        shown, _, after = text[fence.end() :].partition(f"{last}\n```")
        shown += last
        text = after if after.strip() else text[: fence.start()]
    if label := _LABEL.search(text):
        text = text[label.end() :]
    if closing := _CLOSING.search(text):
        return Turn(
            shown, text[: closing.start()].strip(), form_named(closing[0]), text[closing.end() :], example
        )
    return Turn(shown, text.strip(), None, "", example)
