"""What a run has cost, over all its resumes, and whether it may go on."""

from collections.abc import Mapping
from dataclasses import dataclass

from graftbench.cells import Cell, Shard
from graftbench.gateway.failures import Halt
from graftbench.gateway.models import Model
from graftbench.gateway.records import Attempt
from graftbench.journal.files import model_key
from graftbench.journal.history import Entry
from graftbench.phrasing import money


@dataclass
class Spending:
    total: float = 0.0
    own: float = 0.0
    """On this shard's tasks."""
    unpriced: str | None = None
    """A model with a reply whose cost is unknown."""

    @property
    def known(self) -> float | None:
        return None if self.unpriced else self.total

    def add(self, model: Model, attempt: Attempt, *, own: bool = True) -> None:
        cost, usage = attempt.cost, attempt.usage
        # The price may have been given only after the attempt was made.
        if cost is None and model.price and usage.input is not None and usage.output is not None:
            cost = model.price.cost(usage.input, usage.output)
        if cost is None and attempt.answered:
            self.unpriced = model.name
        self.total += cost or 0
        self.own += (cost or 0) if own else 0

    def recall(self, cast: Mapping[str, Model], cell: Cell, entry: Entry, *, own: bool) -> None:
        if model := cast.get(model_key(entry.role, cell.model)):
            self.add(model, entry.attempt, own=own or cell.calibrates)

    def check(self, budget: float, shard: Shard) -> None:
        """Shards cannot see each other spend, so each keeps to an equal part."""
        if self.unpriced:
            raise Halt(
                f"{self.unpriced}: the cost of a reply is unknown, so --budget cannot be kept; resume "
                "without it, or, if the server counts tokens, give the model a price in models.yaml."
            )
        if _reached(self.total, budget):
            raise Halt(
                f"The budget of {money(budget)} is spent ({money(self.total)} so far); "
                "resume with a larger --budget."
            )
        if _reached(self.own, budget / shard.of):
            raise Halt(
                f"Shard {shard} has spent its part of the budget ({money(self.own)} of "
                f"{money(budget / shard.of)}); resume with a larger --budget."
            )


def _reached(spent: float, cap: float) -> bool:
    return round(spent - cap, 9) >= 0  # Ten times 0.1 is a hair under 1.
