"""The waves of one model. The next leaves when the last has landed and every cell is waiting again."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from graftbench.gateway.batches.anthropic import AnthropicBatches
from graftbench.gateway.batches.api import BatchApi, Declined, QueueFull, TooLarge
from graftbench.gateway.batches.openai import OpenAiBatches
from graftbench.gateway.batches.ticket import Ticket
from graftbench.gateway.connections import Connections
from graftbench.gateway.failures import Halt
from graftbench.runner.batches import flight
from graftbench.runner.batches.activity import Activity
from graftbench.runner.batches.flight import Flight, custom_id
from graftbench.runner.batches.forecast import Forecast
from graftbench.runner.batches.item import Item


class Lane:
    def __init__(
        self, connections: Connections, activity: Activity, sending: asyncio.Lock, out: Callable[[], bool]
    ) -> None:
        """`out` says whether any lane has a wave out, whose results may leave more of the budget."""
        self.forecast = Forecast()
        self.task: asyncio.Task[None] | None = None
        self.is_out = False
        self._connections, self._activity, self._sending, self._any_out = connections, activity, sending, out
        self._queue: list[Item] = []
        self._waves = 0
        self._wave_bytes = self._batch_bytes = math.inf
        """Limits that the provider has shown by declining more."""

    def join(self, item: Item) -> None:
        self._queue.append(item)
        if self.task is None or self.task.done():
            self.task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        items: list[Item] = []
        try:
            while self._queue:
                await self._activity.lull(lambda: len(self._queue))
                items, self._queue = [item for item in self._queue if item.is_awaited], []
                await (self._recover(items) if any(item.ticket for item in items) else self._send(items))
                self._queue[:0] = [item for item in items if item.is_awaited]
        except Exception as error:  # It comes up in the cells, which would otherwise wait for ever.
            for item in (*items, *self._queue):
                item.fail(error)

    async def _recover(self, items: Sequence[Item]) -> None:
        batches: defaultdict[str, list[Item]] = defaultdict(list)
        tickets: dict[str, Ticket] = {}
        for item in items:
            if ticket := item.ticket:
                batches[ticket.token].append(item)
                tickets[ticket.token] = max(ticket, tickets.get(ticket.token, ticket), key=_how_far)
        flights = (Flight(self._api(own[0]), tickets[t], own, self._sending) for t, own in batches.items())
        await self._while_out([asyncio.create_task(each.recover()) for each in flights])

    async def _send(self, items: Sequence[Item]) -> None:
        if wave := self._affordable(items):
            self._waves += 1
            size = _size(wave)
            await self._while_out([asyncio.create_task(self._fly(part, size)) for part in self._split(wave)])
        elif self._any_out():
            await asyncio.sleep(flight.FIRST_POLL)
        else:
            for item in items:
                item.fail(item.call.budget.shortfall())

    async def _while_out(self, flights: Sequence[asyncio.Task[None]]) -> None:
        self.is_out = True
        try:
            await asyncio.gather(*flights)
            await self._activity.lull()  # Until the results are journalled, they still count as reserved.
        finally:
            self.is_out = False

    async def _fly(self, items: Sequence[Item], wave_bytes: int) -> None:
        ticket = Ticket.new(items[0].call.model, len(items))
        for item in items:
            item.ticket = ticket
        try:
            await Flight(self._api(items[0]), ticket, items, self._sending).submit(self._waves)
        except Declined as declined:
            if isinstance(declined, QueueFull) and _size(items[:1]) < wave_bytes:
                self._wave_bytes = min(self._wave_bytes, wave_bytes / 2)
                advice = "the account may not queue so many tokens, so there will be more waves, and smaller."
                items[0].call.observer.waiting(f"{items[0].call.model.name}: {advice}")
            elif isinstance(declined, TooLarge) and len(items) > 1:
                self._batch_bytes = min(self._batch_bytes, _size(items) / 2)
            else:
                for item in items:
                    item.fail(declined.error)

    def _affordable(self, items: Sequence[Item]) -> list[Item]:
        """Reserves what it gives. If not all fit, the cells that are furthest on go first."""
        for item in items:
            try:
                item.call.admit()
            except Halt as halt:
                item.fail(halt)
        waiting = sorted((item for item in items if item.is_awaited), key=lambda item: -item.call.number)
        wave: list[Item] = []
        size = 0
        for item in waiting:
            cost, room = self.forecast.cost(item), item.call.budget.room
            if cost <= room and (not wave or size + len(item.wire.body) <= self._wave_bytes):
                item.reserve(cost if math.isfinite(cost) else 0)
                wave.append(item)
                size += len(item.wire.body)
        for item in [] if wave or self._any_out() else waiting:
            if self.forecast.least(item) <= (room := item.call.budget.room):
                item.reserve(0.99 * room)  # All of it would count as a budget spent.
                return [item]
        return wave

    def _split(self, wave: Sequence[Item]) -> Iterator[list[Item]]:
        kinds: defaultdict[object, list[Item]] = defaultdict(list)
        for item in wave:
            kinds[item.wire.kind].append(item)
        for items in kinds.values():
            api = self._api(items[0])
            limit = min(api.max_bytes, self._batch_bytes)
            wrapping = len(api.line(custom_id(16 * "0", 0), b""))
            part: list[Item] = []
            size = 0
            for item in items:
                if part and (len(part) == api.max_requests or size + wrapping + len(item.wire.body) > limit):
                    yield part
                    part, size = [], 0
                part.append(item)
                size += wrapping + len(item.wire.body)
            yield part

    def _api(self, item: Item) -> BatchApi:
        model = item.call.model
        anthropic = model.route == "litellm" and model.id.startswith("anthropic/")
        return (AnthropicBatches if anthropic else OpenAiBatches)(self._connections, model, item.wire)


def _size(items: Sequence[Item]) -> int:
    return sum(len(item.wire.body) for item in items)


def _how_far(ticket: Ticket) -> tuple[bool, bool]:
    return bool(ticket.id), bool(ticket.file)
