"""A scripted OpenAI-compatible server on loopback.

    with loopback(error(429, headers={"retry-after": "0"}), "[]") as server:
        ...  # call server.url, then look at server.requests

Each request takes the next step of the script, and the last step repeats. A step is

- a str: the assistant's text
- a dict: a whole reply, as `completion` makes (streamed if the request asks for that)
- a `Raw`: exact status, headers and bytes, as `error`, `events` and `DROP` are
- a function from the request's body to one of those, such as `graftbench.reader.respond`.
"""

import atexit
import json
import socket
import threading
from collections.abc import Iterable
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler

from graftbench.gateway.endpoint import Server, chunks_of

USAGE = {"prompt_tokens": 100, "completion_tokens": 10}

QUICK_RETRIES = "defaults: {retry: {first_wait: 0.001}}\n"
"""A models.yaml under which retries take no time."""


@dataclass
class Raw:
    body: bytes | str | Iterable = b""
    """An iterable of pieces is sent chunked, each piece as it comes."""
    status: int | None = 200
    headers: dict = field(default_factory=dict)
    cut: bool = False
    """Hang up before the body is complete."""


DROP = Raw(status=None)
"""Hang up without a word."""


@dataclass
class Seen:
    path: str
    headers: dict
    raw: bytes
    body: dict
    port: int


def completion(text="", *, finish="stop", usage=USAGE, message=None, **fields):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": text, **(message or {})},
        "finish_reason": finish,
    }
    reply = {
        "id": "reply",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [choice],
    }
    return reply | ({"usage": usage} if usage else {}) | fields


def tool_call(name, arguments="{}", id="call_1", **fields):
    """For `completion(None, message={"tool_calls": [tool_call(...)]})`."""
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}, **fields}


def whole(reply, status=200, headers=None):
    """In one piece, even if the request asks for a stream."""
    return Raw(json.dumps(reply), status, headers or {})


def error(status, message="scripted failure", *, headers=None, **fields):
    return whole({"error": {"message": message, **fields}}, status, headers)


def events(*chunks, done=True, cut=False):
    """A stream. A str is sent as it is, and anything else as a data event."""
    pieces = [chunk if isinstance(chunk, str) else f"data: {json.dumps(chunk)}\n\n" for chunk in chunks]
    ending = ["data: [DONE]\n\n"] if done and not cut else []
    return Raw(pieces + ending, headers={"content-type": "text/event-stream"}, cut=cut)


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


class Loopback:
    def __init__(self, script):
        self.script = script
        self.requests = []
        self.url = None
        self._lock = threading.Lock()

    @property
    def bodies(self):
        return [seen.body for seen in self.requests]

    def answer(self, seen):
        with self._lock:
            step = self.script[min(len(self.requests), len(self.script) - 1)]
            self.requests.append(seen)
        step = step(seen.body) if callable(step) else step
        step = completion(step) if isinstance(step, str) else step
        if isinstance(step, Raw):
            return step
        return events(*chunks_of(step)) if seen.body.get("stream") and "choices" in step else whole(step)


@contextmanager
def loopback(*script, port=0):
    scripted = Loopback(script)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            length = int(self.headers["content-length"])
            raw = self.rfile.read(length)
            if len(raw) < length:  # The client was killed as it wrote.
                self.close_connection = True
                return
            headers = {name.lower(): value for name, value in self.headers.items()}
            reply = scripted.answer(Seen(self.path, headers, raw, json.loads(raw), self.client_address[1]))
            self.close_connection = reply.cut or reply.status is None
            if reply.status is not None:
                self.send(reply)

        def send(self, reply):
            self.send_response_only(reply.status)
            for name, value in ({"content-type": "application/json"} | reply.headers).items():
                self.send_header(name, value)
            if isinstance(reply.body, bytes | str):
                self.send_header("content-length", len(_bytes(reply.body)) + reply.cut)
                self.end_headers()
                self.wfile.write(_bytes(reply.body))
                return
            self.send_header("transfer-encoding", "chunked")
            self.end_headers()
            for piece in map(_bytes, reply.body):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
            if not reply.cut:
                self.wfile.write(b"0\r\n\r\n")

    with Server(port, Handler).running() as scripted.url:
        yield scripted


def dead_url():
    """A port of ours at which nothing listens. It stays bound, so that no other process can take it."""
    return f"http://127.0.0.1:{_unanswered().getsockname()[1]}/v1"


@cache
def _unanswered():
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    atexit.register(held.close)
    return held


def _bytes(piece):
    return piece.encode() if isinstance(piece, str) else piece
