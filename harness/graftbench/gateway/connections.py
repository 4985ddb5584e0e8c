"""HTTP for both routes: one request, no redirect, no retry, within a deadline and a size."""

import asyncio
import ipaddress
import re
import ssl
from collections import defaultdict
from contextlib import suppress
from functools import cache, cached_property
from typing import cast
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx

from graftbench.core.canonical import Json
from graftbench.core.errors import InputError
from graftbench.gateway.bodies import encoded
from graftbench.gateway.decoding import decode
from graftbench.gateway.direct import Direct
from graftbench.gateway.exchange import Exchange
from graftbench.gateway.models import Model, key_of
from graftbench.gateway.streams import events_of, join

CONNECT_SECONDS = 5

_KEPT_HEADER = re.compile(
    r"retry-after(-ms)?|x-should-retry|(x-)?request-id|x-vercel-id|x-generation-id|x-openrouter-cache-status"
    r"|x-litellm-(attempted-retries|attempted-fallbacks|model-id|response-cost)"
)
_DONE = re.compile(rb"[\r\n]data: ?\[DONE\]\s*$")


class Connections:
    """Each call borrows a connection of its own: a shared pool costs ten times the CPU at 256 in flight."""

    def __init__(self) -> None:
        self._idle: defaultdict[tuple[str, bytes], list[httpx.AsyncBaseTransport]] = defaultdict(list)

    async def close(self) -> None:
        for transports in self._idle.values():
            while transports:
                await transports.pop().aclose()

    async def post(self, model: Model, exchange: Exchange) -> None:
        """The OpenAI-compatible route."""
        url = _endpoint(model.base_url, "embeddings" if "input" in exchange.request else "chat/completions")
        content = encoded(exchange.request)
        headers = {
            "host": url.netloc.decode(),
            "content-type": "application/json",
            "content-length": str(len(content)),
            "user-agent": "graftbench",
        }
        if key := key_of(model):
            headers["authorization"] = f"Bearer {key}"
        request = httpx.Request("POST", url, headers=headers, stream=httpx.ByteStream(content))
        await self.send(request, model, exchange)
        read_body(exchange)

    async def send(self, request: httpx.Request, model: Model, exchange: Exchange) -> httpx.Headers:
        """Whatever happens is noted in `exchange`. Returns all the headers of the reply."""
        url, headers = request.url, httpx.Headers()
        exchange.host = url.netloc.decode()
        request.extensions = {"timeout": {"connect": CONNECT_SECONDS}}
        idle = self._idle[url.scheme, url.netloc]
        transport = idle.pop() if idle else self._open(url)
        try:
            async with asyncio.timeout(model.deadline) as deadline:
                response = await transport.handle_async_request(request)
                headers = response.headers
                try:
                    await _read(response, exchange, model.max_reply_bytes, deadline)
                finally:
                    await response.aclose()
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            exchange.trouble = "unreachable", _cause(error)
        except (httpx.HTTPError, OSError) as error:
            late = f"no whole reply within the deadline of {model.deadline:g} s"
            exchange.trouble = (
                "transient",
                late if deadline.expired() else f"the connection broke: {_cause(error)}",
            )
        finally:
            idle.append(transport)
        return headers

    def _open(self, url: httpx.URL) -> httpx.AsyncBaseTransport:
        try:
            if proxy := proxy_for(url.scheme, url.host):
                return httpx.AsyncHTTPTransport(verify=self._tls, proxy=proxy)
            return Direct(None if url.scheme == "http" else self._tls)
        except (ValueError, ImportError, OSError, httpx.InvalidURL):
            raise InputError(
                "The proxy or certificate settings cannot be used; check that HTTPS_PROXY, HTTP_PROXY and "
                "ALL_PROXY are http:// addresses and that SSL_CERT_FILE is a file of certificates."
            ) from None

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()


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
    with suppress(ValueError):
        if (address := ipaddress.ip_address(host)).is_loopback or address.is_unspecified:
            return None
    if host == "localhost" or proxy_bypass(host):
        return None
    proxies = getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"


async def _read(response: httpx.Response, exchange: Exchange, limit: int, deadline: asyncio.Timeout) -> None:
    exchange.status = response.status_code
    exchange.headers = {
        name: value for name, value in response.headers.items() if _KEPT_HEADER.fullmatch(name)
    }
    if "retry-after" in exchange.headers and "date" in response.headers:
        exchange.headers["date"] = response.headers["date"]
    # A stream has a chunk for each token, so the layers of decoding are passed over where they have no work.
    plain = "content-encoding" not in response.headers
    async for chunk in cast(httpx.AsyncByteStream, response.stream) if plain else response.aiter_bytes():
        exchange.raw += chunk
        if len(exchange.raw) > limit:
            del exchange.raw[limit:]
            exchange.trouble = "oversize", f"the reply is longer than {limit:,} bytes"
            return
        if _DONE.search(exchange.raw, len(exchange.raw) - 32) and not deadline.expired():
            # Read on, so that the connection can be used again; but some servers never end the body.
            deadline.reschedule(asyncio.get_running_loop().time() + 1)


@cache
def _endpoint(base_url: str, path: str) -> httpx.URL:
    parts = urlsplit(base_url)
    return httpx.URL(parts._replace(path=f"{parts.path}/{path}").geturl())


def _cause(error: BaseException) -> str:
    if isinstance(error, httpx.ConnectTimeout):
        return f"no connection within {CONNECT_SECONDS} s"
    words = str(error) or type(error).__name__
    refused = words == "All connection attempts failed" or "Connect call failed" in words
    return "nothing is listening" if refused else words.rstrip(".")
