"""What a route saw, and the attempt that is made of it."""

import json
from dataclasses import dataclass, field, replace

from graftbench.core.canonical import Json
from graftbench.core.chat import FINGERPRINT, Request
from graftbench.gateway.attempts import Attempt, ending_of, vectors_of
from graftbench.gateway.billing import cost_of, usage_of
from graftbench.gateway.bodies import CONTENT, is_continued
from graftbench.gateway.decoding import dig
from graftbench.gateway.failures import MODEL_FAULTS, Fault, diagnose, error_in, quote
from graftbench.gateway.keys import SHORTEST_KEY, scrub
from graftbench.gateway.models import Model

_KEPT_TEXT = 20_000
_SERVER_GAVE_UP = ("error", "abort", "insufficient_system_resource")
"""Finish reasons, of OpenRouter, vLLM and DeepSeek."""
NOT_THE_MODELS: dict[str, tuple[Fault, str]] = {
    "pup_limited_disabled": ("account", "the provider ended the reply"),
    "missing_thought_signature": ("rejected", "the request lacks a thought signature"),
}
"""Finish reasons of Gemini's."""


@dataclass(slots=True)
class Exchange:
    """Filled in as things happen, so that a broken connection leaves what came before it."""

    request: dict[str, Json]
    keys: set[str]
    wire: dict[str, Json] | None = None
    host: str | None = None
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    raw: bytearray = field(default_factory=bytearray)
    body: Json = None
    native: Json = None
    streamed: bool = False
    trouble: tuple[Fault, str] | None = None
    """What went wrong on our side of the reply: no connection, a cut, the deadline."""
    batch: str | None = None


def attempt_of(exchange: Exchange, model: Model, request: Request, seconds: float) -> Attempt:
    sent = {name: value for name, value in exchange.request.items() if name not in CONTENT}
    if request.response_format:  # The journal stores it once too, unless it came from extra_body.
        del sent["response_format"]
    fault, what, said = _verdict(exchange, request, sent) or (None, "", None)
    keys = [key for key in exchange.keys if fault or len(key) >= SHORTEST_KEY]
    # Hidden before anything is shortened, which could leave half a key.
    body, headers, host, what, said = scrub(
        [exchange.body, exchange.headers, exchange.host, what, said], keys
    )
    # Among a provider's events a key may lie in pieces, so if the reply held one they are not kept.
    native = scrub(exchange.native, keys) if body == exchange.body else None
    if fault == "oversize":
        body, native = json.dumps(body), None
    usage = usage_of(dig(body, "usage") or dig(body, "choices", 0, "usage"))
    fingerprint = _text(dig(body, "system_fingerprint"))
    ending = "stop" if fault else ending_of(dig(body, "choices", 0))
    tier = _text(dig(body, "service_tier") or headers.get("x-gemini-service-tier"))
    attempt = Attempt(
        sent=sent,
        wire=exchange.wire and scrub(exchange.wire, [key for key in keys if len(key) >= SHORTEST_KEY]),
        status=exchange.status,
        headers=headers,
        body=body[:_KEPT_TEXT] if isinstance(body, str) else body,
        native=native,
        usage=usage,
        seconds=round(seconds, 4),
        answered=fault is None or fault in MODEL_FAULTS,
        fault=fault,
        ending=None if ending == "stop" else ending,
        error=": ".join(filter(None, (what, quote(said)))) or None,
        host=_host(body, headers) or host,
        snapshot=" ".join(filter(None, (_text(dig(body, "model")), fingerprint))) or None,
        service_tier="batch" if exchange.batch else tier,  # OpenAI's replies there say "default".
        batch=exchange.batch,
        rehearsal=model.is_reader or fingerprint == FINGERPRINT,
    )
    cost, source = cost_of(attempt, model.price)
    return replace(attempt, cost=cost, cost_source=source)


def _verdict(exchange: Exchange, request: Request, sent: dict[str, Json]) -> tuple[Fault, str, Json] | None:
    """The fault, our words for it and the server's; None for a whole answer."""
    status, body = exchange.status or 0, exchange.body
    choice, error = dig(body, "choices", 0), error_in(body)
    reason = dig(choice, "finish_reason")
    if exchange.trouble and exchange.trouble[0] == "oversize" and status < 300:
        if request.texts:  # No model chooses the length of its vectors.
            return "rejected", f"{exchange.trouble[1]}, the limit that max_reply_bytes sets", None
        return *exchange.trouble, None
    if ending_of(choice) == "malformed":
        return "malformed_call", "the model wrote what its provider could not read", error
    for said in (dig(choice, "native_finish_reason"), reason):
        if verdict := NOT_THE_MODELS.get(str(said).lower()):
            return *verdict, said
    if status >= 300 or error:
        what = f"HTTP {status}" if status >= 300 else "an error inside the reply"
        fault = diagnose(status, exchange.headers, error or body, sent, continued=is_continued(request))
        return fault, what, error or body
    return _unfinished(exchange, request)


def _unfinished(exchange: Exchange, request: Request) -> tuple[Fault, str, Json] | None:
    """The verdict on a reply that reports no error."""
    status, body = exchange.status, exchange.body
    choice = dig(body, "choices", 0)
    if (reason := dig(choice, "finish_reason")) in _SERVER_GAVE_UP:
        return "transient", "the server broke the reply off", reason
    if request.texts:
        whole = len(vectors_of(body)) == len(request.texts)
    else:
        whole = bool(reason) or (not exchange.streamed and isinstance(choice, dict) and "message" in choice)
    if whole and status:  # Even if the connection then broke: it is paid for.
        return None
    if exchange.trouble:
        return *exchange.trouble, body if isinstance(body, str) else None
    if exchange.streamed:
        return "transient", "the stream ended before the reply did", None
    return "transient", f"the reply held no {'vector for each text' if request.texts else 'answer'}", body


def _host(body: Json, headers: dict[str, str]) -> str | None:
    """Who served the call, in the words of OpenRouter, Vercel or a LiteLLM proxy."""
    routing = dig(body, "choices", 0, "message", "provider_metadata", "gateway", "routing")
    return _text(dig(body, "provider") or dig(routing, "finalProvider") or headers.get("x-litellm-model-id"))


def _text(value: Json) -> str | None:
    return value[:200] if isinstance(value, str) else None
