"""The calls that an agent makes in one step: replayed if the journal has them, and bought if not."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Container, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from graftbench.core.chat import Request
from graftbench.gateway.attempts import Attempt
from graftbench.gateway.models import Model
from graftbench.gateway.proxied_calls import ProxiedCall
from graftbench.records.journal.history import Entry
from graftbench.records.journal.packing import RequestHasher

MAX_CALLS = 200


class Answered(NamedTuple):
    number: int
    request: Request
    attempt: Attempt


class StepCalls:
    def __init__(
        self,
        step: int,
        model: Model,
        fixed: Container[str],
        recorded: Iterable[Entry],
        buy: Callable[[Model, Request, list[Attempt]], Awaitable[int]],
    ) -> None:
        """`buy` adds each attempt to the list as it is made, and gives the call's number."""
        self.model, self._step, self._fixed, self._buy = model, step, fixed, buy
        self._recorded = [entry for entry in recorded if entry.step == step]
        self.answered: list[Answered] = []
        self.error: Exception | None = None
        """The outage or the halt that a call met, which is never the agent's failure."""
        self.too_many = False
        self.over = asyncio.Event()
        """Once it is set, no further call is made."""
        self._one_at_a_time = asyncio.Lock()
        self._task: asyncio.Task[Any] | None = None
        self._attempts: list[Attempt] = []
        self._waited = self._since = 0.0

    @property
    def seconds(self) -> float:
        """For how long a call has been pending, which does not count against the agent's time limit."""
        return self._waited + (time.monotonic() - self._since if self._task else 0)

    async def answer(self, call: ProxiedCall) -> Attempt | None:
        async with self._one_at_a_time:
            if not self.over.is_set() and len(self.answered) == MAX_CALLS:
                self.too_many = True
                self.over.set()
            if self.over.is_set():
                return None
            self._task, self._since, self._attempts = asyncio.current_task(), time.monotonic(), []
            try:
                self.answered.append(await self._answer(call))
            except Exception as error:  # It is raised again by whoever runs the step.
                self.error = error
                self.over.set()
                return None
            finally:
                self._waited, self._task = self.seconds, None
            return self.answered[-1].attempt

    async def land(self) -> bool:
        """Wait for the call in flight, which is paid for. Gives whether the provider had failed on it."""
        self.over.set()
        pending = self._task is not None
        async with self._one_at_a_time:
            return pending and any(not attempt.answered for attempt in self._attempts)

    def cancel(self) -> None:
        self.over.set()
        if self._task:
            self._task.cancel()

    async def _answer(self, call: ProxiedCall) -> Answered:
        request, model = replace(call.request, step=self._step), call.model_for(self.model, self._fixed)
        asked = RequestHasher().hash(request) if self._recorded else None
        for entry in self._recorded:
            if entry.request == asked and call.has_settings_of(entry.attempt, model):
                self._recorded.remove(entry)
                return Answered(entry.call, request, entry.attempt)
        number = await self._buy(model, request, self._attempts)
        return Answered(number, request, self._attempts[-1])
