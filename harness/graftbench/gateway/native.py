"""The litellm route. litellm translates; the connection, the retries and the verdict stay ours.

Its requests pass through `_Tap`, which sees the real bytes. Only a whole reply in a provider's own shape
is handed back for translation. Anything else ends the call at the tap, so litellm can neither try again
nor make a failure look like an answer.
"""

import json
import os
import re
import warnings
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any

import httpx

from graftbench.core.canonical import Json
from graftbench.core.credentials import SECRET_NAME
from graftbench.gateway.attempts import ending_of
from graftbench.gateway.bodies import encoded
from graftbench.gateway.connections import Connections, read_body, with_secrets
from graftbench.gateway.decoding import decode, dig
from graftbench.gateway.exchange import NOT_THE_MODELS, Exchange
from graftbench.gateway.failures import Fault, Halt, error_in
from graftbench.gateway.models import Model, key_of
from graftbench.gateway.providers import served_by, stop_reason, tool_traffic, usage_in

# Read at import: no price table or header list from the network, and no .env file.
_ENVIRONMENT = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_MODE": "PRODUCTION",
    "LITELLM_LOG": "CRITICAL",  # Its debug lines hold headers.
}
# Each of these can be turned on from the environment, and changes what is sent.
_SWITCHED_OFF = (
    "drop_params",
    "modify_params",
    "enable_anthropic_prompt_caching",
    "route_all_chat_openai_to_responses",
    "telemetry",
)
_PROMPTS = ("messages", "contents", "input", "inputText", "instances", "prompt", "requests", "texts")


class _Over(BaseException):
    """The exchange holds all there is to know. No Exception, so that litellm's handlers let it by."""


@dataclass(frozen=True, slots=True)
class _Call:
    connections: Connections
    model: Model
    exchange: Exchange


_call: ContextVar[_Call] = ContextVar("call")
"""litellm shares its clients between calls, so this is how the tap knows whose request it has."""


class NativeRoute:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._litellm = _locked_litellm()

    async def post(self, model: Model, exchange: Exchange) -> None:
        token = _call.set(_Call(self._connections, model, exchange))
        try:
            translation = await self._ask(model, exchange)
        except _Over:
            return
        except Exception as error:  # litellm raises many kinds, and each is a fault of this attempt.
            translation = {"choices": [{"message": {"role": "assistant"}}]}
            # A refusal or truncation is the model's outcome even if litellm finds nothing in it to translate.
            if not _says_why_it_failed(stop_reason(_parts(exchange))):
                exchange.trouble = self._fault(error, exchange), "litellm failed"
                exchange.body = str(error).partition("Traceback (most recent")[0]
                if exchange.trouble[0] == "model":  # litellm's own advice is about its Python API.
                    exchange.body = f'it knows no provider "{model.id.partition("/")[0]}"'
                return
        finally:
            _call.reset(token)
        exchange.body = _corrected(translation, exchange)
        if exchange.wire is None:
            exchange.trouble = "history", "its request could not be seen"

    async def _ask(self, model: Model, exchange: Exchange) -> dict[str, Json]:
        options = json.loads(encoded(exchange.request))  # A copy, because litellm changes messages in place.
        options |= {"max_retries": 0, "num_retries": 0, "drop_params": False, "timeout": model.deadline + 60}
        # With no key given, litellm would send the provider's own to whatever address this is.
        options["api_key"] = key_of(model) or ("none" if model.base_url and not model.aws_signing else None)
        options["api_base"] = model.base_url
        if "input" in options:
            reply = await self._litellm.aembedding(**options)
        else:
            reply = await self._litellm.acompletion(**options)
            if options.get("stream"):
                reply = self._litellm.stream_chunk_builder([chunk async for chunk in reply])
        translation: dict[str, Json] = decode(json.dumps(reply.model_dump(exclude_none=True, warnings=False)))
        return translation

    def _fault(self, error: Exception, exchange: Exchange) -> Fault:
        if exchange.status is not None:
            # A whole reply that litellm cannot translate would only be paid for again.
            return "rejected" if stop_reason(_parts(exchange)) else "transient"
        if isinstance(error, self._litellm.UnsupportedParamsError):
            return "parameter"
        if isinstance(error, self._litellm.AuthenticationError):
            return "key"
        return "model" if "LLM Provider NOT provided" in str(error) else "rejected"


class _Tap(httpx.AsyncBaseTransport):
    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        if (call := _call.get(None)) is None:
            raise httpx.ConnectError("graftbench lets litellm connect only for a model's call")
        exchange = call.exchange
        if exchange.wire is not None:
            exchange.trouble = "transient", "litellm did not accept the reply and would have asked again"
            raise _Over
        for name, value in (*request.headers.items(), *request.url.params.items()):
            if SECRET_NAME.search(name) and value.removeprefix("Bearer ") != "none":
                exchange.keys.add(value.removeprefix("Bearer "))
        body = decode((await request.aread()).decode("utf-8", "replace"))
        if not isinstance(body, dict) or not any(name in body for name in _PROMPTS):
            return await _sign_in(request, call)
        exchange.wire = body
        if (carried := tool_traffic(body)) != (wanted := tool_traffic(exchange.request)):
            exchange.trouble = (
                "history",
                (
                    f"{wanted.calls} tool calls and {wanted.results} results became "
                    f"{carried.calls} and {carried.results}, so nothing was sent"
                ),
            )
            raise _Over
        headers = await call.connections.send(with_secrets(request, call.model), call.model, exchange)
        content = _for_translation(exchange)
        return httpx.Response(200, headers={"content-type": headers.get("content-type", "")}, content=content)


async def _sign_in(request: httpx.Request, call: _Call) -> httpx.Response:
    """A request with no prompt, such as a provider's exchange of a key for a token. Its reply is not kept."""
    side = Exchange({}, set())
    headers = await call.connections.send(request, call.model, side)
    if side.trouble or not side.status or side.status >= 300:
        call.exchange.host = side.host
        call.exchange.trouble = side.trouble or ("key", f"signing in gave HTTP {side.status}")
        raise _Over
    return httpx.Response(
        200, headers={"content-type": headers.get("content-type", "")}, content=bytes(side.raw)
    )


def _for_translation(exchange: Exchange) -> bytes:
    """The reply for litellm to translate. Raises _Over for one that failed, or needs no translation."""
    parts = read_body(exchange)
    compatible = any(dig(part, "choices") or dig(part, "data", 0, "embedding") for part in parts)
    if compatible or exchange.status is None or exchange.status >= 300 or error_in(exchange.body):
        raise _Over
    # Bedrock's streams are binary, and only their translation is kept.
    exchange.native = parts if exchange.streamed else parts[0] if isinstance(parts[0], dict | list) else None
    exchange.body = {"usage": usage} if (usage := usage_in(parts)) else None
    if stop_reason(parts) is None and (exchange.streamed or exchange.trouble or not exchange.raw):
        raise _Over
    if exchange.streamed or exchange.native is None:
        return bytes(exchange.raw)
    if exchange.request.get("stream") and stop_reason(parts):
        exchange.trouble = "parameter", "the server ignores stream, so stream must be false"
        raise _Over
    return json.dumps(exchange.native).encode()


def _corrected(translation: dict[str, Json], exchange: Exchange) -> dict[str, Json]:
    """With the provider's own stop reason and counts, where litellm guesses or fills in."""
    parts = _parts(exchange)
    translation |= served_by(parts)
    if usage := usage_in(parts):
        translation["usage"] = usage
    elif exchange.native is not None and not re.search(rb'"(usage\w*|\w*[tT]oken_?[cC]ount)"', exchange.raw):
        translation.pop("usage", None)
    if choice := dig(translation, "choices", 0):
        choice["finish_reason"] = stop_reason(parts) or choice.get("finish_reason")
        choice["message"].setdefault("content", None)
        for call in choice["message"].get("tool_calls", ()):
            call.pop("index", None)
    return translation


def _says_why_it_failed(reason: str | None) -> bool:
    known = str(reason).lower() in ("other", *NOT_THE_MODELS)
    return known or ending_of({"finish_reason": reason}) not in ("stop", "other")


def _parts(exchange: Exchange) -> list[Json]:
    return list(exchange.native) if exchange.streamed else [exchange.native]


@cache
def _locked_litellm() -> Any:
    os.environ.update(_ENVIRONMENT)
    import litellm
    from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

    if not hasattr(AsyncHTTPHandler, "create_client"):
        raise Halt(
            "This release of litellm would send requests that graftbench cannot record; "
            "install graftbench again, to get the release that it was tested with."
        )
    for switch in _SWITCHED_OFF:
        setattr(litellm, switch, False)
    litellm.suppress_debug_info = True
    warnings.filterwarnings("ignore", category=UserWarning, module="pydantic")  # About its own types.
    # litellm has two kinds of client: the OpenAI SDK's, and its own for every other provider.
    litellm.aclient_session = httpx.AsyncClient(transport=_Tap(), trust_env=False)
    AsyncHTTPHandler.create_client = lambda *_, **__: httpx.AsyncClient(transport=_Tap(), trust_env=False)
    return litellm
