"""An OpenAI-compatible endpoint that answers as the reader does, and spoils some replies on purpose.

It gives a report failures to show. `mock-N` spoils about N replies in a hundred, the same ones each time.
"""

import json
import re
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from graftbench.reader import respond

Body = dict[str, Any]

_LAST_VALUE = re.compile(r'(?s)(.*(?:": ?|=)")([a-z]+[- ][^"\\]*")')
_FIRST_ID = re.compile(r'"n([0-9]+)"')


def answer(request: Body) -> Body:
    reply: Body = json.loads(_flawless(json.dumps(request | {"model": "reader", "stream": False})))
    percent = int(request["model"].rpartition("-")[2])
    asked = [message["content"] for message in request["messages"] if message["role"] in ("system", "user")]
    luck, kind = divmod(zlib.crc32(json.dumps([percent, asked]).encode()) % 500, 5)
    if luck < percent:
        _spoil(reply["choices"][0], kind)
    return {"model": request["model"], "choices": reply["choices"], "usage": reply["usage"]}


@contextmanager
def serving(reply_to: Callable[[Body], Body] = answer) -> Iterator[str]:
    """Gives the base URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            data = json.dumps(reply_to(request)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


@lru_cache(maxsize=256)
def _flawless(request: str) -> str:
    """Several models are sent the same request, one soon after the other."""
    return json.dumps(respond(json.loads(request)))


def _spoil(choice: Body, kind: int) -> None:
    message = choice["message"]
    calls = message.get("tool_calls")
    holder, key = (calls[0]["function"], "arguments") if calls else (message, "content")
    text = holder[key] or ""
    if kind == 0:
        choice |= {"message": {"role": "assistant", "content": text[:40]}, "finish_reason": "length"}
    elif kind == 1:
        choice |= {"message": {"role": "assistant", "content": "```json\n[]\n```"}, "finish_reason": "stop"}
    elif kind == 2:
        holder[key] = _FIRST_ID.sub(lambda found: f'"n{int(found[1]) + 1}"', text, count=1)
    else:
        holder[key] = _LAST_VALUE.sub(r"\1not \2", text, count=1)
