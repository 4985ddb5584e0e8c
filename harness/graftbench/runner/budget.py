"""What a run has cost, over all its resumes, and whether it may go on."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from graftbench.core.phrasing import counted, money
from graftbench.gateway.attempts import Attempt
from graftbench.gateway.billing import cost_of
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

    def has_reached(self, cap: float) -> bool:
        return round(self.billed + self.guessed - cap, 9) >= 0  # Ten times 0.1 is a hair under 1.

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

    @property
    def known(self) -> float | None:
        return None if self.unpriced else self.whole.billed

    def add(self, model: Model, attempt: Attempt, *, own: bool = True) -> None:
        cost = attempt.cost
        if cost is None and model.price:  # It may have been given only after the attempt was made.
            cost, _ = cost_of(attempt, model.price)
        if cost is None and attempt.answered:
            self.unpriced = model.name
        self.whole.add(cost, attempt.answered)
        if own:
            self.own.add(cost, attempt.answered)

    def recall(self, models_by_key: Mapping[str, Model], cell: Cell, entry: Entry, *, own: bool) -> None:
        if model := models_by_key.get(model_key(entry.role, cell.model)):
            self.add(model, entry.attempt, own=own or cell.calibrates)

    def check(self, budget: float, shard: Shard) -> None:
        """Shards cannot see each other spend, so each keeps to an equal part."""
        if self.unpriced:
            raise Halt(
                f"{self.unpriced}: the cost of a reply is unknown, so --budget cannot be kept; resume "
                "without it, or, if the server counts tokens, give the model a price in models.yaml."
            )
        if self.whole.has_reached(budget):
            raise Halt(
                f"The budget of {money(budget)} is spent ({self.whole}); resume with a larger --budget."
            )
        if self.own.has_reached(budget / shard.of):
            raise Halt(
                f"Shard {shard} has spent its {money(budget / shard.of)} of the budget ({self.own}); "
                "resume with a larger --budget."
            )
