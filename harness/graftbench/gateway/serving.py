"""The reader as an OpenAI-compatible endpoint. It listens on loopback only, and needs no key."""

import json
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from graftbench import reader
from graftbench.core.canonical import BadJson, Json, loads
from graftbench.core.errors import InputError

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


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if self._endpoint() != "/models":
            return self._not_found()
        models = [{"id": "reader", "object": "model", "created": 0, "owned_by": "graftbench"}]
        return self._send(200, json.dumps({"object": "list", "data": models}))

    def do_POST(self) -> None:
        length = self.headers.get("content-length", "")
        if not length.isdecimal() or len(length) > 10 or int(length) > MAX_REQUEST_BYTES:
            self.close_connection = True
            return self._refuse(400, f"Send a Content-Length of at most {MAX_REQUEST_BYTES:,} bytes.")
        raw = self.rfile.read(int(length))
        if self._endpoint() not in ("/chat/completions", "/embeddings"):
            return self._not_found()
        try:
            body = loads(raw.decode("utf-8-sig", "replace"))
        except BadJson as error:
            return self._refuse(400, f"The request is not JSON: {error}.")
        if self._endpoint() == "/embeddings":
            return self._embed(body)
        return self._chat(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Nothing is logged: a request line may hold a key."""

    def _chat(self, body: Json) -> None:
        if not isinstance(body, dict) or not _list_of(dict, body.get("messages")):
            return self._refuse(400, 'The request needs "messages", a list of objects.')
        if body.get("tools") and not _list_of(dict, body["tools"]):
            return self._refuse(400, '"tools" must be a list of objects.')
        reply = reader.respond(body)
        if not body.get("stream"):
            return self._send(200, json.dumps(reply))
        options = body.get("stream_options")
        chunks = chunks_of(reply, usage=isinstance(options, dict) and bool(options.get("include_usage")))
        events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
        return self._send(200, events + "data: [DONE]\n\n", "text/event-stream")

    def _embed(self, body: Json) -> None:
        texts = body.get("input") if isinstance(body, dict) else None
        if not _list_of(str, texts := [texts] if isinstance(texts, str) else texts):
            return self._refuse(400, 'The request needs "input", a string or a list of strings.')
        return self._send(200, json.dumps(reader.embed(body | {"input": texts})))

    def _endpoint(self) -> str:
        return self.path.partition("?")[0].removeprefix("/v1")

    def _not_found(self) -> None:
        self._refuse(
            404, "The reader answers POST /v1/chat/completions, POST /v1/embeddings and GET /v1/models."
        )

    def _refuse(self, status: int, message: str) -> None:
        self._send(status, json.dumps({"error": {"message": message, "type": "invalid_request_error"}}))

    def _send(self, status: int, text: str, content_type: str = "application/json") -> None:
        content = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


@contextmanager
def serving(port: int = 0) -> Iterator[str]:
    """The reader in the background, as `with serving() as base_url`."""
    with Server(port, Handler).running() as url:
        yield url


def chunks_of(
    reply: dict[str, Json], *, usage: bool = True, piece: int = _PIECE
) -> Iterator[dict[str, Json]]:
    """A whole chat completion as the chunks of a stream."""
    head = {name: value for name, value in reply.items() if name not in ("choices", "usage")}
    head["object"] = "chat.completion.chunk"
    choice = reply["choices"][0]
    message = dict(choice["message"])
    text, calls = message.pop("content", None), message.pop("tool_calls", None) or []
    deltas = [message | {"content": None if text is None else ""}]
    deltas += [{"content": text[start : start + piece]} for start in range(0, len(text or ""), piece)]
    for index, call in enumerate(calls):
        function = call["function"]
        deltas.append({"tool_calls": [call | {"index": index, "function": function | {"arguments": ""}}]})
        deltas.append({"tool_calls": [{"index": index, "function": {"arguments": function["arguments"]}}]})
    for delta in deltas:
        yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    if usage and "usage" in reply:
        yield head | {"choices": [], "usage": reply["usage"]}


def _list_of(kind: type, value: Json) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)
