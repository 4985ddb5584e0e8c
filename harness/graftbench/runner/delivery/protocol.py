"""What the runner asks of a delivery."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from graftbench.core.chat import Reply, Request
from graftbench.core.errors import GraftbenchError
from graftbench.gateway.attempts import Attempt
from graftbench.gateway.models import Model
from graftbench.records.batches import OpenBatches
from graftbench.runner.budget import Budget
from graftbench.runner.observer import Observer
from graftbench.study.cells import Cell


@dataclass(frozen=True, slots=True)
class PendingCall:
    """A request that awaits its reply. `cell` and `number` name the same call on every resume."""

    cell: Cell
    number: int
    """How many replies the cell has had."""
    model: Model
    request: Request
    admit: Callable[[], None]
    """Call it before anything is bought. It raises Halt if the run may not go on."""
    record: Callable[[Attempt], Awaitable[None]]
    """Await it for each attempt, answered or not. The attempt is then on disk and counts as spent."""
    budget: Budget
    batches: OpenBatches
    """Those of its run."""
    observer: Observer


class Delivery(Protocol):
    @property
    def cells_at_once(self) -> int:
        """How many cells the runner keeps in progress. Each has at most one call pending."""

    @property
    def stagger(self) -> float:
        """Seconds between the starts of those cells."""

    def working(self) -> AbstractContextManager[None]:
        """Held for each cell in progress, so that a wave can wait for those that are between two calls."""

    def open(self) -> None:
        """Get ready. Called once, before the first call, and not at all if nothing is left to buy."""

    async def deliver(self, call: PendingCall) -> Reply:
        """Raises Outage to leave this cell unfinished, or Halt to stop the run."""

    def stop(self, reason: GraftbenchError) -> None:
        """Buy nothing more. Pending calls end soon, and no reply that is paid for is lost."""

    async def aclose(self) -> None:
        """Release what was opened."""
