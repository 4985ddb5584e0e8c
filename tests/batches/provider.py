"""A provider on loopback with both batch APIs and their live endpoints. It answers as the reader does.

    with provider() as server:
        ...  # --base-url server.url, or ANTHROPIC_API_BASE=server.root; then look at server.bill

As a process, `python -m tests.batches.provider [PORT]` prints its address, and GET /bill gives the totals.
"""

import json
import random
import re
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from graftbench import reader
from graftbench.core.canonical import digest
from graftbench.gateway.endpoint import Server, chunks_of
from tests.batches import anthropic_api, openai_api
from tests.gateway.providers import sse, stream_of
from tests.loopback import Raw, error, events, whole

PRICE = {"input": 3, "output": 15}
"""Dollars for a million tokens, and half of that in a batch or in the flex tier."""


class Charge(NamedTuple):
    request: str
    """A hash of its body."""
    tier: str
    input: int
    output: int

    @property
    def dollars(self):
        full = (self.input * PRICE["input"] + self.output * PRICE["output"]) / 1e6
        return full if self.tier == "default" else full / 2


@dataclass
class Batch:
    id: str
    custom_ids: list
    rows: list
    """Its results, shuffled. They are made and billed at once, and shown when it has ended."""
    polls_left: int
    created: float = field(default_factory=time.time)
    fields: dict = field(default_factory=dict)
    """Of OpenAI's batch object; they override the usual ones at the end."""


class Call(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    raw: bytes

    @property
    def json(self):
        return json.loads(self.raw)


class Provider:
    def __init__(self, *, polls=0, respond=reader.respond, fate=None, around=None, page=100):
        """
        polls: how often a batch is found running before it has ended
        fate(body): None for an answer, or "expired", "cancelled", "missing", or a status and a message
        around(step, proceed): gives the reply to any HTTP request, in place of proceed(), or after it
        """
        self.polls, self.respond, self.page = polls, respond, page
        self.fate = fate or (lambda body: None)
        self.around = around or (lambda step, proceed: proceed())
        self.max_bytes = self.max_queued = None
        self.bill, self.batches, self.files, self.steps, self.calls = [], {}, {}, [], []
        self.keeps_calls = True
        self.root = self.url = None
        self._lock = threading.Lock()

    @property
    def dollars(self):
        return sum(charge.dollars for charge in self.bill)

    @property
    def sizes(self):
        return [len(batch.custom_ids) for batch in self.batches.values()]

    def answer(self, body, tier):
        """To a request in the OpenAI shape."""
        reply = self.respond(body)
        usage, asked = reply["usage"], [body["messages"], body.get("tools")]
        self.bill.append(Charge(digest(asked), tier, usage["prompt_tokens"], usage["completion_tokens"]))
        return reply

    def add_batch(self, prefix, custom_ids, rows, **fields):
        random.Random(len(self.batches)).shuffle(rows)
        batch = Batch(f"{prefix}_{len(self.batches) + 1}", custom_ids, rows, self.polls, fields=fields)
        self.batches[batch.id] = batch
        return batch

    def listing(self, call, prefix, cursor, shown):
        """Newest first. Like a poll, it lets time pass."""
        ids = [name for name in reversed(self.batches) if name.startswith(prefix)]
        ids = ids[ids.index(call.query[cursor]) + 1 :] if cursor in call.query else ids
        page = ids[: min(int(call.query.get("limit", 20)), self.page)]
        ends = {"first_id": page[0], "last_id": page[-1]} if page else {"first_id": None, "last_id": None}
        data = [shown(self.polled(name)) for name in page]
        return whole({"object": "list", "data": data, "has_more": len(ids) > len(page), **ends})

    def polled(self, name):
        batch = self.batches[name]
        batch.polls_left -= 1
        return batch

    def handle(self, call):
        for method, pattern, step, function in _ROUTES:
            if method == call.method and (found := re.fullmatch(pattern, call.path)):
                self.steps.append(step)
                self.calls += [call] * self.keeps_calls
                return self.around(step, lambda: self._proceed(function, call, found.groups()))  # noqa: B023
        return error(404, "No such path.")

    def _proceed(self, function, call, names):
        with self._lock:
            if any(name not in self.batches and name not in self.files for name in names):
                return error(404, f"No such object: {names[0]}", type="not_found_error")
            return function(self, call, *names)


def _chat(server, call):
    body = call.json
    tier = body.get("service_tier", "default")
    reply = server.answer(body, tier) | {"service_tier": tier}
    return events(*chunks_of(reply)) if body.get("stream") else whole(reply)


def _message(server, call):
    reply = anthropic_api.answer(server, call.json, "default")
    if not call.json.get("stream"):
        return whole(reply)
    start, *rest = stream_of(reply, 2000)
    start["message"]["usage"] = reply["usage"]
    return sse(start, *rest)


def _embeddings(server, call):
    reply = reader.embed(call.json)
    server.bill.append(Charge(digest(call.json), "default", reply["usage"]["prompt_tokens"], 0))
    return whole(reply)


def _totals(server, call):
    tiers = Counter(charge.tier for charge in server.bill)
    tokens = {side: sum(getattr(charge, side) for charge in server.bill) for side in ("input", "output")}
    return whole({"dollars": server.dollars, "requests": tiers, "tokens": tokens, "batches": server.sizes})


_ROUTES = (
    ("POST", "/v1/chat/completions", "live", _chat),
    ("POST", "/v1/messages", "live", _message),
    ("POST", "/v1/embeddings", "embed", _embeddings),
    ("GET", "/bill", "bill", _totals),
    *openai_api.ROUTES,
    *anthropic_api.ROUTES,
)


@contextmanager
def provider(port=0, **options):
    server = Provider(**options)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            length, url = int(self.headers.get("content-length", 0)), urlsplit(self.path)
            raw, reply = self.rfile.read(length), Raw(status=None)
            if len(raw) == length:  # If not, the client was killed as it wrote.
                headers = {name.lower(): value for name, value in self.headers.items()}
                reply = server.handle(Call(self.command, url.path, dict(parse_qsl(url.query)), headers, raw))
            self.close_connection = reply.cut or reply.status is None
            if reply.status is not None:
                body = "".join(reply.body).encode()
                self.send_response_only(reply.status)
                length = {"content-length": len(body) + reply.cut}
                for name, value in ({"content-type": "application/json"} | reply.headers | length).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        do_POST = do_GET

    with Server(port, Handler).running() as server.url:
        server.root = server.url.removesuffix("/v1")
        yield server


if __name__ == "__main__":
    with provider(int(sys.argv[1]) if sys.argv[1:] else 0) as running:
        running.keeps_calls = False
        print(running.url, flush=True)
        threading.Event().wait()
