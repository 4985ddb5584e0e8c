"""Anthropic's Message Batches. A batch has no label there, so only its results show whose it is."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta

from graftbench.core.canonical import Json
from graftbench.gateway.batches.api import BatchApi, NotYet
from graftbench.gateway.batches.ticket import Ticket
from graftbench.gateway.batches.translation import CANCELLED, EXPIRED, MISSING, Result, WireRequest
from graftbench.gateway.connections import Connections
from graftbench.gateway.decoding import dig
from graftbench.gateway.models import Model

CLOCKS_DIFFER = timedelta(days=1)
"""At most, ours and the provider's."""

_OPEN = ("in_progress", "canceling")
_NEVER_RUN = {"expired": EXPIRED, "canceled": CANCELLED}
_STATUS = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}
"""What a live call gets with each type of error; a batch gives the type alone."""


class AnthropicBatches(BatchApi):
    max_requests = 100_000
    max_bytes = 255_000_000

    def __init__(self, connections: Connections, model: Model, like: WireRequest) -> None:
        super().__init__(connections, model, like)
        self._others: set[str] = set()
        """Batches whose results have shown them not to be the one that is looked for."""

    def line(self, custom_id: str, body: bytes) -> bytes:
        return b'{"custom_id": %s, "params": %s},' % (json.dumps(custom_id).encode(), body)

    async def create(self, ticket: Ticket, lines: Sequence[bytes]) -> str:
        parts = (b'{"requests": [', *lines[:-1], lines[-1].removesuffix(b","), b"]}")
        return await self._created("batches", content=b"".join(parts))

    async def find(self, ticket: Ticket) -> str | None:
        undecided = False
        async for page in self._pages("batches", cursor="after_id"):
            for batch in page:
                if batch["id"] in self._others or not _is_like(batch, ticket):
                    continue
                if batch.get("processing_status") != "ended":
                    undecided = True
                    continue
                rows = await self._rows("batches", batch["id"], "results")
                if any(custom_id.startswith(ticket.token) for custom_id in rows):
                    return str(batch["id"])
                self._others.add(batch["id"])
            if page and _is_older(page[-1], ticket):  # The list is newest first.
                break
        if undecided:
            raise NotYet("a batch of that size is running, and its results will show whether it is this one")
        return None

    async def results(self, batch: str) -> dict[str, Result]:
        state = await self._object("batches", batch, holding="processing_status")
        if (status := state["processing_status"]) in _OPEN:
            raise NotYet  # Its counts do not move until the end.
        if status != "ended":
            raise self._unknown(batch, status)
        # Not from its results_url, to which the key would have to follow.
        rows = await self._rows("batches", batch, "results")
        return {custom_id: _result(row.get("result")) for custom_id, row in rows.items()}

    def _root(self) -> str:
        return self._like.url.path


def _result(result: Json) -> Result:
    kind = str(dig(result, "type"))
    if kind == "succeeded":
        return Result(200, dig(result, "message"))
    if kind == "errored":
        error = dig(result, "error", "error") or dig(result, "error")
        return Result(_STATUS.get(str(dig(error, "type")), 500), {"error": error})
    return _NEVER_RUN.get(kind, MISSING)


def _is_like(batch: Json, ticket: Ticket) -> bool:
    counts = batch.get("request_counts")
    total = sum(n for n in counts.values() if isinstance(n, int)) if isinstance(counts, dict) else None
    return total in (None, ticket.requests) and not (batch.get("archived_at") and _is_older(batch, ticket))


def _is_older(batch: Json, ticket: Ticket) -> bool:
    try:
        return datetime.fromisoformat(batch["created_at"]) < ticket.created - CLOCKS_DIFFER
    except (KeyError, TypeError, ValueError):
        return False
