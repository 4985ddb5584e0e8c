"""What the runs of one command share, so that a wave spans them all."""

import asyncio

from graftbench.gateway.attempts import Attempt
from graftbench.gateway.batches.translation import attempt_from, wire_request
from graftbench.gateway.client import Gateway
from graftbench.gateway.connections import Connections
from graftbench.runner.batches.activity import Activity
from graftbench.runner.batches.item import Item
from graftbench.runner.batches.lane import Lane
from graftbench.runner.delivery.protocol import PendingCall


class Pool:
    def __init__(self, concurrency: int, runs: int) -> None:
        self.concurrency, self.activity = concurrency, Activity()
        self.gateway = Gateway(concurrency)
        """For the calls that go live."""
        self._connections, self._sending = Connections(), asyncio.Lock()
        self._translating = asyncio.Semaphore(8)  # litellm holds several copies of a request meanwhile.
        self._lanes: dict[tuple[str, ...], Lane] = {}
        self._buying = self._open = runs
        self._collecting: asyncio.Task[None] | None = None

    async def item_for(self, call: PendingCall, model_key: str) -> Item | Attempt:
        """The failed attempt, recorded, if the route would not send it."""
        async with self._translating:
            wire = await wire_request(call.model, call.request)
        if isinstance(wire, Attempt):
            await call.record(wire)
            return wire
        item = Item(call, model_key, wire)
        if found := call.batches.find(call.cell, call.number):
            item.ticket, item.custom_id = found[0], found[1].custom_id
            item.reserve(found[1].reserved)
        return item

    async def attempt(self, item: Item) -> Attempt | None:
        """Recorded. None if the batch that was written down for it was never made."""
        call = item.call
        lane = self._lane(call)
        lane.join(item)
        with self.activity.waiting():
            delivered = await item.outcome
        if delivered is None:
            return None
        ticket, result = delivered
        async with self._translating:
            attempt = await attempt_from(call.model, call.request, str(ticket.id), result)
        item.release()
        await call.record(attempt)
        call.batches.settle(ticket, call.cell)
        lane.forecast.learn(item, attempt)
        return attempt

    def collected(self) -> asyncio.Task[None]:
        """Ends when no batch is out that a cell waits for."""
        self._collecting = self._collecting or asyncio.create_task(self._collect())
        return self._collecting

    def stop_one(self) -> None:
        """Once for each run, when it stops or ends."""
        self._buying -= 1
        if not self._buying:
            self.gateway.stop()

    async def close_one(self) -> None:
        try:
            async with self._sending:  # An id that is on its way is written down first.
                pass
        finally:
            self._open -= 1
            if not self._open:
                await self._close()

    async def _close(self) -> None:
        tasks = [task for task in (self._collecting, *self._tasks()) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._connections.close()
        await self.gateway.__aexit__()

    async def _collect(self) -> None:
        await self.activity.lull()
        while tasks := self._tasks():
            await asyncio.wait(tasks)

    def _tasks(self) -> list[asyncio.Task[None]]:
        return [lane.task for lane in self._lanes.values() if lane.task and not lane.task.done()]

    def _lane(self, call: PendingCall) -> Lane:
        """Roles and arms that call one model share its batches, whatever their settings."""
        model = call.model
        key = model.name, model.id, str(model.base_url)
        if key not in self._lanes:
            self._lanes[key] = Lane(self._connections, self.activity, self._sending, self._is_any_out)
        return self._lanes[key]

    def _is_any_out(self) -> bool:
        return any(lane.is_out for lane in self._lanes.values())
