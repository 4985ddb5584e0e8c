"""Settings that a model is known to refuse, and what is sent in their place."""

import re

from graftbench.core.canonical import Json
from graftbench.gateway.catalog import Row, facts_about
from graftbench.gateway.decoding import dig
from graftbench.gateway.models_file import CallSettings

_OPENAI_REASONER = re.compile(r"(^|/)(o[0-9]|gpt-[5-9](?!.*(chat|search)))")
_DROP_STALE_BLOCKS = {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}


def adjustments(options: CallSettings, name: str, route: str) -> dict[str, Json]:
    """The settings to change, with their new values. `name` is the one that the route calls the model by."""
    if not (facts := facts_about(name, route)) or facts.get("mode") == "embedding":
        return {}
    changes: dict[str, Json] = {}
    if options.temperature not in (None, 1) and _refuses_temperature(options.extra_body, name, facts):
        changes["temperature"] = None
    if (limit := facts.get("max_output_tokens")) and (options.max_tokens or 0) > limit:
        changes["max_tokens"] = int(limit)
    if options.replay_reasoning and _binds_thinking(options.extra_body, name, facts):
        if route == "litellm" and name.startswith("anthropic/"):
            # Better than sending no reasoning at all, which would weaken the arms that loop over tools.
            thinking = {"type": "adaptive"} | _DROP_STALE_BLOCKS | (options.extra_body.get("thinking") or {})
            changes["extra_body"] = options.extra_body | {"thinking": thinking}
        else:  # The beta header that the other cure needs may not reach Anthropic.
            changes["replay_reasoning"] = False
    return changes


def _refuses_temperature(extra_body: dict[str, Json], name: str, facts: Row) -> bool:
    if facts.get("supports_sampling_params") is False:
        return True
    if "claude" in name:
        return _asks_for_thinking(extra_body)
    effort = _effort(extra_body) or facts.get("default_reasoning_effort")
    can_stop = facts.get("supports_none_reasoning_effort")
    return bool(_OPENAI_REASONER.search(name)) and not (effort == "none" and can_stop)


def _binds_thinking(extra_body: dict[str, Json], name: str, facts: Row) -> bool:
    """The table has no flag for it. The Claude models that think unasked include all that do."""
    thinking = extra_body.get("thinking") or {}
    if "claude" not in name or not isinstance(thinking, dict) or "block_binding" in thinking:
        return False
    turned_off = thinking.get("type") == "disabled" or _effort(extra_body) == "none"
    return bool(facts.get("thinking_always_on") or (facts.get("thinking_on_by_default") and not turned_off))


def _asks_for_thinking(extra_body: dict[str, Json]) -> bool:
    kind = dig(extra_body, "thinking", "type")
    return kind in ("enabled", "adaptive") or _effort(extra_body) not in (None, "none")


def _effort(extra_body: dict[str, Json]) -> Json:
    effort = extra_body.get("reasoning_effort") or extra_body.get("reasoning")
    return effort.get("effort") if isinstance(effort, dict) else effort
