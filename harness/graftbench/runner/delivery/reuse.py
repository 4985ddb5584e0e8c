"""A reply from an earlier run, where one has bought the whole cell. Other calls are passed on."""

from collections.abc import Mapping
from contextlib import AbstractContextManager

from graftbench.core.chat import Reply
from graftbench.core.errors import GraftbenchError
from graftbench.gateway.attempts import reply_of
from graftbench.grading.reuse import Sample
from graftbench.runner.delivery.protocol import Delivery, PendingCall
from graftbench.study.cells import Cell


class ReusingDelivery:
    def __init__(self, buying: Delivery) -> None:
        self._buying = buying
        self._samples: dict[Cell, Sample] = {}

    @property
    def cells_at_once(self) -> int:
        return self._buying.cells_at_once

    @property
    def stagger(self) -> float:
        return self._buying.stagger

    def working(self) -> AbstractContextManager[None]:
        return self._buying.working()

    def offer(self, samples: Mapping[Cell, Sample]) -> None:
        """Their requests must have been found to be the same."""
        self._samples |= samples

    def open(self) -> None:
        self._buying.open()

    async def deliver(self, call: PendingCall) -> Reply:
        if (sample := self._samples.get(call.cell)) is None:
            return await self._buying.deliver(call)
        attempts = sample.attempts(call.number)
        for attempt in attempts:
            await call.record(attempt)
        if call.number + 1 == sample.history.bought:
            del self._samples[call.cell]
        return reply_of(attempts[-1])

    def stop(self, reason: GraftbenchError) -> None:
        self._buying.stop(reason)

    async def aclose(self) -> None:
        await self._buying.aclose()
