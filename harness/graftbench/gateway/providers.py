"""The few facts that are read from providers' own formats, because litellm's translation can lose them."""

from collections.abc import Sequence
from typing import NamedTuple

from graftbench.core.canonical import Json
from graftbench.gateway.decoding import dig

# A block is known by its type (Anthropic, OpenAI's Responses) or by its key (Gemini, Bedrock).
_CALLS = {"tool_use", "function_call", "functionCall", "toolUse"}
_RESULTS = {"tool_result", "function_call_output", "functionResponse", "function_response", "toolResult"}
_STOP_REASONS: tuple[tuple[str | int, ...], ...] = (
    ("stop_reason",),
    ("delta", "stop_reason"),
    ("stopReason",),
    ("candidates", 0, "finishReason"),
    ("promptFeedback", "blockReason"),
    ("finish_reason",),
    ("delta", "finish_reason"),
    ("incomplete_details", "reason"),
    ("response", "incomplete_details", "reason"),
)
_SERVED_BY = (
    ("model", ("message", "model")),
    ("model", ("modelVersion",)),
    ("model", ("response", "model")),
    ("service_tier", ("service_tier",)),
    ("service_tier", ("response", "service_tier")),
)


class Traffic(NamedTuple):
    calls: int
    results: int


def tool_traffic(body: dict[str, Json]) -> Traffic:
    """How many tool calls and results a request carries, in whichever provider's format."""
    calls = results = 0
    for turn in _blocks(body, "messages", "contents", "input"):
        calls += len(_blocks(turn, "tool_calls"))
        results += turn.get("role") == "tool"
        for block in (turn, *_blocks(turn, "content", "parts")):
            marks = {str(block.get("type")), *(name for name, value in block.items() if value)}
            calls += not marks.isdisjoint(_CALLS)
            results += not marks.isdisjoint(_RESULTS)
    return Traffic(calls, results)


def stop_reason(parts: Sequence[Json]) -> str | None:
    """`parts` is the one body of a reply, or the events of a stream."""
    for part in reversed(parts):
        for path in _STOP_REASONS:
            if isinstance(reason := dig(part, *path), str):
                return reason
        if dig(part, "type") == "response.completed":
            return "completed"
    return None


def usage_in(parts: Sequence[Json]) -> dict[str, Json]:
    """Anthropic's counts, which a stream gives partly in its first event and partly in its last."""
    usage: dict[str, Json] = {}
    for part in parts:
        if dig(part, "type") in ("message", "message_start", "message_delta"):
            counts = dig(part, "usage") or dig(part, "message", "usage")
            if isinstance(counts, dict):
                usage.update((name, count) for name, count in counts.items() if count is not None)
    return usage


def served_by(parts: Sequence[Json]) -> dict[str, str]:
    """The model and the service tier that the reply names, as fields of the OpenAI shape."""
    return {
        field: value
        for part in parts
        for field, path in _SERVED_BY
        if isinstance(value := dig(part, *path), str) and value
    }


def _blocks(holder: dict[str, Json], *names: str) -> list[dict[str, Json]]:
    lists = (holder[name] for name in names if isinstance(holder.get(name), list))
    return [item for items in lists for item in items if isinstance(item, dict)]
