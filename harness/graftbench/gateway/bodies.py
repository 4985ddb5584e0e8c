"""The body of a request, the same for every route."""

from graftbench.canonical import Json
from graftbench.chat import Message, Request
from graftbench.gateway.models import Model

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


def body_of(model: Model, request: Request) -> dict[str, Json]:
    body = (_embedding if request.texts else _chat)(model, request) | model.extra_body
    if not request.tools:
        # Servers refuse these in a request that has no tools.
        body.pop("tool_choice", None)
        body.pop("parallel_tool_calls", None)
    return {name: value for name, value in body.items() if value is not None}


def _embedding(model: Model, request: Request) -> dict[str, Json]:
    packs = model.route != "litellm" or model.id.startswith(("openai/", "azure/"))
    return {"model": model.id, "input": list(request.texts), "encoding_format": "base64" if packs else None}


def _chat(model: Model, request: Request) -> dict[str, Json]:
    messages = [m if model.replay_reasoning else _without_reasoning(m) for m in request.messages]
    if model.prompt_cache:
        # The system prompt is shared between conversations; the last message starts this one's next request.
        for place in {0, len(messages) - 1}:
            messages[place] = _cached(messages[place], model.prompt_cache)
    body: dict[str, Json] = {
        "model": model.id,
        "messages": messages,
        "tools": list(request.tools) or None,
        "temperature": model.temperature,
        model.max_tokens_field: model.max_tokens,
    }
    if model.stream and not model.is_reader:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    return body


def _without_reasoning(message: Message) -> Message:
    return {name: value for name, value in message.items() if name not in _REASONING}


def _cached(message: Message, lifetime: str) -> Message:
    if not isinstance(text := message.get("content"), str) or not text:
        return message
    control = {"type": "ephemeral"} | ({"ttl": lifetime} if lifetime != "5m" else {})
    return message | {"content": [{"type": "text", "text": text, "cache_control": control}]}
