"""OpenAI's Batch API, and those like it: upload a file, create a batch of it, download two files."""

import json
from collections.abc import Sequence

from graftbench.core.canonical import Json
from graftbench.gateway.batches.api import BatchApi, Declined, Hiccup, NotYet, QueueFull
from graftbench.gateway.batches.ticket import Ticket
from graftbench.gateway.batches.translation import CANCELLED, EXPIRED, MISSING, Result
from graftbench.gateway.decoding import dig

_OPEN = ("validating", "in_progress", "finalizing", "cancelling")
_ENDED = ("completed", "failed", "expired", "cancelled")
_NEVER_RUN = {"batch_expired": EXPIRED, "batch_cancelled": CANCELLED}
_LABEL = "graftbench"


class OpenAiBatches(BatchApi):
    max_requests = 50_000
    max_bytes = 200_000_000

    def line(self, custom_id: str, body: bytes) -> bytes:
        head = json.dumps({"custom_id": custom_id, "method": "POST", "url": f"/v1{self._endpoint}"})
        return b'%s, "body": %s}\n' % (head[:-1].encode(), body)

    async def upload(self, ticket: Ticket, lines: Sequence[bytes]) -> str:
        file = f"graftbench-{ticket.token}.jsonl", b"".join(lines), "application/jsonl"
        return await self._created("files", data={"purpose": "batch"}, files={"file": file})

    async def create(self, ticket: Ticket, lines: Sequence[bytes]) -> str:
        order = {
            "input_file_id": ticket.file,
            "endpoint": f"/v1{self._endpoint}",
            "completion_window": "24h",
            "metadata": {_LABEL: ticket.token},
        }
        return await self._created("batches", content=json.dumps(order).encode())

    async def find(self, ticket: Ticket) -> str | None:
        async for page in self._pages("batches", cursor="after"):
            for batch in page:
                of_our_file = ticket.file and batch.get("input_file_id") == ticket.file
                if of_our_file or dig(batch, "metadata", _LABEL) == ticket.token:
                    return str(batch["id"])
        return None

    async def results(self, batch: str) -> dict[str, Result]:
        state = await self._object("batches", batch, holding="status")
        if (status := state["status"]) in _OPEN:
            raise NotYet(_progress(state.get("request_counts")))
        if status not in _ENDED:
            raise self._unknown(batch, status)
        files = [str(state[name]) for name in ("error_file_id", "output_file_id") if state.get(name)]
        if status == "failed" and not files:
            error = dig(state, "errors", "data", 0)
            kind = QueueFull if dig(error, "code") == "token_limit_exceeded" else Declined
            raise kind(self._refusal(f"batch {batch} failed: {self._quoted(error) or 'no reason given'}"))
        if dig(state, "request_counts", "completed") and not state.get("output_file_id"):
            raise Hiccup(f"batch {batch} has replies, but names no file of them")
        rows: dict[str, Json] = {}
        for file in files:
            rows |= await self._rows("files", file, "content")
        return {custom_id: _result(row) for custom_id, row in rows.items()}

    @property
    def _endpoint(self) -> str:
        """litellm reaches some of OpenAI's models through the Responses API."""
        return "/responses" if self._like.url.path.endswith("/responses") else "/chat/completions"

    def _root(self) -> str:
        return self._like.url.path.removesuffix(self._endpoint)


def _result(row: Json) -> Result:
    status, body, error = dig(row, "response", "status_code"), dig(row, "response", "body"), row.get("error")
    if never_run := _NEVER_RUN.get(str(dig(error, "code"))):
        return never_run
    if isinstance(status, int) and status >= 200:
        return Result(status, body or {"error": error})
    # An error with no status of its own is judged by its words, and is not billed.
    return Result(500, {"error": error}) if error else MISSING


def _progress(counts: Json) -> str:
    """In tenths, so that a log gets few lines."""
    done, total = dig(counts, "completed"), dig(counts, "total")
    tenths = 10 * done // total if isinstance(done, int) and isinstance(total, int) and total else 0
    return f"{10 * tenths}% done" if tenths else ""
