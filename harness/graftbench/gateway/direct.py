"""An httpx transport for one direct connection, on llhttp (httptools) and asyncio.

httpx's own has a pool and locks, which a call with a connection to itself does not need, and it parses in
Python, which is dear when each token of a stream is a chunk. Behind a proxy, httpx's own is used.
"""

import asyncio
import re
import select
import ssl
import time
from collections.abc import AsyncIterator

import httptools
import httpx

IDLE_SECONDS = 5
"""Servers close idle connections, and a request that crosses such a close is lost."""

_LONGEST_HEAD = 100 * 1024
_HEADER = re.compile(rb"[\w!#$%&'*+.^`|~-]+: [^\x00\r\n]*")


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
            reply = await link.ask(_head_of(request, len(content)) + content)
        except BaseException:
            link.abort()
            raise
        return httpx.Response(reply.status, headers=reply.headers, stream=link)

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


def _head_of(request: httpx.Request, length: int) -> bytes:
    framing = (b"content-length", b"transfer-encoding")
    lines = [b"%s: %s" % header for header in request.headers.raw if header[0].lower() not in framing]
    if not all(map(_HEADER.fullmatch, lines)):
        raise httpx.LocalProtocolError("a header holds a character that cannot be sent")
    start = b"%s %s HTTP/1.1" % (request.method.encode(), request.url.raw_path)
    return b"\r\n".join([start, *lines, b"content-length: %d" % length, b"", b""])


class _Reply:
    """What has arrived of one reply. The parser calls the methods that begin with `on`."""

    def __init__(self) -> None:
        self.status = 0
        self.headers: list[tuple[bytes, bytes]] = []
        self.pieces: list[bytes] = []
        self.ended = self.keep_alive = False
        self.on_body = self.pieces.append
        self._overhead = 0
        self._parser = httptools.HttpResponseParser(self)
        self._parser.set_dangerous_leniencies(lenient_optional_cr_before_lf=True)

    def feed(self, data: bytes) -> None:
        held = len(self.pieces)
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            raise httpx.RemoteProtocolError("the reply is not valid HTTP") from None
        self._overhead = 0 if len(self.pieces) > held else self._overhead + len(data)
        if self._overhead > _LONGEST_HEAD:
            raise httpx.RemoteProtocolError("the reply's headers are too long")

    def release(self) -> None:
        """The parser and its reply hold each other, which would leave both to the garbage collector."""
        del self._parser

    def on_message_begin(self) -> None:
        if self.ended:
            raise ValueError("a second reply to one request")

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:  # Or it is a trailer.
            self.headers.append((name, value.rstrip()))

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) < 200:
            self.headers = []
        else:
            self.status, self.keep_alive = status, self._parser.should_keep_alive()

    def on_message_complete(self) -> None:
        self.ended = bool(self.status)

    def end_of_input(self) -> httpx.RemoteProtocolError | None:
        """A body of no stated length ends with its connection. Gives the error for any other that is open."""
        stated = {name.lower() for name, _ in self.headers} & {b"content-length", b"transfer-encoding"}
        if not self.status:
            return httpx.RemoteProtocolError("the server hung up without a reply")
        if stated and not self.ended:
            return httpx.RemoteProtocolError("the server hung up before the reply was whole")
        self.ended = True
        return None


class _Link(asyncio.Protocol, httpx.AsyncByteStream):
    """A connection, and the body of the reply that is arriving on it."""

    _socket: asyncio.Transport
    _reply: _Reply | None = None

    def __init__(self) -> None:
        self._news = asyncio.Event()
        self._error: httpx.TransportError | None = None
        self._idle_since = 0.0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = transport  # type: ignore[assignment]

    def data_received(self, data: bytes) -> None:
        if self._reply is None:
            self.abort()  # Nothing was asked, so this must not pass for the next reply.
            return
        try:
            self._reply.feed(data)
        except httpx.RemoteProtocolError as error:
            self._error = error
            self.abort()
        self._news.set()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._error is None:
            if exc or self._reply is None:
                self._error = httpx.ReadError(str(exc or "the server hung up"))
            else:
                self._error = self._reply.end_of_input()
        self._news.set()

    def abort(self) -> None:
        if not self._socket.is_closing():
            self._socket.abort()

    def is_reusable(self) -> bool:
        if self._reply or self._socket.is_closing() or time.monotonic() - self._idle_since > IDLE_SECONDS:
            return False
        return not _has_news(self._socket.get_extra_info("socket").fileno())

    async def ask(self, request: bytes) -> _Reply:
        """Returns when the head of the reply is in."""
        self._reply = reply = _Reply()
        self._socket.write(request)
        while not reply.status:
            await self._wait()
        return reply

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while (reply := self._reply) and (reply.pieces or not reply.ended):
            if reply.pieces:
                data = b"".join(reply.pieces)
                reply.pieces.clear()
                yield data
            else:
                await self._wait()

    async def aclose(self) -> None:
        """The reply is over. Only a connection on which it ended cleanly is kept."""
        reply, self._reply, self._idle_since = self._reply, None, time.monotonic()
        if reply:
            reply.release()
        if not (reply and reply.ended and reply.keep_alive) or self._socket.get_write_buffer_size():
            self.abort()

    async def _wait(self) -> None:
        if self._error:
            raise self._error
        self._news.clear()
        await self._news.wait()


def _has_news(descriptor: int) -> bool:
    """Whether the server has hung up or spoken since the loop last looked."""
    if not hasattr(select, "poll"):  # Windows, whose select takes any descriptor.
        return bool(select.select([descriptor], [], [], 0)[0])
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    return bool(poll.poll(0))
