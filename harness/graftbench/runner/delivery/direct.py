"""One live call for each request."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from graftbench.core.chat import Reply
from graftbench.core.errors import GraftbenchError
from graftbench.gateway.client import Gateway
from graftbench.records.store import Run
from graftbench.runner.delivery.protocol import Delivery, PendingCall


class DirectDelivery:
    stagger = 0.006
    """Calls that leave together return together, and wait on each other."""

    def __init__(self, run: Run, concurrency: int) -> None:
        self.cells_at_once = concurrency
        self._models = run.manifest.models_by_key.values()
        self._gateway = Gateway(concurrency)

    @classmethod
    def for_runs(cls, runs: Sequence[Run], concurrency: int) -> list[Delivery]:
        return [cls(run, concurrency) for run in runs]

    def working(self) -> AbstractContextManager[None]:
        return nullcontext()

    def open(self) -> None:
        self._gateway.prepare(self._models)

    async def deliver(self, call: PendingCall) -> Reply:
        async with call.budget.turn(call.model):
            return await self._gateway.call(call.model, call.request, call.record, call.admit)

    def stop(self, reason: GraftbenchError) -> None:
        self._gateway.stop()

    async def aclose(self) -> None:
        await self._gateway.__aexit__()
