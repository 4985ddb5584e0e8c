"""One batch, from its intent to its results. Whatever step a kill interrupts, it is never made twice."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from graftbench.core.errors import InputError
from graftbench.core.phrasing import counted
from graftbench.gateway.batches.api import BatchApi, Declined, Hiccup, Lost, NotYet
from graftbench.gateway.batches.ticket import Ticket
from graftbench.gateway.batches.translation import MISSING
from graftbench.gateway.failures import Halt
from graftbench.records.batches import OpenBatches, Submitted
from graftbench.runner.batches.item import Delivered, Item
from graftbench.study.files.text import display_path

FIRST_POLL = 1.0
"""Seconds. Each further wait is half as long again."""
SLOWEST_POLL = 120
"""Times the first."""

T = TypeVar("T")


def custom_id(token: str, place: int) -> str:
    """Always of one length, and within the pattern that Anthropic allows."""
    return f"{token}-{place:06}"


class _Unwanted(Exception):
    """Every run with a request in the batch has stopped."""


class Flight:
    def __init__(self, api: BatchApi, ticket: Ticket, items: Sequence[Item], sending: asyncio.Lock) -> None:
        """`sending` is held while an answer with an id may be on its way, which Ctrl-C then waits for."""
        self._api, self._ticket, self._items, self._sending = api, ticket, items, sending
        self._model = items[0].call.model
        self._by_run: defaultdict[OpenBatches, list[Item]] = defaultdict(list)
        for item in items:
            self._by_run[item.call.batches].append(item)
        self._may_exist = False
        self._said = ""

    async def submit(self, wave: int) -> None:
        """Raises Declined, with all as it was before, if the provider does not take it."""
        await self._see_through(lambda: self._submit(wave))

    async def recover(self) -> None:
        """Of a batch that an earlier process wrote down."""
        self._may_exist = True
        with suppress(Declined):  # The reason may be gone by now; if not, the next batch will meet it too.
            await self._see_through(self._recover)
        for item in self._items:
            item.end(None)

    async def _see_through(self, begin: Callable[[], Awaitable[None]]) -> None:
        try:
            await begin()
            if batch := self._ticket.id:
                results = await self._patiently(lambda: self._api.results(batch))
                for item in self._items:
                    item.end(Delivered(self._ticket, results.get(item.custom_id, MISSING)))
        except Declined:
            self._may_exist = False
            raise
        except (Halt, Lost) as error:
            for item in self._items:
                item.fail(error if isinstance(error, Halt) else self._lost(item, str(error)))
        except _Unwanted:
            pass
        finally:
            if not self._may_exist:
                self._withdraw()

    async def _submit(self, wave: int) -> None:
        self._write_intent()
        if file := await self._patiently(lambda: self._api.upload(self._ticket, self._lines())):
            self._note(file=file)
        await self._patiently(self._create)
        size = counted(len(self._items), "request")
        self._say(f"wave {wave}, waiting for {size} in batch {self._ticket.id}.")
        await self._sleep(FIRST_POLL)

    async def _create(self) -> None:
        if self._may_exist and await self._find():
            return
        async with self._sending:
            await self._sleep(0)
            self._may_exist = True
            try:
                self._note(id=await self._api.create(self._ticket, self._lines()))
            except Hiccup as hiccup:
                self._may_exist = hiccup.unsure
                raise

    async def _recover(self) -> None:
        size = counted(len(self._items), "request")
        if self._ticket.id:
            self._note(id=self._ticket.id)  # The kill may have come between two runs' files.
        else:
            self._say(f"looking for a batch with {size}, whose id did not arrive.")
            if not await self._patiently(self._find):
                return
        self._say(f"collecting {size} from batch {self._ticket.id}.")

    async def _find(self) -> bool:
        """It looks twice: the provider may still be reading a batch whose sender has gone."""
        if not (found := await self._api.find(self._ticket)):
            await self._sleep(FIRST_POLL * min(3 + self._ticket.requests / 100, SLOWEST_POLL))
            found = await self._api.find(self._ticket)
        if found:
            self._note(id=found)
        elif not self._ticket.has_key_of(self._model):
            raise Lost("it was sent with another key")
        self._may_exist = bool(found)
        return bool(found)

    async def _patiently(self, step: Callable[[], Awaitable[T]]) -> T:
        """A failed poll is no failed batch. It is tried for as long again as the wait so far."""
        retry, waited, silent, failures = self._model.retry, 0.0, 0.0, 0
        pauses = _pauses()
        while True:
            pause = next(pauses)
            try:
                return await step()
            except NotYet as progress:
                waited, silent, failures = waited + silent + pause, 0.0, 0
                if words := str(progress):
                    self._say(f"batch {self._ticket.id} is {words}." if self._ticket.id else f"{words}.")
            except Hiccup as hiccup:
                failures, pause = failures + 1, max(pause, min(hiccup.wait or 0, retry.longest_wait))
                if failures >= retry.attempts:
                    if silent >= waited:
                        raise Halt(
                            f"{self._model.name}: no answer from the batch API in "
                            f"{counted(failures, 'attempt')} ({hiccup}); the same command resumes later."
                        ) from None
                    self._say(f"no answer from the batch API ({hiccup}); still trying.")
                silent += pause
            await self._sleep(pause)

    async def _sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        if not any(item.is_awaited for item in self._items):
            raise _Unwanted

    def _lines(self) -> list[bytes]:
        return [self._api.line(item.custom_id, item.wire.body) for item in self._items]

    def _write_intent(self) -> None:
        for place, item in enumerate(self._items):
            item.custom_id = custom_id(self._ticket.token, place)
        try:
            for batches, items in self._by_run.items():
                requests = [(i.call.cell, i.call.number, i.model_key, i.custom_id, i.reserved) for i in items]
                batches.add(self._ticket, [Submitted(*request) for request in requests])
        except InputError as error:
            raise Halt(f"{error} No batch was sent; make room, and run the same command to resume.") from None

    def _note(self, **learnt: str) -> None:
        self._ticket = self._ticket.model_copy(update=learnt)
        for batches in self._by_run:
            with suppress(InputError):  # On a full disk, the intent alone is enough to find it.
                batches.update(self._ticket)

    def _withdraw(self) -> None:
        for batches in self._by_run:
            batches.remove(self._ticket)
        for item in self._items:
            item.ticket = None
            item.release()

    def _lost(self, item: Item, why: str) -> Halt:
        name = f"batch {self._ticket.id}" if self._ticket.id else "a batch that may have been made"
        return Halt(
            f"{self._model.name}: the provider does not show {name} ({why}); use the key that it was sent "
            f"with, or remove {display_path(item.call.batches.path(self._ticket))} to buy its requests again."
        )

    def _say(self, words: str) -> None:
        if words != self._said:
            self._said = words
            self._items[0].call.observer.waiting(f"{self._model.name}: {words}")


def _pauses() -> Iterator[float]:
    times = 1.0
    while True:
        times = min(1.5 * times, SLOWEST_POLL)
        yield times * FIRST_POLL
