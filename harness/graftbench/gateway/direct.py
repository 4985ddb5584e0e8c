"""An httpx transport for one direct connection, on h11 and asyncio.

httpx's own reaches h11 through a pool, locks and anyio, which were a quarter of a run's CPU. A call has its
connection to itself, so it needs none of them. Behind a proxy, httpx's own is used.
"""

import asyncio
import selectors
import ssl
import time
from collections.abc import AsyncIterator

import h11
import httpx

IDLE_SECONDS = 5
"""Servers close idle connections, and a request that crosses such a close is lost."""

_LONGEST_HEAD = 100 * 1024


class Direct(httpx.AsyncBaseTransport):
    """For one origin, and one request at a time."""

    def __init__(self, tls: ssl.SSLContext | None) -> None:
        self._tls = tls
        self._link: _Link | None = None

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        content = await request.aread()
        if self._link is None or not self._link.is_reusable():
            await self.aclose()
            self._link = await self._connect(request.url, request.extensions["timeout"]["connect"])
        link = self._link
        try:
            link.send(request, content)
            head = await link.head()
        except BaseException:
            link.abort()
            raise
        return httpx.Response(head.status_code, headers=head.headers.raw_items(), stream=link)

    async def aclose(self) -> None:
        if self._link:
            self._link.abort()
            self._link = None
            await asyncio.sleep(0)  # The socket is closed on the loop's next turn.

    async def _connect(self, url: httpx.URL, seconds: float) -> "_Link":
        host, port = url.raw_host.decode(), url.port or (443 if self._tls else 80)
        try:
            async with asyncio.timeout(seconds):
                _, link = await asyncio.get_running_loop().create_connection(
                    _Link, host, port, ssl=self._tls, happy_eyeballs_delay=0.25
                )
        except TimeoutError:
            raise httpx.ConnectTimeout("") from None
        except (OSError, OverflowError, UnicodeError) as error:
            raise httpx.ConnectError(str(error)) from None
        return link


class _Link(asyncio.Protocol, httpx.AsyncByteStream):
    """A connection, and the body of the reply that is arriving on it."""

    _socket: asyncio.Transport

    def __init__(self) -> None:
        self._http = h11.Connection(h11.CLIENT, max_incomplete_event_size=_LONGEST_HEAD)
        self._news = asyncio.Event()
        self._error: Exception | None = None
        self._idle_since: float | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = transport  # type: ignore[assignment]

    def data_received(self, data: bytes) -> None:
        if self._idle_since is None:
            self._http.receive_data(data)
            self._news.set()
        else:
            self.abort()  # Nothing was asked, so this must not pass for the next reply.

    def connection_lost(self, exc: Exception | None) -> None:
        self._error = exc
        if exc is None:
            self._http.receive_data(b"")
        self._news.set()

    def abort(self) -> None:
        if not self._socket.is_closing():
            self._socket.abort()

    def is_reusable(self) -> bool:
        since = self._idle_since
        if since is None or time.monotonic() - since > IDLE_SECONDS or self._socket.is_closing():
            return False
        # The server may have hung up since the loop last looked.
        with selectors.DefaultSelector() as selector:
            selector.register(self._socket.get_extra_info("socket"), selectors.EVENT_READ)
            return not selector.select(0)

    def send(self, request: httpx.Request, content: bytes) -> None:
        self._idle_since = None
        try:
            head = h11.Request(
                method=request.method, target=request.url.raw_path, headers=request.headers.raw
            )
            parts = [self._http.send(event) for event in (head, h11.Data(content), h11.EndOfMessage())]
        except h11.LocalProtocolError as error:
            raise httpx.LocalProtocolError(str(error)) from None
        self._socket.write(b"".join(filter(None, parts)))

    async def head(self) -> h11.Response:
        while self._http.trailing_data != (b"", True):
            if isinstance(event := self._next(), h11.Response):
                return event
            if event is h11.NEED_DATA:
                await self._wait()
        raise httpx.RemoteProtocolError("Server disconnected without sending a response.")

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while type(event := self._next()) is not h11.EndOfMessage:
            if type(event) is h11.Data:
                yield bytes(event.data)
            else:
                await self._wait()

    async def aclose(self) -> None:
        """The reply is over. Only a connection on which it ended cleanly is kept."""
        http = self._http
        if http.our_state is http.their_state is h11.DONE and http.trailing_data == (b"", False):
            http.start_next_cycle()
            self._idle_since = time.monotonic()
        else:
            self.abort()

    def _next(self) -> object:
        try:
            return self._http.next_event()
        except h11.RemoteProtocolError as error:
            raise httpx.RemoteProtocolError(str(error)) from None

    async def _wait(self) -> None:
        if self._error:
            raise httpx.ReadError(str(self._error))
        self._news.clear()
        await self._news.wait()
