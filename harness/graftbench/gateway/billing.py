"""The tokens and dollars of one attempt, from whatever its server reported."""

import math

from graftbench.core.canonical import Json
from graftbench.gateway.attempts import Attempt, CostSource, Usage
from graftbench.gateway.decoding import dig
from graftbench.gateway.prices import Price


def usage_of(usage: Json) -> Usage:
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
    reasoning = count("completion_tokens_details.reasoning_tokens", "output_tokens_details.thinking_tokens")
    unlisted = (count("total_tokens") or 0) - total - (output or 0)
    if unlisted > 0 and unlisted == (cached or 0) + (written or 0):
        total += unlisted  # A proxy that leaves the cache out of the prompt, as Anthropic does.
    elif unlisted > 0:
        # xAI, and Gemini's OpenAI-compatible endpoint, count reasoning in the total alone, and bill it.
        reasoning = reasoning if output is None else max(reasoning or 0, unlisted)
        output = (output or 0) + unlisted
    return Usage(total, output, cached, written, reasoning)


def cost_of(attempt: Attempt, price: Price | None) -> tuple[float | None, CostSource | None]:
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
    embedding = dig(attempt.body, "data", 0) is not None  # It has no output to count.
    if price and usage.input is not None and (usage.output is not None or embedding):
        tokens = usage.input, usage.output or 0, usage.cached or 0, usage.cache_write or 0
        return price.cost(*tokens, attempt.service_tier), "estimate" if price.estimated else "price"
    unsent = attempt.status is None and attempt.fault != "transient"
    if unsent or (attempt.status or 0) >= 300:
        return 0.0, "unbilled"
    return None, None


def _dollars(value: Json) -> float | None:
    try:
        return float(value) if math.isfinite(float(value)) and float(value) >= 0 else None
    except (TypeError, ValueError):
        return None
