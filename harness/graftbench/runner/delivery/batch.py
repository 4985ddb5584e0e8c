"""--batch: each call goes into a wave, or live in the flex tier, as its model allows."""

import asyncio
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING

from graftbench.core.chat import Reply
from graftbench.core.errors import GraftbenchError, InputError, Unfinished
from graftbench.gateway.attempts import Attempt, reply_of
from graftbench.gateway.client import halt_for
from graftbench.gateway.discounts import discount_of, discounted, refusal_of, under_batch
from graftbench.gateway.failures import Halt, Outage
from graftbench.records.batches import BATCHES
from graftbench.records.journal.files import model_key
from graftbench.records.store import Run
from graftbench.runner.budget import OverBudget
from graftbench.runner.delivery.direct import DirectDelivery
from graftbench.runner.delivery.protocol import Delivery, PendingCall
from graftbench.runner.preflight import Proposal

if TYPE_CHECKING:
    from graftbench.runner.batches.item import Item
    from graftbench.runner.batches.pool import Pool

TRIES = 3
"""Batches that one call goes into, at most, before its cell is left for a resume. Each may take a day."""

_PASSING = ("transient", "rate_limit", "crowded", "expired")


def check_batchable(proposal: Proposal) -> None:
    manifest, chosen = proposal.manifest, proposal.manifest.options.arms
    for condition in proposal.loaded.study.brief.conditions():
        if condition.arm.agent and (not chosen or condition.label in chosen):
            raise InputError(
                f'--batch: the arm "{condition.label}" is an agent, which cannot wait a day for each reply; '
                "leave --batch out, or choose the other arms with --arm."
            )
    for key, model in manifest.models_by_key.items():
        if key != "embedder" and (refusal := refusal_of(model)):
            raise InputError(f"--batch: {refusal}")


class BatchDelivery:
    stagger = 0.0

    def __init__(self, run: Run, pool: "Pool", submits: bool) -> None:
        self._models, self._pool, self._submits = run.manifest.models_by_key, pool, submits
        if submits:
            ways = (
                discount_of(model, embedding=key == "embedder").way for key, model in self._models.items()
            )
            in_waves = "api" in ways
        else:  # Each cell of an agent's is a process.
            in_waves = (run.path / BATCHES).exists() and not run.has_agents
        self.cells_at_once = sys.maxsize if in_waves else pool.concurrency
        self._items: set[Item] = set()
        self._stopped: asyncio.Future[None] | None = None
        self._reason: Halt | None = None

    @classmethod
    def for_runs(cls, runs: Sequence[Run], concurrency: int, *, submits: bool = True) -> list[Delivery]:
        """Unless it `submits`, it only collects earlier batches, and makes the other calls live."""
        if all(run.manifest.is_free for run in runs):
            return DirectDelivery.for_runs(runs, concurrency)
        from graftbench.runner.batches.pool import Pool

        pool = Pool(concurrency, len(runs))
        return [cls(run, pool, submits) for run in runs]

    def working(self) -> AbstractContextManager[None]:
        return self._pool.activity.working()

    def open(self) -> None:
        self._pool.gateway.prepare(self._models.values())

    async def deliver(self, call: PendingCall) -> Reply:
        discount = discount_of(call.model, embedding=bool(call.request.texts))
        tries = 0
        while (self._submits and discount.way == "api") or call.batches.find(call.cell, call.number):
            if (attempt := await self._attempt(call)) is None:
                continue
            if attempt.answered:
                return reply_of(attempt)
            tries += 1
            again = attempt.fault in _PASSING and tries < min(TRIES, call.model.retry.attempts)
            if self._submits and not again:
                raise _failure(call, attempt)
        if self._submits:
            await asyncio.sleep(0)  # Cells that have a batch to collect begin before this can stop the run.
            return await self._live(replace(call, model=under_batch(call.model, discount)))
        await self._until_collected()
        return await self._live(call)

    def stop(self, reason: GraftbenchError) -> None:
        """Batches that are out are left running, unless only the budget has stopped the run."""
        if self._reason is None:
            self._pool.stop_one()
        if self._reason is None or not isinstance(reason, OverBudget):
            self._reason = reason if isinstance(reason, OverBudget) else Halt(str(reason))
        for item in self._items:
            self._end_if_stopped(item)
        if self._stopped and not self._stopped.done():
            self._stopped.set_result(None)

    async def aclose(self) -> None:
        self.stop(Halt("The run has ended."))
        await self._pool.close_one()

    async def _attempt(self, call: PendingCall) -> Attempt | None:
        model = under_batch(call.model, discounted(call.model.price, "api"))
        key = model_key(call.request.role, call.cell, self._models)
        item = await self._pool.item_for(replace(call, model=model), key)
        if isinstance(item, Attempt):
            raise _failure(call, item)
        self._items.add(item)
        try:
            self._end_if_stopped(item)
            return await self._pool.attempt(item)
        finally:
            self._items.remove(item)

    def _end_if_stopped(self, item: "Item") -> None:
        if self._reason and not (item.ticket and isinstance(self._reason, OverBudget)):
            item.fail(self._reason)

    async def _until_collected(self) -> None:
        if not (self._reason or (collected := self._pool.collected()).done()):
            self._stopped = self._stopped or asyncio.Future()
            with self._pool.activity.waiting():
                await asyncio.wait([collected, self._stopped], return_when=asyncio.FIRST_COMPLETED)

    async def _live(self, call: PendingCall) -> Reply:
        async with call.budget.turn(call.model):
            return await self._pool.gateway.call(call.model, call.request, call.record, call.admit)


def _failure(call: PendingCall, attempt: Attempt) -> Unfinished:
    model = call.model
    if attempt.fault not in (*_PASSING, "rejected"):
        return halt_for(model, attempt.fault, attempt.error, attempt.host)
    return Outage(f"{model.name}: a call failed ({attempt.error}); the same command tries it again.")
