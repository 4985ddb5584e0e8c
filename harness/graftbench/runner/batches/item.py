"""A call that waits for a batch."""

import asyncio
from copy import copy
from dataclasses import dataclass, field
from typing import NamedTuple

from graftbench.core.errors import GraftbenchError
from graftbench.gateway.batches.ticket import Ticket
from graftbench.gateway.batches.translation import Result, WireRequest
from graftbench.runner.delivery.protocol import PendingCall


class Delivered(NamedTuple):
    ticket: Ticket
    result: Result


@dataclass(eq=False, slots=True)
class Item:
    call: PendingCall
    model_key: str
    wire: WireRequest
    ticket: Ticket | None = None
    """Of the batch that holds it, if one does."""
    custom_id: str = ""
    reserved: float = 0.0
    outcome: asyncio.Future[Delivered | None] = field(default_factory=asyncio.Future)
    """None if its batch turned out never to have been made."""

    @property
    def is_awaited(self) -> bool:
        return not self.outcome.done()

    def reserve(self, dollars: float) -> None:
        self.reserved = dollars
        self.call.budget.reserve(dollars)

    def release(self) -> None:
        self.call.budget.release(self.reserved)
        self.reserved = 0.0

    def end(self, delivered: Delivered | None) -> None:
        if self.is_awaited:
            self.outcome.set_result(delivered)

    def fail(self, error: Exception) -> None:
        if self.is_awaited:  # One error, raised in thousands of cells, would collect all their tracebacks.
            self.outcome.set_exception(copy(error) if isinstance(error, GraftbenchError) else error)
