import asyncio
import json
import os
import socket
from dataclasses import dataclass

import pytest

from graftbench.core.chat import Reply, Request, system, user
from graftbench.core.errors import Unfinished
from graftbench.gateway.attempts import Attempt, reply_of
from graftbench.gateway.client import Gateway
from graftbench.gateway.models import resolve_model
from graftbench.study.briefs.schema import Settings

KEY = "sk-test/0123456789abcdef"
HELLO = Request("editor", (system("Be brief."), user("Hello.")))
TOOLS = (
    {
        "type": "function",
        "function": {
            "name": "find",
            "description": "Find.",
            "parameters": {"type": "object", "properties": {}},
        },
    },
)


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """A look-up of any other host fails before a packet leaves, and fails the test."""
    strays, look_up = [], socket.getaddrinfo

    def guarded(host, *arguments, **options):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            strays.append(host)
            raise socket.gaierror("tests stay on loopback")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL")):
            monkeypatch.delenv(name)
    yield
    assert not strays


@pytest.fixture
def resolve(tmp_path):
    def run(name, yaml=None, base_url=None, **settings):
        if yaml is not None:
            (tmp_path / "models.yaml").write_bytes(yaml.encode())
        return resolve_model(name, lab_root=tmp_path, base_url=base_url, settings=Settings(**settings))

    return run


@pytest.fixture
def model_at(tmp_path):
    """The model that this entry of models.yaml declares."""

    def resolve(url, **entry):
        declared = {"defaults": {"retry": {"first_wait": 0.001}}, "models": {"m": {"base_url": url, **entry}}}
        (tmp_path / "models.yaml").write_text(json.dumps(declared))
        return resolve_model("m", lab_root=tmp_path, settings=Settings())

    return resolve


@dataclass
class Called:
    attempts: list
    reply: Reply | None = None
    failure: Unfinished | None = None

    @property
    def faults(self):
        return [attempt.fault for attempt in self.attempts]

    @property
    def stored(self):
        return json.dumps([attempt.to_data() for attempt in self.attempts], allow_nan=False)


async def call_through(gateway, model, request=HELLO, admit=lambda: None):
    called = Called([])

    async def record(attempt):
        called.attempts.append(attempt)

    try:
        called.reply = await gateway.call(model, request, record, admit)
    except Unfinished as failure:
        called.failure = failure
    # Whatever happened can be stored as strict JSON, and what is stored gives the same reply.
    restored = [Attempt.from_data(data) for data in json.loads(called.stored)]
    assert restored == called.attempts
    assert called.reply is None or reply_of(restored[-1]) == called.reply
    return called


def calls(model, *requests, together=False):
    async def run():
        async with Gateway(len(requests)) as gateway:
            pending = [call_through(gateway, model, request) for request in requests]
            return await asyncio.gather(*pending) if together else [await each for each in pending]

    return asyncio.run(run())


def call(model, request=HELLO):
    return calls(model, request)[0]
