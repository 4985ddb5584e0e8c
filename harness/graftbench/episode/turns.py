"""The one rule by which a reply becomes a turn of history.

An assistant message goes back as it was received, unknown and reasoning fields included. The exceptions
are the things that providers refuse in a later request, which would turn the model's failure into an
outage. Each gets a stand-in, and is named in the step's `repairs`. The journal keeps the original.
"""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass

from graftbench.core.canonical import BadJson, Json, compact, loads, trim
from graftbench.core.chat import Message, text_of
from graftbench.trees.reasoning import without_reasoning

NO_REPLY = "(no reply)"

_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, Json] | None
    """None where the model sent anything but a JSON object. Nothing is guessed."""


@dataclass(frozen=True, slots=True)
class Turn:
    message: Message
    calls: tuple[ToolCall, ...]
    repairs: tuple[str, ...]


def as_turn(received: Message, *, tools_offered: bool, used_ids: Container[str]) -> Turn:
    repairs: list[str] = []
    message = {**received, "role": "assistant"}
    sent = message.get("tool_calls")
    calls: dict[str, ToolCall] = {}
    if tools_offered and isinstance(sent, list) and sent:
        message["tool_calls"] = []
        for raw in sent:
            entry, call = _tool_call(raw, (used_ids, calls), repairs)
            message["tool_calls"].append(entry)
            calls[call.id] = call
    elif message.pop("tool_calls", None):
        repairs.append("unusable-tool-calls")
    _mend_content(message, repairs)
    return Turn(message, tuple(calls.values()), tuple(repairs))


def has_text_tool_call(message: Message, tools: Sequence[dict[str, Json]]) -> bool:
    """Whether the text holds a call of one of these tools, which the server should have parsed."""
    if not tools or not (text := text_of(message)):
        return False
    name = f"(?:{'|'.join(re.escape(tool['function']['name']) for tool in tools)})"
    spellings = (
        r"<\|?tool_call|\[TOOL_CALLS\]|<\|python_tag\|>",
        rf"""["'](?:name|tool|function)["']\s*:\s*["']{name}["']""",
        rf"""<(?:function=|invoke name=["']){name}\b|<{name}>""",
        rf"""\b{name}(?:\(\s*(?:\w+\s*=|["'{{])|\s*\{{)""",
    )
    return re.search("|".join(spellings), without_reasoning(text)) is not None


def without_surrogates(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)


def _mend_content(message: Message, repairs: list[str]) -> None:
    content = message.get("content")
    if not trim(text_of(message)):
        if "tool_calls" not in message:
            repairs.append("empty-turn")
            # Parts that hold reasoning must go back too.
            parts = [p for p in content if _is_reasoning(p)] if isinstance(content, list) else []
            message["content"] = [*parts, {"type": "text", "text": NO_REPLY}] if parts else NO_REPLY
        elif not isinstance(content, str | list | None):
            repairs.append("unusable-content")
            message["content"] = None
    elif isinstance(content, str) and not content.isascii() and _SURROGATE.search(content):
        repairs.append("lone-surrogate")
        message["content"] = without_surrogates(content)


def _is_reasoning(part: Json) -> bool:
    return isinstance(part, dict) and part.get("type", "text") != "text"


def _tool_call(raw: Json, taken: tuple[Container[str], ...], repairs: list[str]) -> tuple[Json, ToolCall]:
    entry = dict(raw) if isinstance(raw, dict) else {}
    function = dict(entry["function"]) if isinstance(entry.get("function"), dict) else {}
    entry |= {"type": entry.get("type") or "function", "function": function}

    id = entry.get("id")
    if not (isinstance(id, str) and id) or any(id in ids for ids in taken):
        repairs.append("call-id")
        number = 1
        while any(f"call{number:05}" in ids for ids in taken):
            number += 1
        id = entry["id"] = f"call{number:05}"  # Nine letters and digits, which every provider takes.

    if not (isinstance(function.get("name"), str) and _TOOL_NAME.fullmatch(function["name"])):
        repairs.append("tool-name")
        function["name"] = "unnamed"

    if isinstance(function.get("arguments"), dict):
        function["arguments"] = compact(function["arguments"])
    arguments = _arguments(function.get("arguments"))
    if arguments is None:
        repairs.append("malformed-arguments")
        function["arguments"] = "{}"
    return entry, ToolCall(id, function["name"], arguments)


def _arguments(text: Json) -> dict[str, Json] | None:
    try:
        value = loads(text) if isinstance(text, str) else None
    except BadJson:
        return None
    return value if isinstance(value, dict) else None
