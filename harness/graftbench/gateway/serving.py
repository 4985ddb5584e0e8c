"""The reader as an OpenAI-compatible endpoint. It listens on loopback only, and needs no key."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from graftbench import reader
from graftbench.core.canonical import BadJson, Json, loads
from graftbench.gateway.endpoint import ChatHandler, Server


class Handler(ChatHandler):
    def do_GET(self) -> None:
        if self._endpoint() != "/models":
            return self._not_found()
        models = [{"id": "reader", "object": "model", "created": 0, "owned_by": "graftbench"}]
        return self._send(200, json.dumps({"object": "list", "data": models}))

    def do_POST(self) -> None:
        if (raw := self._body()) is None:
            return None
        if self._endpoint() not in ("/chat/completions", "/embeddings"):
            return self._not_found()
        try:
            body = loads(raw.decode("utf-8-sig", "replace"))
        except BadJson as error:
            return self._refuse(400, f"The request is not JSON: {error}.")
        if self._endpoint() == "/embeddings":
            return self._embed(body)
        return self._chat(body)

    def _chat(self, body: Json) -> None:
        if not isinstance(body, dict) or not _list_of(dict, body.get("messages")):
            return self._refuse(400, 'The request needs "messages", a list of objects.')
        if body.get("tools") and not _list_of(dict, body["tools"]):
            return self._refuse(400, '"tools" must be a list of objects.')
        return self._complete(body, reader.respond(body))

    def _embed(self, body: Json) -> None:
        texts = body.get("input") if isinstance(body, dict) else None
        if not _list_of(str, texts := [texts] if isinstance(texts, str) else texts):
            return self._refuse(400, 'The request needs "input", a string or a list of strings.')
        return self._send(200, json.dumps(reader.embed(body | {"input": texts})))

    def _not_found(self) -> None:
        self._refuse(
            404, "The reader answers POST /v1/chat/completions, POST /v1/embeddings and GET /v1/models."
        )


@contextmanager
def serving(port: int = 0) -> Iterator[str]:
    """The reader in the background, as `with serving() as base_url`."""
    with Server(port, Handler).running() as url:
        yield url


def _list_of(kind: type, value: Json) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)
