"""The OpenAI bodies around the reader's work. The same request always gets the same bytes."""

import math
from collections.abc import Mapping

from graftbench.core.canonical import Json, compact
from graftbench.core.chat import FINGERPRINT, Message, text_of
from graftbench.reader.embeddings import encoded, vector
from graftbench.reader.messages import calls_of, objects, short_hash
from graftbench.reader.responder import reply_to

# Fitted to the cl100k_base tokeniser, on prose and on trees in both formats.
_CHARACTERS_PER_TOKEN = 4
_TOKENS_PER_QUOTE = 0.85
_TOKENS_PER_MESSAGE = 4


def respond(body: Mapping[str, Json]) -> dict[str, Json]:
    """The response to a chat-completions request."""
    messages, tools = objects(body.get("messages")), objects(body.get("tools"))
    names = {str(function.get("name")) for function in objects([tool.get("function") for tool in tools])}
    message = reply_to(messages, names)
    sent = sum(map(_message_tokens, messages)) + (estimate_tokens(compact(tools)) if tools else 0)
    written = _message_tokens(message)
    ending = "tool_calls" if "tool_calls" in message else "stop"
    return {
        "id": f"chatcmpl-{short_hash(f'{sent} {message}')}",
        "object": "chat.completion",
        "created": 0,
        "model": body.get("model", "reader"),
        "system_fingerprint": FINGERPRINT,
        "choices": [{"index": 0, "message": message, "finish_reason": ending}],
        "usage": {"prompt_tokens": sent, "completion_tokens": written, "total_tokens": sent + written},
    }


def embed(body: Mapping[str, Json]) -> dict[str, Json]:
    """The response to an embeddings request."""
    given = body.get("input", [])
    texts = [str(text) for text in (given if isinstance(given, list | tuple) else [given])]
    encoding = body.get("encoding_format")
    sent = sum(map(estimate_tokens, texts))
    return {
        "object": "list",
        "model": body.get("model", "reader"),
        "system_fingerprint": FINGERPRINT,
        "data": [
            {"object": "embedding", "index": index, "embedding": encoded(vector(text), encoding)}
            for index, text in enumerate(texts)
        ],
        "usage": {"prompt_tokens": sent, "total_tokens": sent},
    }


def estimate_tokens(text: str) -> int:
    """Tokenisers make one token of a whole indent, and indents are most of a deep tree's characters."""
    counted = len(text) - 2 * text.count("  ") + 2 * text.count("\n  ")
    return math.ceil(counted / _CHARACTERS_PER_TOKEN + text.count('"') * _TOKENS_PER_QUOTE)


def _message_tokens(message: Message) -> int:
    calls = sum(_TOKENS_PER_MESSAGE + estimate_tokens(call.name + call.text) for call in calls_of(message))
    return _TOKENS_PER_MESSAGE + estimate_tokens(text_of(message)) + calls
