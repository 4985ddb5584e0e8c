"""The endpoint that agents are given. It holds no provider's key, and each step has a key of its own."""

import asyncio
import json
import secrets
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

from graftbench.core.canonical import Json
from graftbench.gateway.attempts import Attempt
from graftbench.gateway.decoding import decode, dig
from graftbench.gateway.endpoint import ChatHandler, Server
from graftbench.gateway.keys import scrub
from graftbench.gateway.proxied_calls import BadCall, ProxiedCall, proxied_call

Answerer: TypeAlias = Callable[[ProxiedCall], Coroutine[Any, Any, Attempt | None]]
"""Gives the attempt that was answered, or None if the step is over."""


class Proxy:
    """Requests arrive in threads, and are answered in the event loop that made the proxy."""

    def __init__(self) -> None:
        self._steps: dict[str, Answerer] = {}
        parts = {"steps": self._steps, "loop": asyncio.get_running_loop()}
        self.server = Server(0, type("Handler", (_Handler,), parts))

    @contextmanager
    def admitting(self, answer: Answerer) -> Iterator[str]:
        """A key whose calls go to `answer`, until the block ends."""
        key = f"step-{secrets.token_urlsafe(24)}"
        self._steps[key] = answer
        try:
            yield key
        finally:
            del self._steps[key]


class _Handler(ChatHandler):
    steps: dict[str, Answerer]
    loop: asyncio.AbstractEventLoop

    def do_GET(self) -> None:
        self._not_found()

    def do_POST(self) -> None:
        if (raw := self._body()) is None:
            return None
        key = self.headers.get("authorization", "").rpartition(" ")[2]
        if (answer := self.steps.get(key)) is None:
            return self._refuse(401, "Send this step's llm.api_key as a Bearer token; each step has its own.")
        if self._endpoint() != "/chat/completions":
            return self._not_found()
        try:
            body = scrub(decode(raw.decode("utf-8-sig", "replace")), [key])
            call = proxied_call(body)
        except BadCall as error:
            return self._refuse(400, str(error))
        with suppress(CancelledError):
            if attempt := asyncio.run_coroutine_threadsafe(answer(call), self.loop).result():
                return self._relay(body, attempt)
        return self._refuse(401, "This step is over.")

    def _relay(self, body: dict[str, Json], attempt: Attempt) -> None:
        """What the provider said against the model, such as that a prompt is too long, reaches the agent."""
        if (attempt.status or 0) >= 400 and isinstance(attempt.body, dict):
            return self._send(attempt.status or 400, json.dumps(attempt.body))
        choice = dig(attempt.body, "choices", 0)
        if not isinstance(dig(choice, "message"), dict):
            return self._refuse(400, attempt.error or "The model's reply held no message.")
        choice = choice | {"index": 0, "finish_reason": choice.get("finish_reason") or "stop"}
        return self._complete(body, attempt.body | {"object": "chat.completion", "choices": [choice]})

    def _not_found(self) -> None:
        self._refuse(404, "The proxy answers POST /v1/chat/completions only.")
