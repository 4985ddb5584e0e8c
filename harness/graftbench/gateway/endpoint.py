"""An OpenAI-compatible endpoint on loopback: what the served reader and the agents' proxy share."""

import json
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from graftbench.core.canonical import Json
from graftbench.core.errors import InputError
from graftbench.gateway.decoding import dig

MAX_REQUEST_BYTES = 64 * 2**20

_PIECE = 2000


class Server(ThreadingTCPServer):
    """A thread for each kept-alive connection."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, port: int, handler: type[BaseHTTPRequestHandler]) -> None:
        self._open: set[socket.socket] = set()
        try:
            super().__init__(("127.0.0.1", port), handler)
        except OSError as error:
            raise InputError(
                f"Cannot listen on port {port} ({error.strerror}); choose another, or 0 for any free one."
            ) from None
        self.url = f"http://127.0.0.1:{self.server_address[1]}/v1"

    def process_request(self, request: Any, client_address: Any) -> None:
        self._open.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._open.discard(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # A client may hang up when it likes.
            super().handle_error(request, client_address)

    @contextmanager
    def running(self) -> Iterator[str]:
        """Serve in the background, and give the base URL. At the end, open connections are cut."""
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield self.url
        finally:
            self.shutdown()
            for connection in self._open.copy():
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
            self.server_close()


class ChatHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        """Nothing is logged: a request line may hold a key."""

    def _body(self) -> bytes | None:
        """None if the request has been refused."""
        length = self.headers.get("content-length", "")
        if not length.isdecimal() or len(length) > 10 or int(length) > MAX_REQUEST_BYTES:
            self.close_connection = True
            self._refuse(400, f"Send a Content-Length of at most {MAX_REQUEST_BYTES:,} bytes.")
            return None
        return self.rfile.read(int(length))

    def _complete(self, body: dict[str, Json], reply: dict[str, Json]) -> None:
        """Send a chat completion, as a stream if the request's `body` asks for one."""
        if not body.get("stream"):
            return self._send(200, json.dumps(reply))
        options = body.get("stream_options")
        chunks = chunks_of(reply, usage=isinstance(options, dict) and bool(options.get("include_usage")))
        events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
        return self._send(200, events + "data: [DONE]\n\n", "text/event-stream")

    def _endpoint(self) -> str:
        return self.path.partition("?")[0].removeprefix("/v1")

    def _refuse(self, status: int, message: str) -> None:
        self._send(status, json.dumps({"error": {"message": message, "type": "invalid_request_error"}}))

    def _send(self, status: int, text: str, content_type: str = "application/json") -> None:
        content = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


def chunks_of(
    reply: dict[str, Json], *, usage: bool = True, piece: int = _PIECE
) -> Iterator[dict[str, Json]]:
    """A whole chat completion as the chunks of a stream. What has an unusual shape goes in the first."""
    head = {name: value for name, value in reply.items() if name not in ("choices", "usage")}
    head["object"] = "chat.completion.chunk"
    choice = reply["choices"][0]
    first = dict(choice["message"])
    deltas, text, calls = [first], first.setdefault("content", None), first.pop("tool_calls", None) or []
    if isinstance(text, str):
        first["content"] = ""
        deltas += [{"content": text[start : start + piece]} for start in range(0, len(text), piece)]
    if not isinstance(calls, list) or any(dig(call, "function", "arguments") is None for call in calls):
        first["tool_calls"], calls = calls, []
    for index, call in enumerate(calls):
        function = call["function"]
        deltas.append({"tool_calls": [call | {"index": index, "function": function | {"arguments": ""}}]})
        deltas.append({"tool_calls": [{"index": index, "function": {"arguments": function["arguments"]}}]})
    for delta in deltas:
        yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    if usage and "usage" in reply:
        yield head | {"choices": [], "usage": reply["usage"]}
