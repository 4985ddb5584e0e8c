"""The body of a request, the same for every route.

A model can write JSON that providers refuse to read back: half a character, an infinite number, endless
nesting. Its failure would then be an outage on every resume, so these are sent as U+FFFD and null.
"""

import json
import re

from graftbench.core.canonical import Json, loads
from graftbench.core.chat import Message, Request, text_of
from graftbench.episode.turns import NO_REPLY, without_surrogates
from graftbench.gateway.decoding import MAX_DEPTH, decode
from graftbench.gateway.models import Model
from graftbench.trees.reasoning import without_reasoning

CONTENT = ("messages", "tools", "input")
"""The fields that the journal stores once, apart from the attempts that sent them."""

_REASONING = {
    "reasoning",
    "reasoning_content",
    "reasoning_details",
    "reasoning_items",
    "thinking",
    "thinking_blocks",
}
_OPENAI = ("openai/", "azure/")
_MAYBE_UNSENDABLE = re.compile(r"\\u[dD]|[0-9](?:[eE]|[0-9]{99})")


def body_of(model: Model, request: Request) -> dict[str, Json]:
    body = (_embedding if request.texts else _chat)(model, request) | model.extra_body
    if request.response_format:
        body["response_format"] = request.response_format
    if not request.tools:
        # Servers refuse these in a request that has no tools.
        body.pop("tool_choice", None)
        body.pop("parallel_tool_calls", None)
    return {name: value for name, value in body.items() if value is not None}


def encoded(body: dict[str, Json]) -> bytes:
    """As UTF-8 JSON. Half a character may be anywhere: in reasoning, or in a view of the model's own edit."""
    return without_surrogates(json.dumps(body, ensure_ascii=False, separators=(",", ":"))).encode()


def is_continued(request: Request) -> bool:
    return any(message.get("role") == "assistant" for message in request.messages)


def _embedding(model: Model, request: Request) -> dict[str, Json]:
    packs = model.route != "litellm" or model.id.startswith(_OPENAI)
    return {"model": model.id, "input": list(request.texts), "encoding_format": "base64" if packs else None}


def _chat(model: Model, request: Request) -> dict[str, Json]:
    messages = [_with_sendable_calls(m) if m.get("tool_calls") else m for m in request.messages]
    if not model.replay_reasoning:
        messages = list(map(_without_reasoning, messages))
    if model.prompt_cache:
        # The system prompt is shared between conversations; the last message starts this one's next request.
        for place in {0, len(messages) - 1}:
            messages[place] = _cached(messages[place], model.prompt_cache)
    elif messages and _is_system_in_parts(messages[0]):  # Many servers take no parts there.
        messages[0] = messages[0] | {"content": text_of(messages[0])}
    body: dict[str, Json] = {
        "model": model.id,
        "messages": messages,
        "tools": _tools(model, request) or None,
        "response_format": request.response_format,
        "temperature": model.temperature,
        model.max_tokens_field: model.max_tokens,
    }
    if model.stream and not model.is_reader:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    return body


def _tools(model: Model, request: Request) -> list[dict[str, Json]]:
    """litellm may use OpenAI's Responses API, where a tool is strict unless it says otherwise."""
    if model.route == "litellm" and model.id.startswith(_OPENAI):
        return [tool | {"function": {"strict": False} | tool["function"]} for tool in request.tools]
    return list(request.tools)


def _with_sendable_calls(message: Message) -> Message:
    """Arguments are JSON within a string, and providers parse that too."""
    calls = message["tool_calls"]
    for place, call in enumerate(calls):
        text = call["function"]["arguments"]
        if _MAYBE_UNSENDABLE.search(text) or text.count("[") + text.count("{") > MAX_DEPTH:
            sendable = without_surrogates(json.dumps(decode(text), ensure_ascii=False))
            if loads(sendable) != loads(text):
                mended = call | {"function": call["function"] | {"arguments": sendable}}
                calls = [*calls[:place], mended, *calls[place + 1 :]]
    return message if calls is message["tool_calls"] else message | {"tool_calls": calls}


def _without_reasoning(message: Message) -> Message:
    kept = {name: value for name, value in message.items() if name not in _REASONING}
    if message.get("role") == "assistant" and (text := without_reasoning(text_of(message))) != text_of(
        message
    ):
        kept["content"] = text or (None if "tool_calls" in message else NO_REPLY)
    return kept


def _cached(message: Message, lifetime: str) -> Message:
    control = {"type": "ephemeral"} | ({"ttl": lifetime} if lifetime != "5m" else {})
    if _is_system_in_parts(message):  # Only its first part is the same in other requests.
        first, *rest = message["content"]
        return message | {"content": [first | {"cache_control": control}, *rest]}
    if not isinstance(text := message.get("content"), str) or not text:
        return message
    return message | {"content": [{"type": "text", "text": text, "cache_control": control}]}


def _is_system_in_parts(message: Message) -> bool:
    """As an episode writes a fixed context and a changing memo. An agent's own parts stay as they are."""
    match message:
        case {"role": "system", "content": [{"text": str()} as fixed, {"text": str(rest)} as changing]}:
            return len(fixed) == len(changing) == 2 and rest.startswith("\n\n")
    return False
