"""What a run has cost, over all its resumes, and whether it may go on."""

import asyncio
import math
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from graftbench.core.phrasing import counted, money
from graftbench.gateway.attempts import Attempt
from graftbench.gateway.billing import cost_of
from graftbench.gateway.discounts import discounted
from graftbench.gateway.failures import Halt
from graftbench.gateway.models import Model
from graftbench.records.journal.files import model_key
from graftbench.records.journal.history import Entry
from graftbench.study.cells import Cell, Shard


@dataclass
class _Account:
    billed: float = 0.0
    replies: int = 0
    cut: int = 0
    """Attempts that broke off with no figure, and that the provider may well bill."""

    @property
    def guessed(self) -> float:
        """Each cut attempt counts as an average reply, or a flaky gateway could spend without limit."""
        return self.cut * self.billed / self.replies if self.replies else 0.0

    def add(self, cost: float | None, answered: bool) -> None:
        self.billed += cost or 0
        self.replies += answered
        self.cut += cost is None and not answered

    def include(self, other: "_Account") -> None:
        self.billed += other.billed
        self.replies += other.replies
        self.cut += other.cut

    def left_of(self, cap: float) -> float:
        return round(cap - self.billed - self.guessed, 9)  # Ten times 0.1 is a hair under 1.

    def __str__(self) -> str:
        doubt = f", and perhaps {money(self.guessed)} for {counted(self.cut, 'cut attempt')}"
        return f"{money(self.billed)} so far{doubt if self.guessed else ''}"


@dataclass
class Spending:
    whole: _Account = field(default_factory=_Account)
    own: _Account = field(default_factory=_Account)
    """On this shard's tasks."""
    unpriced: str | None = None
    """A model with a reply whose cost is unknown."""
    priced: set[str] = field(default_factory=set)
    """The models with a reply whose cost is known."""
    part_of: "Spending | None" = None

    @property
    def known(self) -> float | None:
        return None if self.unpriced else self.whole.billed

    def include(self, run: "Spending") -> None:
        """From now on this is the sum of several runs, that one among them."""
        run.part_of = self
        self.whole.include(run.whole)
        self.own.include(run.own)
        self.unpriced = self.unpriced or run.unpriced
        self.priced |= run.priced

    def add(self, model: Model, attempt: Attempt, *, own: bool = True) -> None:
        if attempt.reused:
            return
        if self.part_of:
            self.part_of.add(model, attempt, own=own)
        cost = attempt.cost
        if cost is None and model.price:  # It may have been given only after the attempt was made.
            cost, _ = cost_of(attempt, discounted(model.price, "api").price if attempt.batch else model.price)
        if cost is None and attempt.answered:
            self.unpriced = model.name
        elif attempt.answered:
            self.priced.add(model.name)
        self.whole.add(cost, attempt.answered)
        if own:
            self.own.add(cost, attempt.answered)

    def recall(self, models_by_key: Mapping[str, Model], cell: Cell, entry: Entry, *, own: bool) -> None:
        if model := models_by_key.get(model_key(entry.role, cell, models_by_key)):
            self.add(model, entry.attempt, own=own or cell.calibrates)


class OverBudget(Halt):
    """The budget is spent, or cannot be kept."""


class Budget:
    def __init__(self, dollars: float | None, shard: Shard, spending: Spending) -> None:
        """With no `dollars` it allows everything."""
        self._dollars, self._shard, self._spending = dollars, shard, spending
        self._first_call = asyncio.Lock()
        self._reserved = 0.0

    @property
    def room(self) -> float:
        """The dollars that are neither spent nor reserved."""
        if (dollars := self._dollars) is None:
            return math.inf
        whole, own = self._spending.whole, self._spending.own
        return min(whole.left_of(dollars), own.left_of(dollars / self._shard.of)) - self._reserved

    def reserve(self, dollars: float) -> None:
        """What a request in a batch is expected to cost, until its reply shows what it did."""
        self._reserved += dollars

    def release(self, dollars: float) -> None:
        self._reserved -= dollars

    @asynccontextmanager
    async def turn(self, model: Model) -> AsyncIterator[None]:
        """Calls go one at a time until a reply shows that this model's cost can be counted."""
        if self._dollars is not None and model.name not in self._spending.priced:
            async with self._first_call:
                if model.name not in self._spending.priced:
                    yield
                    return
        yield

    def refusal(self) -> OverBudget | None:
        """Why no more may be bought, with what has been spent by now."""
        dollars, shard, spending = self._dollars, self._shard, self._spending
        if dollars is None:
            return None
        if spending.unpriced:
            return OverBudget(
                f"{spending.unpriced}: the cost of a reply is unknown, so --budget cannot be kept; resume "
                "without it, or, if the server counts tokens, give the model a price in models.yaml."
            )
        reserved = max(round(self._reserved, 9), 0)
        more = f", and about {money(reserved)} in batches" if reserved else ""
        if spending.whole.left_of(dollars) <= reserved:
            return OverBudget(
                f"The budget of {money(dollars)} is spent ({spending.whole}{more}); "
                "resume with a larger --budget."
            )
        # Shards cannot see each other spend, so each keeps to an equal part.
        if spending.own.left_of(dollars / shard.of) <= reserved:
            return OverBudget(
                f"Shard {shard} has spent its {money(dollars / shard.of)} of the budget "
                f"({spending.own}{more}); resume with a larger --budget."
            )
        return None

    def shortfall(self) -> OverBudget:
        """For when there is some room, but no request is expected to fit in it."""
        return OverBudget(
            f"The budget of {money(self._dollars)} leaves {money(max(self.room, 0))}, too little for another "
            f"request ({self._spending.whole}); resume with a larger --budget."
        )
