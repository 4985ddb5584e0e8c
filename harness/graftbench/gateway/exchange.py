"""What a route saw, and the attempt that is made of it."""

import json
import math
from dataclasses import dataclass, field, replace
from typing import Literal

from graftbench.canonical import Json
from graftbench.chat import FINGERPRINT, Request
from graftbench.gateway.bodies import CONTENT
from graftbench.gateway.decoding import dig
from graftbench.gateway.failures import MODEL_FAULTS, Fault, diagnose, error_in, quote
from graftbench.gateway.keys import SHORTEST_KEY, scrub
from graftbench.gateway.models import Model
from graftbench.gateway.records import Attempt, Usage, ending_of, vectors_of

_KEPT_TEXT = 20_000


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


def attempt_of(exchange: Exchange, model: Model, request: Request, seconds: float) -> Attempt:
    sent = {name: value for name, value in exchange.request.items() if name not in CONTENT}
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
    usage = _usage(dig(body, "usage") or dig(body, "choices", 0, "usage"))
    fingerprint = _text(dig(body, "system_fingerprint"))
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
        error=": ".join(filter(None, (what, quote(said)))) or None,
        host=_host(body, headers) or host,
        snapshot=" ".join(filter(None, (_text(dig(body, "model")), fingerprint))) or None,
        rehearsal=model.is_reader or fingerprint == FINGERPRINT,
    )
    cost, source = _cost(attempt, model, embedding=bool(request.texts))
    return replace(attempt, cost=cost, cost_source=source)


def _verdict(exchange: Exchange, request: Request, sent: dict[str, Json]) -> tuple[Fault, str, Json] | None:
    """The fault, our words for it and the server's; None for a whole answer."""
    status, body = exchange.status or 0, exchange.body
    choice, error = dig(body, "choices", 0), error_in(body)
    reason = dig(choice, "finish_reason")
    if exchange.trouble and exchange.trouble[0] == "oversize" and status < 300:
        return *exchange.trouble, None
    if ending_of(choice) == "malformed":
        return "malformed_call", "the model wrote a tool call that its provider could not read", error
    if status >= 300 or error:
        what = f"HTTP {status}" if status >= 300 else "an error inside the reply"
        return diagnose(status, exchange.headers, error or body, sent), what, error or body
    if reason == "error":
        return "transient", "the reply ended in an error", None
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


def _usage(usage: Json) -> Usage:
    def count(*paths: str) -> int | None:
        for path in paths:
            value = dig(usage, *path.split("."))
            if type(value) in (int, float) and 0 <= value < 2**53:
                return int(value)
        return None

    cached = count(
        "prompt_tokens_details.cached_tokens", "cache_read_input_tokens", "prompt_cache_hit_tokens"
    )
    written = count("prompt_tokens_details.cache_write_tokens", "cache_creation_input_tokens")
    total = count("prompt_tokens")
    if total is None and (fresh := count("input_tokens")) is not None:
        # Anthropic's count leaves the cache out.
        total = fresh + (count("cache_read_input_tokens") or 0) + (count("cache_creation_input_tokens") or 0)
    if not total:  # No prompt is empty: zero is how some servers say that they did not count.
        return Usage()
    output = count("completion_tokens", "output_tokens")
    return Usage(total, output, cached, written, count("completion_tokens_details.reasoning_tokens"))


def _cost(
    attempt: Attempt, model: Model, *, embedding: bool
) -> tuple[float | None, Literal["gateway", "price", "unbilled"] | None]:
    reported, usage = dig(attempt.body, "usage"), attempt.usage
    figure = _dollars(dig(reported, "cost"))
    if figure is not None and dig(reported, "is_byok"):
        # With the user's own provider key, the gateway's figure is only its fee.
        figure += _dollars(dig(reported, "cost_details", "upstream_inference_cost")) or 0
    if figure is None:
        # A proxy sends its headers before a stream has cost anything.
        figure = _dollars(attempt.headers.get("x-litellm-response-cost")) or None
    if figure is not None:
        return figure, "gateway"
    if model.price and usage.input is not None and (usage.output is not None or embedding):
        return model.price.cost(
            usage.input, usage.output or 0, usage.cached or 0, usage.cache_write or 0
        ), "price"
    unsent = attempt.status is None and attempt.fault != "transient"
    if unsent or (attempt.status or 0) >= 300:
        return 0.0, "unbilled"
    return None, None


def _dollars(value: Json) -> float | None:
    try:
        return float(value) if math.isfinite(float(value)) and float(value) >= 0 else None
    except (TypeError, ValueError):
        return None


def _host(body: Json, headers: dict[str, str]) -> str | None:
    """Who served the call, in the words of OpenRouter, Vercel or a LiteLLM proxy."""
    routing = dig(body, "choices", 0, "message", "provider_metadata", "gateway", "routing")
    return _text(dig(body, "provider") or dig(routing, "finalProvider") or headers.get("x-litellm-model-id"))


def _text(value: Json) -> str | None:
    return value[:200] if isinstance(value, str) else None
