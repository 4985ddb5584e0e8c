"""HTTP for both routes: one request, no redirect, no retry, within a deadline and a size."""

import asyncio
import ipaddress
import re
from contextlib import suppress
from functools import cache
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
from aiohttp.http import HttpProcessingError
from httpx_aiohttp import AiohttpTransport

from graftbench.core.canonical import Json
from graftbench.core.errors import InputError
from graftbench.gateway.bodies import encoded
from graftbench.gateway.decoding import decode
from graftbench.gateway.exchange import Exchange
from graftbench.gateway.failures import Fault
from graftbench.gateway.models import Model, key_of, values_of
from graftbench.gateway.streams import events_of, join

CONNECT_SECONDS = 5

_KEPT_HEADER = re.compile(
    r"retry-after(-ms)?|x-should-retry|(x-)?request-id|x-vercel-id|x-generation-id|x-openrouter-cache-status"
    r"|x-gemini-service-tier"
    r"|x-litellm-(attempted-retries|attempted-fallbacks|model-id|response-cost)"
)
_DONE = re.compile(rb"[\r\n]data: ?\[DONE\]\s*$")


class Connections:
    """httpx over aiohttp: a stream has a chunk for each token, and httpx's own transport is slow at those."""

    def __init__(self) -> None:
        self._transports: dict[tuple[str, str], httpx.AsyncBaseTransport] = {}

    async def close(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()

    async def post(self, model: Model, exchange: Exchange) -> None:
        """The OpenAI-compatible route."""
        url = _endpoint(model.base_url, "embeddings" if "input" in exchange.request else "chat/completions")
        headers = {"content-type": "application/json", "user-agent": "graftbench"}
        if key := key_of(model):
            headers["authorization"] = f"Bearer {key}"
        request = httpx.Request("POST", url, headers=headers, content=encoded(exchange.request))
        await self.send(with_secrets(request, model), model, exchange)
        read_body(exchange)

    async def send(self, request: httpx.Request, model: Model, exchange: Exchange) -> httpx.Headers:
        """Whatever happens is noted in `exchange`. Returns all the headers of the reply."""
        url, headers = request.url, httpx.Headers()
        exchange.host = url.netloc.decode()
        request.extensions = {"timeout": {"connect": CONNECT_SECONDS}}
        transport = self._transport(url.scheme, url.host)
        try:
            async with asyncio.timeout(model.deadline) as deadline, asyncio.timeout(None) as silence:
                response = await transport.handle_async_request(request)
                headers = response.headers
                try:
                    await _read(response, exchange, model, silence)
                finally:
                    await response.aclose()
        except (httpx.HTTPError, aiohttp.ClientError, HttpProcessingError, OSError) as error:
            if deadline.expired():
                exchange.trouble = "transient", f"no whole reply within the deadline of {model.deadline:g} s"
            elif silence.expired() and not _is_done(exchange):
                exchange.trouble = "transient", f"the reply fell silent for {model.idle_timeout:g} s"
            else:
                exchange.trouble = _trouble(error)
        return headers

    def _transport(self, scheme: str, host: str) -> httpx.AsyncBaseTransport:
        if (scheme, host) not in self._transports:
            try:
                proxy = proxy_for(scheme, host)
                if proxy and httpx.URL(proxy).scheme not in ("http", "https"):
                    raise ValueError(proxy)
                self._transports[scheme, host] = AiohttpTransport(
                    proxy=httpx.Proxy(proxy) if proxy else None, limits=httpx.Limits(max_connections=None)
                )
            except (ValueError, OSError, httpx.InvalidURL):
                raise InputError(
                    "The proxy or certificate settings cannot be used; check that HTTPS_PROXY, HTTP_PROXY "
                    "and ALL_PROXY are http:// addresses and that SSL_CERT_FILE is a file of certificates."
                ) from None
        return self._transports[scheme, host]


def with_secrets(request: httpx.Request, model: Model) -> httpx.Request:
    """The request with the headers and query parameters that the model takes from the environment."""
    request.headers.update(values_of(model.headers_env))
    if model.query_env:
        request.url = request.url.copy_merge_params(values_of(model.query_env))
    return request


def read_body(exchange: Exchange) -> list[Json]:
    """Set the exchange's body from its bytes. Returns the events of a stream, or else the body alone."""
    events = events_of(bytes(exchange.raw))
    exchange.streamed = events is not None
    if events is not None:
        exchange.body = join(events)
        return events
    exchange.body = decode(exchange.raw.decode("utf-8-sig", "replace")) if exchange.raw else None
    return [exchange.body]


def proxy_for(scheme: str, host: str) -> str | None:
    """As the environment says, except that this machine is never reached through a proxy."""
    proxies = getproxies()
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        ranges = proxies.get("no", "").split(",")
        if address.is_loopback or address.is_unspecified or any(_is_in(host, text) for text in ranges):
            return None
    if host == "localhost" or proxy_bypass(host):
        return None
    proxy = proxies.get(scheme) or proxies.get("all")
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"


def _is_in(address: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(address) in ipaddress.ip_network(network.strip(), strict=False)
    except ValueError:
        return False


async def _read(response: httpx.Response, exchange: Exchange, model: Model, silence: asyncio.Timeout) -> None:
    """Silence counts from the first byte of the body: before that, the request may be in a queue."""
    exchange.status = response.status_code
    exchange.headers = {
        name: value for name, value in response.headers.items() if _KEPT_HEADER.fullmatch(name)
    }
    if "retry-after" in exchange.headers and "date" in response.headers:
        exchange.headers["date"] = response.headers["date"]
    limit, loop = model.max_reply_bytes, asyncio.get_running_loop()
    async for chunk in response.aiter_bytes():
        exchange.raw += chunk
        if len(exchange.raw) > limit:
            del exchange.raw[limit:]
            exchange.trouble = "oversize", f"the reply is longer than {limit:,} bytes"
            return
        if not silence.expired():
            # After the last event, read on so that the connection can be used again; but some never end.
            silence.reschedule(loop.time() + (1 if _is_done(exchange) else model.idle_timeout))


def _is_done(exchange: Exchange) -> bool:
    return bool(_DONE.search(exchange.raw, len(exchange.raw) - 32))


@cache
def _endpoint(base_url: str, path: str) -> httpx.URL:
    parts = urlsplit(base_url)
    return httpx.URL(parts._replace(path=f"{parts.path}/{path}").geturl())


def _trouble(error: Exception) -> tuple[Fault, str]:
    """The transport gives a ConnectError for a connection that was made and then lost, too."""
    cause = error.__cause__
    if isinstance(error, httpx.ConnectTimeout):
        return "unreachable", f"no connection within {CONNECT_SECONDS} s"
    if isinstance(cause, aiohttp.ClientHttpProxyError):  # Its own words quote the proxy's password.
        return "unreachable", f"the proxy answered HTTP {cause.status}"
    if isinstance(cause, aiohttp.ClientConnectorError):
        refused = isinstance(cause.os_error, ConnectionRefusedError)
        return "unreachable", "nothing is listening" if refused else str(cause.os_error).rstrip(".")
    return "transient", f"the connection broke: {type(cause or error).__name__}"
