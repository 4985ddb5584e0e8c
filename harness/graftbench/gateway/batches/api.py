"""What the two batch APIs have in common: their steps, and whose fault a failed step was."""

import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from typing import Any, ClassVar
from urllib.parse import quote as quote_in_url

import httpx

from graftbench.core.canonical import Json
from graftbench.core.errors import GraftbenchError, InputError
from graftbench.gateway.batches.ticket import Ticket
from graftbench.gateway.batches.translation import Result, WireRequest
from graftbench.gateway.client import halt_for
from graftbench.gateway.connections import Connections
from graftbench.gateway.decoding import decode, dig
from graftbench.gateway.exchange import Exchange
from graftbench.gateway.failures import Halt, diagnose, error_in, quote, retry_after
from graftbench.gateway.keys import scrub
from graftbench.gateway.models import Model

MAX_RESULT_BYTES = 4 * 2**30

_OF_ONE_CALL = ("content-length", "content-type", "accept")
_TOO_LARGE = re.compile(r"too[_ ]large", re.IGNORECASE)


class NotYet(Exception):
    """Ask again later. Its words say how far the batch is, if the provider tells."""


class Hiccup(Exception):
    """A step that failed, and may well succeed later."""

    def __init__(self, words: str, *, unsure: bool = False, wait: float | None = None) -> None:
        super().__init__(words)
        self.unsure = unsure
        """Whether the provider may have acted on it all the same."""
        self.wait = wait


class Declined(Exception):
    """The provider has not taken the batch, so none of it is billed."""

    def __init__(self, error: GraftbenchError) -> None:
        self.error = error


class TooLarge(Declined):
    """Smaller batches would be taken."""


class QueueFull(Declined):
    """Fewer requests at a time would be taken."""


class Lost(Exception):
    """The provider does not show a batch that it may well have billed."""


class BatchApi(ABC):
    max_requests: ClassVar[int]
    max_bytes: ClassVar[int]

    def __init__(self, connections: Connections, model: Model, like: WireRequest) -> None:
        """The batch goes where the live call `like` would have gone, with its key and headers."""
        self._connections, self._like = connections, like
        self._model = model.model_copy(update={"max_reply_bytes": MAX_RESULT_BYTES})

    @abstractmethod
    def line(self, custom_id: str, body: bytes) -> bytes:
        """One request, as a batch holds it."""

    async def upload(self, ticket: Ticket, lines: Sequence[bytes]) -> str | None:
        """The id of the batch's file, if the API wants one. It costs nothing, and so can be repeated."""
        return None

    @abstractmethod
    async def create(self, ticket: Ticket, lines: Sequence[bytes]) -> str:
        """The batch's id. No provider knows a repeat: after an unsure Hiccup, `find` must come first."""

    @abstractmethod
    async def find(self, ticket: Ticket) -> str | None:
        """The id of a batch whose creation went unanswered; None if there is no such batch."""

    @abstractmethod
    async def results(self, batch: str) -> dict[str, Result]:
        """By custom id. Raises NotYet until the batch has ended."""

    @abstractmethod
    def _root(self) -> str:
        """The path below which the API lies."""

    async def _created(self, *path: str, **content: Any) -> str:
        """Post something, and give its id."""
        exchange = await self._send("POST", path, **content)
        if (exchange.status or 0) >= 300:
            raise self._declined(exchange)
        if not isinstance(made := dig(decode(_text(exchange)), "id"), str) or not made:
            raise Hiccup("the answer held no id", unsure=True)
        return made

    async def _get(self, *path: str, params: dict[str, Json] | None = None) -> str:
        exchange = await self._send("GET", path, params)
        if exchange.status in (404, 410):
            raise Lost(self._words(exchange))
        if (exchange.status or 0) >= 300:
            raise self._halt(exchange)
        return _text(exchange)

    async def _object(self, *path: str, holding: str, params: dict[str, Json] | None = None) -> Json:
        value = decode(await self._get(*path, params=params))
        if dig(value, holding) is None:
            raise Hiccup(f'the answer held no "{holding}"')
        return value

    async def _rows(self, *path: str) -> dict[str, Json]:
        """A file of results, by custom id."""
        text = await self._get(*path)
        lines = map(decode, text.split("\n"))
        rows = {row["custom_id"]: row for row in lines if isinstance(dig(row, "custom_id"), str)}
        if not rows and text.strip():  # Taken for no results, a proxy's error page would buy them all again.
            raise Hiccup("the results were not JSON Lines")
        return rows

    async def _pages(self, *path: str, cursor: str) -> AsyncIterator[list[Json]]:
        params: dict[str, Json] = {"limit": 100}
        while True:
            page = await self._object(*path, holding="data", params=params)
            yield (batches := [batch for batch in page["data"] if isinstance(dig(batch, "id"), str)])
            if not (batches and page.get("has_more")) or batches[-1]["id"] == params.get(cursor):
                return
            params[cursor] = batches[-1]["id"]

    async def _send(
        self, method: str, path: Sequence[str], params: dict[str, Json] | None = None, **content: Any
    ) -> Exchange:
        like = self._like
        url = like.url.copy_with(path="/".join([self._root(), *(quote_in_url(p, safe="") for p in path)]))
        headers = {name: value for name, value in like.headers.items() if name not in _OF_ONE_CALL}
        if "content" in content:
            headers["content-type"] = "application/json"
        request = httpx.Request(method, url.copy_merge_params(params or {}), headers=headers, **content)
        request.read()
        exchange = Exchange({}, like.keys)
        await self._connections.send(request, self._model, exchange)
        status = exchange.status or 0
        if status >= 300:
            exchange.body = scrub(decode(_text(exchange)), like.keys)
            if self._is_passing(exchange):
                unsure = status == 408 or (status >= 500 and status != 529)
                raise Hiccup(self._words(exchange), unsure=unsure, wait=retry_after(exchange.headers))
        elif exchange.trouble:
            fault, words = exchange.trouble
            raise Hiccup(f"{exchange.host}: {words}", unsure=fault != "unreachable")
        return exchange

    def _is_passing(self, exchange: Exchange) -> bool:
        status = exchange.status or 0
        fault = diagnose(status, exchange.headers, exchange.body, {}, continued=False)
        just_uploaded = "cannot find file" in self._words(exchange).lower()
        return status != 501 and (just_uploaded or status >= 500 or fault in ("transient", "rate_limit"))

    def _declined(self, exchange: Exchange) -> Declined:
        if exchange.status == 413 or _TOO_LARGE.search(self._words(exchange)):
            return TooLarge(self._halt(exchange))
        if exchange.status in (404, 405, 501):
            return Declined(
                InputError(
                    f"{self._model.name}: {exchange.host} has no batch API (HTTP {exchange.status}); leave "
                    "--batch out, or give the model batch: flex or batch: live in models.yaml."
                )
            )
        return Declined(self._halt(exchange))

    def _halt(self, exchange: Exchange) -> Halt:
        fault = diagnose(exchange.status or 0, exchange.headers, exchange.body, {}, continued=False)
        if fault in ("key", "money", "quota", "redirect"):
            return halt_for(self._model, fault, self._words(exchange), exchange.host)
        return self._refusal(self._words(exchange))

    def _refusal(self, words: str) -> Halt:
        return Halt(
            f"{self._model.name}: the batch API refused ({words}); check the model's name and its settings "
            "in models.yaml, or leave --batch out."
        )

    def _unknown(self, batch: str, status: Json) -> Halt:
        return Halt(
            f'{self._model.name}: batch {batch} has the unknown status "{self._quoted(status)}"; look at it '
            "at the provider, and run the same command to ask again."
        )

    def _words(self, exchange: Exchange) -> str:
        return f"HTTP {exchange.status}: {quote(error_in(exchange.body) or exchange.body)}".removesuffix(": ")

    def _quoted(self, said: Json) -> str:
        return quote(scrub(said, self._like.keys))


def _text(exchange: Exchange) -> str:
    return exchange.raw.decode("utf-8-sig", "replace")
