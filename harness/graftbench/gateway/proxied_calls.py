"""An agent's request to the proxy, and the call that is made of it."""

from collections.abc import Container
from typing import NamedTuple

from graftbench.core.canonical import Json, same
from graftbench.core.chat import Request
from graftbench.gateway.attempts import Attempt
from graftbench.gateway.bodies import CONTENT, body_of
from graftbench.gateway.decoding import dig
from graftbench.gateway.models import Model, as_call_settings
from graftbench.trees.issues import quote

_PASSED_ON = {
    *("temperature", "max_tokens", "top_p", "top_k", "min_p", "seed", "stop", "logit_bias", "prediction"),
    *("frequency_penalty", "presence_penalty", "repetition_penalty", "logprobs", "top_logprobs"),
    *("tool_choice", "parallel_tool_calls", "reasoning_effort", "reasoning", "thinking", "verbosity"),
    "service_tier",
}
"""Listed one by one, because litellm and some gateways take other fields as orders, such as where to call."""

_DELIVERY = ("stream", "stream_options")
_LABELS = ("metadata", "prompt_cache_key", "safety_identifier", "store", "user")
"""They change no reply, and often differ from one start of an agent to the next."""
_READ = ("model", "messages", "tools", "response_format", "n", *_DELIVERY, *_LABELS)


class BadCall(ValueError):
    """The agent is told why, and nothing is bought."""


class ProxiedCall(NamedTuple):
    request: Request
    fields: dict[str, Json]
    """The agent's own settings."""

    def model_for(self, model: Model, fixed: Container[str]) -> Model:
        """The agent's settings override the model's, except those that its arm has `fixed`."""
        own = as_call_settings({name: value for name, value in self.fields.items() if name not in fixed})
        return model.model_copy(update=own | {"extra_body": model.extra_body | own.get("extra_body", {})})

    def has_settings_of(self, attempt: Attempt, model: Model) -> bool:
        then, now = (
            {
                name: value
                for name, value in body.items()
                if name not in (*CONTENT, *_DELIVERY, "response_format")
            }
            for body in (attempt.sent, body_of(model, self.request))
        )
        return same(then, now)


def proxied_call(body: Json) -> ProxiedCall:
    if not isinstance(body, dict):
        raise BadCall("The request must be a JSON object.")
    fields = {name: value for name, value in body.items() if value is not None and name not in _READ}
    if "max_completion_tokens" in fields:  # The model's settings say under which name it is sent.
        fields["max_tokens"] = fields.pop("max_completion_tokens")
    for name in sorted(fields.keys() - _PASSED_ON):
        raise BadCall(f"The proxy does not pass {quote(name)} on; give it in the arm's settings instead.")
    messages, tools, schema = body.get("messages"), body.get("tools") or [], body.get("response_format")
    if not (isinstance(messages, list) and messages and all(map(_is_message, messages))):
        raise BadCall(
            '"messages" must be a list of objects, each with a role and with well-formed tool calls.'
        )
    if not (
        isinstance(tools, list) and all(isinstance(dig(tool, "function", "name"), str) for tool in tools)
    ):
        raise BadCall('"tools" must be a list of functions, each with a name.')
    if not isinstance(schema, dict | None):
        raise BadCall('"response_format" must be an object.')
    if body.get("n") not in (None, 1):
        raise BadCall('"n" must be 1; make a call for each reply.')
    return ProxiedCall(Request("editor", tuple(messages), tuple(tools), response_format=schema), fields)


def _is_message(message: Json) -> bool:
    calls = dig(message, "tool_calls") or []
    return (
        isinstance(dig(message, "role"), str)
        and isinstance(calls, list)
        and all(isinstance(dig(call, "function", "arguments"), str) for call in calls)
    )
