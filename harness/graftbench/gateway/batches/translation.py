"""A batch's requests and replies, which pass through a live call's own route with the network left out.

So a batch carries the very body that a live call would, and its replies are judged by the same rules.
"""

import json
from dataclasses import dataclass
from typing import NamedTuple

import httpx

from graftbench.core.canonical import Json
from graftbench.core.chat import Request
from graftbench.gateway.attempts import Attempt
from graftbench.gateway.bodies import body_of
from graftbench.gateway.connections import Connections
from graftbench.gateway.exchange import Exchange, attempt_of
from graftbench.gateway.failures import Fault
from graftbench.gateway.models import Model, secrets_of
from graftbench.gateway.native import NativeRoute


class Result(NamedTuple):
    """What a batch holds for one request: what a live call would have got, or else why there is nothing."""

    status: int | None = None
    body: Json = None
    trouble: tuple[Fault, str] | None = None


MISSING = Result(trouble=("transient", "the batch ended with no result for it"))
EXPIRED = Result(trouble=("expired", "the batch expired before its turn"))
CANCELLED = Result(trouble=("expired", "the batch was cancelled before its turn"))


@dataclass(frozen=True, slots=True)
class WireRequest:
    """A live call that was not sent."""

    url: httpx.URL
    headers: httpx.Headers
    body: bytes
    keys: set[str]

    @property
    def kind(self) -> tuple[str, str]:
        """What all the requests of one batch must share, besides their model."""
        return self.url.path, self.headers.get("anthropic-beta", "")


class _Offline(Connections):
    def __init__(self, result: Result) -> None:
        super().__init__()
        self.seen: WireRequest | None = None
        self._result = result

    async def send(self, request: httpx.Request, model: Model, exchange: Exchange) -> httpx.Headers:
        self.seen = WireRequest(request.url, request.headers, await request.aread(), exchange.keys)
        exchange.host = request.url.netloc.decode()
        exchange.status, body, exchange.trouble = self._result
        if exchange.status:
            exchange.raw += json.dumps(body).encode()
        return httpx.Headers({"content-type": "application/json"})


async def wire_request(model: Model, request: Request) -> WireRequest | Attempt:
    """The failed attempt, if the route would not have sent it."""
    offline = _Offline(Result())
    exchange = await _pass_through(offline, model, request, None)
    return offline.seen or attempt_of(exchange, model, request, 0)


async def attempt_from(model: Model, request: Request, batch: str, result: Result) -> Attempt:
    """It has no duration: nobody says how much of a batch's wait went on one request."""
    return attempt_of(await _pass_through(_Offline(result), model, request, batch), model, request, 0)


async def _pass_through(offline: _Offline, model: Model, request: Request, batch: str | None) -> Exchange:
    model = model.model_copy(update={"stream": False})
    exchange = Exchange(body_of(model, request), secrets_of(model), batch=batch)
    exchange.request.pop("stream_options", None)
    await (offline if model.route == "httpx" else NativeRoute(offline)).post(model, exchange)
    return exchange
